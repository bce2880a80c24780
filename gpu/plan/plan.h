// All that the GPU will ever do, as lists of steps with their addresses. Planning needs no GPU.
#ifndef CS_GPU_PLAN_PLAN_H
#define CS_GPU_PLAN_PLAN_H

#include "core/net/arena.h"
#include "core/net/backend.h"
#include "gpu/kernels/arguments.h"
#include "gpu/plan/banks.h"
#include "gpu/plan/convolution.h"

#include <limits.h>

typedef enum {
    CS_PHASE_EVALUATE,
    CS_PHASE_FORWARD, // for training
    CS_PHASE_BACKWARD,
    CS_PHASE_UPDATE,
    CS_PHASE_HAND_OVER, // with a gradient lag: once the gradient is summed, it becomes the waiting one
    CS_PHASE_PACK,      // after the parameters were written
    CS_PHASES
} cs_phase;

typedef enum {
    CS_STEP_KERNEL,
    CS_STEP_CONVOLUTION,
    // The host takes part in the rest, so they stand between CUDA graphs.
    CS_STEP_UPLOAD_READ, // the next upload may start
    CS_STEP_BAND_SUM,
    CS_STEP_HALO_START, // the rows travel during the steps up to the next CS_STEP_HALO_END
    CS_STEP_HALO_END,
    CS_STEP_BUCKET, // the next bucket of the gradient is complete
} cs_step_kind;

// Two messages, to and from one other band.
typedef struct {
    int part;
    void *sent, *received;
    size_t sent_bytes, received_bytes;
} cs_swap;

typedef struct {
    cs_step_kind kind;
    int op;              // or CS_NONE
    double tensor_bytes; // of the tensors that it reads and writes, each counted once
    union {
        cs_launch launch;
        struct {
            cs_convolution shape;
            cs_convolution_data data;
        } convolution;
        struct {
            double *values;
            size_t count;
        } sum;
        struct {
            int first, count; // in the plan's swaps
        } halo;
    };
} cs_step;

// An upload is a cs_pass, then the labels, then the fields, each sample after sample.
typedef struct {
    size_t labels, fields, bytes;        // two offsets and the size
    size_t sample_labels, sample_fields; // bytes
} cs_upload_layout;

// The device buffers that last. They start as zeros.
typedef struct {
    float *slots[CS_SLOTS]; // NULL where the settings need none
    void *filters, *filter_gradients;
    int32_t *positions; // see cs_banks_positions
    char *upload;
    cs_pass *pass; // the running pass's copy of the upload, up to the fields
    float *logit_planes;
    cs_score *score;
    cs_optimizer_progress *progress;
    cs_update_state *update_state;
    char *tables;
} cs_resident;

enum { CS_FOR_EVER = INT_MAX, CS_DEVICE_ALIGNMENT = 256 };

typedef struct {
    const cs_graph *graph;
    cs_backend_settings settings;
    int samples;     // of every pass
    int most_blocks; // of a launch that shares out its work
    cs_banks banks;
    cs_upload_layout upload;
    size_t *bucket_ends;
    int buckets;

    cs_buffer *buffers; // a resident one's last use is CS_FOR_EVER
    int buffer_count;
    size_t bytes;     // of one block with each buffer at its offset
    char **addresses; // by buffer, for the owner to fill before cs_plan_bind

    cs_resident resident;
    cs_step *steps;
    int step_count, first_step[CS_PHASES + 1];
    double tensor_bytes; // of the step that is being planned
    cs_swap *swaps;
    int swap_count;
    char *tables; // what kernels look up; the owner copies it to resident.tables
    size_t table_bytes;
    cs_launch export_logits[CS_TRAIN + 1]; // by mode; the caller sets the sample
} cs_plan;

// Lists the steps and places the buffers. `settings` has its dtype resolved. The steps' addresses mean
// nothing yet. cs_plan_free is safe after a failure, and on a zeroed plan.
bool cs_plan_make(cs_plan *plan, const cs_graph *graph, const cs_backend_settings *settings,
                  int multiprocessors, cs_error *error);

// Lists the same steps again, with `addresses` in them.
void cs_plan_bind(cs_plan *plan);

void cs_plan_free(cs_plan *plan);

// Of one step of training, or one pass of prediction. The loss's and the optimiser's few bytes are left out.
typedef struct {
    int launches;
    double bytes, own_bytes; // the second are those of climseg's own kernels
} cs_traffic;

cs_traffic cs_plan_traffic(const cs_plan *plan);

// Floats in a slot, or 0 if these settings have none.
size_t cs_plan_slot_floats(const cs_plan *plan, cs_slot slot);

#endif
