// What a run tells: stdout, training_log.txt, metrics.csv and TensorBoard. Only the rank that `speaks` does
// anything here. A failed write must not cost a checkpoint, so it is kept for cs_journal_check.
#ifndef CS_TRAIN_JOURNAL_H
#define CS_TRAIN_JOURNAL_H

#include "core/base/progress.h"
#include "core/net/objective.h"
#include "io/logs/tensorboard.h"

#include <stdio.h>

// Start it as {.speaks = ...}: until it is opened, it only prints.
typedef struct {
    bool speaks;
    cs_progress progress;
    FILE *log;
    char *log_path, *metrics_path;
    char *metrics; // the whole of metrics.csv
    cs_tensorboard *board;
    bool failed;
    cs_error failure;
} cs_journal;

// Where a run takes up the records: all that they hold beyond it is dropped. All zeros for a fresh run.
typedef struct {
    int64_t step, epochs;
    int64_t board_step;
    const char *metrics;
} cs_journal_start;

bool cs_journal_open(cs_journal *journal, const char *output, int classes, const cs_journal_start *start,
                     cs_error *error);
void cs_journal_close(cs_journal *journal);

// Whole lines, for stdout and the log.
void cs_journal_say(cs_journal *journal, const char *format, ...) __attribute__((format(printf, 2, 3)));

void cs_journal_scalar(cs_journal *journal, const char *tag, int64_t step, double value);
void cs_journal_image(cs_journal *journal, const char *tag, int64_t step, const char *png_path);

typedef struct {
    int64_t epoch, step;
    int classes;
    double learning_rate, seconds;
    cs_score training, validation; // of all ranks
} cs_epoch_result;

// Adds a row to metrics.csv, and the same figures to TensorBoard.
void cs_journal_epoch(cs_journal *journal, const cs_epoch_result *result);

// Puts the log on the disk, so that it is never behind a checkpoint.
void cs_journal_sync(cs_journal *journal);

// Fails if any write has.
bool cs_journal_check(const cs_journal *journal, cs_error *error);

#endif
