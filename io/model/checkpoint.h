// A checkpoint: a model file with the optimiser's state and the run's position. Nothing here is collective.
#ifndef CS_IO_MODEL_CHECKPOINT_H
#define CS_IO_MODEL_CHECKPOINT_H

#include "core/net/objective.h"
#include "io/model/model.h"

// How far a run has come. It holds no pointers.
typedef struct {
    int64_t step;                       // updates so far
    int64_t epochs;                     // that are done, with their validation
    int64_t epoch_steps, epoch_samples; // used of the next one, by all ranks
    int64_t global_batch;
    int64_t averaged;   // sets of weights in the average
    int64_t best_epoch; // 0 before the first validation
    double best_iou;
    double seconds, epoch_seconds; // spent so far, over all restarts
    cs_optimizer_progress optimizer;
    int64_t loss_scaled; // 1 if the precision was float16, so that the loss scale means something
} cs_position;

// Buffers of trainable_floats floats.
typedef enum {
    CS_STATE_WEIGHTS, // those being trained, where the model holds their average
    CS_STATE_FIRST_MOMENT,
    CS_STATE_SECOND_MOMENT,
    CS_STATE_LAGGED_GRADIENT,
    CS_STATE_KINDS
} cs_state_kind;

// Reading fills all the pointers with memory that cs_checkpoint_free releases.
typedef struct {
    cs_model model;
    cs_position position;
    float *state[CS_STATE_KINDS]; // NULL where the run has none
    char *settings;               // lines of "name: value" for all that shapes the result
    char *metrics;                // metrics.csv so far
    cs_score score;               // of all ranks in the unfinished epoch

    // What the ranks keep apart within an epoch, (ranks, rank_values): only the same ranks can take it up
    // again. `ranks` is 0 between epochs.
    int64_t ranks, rank_values, partitions;
    double *rank_state;
} cs_checkpoint;

// Writes the file whole, synced and checksummed, or leaves what was at `path`.
bool cs_checkpoint_write(const cs_checkpoint *checkpoint, const char *path, cs_error *error);

// cs_checkpoint_free is safe after a failure, and on a zeroed checkpoint.
bool cs_checkpoint_read(cs_checkpoint *checkpoint, const char *path, cs_error *error);
void cs_checkpoint_free(cs_checkpoint *checkpoint);

// The same two in an open file. The error does not name it.
bool cs_checkpoint_write_into(const cs_checkpoint *checkpoint, hid_t file);
bool cs_checkpoint_read_from(cs_checkpoint *checkpoint, hid_t file, cs_error *error);

#endif
