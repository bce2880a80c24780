// --mlperf-log: the run as the events of MLPerf HPC's DeepCAM benchmark, by the rules of version 3.0. The
// calls are for rank 0, and a log that was not opened takes them all and does nothing. A failed write must
// not cost a checkpoint, so it is kept for cs_mlperf_check.
#ifndef CS_TRAIN_MLPERF_LOG_H
#define CS_TRAIN_MLPERF_LOG_H

#include "io/model/checkpoint.h"
#include "src/options/command.h"
#include "src/train/journal.h"
#include "src/train/settings.h"

// It starts as zeros.
typedef struct {
    FILE *file;
    const char *path;
    int64_t begun_epoch;
    bool reached_target;
    int failure; // an errno value, or 0
} cs_mlperf_log;

typedef struct {
    const cs_job *job;
    const cs_train_settings *settings;
    const cs_backend *backend;
    const cs_position *position;
    const char *checkpoint; // that the run resumes from, or NULL
    int64_t total_steps, training_samples, validation_samples;
    bool finished; // so it will take no step
} cs_mlperf_start;

// Claims the file, and fails if it holds anything but the log of a run in this --output, which must exist.
bool cs_mlperf_claim(const cs_job *job, const cs_train_settings *settings, cs_error *error);

// Writes all up to run_start. A resumed run goes on in its log, without the events that it will repeat.
bool cs_mlperf_open(cs_mlperf_log *log, const cs_mlperf_start *start, cs_error *error);
void cs_mlperf_close(cs_mlperf_log *log);

void cs_mlperf_begin_epoch(cs_mlperf_log *log, int64_t epoch, int64_t step);
void cs_mlperf_begin_validation(cs_mlperf_log *log);
// `accuracy` is the per-sample IoU.
void cs_mlperf_end_epoch(cs_mlperf_log *log, const cs_epoch_result *result, double accuracy);
void cs_mlperf_end_run(cs_mlperf_log *log);

// Fails if any write has.
bool cs_mlperf_check(const cs_mlperf_log *log, cs_error *error);

#endif
