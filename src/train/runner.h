// A back end with its graph, whose phases are timed as regions.
//
// Once it runs, a failure on one rank cannot be told to the others, which may be waiting for its gradients
// or halos. So such a failure ends the job from here, with its message.
#ifndef CS_TRAIN_RUNNER_H
#define CS_TRAIN_RUNNER_H

#include "core/net/backend.h"
#include "src/train/placement.h"

typedef struct {
    cs_graph graph;
    cs_backend *backend;
    cs_observer *observer;
    int first_row, rows; // this rank's band of a sample
} cs_runner;

// Before training on a GPU it runs the brief self-check. `runner` must stay where it is. Collective, and all
// ranks get the same outcome. cs_runner_free is safe after a failure, and on a zeroed runner.
bool cs_runner_create(cs_runner *runner, const cs_placement *placement, const cs_definition *definition,
                      int height, int width, cs_backend_settings settings, cs_error *error);
void cs_runner_free(cs_runner *runner);

// These do what the back end's calls of like name do.
void cs_runner_write(cs_runner *runner, cs_slot slot, const float *values);
void cs_runner_read(cs_runner *runner, cs_slot slot, float *values);
void cs_runner_write_progress(cs_runner *runner, const cs_optimizer_progress *progress);
cs_optimizer_progress cs_runner_read_progress(cs_runner *runner);
void cs_runner_forward(cs_runner *runner, const cs_input *samples, int count, cs_mode mode);
void cs_runner_backward(cs_runner *runner, bool last_pass);
void cs_runner_reduce(cs_runner *runner); // opens no region, so that the caller's can hold more
void cs_runner_update(cs_runner *runner, cs_update update);
void cs_runner_take_score(cs_runner *runner, cs_score *score);
void cs_runner_close_score(cs_runner *runner);
void cs_runner_read_classes(cs_runner *runner, int sample, uint8_t *classes);
void cs_runner_finish(cs_runner *runner);

#endif
