// The interface of a back end: it owns the parameters and the optimiser's state, and runs one graph.
//
// A training step is: forward and backward for each pass of up to `pass_samples` samples (none on a rank
// that has no samples), then reduce, then update. A step allocates nothing. On a GPU the calls only queue
// work, except for those marked "waits". With spatial partitions, forward and backward are collective
// over `band_comm`.
#ifndef CS_CORE_NET_BACKEND_H
#define CS_CORE_NET_BACKEND_H

#include "core/base/memory.h"
#include "core/base/world.h"
#include "core/net/graph.h"
#include "core/net/objective.h"

#include <stdio.h>

typedef enum { CS_BACKEND_AUTO, CS_BACKEND_CUDA, CS_BACKEND_CPU, CS_BACKEND_REFERENCE } cs_backend_kind;
extern const char *const cs_backend_names[];

typedef struct {
    cs_backend_kind kind;
    cs_dtype dtype;
    int batch;      // the most samples that a rank has in one step
    bool training;  // false plans for CS_EVALUATE alone, in less memory
    bool plan_only; // allocate nothing large: only the fields, print_plan and destroy may be used
    bool deterministic, no_graphs;
    int gradient_lag;          // 0, or 1 to apply each reduced gradient one update late
    bool averages;             // keeps CS_SLOT_AVERAGE
    size_t most_tensor_values; // that one call to cuDNN gets; 0 for what it handles well
    cs_loss loss;
    cs_optimizer optimizer;
    // NULL for a process on its own, which then needs no MPI. Otherwise gradients are summed over its
    // ranks, and creating a back end for training is collective.
    const cs_world *world;
    MPI_Comm band_comm; // the ranks that share a sample, ordered by part; read only if graph->parts > 1
} cs_backend_settings;

// One sample, or this rank's own rows of it. The memory is free again when forward returns. A GPU takes it
// fastest from the back end's `pinned` memory.
typedef struct {
    const float *fields;   // (channels, rows, width), normalised
    const uint8_t *labels; // (rows, width): a class or CS_UNLABELLED. NULL, in all of a pass, skips the loss.
    uint64_t dropout_key;  // a function of seed, epoch and sample
} cs_input;

typedef enum { CS_EVALUATE, CS_TRAIN } cs_mode;

// Flat buffers in the graph's layout. CS_SLOT_PARAMETERS has parameter_floats floats, the others
// trainable_floats; those exist only for training.
typedef enum {
    CS_SLOT_PARAMETERS,
    CS_SLOT_GRADIENT,      // read only, after reduce: the sum over all samples, times the loss scale
    CS_SLOT_FIRST_MOMENT,  // Momentum's and Adam's m
    CS_SLOT_SECOND_MOMENT, // RMSProp's and Adam's v
    CS_SLOT_LAGGED,        // only with gradient_lag: the reduced gradient that the next update applies
    CS_SLOT_AVERAGE,       // only with `averages`: a moving mean of the parameters
    CS_SLOTS
} cs_slot;

// 0 where these settings have no such slot.
static inline size_t cs_slot_floats(const cs_graph *graph, const cs_backend_settings *settings,
                                    cs_slot slot) {
    if (slot == CS_SLOT_PARAMETERS)
        return graph->parameter_floats;
    bool exists = settings->training && (slot != CS_SLOT_LAGGED || settings->gradient_lag) &&
                  (slot != CS_SLOT_AVERAGE || settings->averages);
    return exists ? graph->trainable_floats : 0;
}

typedef struct {
    double rate;
    int64_t samples;     // of all ranks, by which the gradient is divided
    float average_share; // that the new parameters get in CS_SLOT_AVERAGE
} cs_update;

typedef struct cs_backend cs_backend;
struct cs_device_clock; // see core/base/region.h

struct cs_backend {
    const cs_graph *graph;        // borrowed
    cs_backend_settings settings; // with `kind` and `dtype` resolved
    char description[256];        // for the "Backend:" line: its name first, then what was chosen and why
    int pass_samples;             // 1..batch; it is `batch` wherever batch normalisation needs that
    size_t host_bytes, device_bytes;
    const struct cs_device_clock *clock; // NULL where calls return with their work done
    cs_allocator pinned;                 // host memory for samples; give it back before `destroy`

    // Both wait. Parameters must be written before the first pass; the other slots start fresh.
    bool (*write_slot)(cs_backend *self, cs_slot slot, const float *values, cs_error *error);
    bool (*read_slot)(cs_backend *self, cs_slot slot, float *values, cs_error *error);
    bool (*write_progress)(cs_backend *self, const cs_optimizer_progress *progress, cs_error *error);
    bool (*read_progress)(cs_backend *self, cs_optimizer_progress *progress, cs_error *error);

    // Computes the logits of 1..pass_samples samples, and adds their loss and confusion to the score.
    // It waits for the samples' upload, which a GPU makes while it works on the pass before.
    bool (*forward)(cs_backend *self, const cs_input *samples, int count, cs_mode mode, cs_error *error);
    // Adds the gradient of each sample's loss in the last CS_TRAIN pass. With `last_pass`, buckets start
    // on their way to the other ranks as they are finished.
    bool (*backward)(cs_backend *self, bool last_pass, cs_error *error);
    // Sends what backward has not sent and completes the sum. Collective.
    bool (*reduce)(cs_backend *self, cs_error *error);
    // Applies the gradient, and clears it.
    bool (*update)(cs_backend *self, cs_update update, cs_error *error);

    // Adds this rank's score since the last call to `score`. Waits.
    bool (*take_score)(cs_backend *self, cs_score *score, cs_error *error);
    // Makes the next take_score stop at the passes so far, so that it need not wait for later ones.
    bool (*close_score)(cs_backend *self, cs_error *error);
    // The last pass's logits of one sample, (classes, own rows, width). Call it before backward. Waits.
    bool (*read_logits)(cs_backend *self, int sample, float *logits, cs_error *error);
    // The same pass's most likely classes, (own rows, width). Waits.
    bool (*read_classes)(cs_backend *self, int sample, uint8_t *classes, cs_error *error);
    // Waits for all queued work.
    bool (*finish)(cs_backend *self, cs_error *error);

    // A line for each operation: shapes, algorithm; then the memory.
    void (*print_plan)(const cs_backend *self, FILE *out);
    void (*destroy)(cs_backend *self);
};

// Returns NULL on failure, for example where the plan does not fit in memory.
typedef cs_backend *cs_backend_factory(const cs_graph *graph, const cs_backend_settings *settings,
                                       cs_error *error);

#endif
