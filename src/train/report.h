// The REPORT and COMPLETED lines.
#ifndef CS_TRAIN_REPORT_H
#define CS_TRAIN_REPORT_H

#include "src/train/run.h"

// `total` is of all ranks. With --per-rank-output these are collective, and add a line for each rank's `own`.
void cs_report_step(cs_run *run, const cs_score *own, const cs_score *total);
void cs_report_epoch(cs_run *run, cs_mode mode, const cs_score *own, const cs_score *total);
void cs_report_sample_iou(cs_run *run, double iou);

#endif
