// A table with an option of every kind, for the tests and the fuzzer.
#ifndef CS_TESTS_INFRA_SAMPLE_OPTIONS_H
#define CS_TESTS_INFRA_SAMPLE_OPTIONS_H

#include "src/options/options.h"

#include <math.h>

typedef enum { SAMPLE_WEIGHTED, SAMPLE_CE_DICE } sample_loss;

typedef struct {
    const char *datadir;
    cs_text_list channels;
} sample_data;

typedef struct {
    int epochs;
    int64_t steps;
    double rate, max_time, memory;
    bool periodic, dry_run;
    sample_loss loss;
    const char *output;
    cs_int_list blocks, grid;
    cs_real_list weights;
    cs_text_list models;
    sample_data data;
} sample_settings;

static const char *const sample_losses[] = {"weighted", "ce-dice", NULL};

static const cs_option sample_run_options[] = {
    {"epochs", CS_FIELD(sample_settings, epochs), .fallback = "150", CS_RANGE(1, 1e6)},
    {"steps", CS_FIELD(sample_settings, steps)},
    {"learning-rate", CS_FIELD(sample_settings, rate), .alias = "lr", .fallback = "1e-4",
     CS_RANGE(0, INFINITY), .exclusive_minimum = true},
    {"max-time", CS_FIELD(sample_settings, max_time), .unit = CS_UNIT_SECONDS},
    {"memory", CS_FIELD(sample_settings, memory), .unit = CS_UNIT_BYTES},
    {"periodic", CS_FIELD(sample_settings, periodic)},
    {"dry-run", CS_FIELD(sample_settings, dry_run), .unsaved = true},
    {"loss", CS_FIELD(sample_settings, loss), .choices = sample_losses, .fallback = "weighted"},
    {"output", CS_FIELD(sample_settings, output), .value_name = "DIR"},
    {"blocks", CS_FIELD(sample_settings, blocks)},
    {"grid", CS_FIELD(sample_settings, grid), .count = 2},
    {"weights", CS_FIELD(sample_settings, weights)},
    {"model", CS_FIELD(sample_settings, models), .value_name = "FILE..."},
    {0}};

static const cs_option sample_data_options[] = {
    {"datadir", CS_FIELD(sample_data, datadir), .value_name = "DIR", .positional = true},
    {"channels", CS_FIELD(sample_data, channels)},
    {0}};

static const cs_option_group sample_groups[] = {
    {"Run", sample_run_options, 0}, {"Data", sample_data_options, offsetof(sample_settings, data)}, {0}};

#endif
