// The kernels that are compiled once for each instruction set, from the one source in kernels/.
#ifndef CS_CPU_TUNED_VECTOR_KERNELS_H
#define CS_CPU_TUNED_VECTOR_KERNELS_H

#include "cpu/tuned/tiling.h"

#include <stdatomic.h>

typedef struct {
    cs_loss_sums sums;
    int64_t confusion[CS_MAX_CLASSES][CS_MAX_CLASSES];
} cs_loss_tally;

// A thread's place in the team that sweeps one group of target planes.
typedef struct {
    int group, number;
    float *team_scratch;
    size_t scratch_step;      // floats from one member's part to the next
    atomic_int *spares_taken; // by the team
} cs_team_thread;

// One row of a grouped filter's taps, and the two rows that it joins.
typedef struct {
    cs_axis axis;
    int groups;
    cs_image input, output;                  // of one row; backward, the output's gradient
    const float *filter;                     // (tap, input channel in its group, padded output channel)
    float *input_gradient, *filter_gradient; // NULL forward
} cs_grouped_rows;

enum { CS_DEPTHWISE_TAPS = 9 };

// Each of `count` results is the sum over the taps of a source times the filter. Steps are in floats.
typedef struct {
    int count;
    size_t padded, source_step, step;
    const float *sources[CS_DEPTHWISE_TAPS];
    const float *filter; // (tap, padded channel), and then the bias
    float *results;
    const cs_channel_map *map; // may be NULL
    // Backward: the input, laid out as the results, and the gradient that its products with the sources go
    // to.
    const float *values;
    float *filter_gradient;
} cs_depthwise_run;

// Each call is one thread's work.
typedef struct {
    const char *name;
    int chunk_planes; // target planes that are multiplied before they are transformed back
    cs_row_kernels rows;

    // Sweeps the member's own share and the spare ones that it wins. Backward, it leaves their transformed
    // filter gradients in the team's scratch memory.
    void (*sweep)(const cs_stage *stage, const cs_tiling *tiling, const cs_team_thread *member);
    // Once all shares of the group are swept: adds a part of their sum to the filter gradient.
    void (*add_filter_gradient)(const cs_stage *stage, const cs_tiling *tiling, const cs_team_thread *member);

    // Copy `count` positions of a row between one plane and memory in which they are `step` floats apart.
    // `pixels` is the plane's data or value. Writing is as the target plane says.
    void (*read_row)(const cs_side *side, const cs_stage_plane *plane, const float *pixels, int row,
                     int column, int count, float *to, size_t step);
    void (*write_row)(const cs_stage *stage, const cs_stage_plane *plane, int row, int column, int count,
                      const float *from, size_t step);

    // Adds to the output, or to both gradients.
    void (*convolve_groups)(const cs_grouped_rows *rows);
    void (*convolve_depthwise)(const cs_depthwise_run *run);
    void (*compute_row)(const cs_host *host, const cs_primitive *primitive, int sample, int row,
                        float *values);

    // On `count` pixels whose logits and gradients are `stride` floats apart.
    void (*measure)(const cs_loss *loss, int classes, int stride, const float *logits, const uint8_t *labels,
                    int count, cs_loss_tally *tally);
    void (*loss_gradient)(const cs_loss *loss, const cs_loss_slopes *slopes, int classes, int stride,
                          const float *logits, const uint8_t *labels, int count, float *gradient);
    void (*probabilities)(int classes, int stride, const float *logits, int count,
                          float (*result)[CS_PIXEL_RUN]);
} cs_vector_kernels;

extern const cs_vector_kernels cs_portable_kernels;
#ifdef __x86_64__
extern const cs_vector_kernels cs_avx2_kernels, cs_avx512_kernels;
#elif defined(__aarch64__)
extern const cs_vector_kernels cs_neon_kernels;
#endif

#endif
