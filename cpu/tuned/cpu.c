// Shares the stages and the loss out among the threads.
#include "cpu/tuned/cpu.h"

#include "core/base/memory.h"
#include "cpu/tuned/depthwise.h"
#include "cpu/tuned/fusing.h"
#include "cpu/tuned/grouped.h"
#include "cpu/tuned/onednn.h"
#include "cpu/tuned/stager.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const cs_vector_kernels *kernels;
    bool winograd;
} cpu_options;

typedef struct {
    cpu_options options;
    cs_stager stager;
    cs_stage_plane *slice_planes;
    cs_onednn *onednn; // NULL if no stage needs it
    int threads;
    float *scratch;
    size_t thread_floats, scratch_bytes;
    cs_loss_tally *tallies;   // by thread
    atomic_int *spares_taken; // by group
} cpu_state;

static bool has_own_kernel(const cpu_state *cpu, int kernel) {
    return kernel == 1 || (cpu->options.winograd && cs_tiling_supports(kernel));
}

enum { INTERIOR, TOP, BOTTOM, MOST_PIECES };

// Cuts off the rows that touch other bands', so that the interior can be swept while those travel. Each
// piece transforms the filters anew, so a low band stays whole. Returns the number of pieces.
static int cut_at_halo(const cs_stage *stage, cs_stage *pieces) {
    const cs_tensor *tensor = stage->halo;
    pieces[INTERIOR] = pieces[TOP] = pieces[BOTTOM] = *stage;
    if (!tensor || stage->kernel == 1)
        return 1;
    const int above = tensor->first_own_row - tensor->first_row, own_end = above + tensor->own_rows,
              reach = stage->kernel / 2;
    const int start = above ? CS_ROUND_UP(above + reach, stage->tile) : 0;
    const int end = own_end < tensor->rows ? (own_end - reach) / stage->tile * stage->tile : tensor->rows;
    if (end - start < 8 * stage->tile)
        return 1;
    pieces[TOP].rows = pieces[INTERIOR].first_row = start;
    pieces[INTERIOR].rows = end - start;
    pieces[BOTTOM].first_row = end;
    pieces[BOTTOM].rows = tensor->rows - end;
    return MOST_PIECES;
}

static void plan_sweep(cpu_state *cpu, const cs_stage *stage) {
    const int planes = cs_slice_planes(stage);
    for (int first = 0; stage->rows > 0 && first < stage->source.count; first += planes) {
        const cs_stage slice = cs_slice_of(stage, first, planes, cpu->slice_planes);
        cpu->thread_floats =
            CS_MAX(cpu->thread_floats,
                   cs_tiling_of(&slice, cpu->threads, cpu->options.kernels->chunk_planes).scratch);
    }
}

static bool plan_stage(void *context, const cs_stage *stage, cs_error *error) {
    cpu_state *cpu = context;
    if (has_own_kernel(cpu, stage->kernel)) {
        cs_stage pieces[MOST_PIECES];
        for (int i = cut_at_halo(stage, pieces) - 1; i >= 0; i--)
            plan_sweep(cpu, &pieces[i]);
        return true;
    }
    if (!cpu->onednn)
        cpu->onednn = cs_onednn_create(2 * cpu->stager.host->graph->layer_count, cpu->options.kernels, error);
    return cpu->onednn && cs_onednn_plan(cpu->onednn, stage, &cpu->scratch_bytes, error);
}

// The teams of one round take the groups from `first` on.
static cs_team_thread member_of(const cpu_state *cpu, const cs_tiling *tiling, int first, int job) {
    const int group = first + job / tiling->team, number = job % tiling->team;
    return (cs_team_thread){group, number, cpu->scratch + (job - number) * cpu->thread_floats,
                            cpu->thread_floats, &cpu->spares_taken[group]};
}

static void sweep_slice(const cpu_state *cpu, const cs_stage *stage) {
    const cs_vector_kernels *kernels = cpu->options.kernels;
    const cs_tiling tiling = cs_tiling_of(stage, cpu->threads, kernels->chunk_planes);
    const int teams = cpu->threads / tiling.team;
    for (int group = 0; group < tiling.groups; group++)
        atomic_init(&cpu->spares_taken[group], 0);
#pragma omp parallel num_threads(cpu->threads)
    for (int first = 0; first < tiling.groups; first += teams) {
        const int jobs = CS_MIN(teams, tiling.groups - first) * tiling.team;
#pragma omp for schedule(static, 1)
        for (int job = 0; job < jobs; job++) {
            const cs_team_thread member = member_of(cpu, &tiling, first, job);
            kernels->sweep(stage, &tiling, &member);
        }
        if (!stage->backward)
            continue;
#pragma omp for schedule(static, 1)
        for (int job = 0; job < jobs; job++) {
            const cs_team_thread member = member_of(cpu, &tiling, first, job);
            kernels->add_filter_gradient(stage, &tiling, &member);
        }
    }
}

static void sweep(const cpu_state *cpu, const cs_stage *stage) {
    const int planes = cs_slice_planes(stage);
    for (int first = 0; stage->rows > 0 && first < stage->source.count; first += planes) {
        const cs_stage slice = cs_slice_of(stage, first, planes, cpu->slice_planes);
        sweep_slice(cpu, &slice);
    }
}

static bool run_stage(void *context, const cs_stage *stage, cs_error *error) {
    const cpu_state *cpu = context;
    cs_host *host = cpu->stager.host;
    cs_stage pieces[MOST_PIECES];
    const bool own = has_own_kernel(cpu, stage->kernel), cut = own && cut_at_halo(stage, pieces) > 1;
    if (cut && !stage->backward)
        sweep(cpu, &pieces[INTERIOR]);
    cs_host_await_halo(host);
    if (!own)
        return cs_onednn_run(cpu->onednn, stage, cpu->scratch, error);
    if (!cut) {
        sweep(cpu, stage);
        return true;
    }
    sweep(cpu, &pieces[TOP]);
    sweep(cpu, &pieces[BOTTOM]);
    if (stage->backward) {
        cs_host_return_halo(host);
        sweep(cpu, &pieces[INTERIOR]);
    }
    return true;
}

typedef struct {
    const char *name;
    size_t (*scratch_bytes)(const cs_host *, const cs_op *, int threads);
    void (*forward)(const cs_host *, const cs_op *, const cs_vector_kernels *, float *scratch, int threads);
    void (*backward)(cs_host *, const cs_op *, const cs_vector_kernels *, float *scratch, int threads);
} direct_method;

// For a convolution in groups.
static direct_method method_of(const cs_host *host, const cs_op *op) {
    if (cs_is_usual_depthwise(host->graph, op))
        return (direct_method){"direct, depthwise", cs_depthwise_scratch_bytes, cs_depthwise_forward,
                               cs_depthwise_backward};
    return (direct_method){"direct, in groups", cs_grouped_scratch_bytes, cs_grouped_forward,
                           cs_grouped_backward};
}

static bool forward(cs_host *host, const cs_op *op, int layer, cs_error *error) {
    const cpu_state *cpu = host->kernel_state;
    if (op->groups > 1) {
        cs_host_await_halo(host);
        method_of(host, op).forward(host, op, cpu->options.kernels, cpu->scratch, cpu->threads);
        return true;
    }
    for (int sample = 0; sample < host->samples; sample++)
        if (!cs_stager_forward(&cpu->stager, op, layer, sample, error))
            return false;
    return true;
}

static bool backward(cs_host *host, const cs_op *op, int layer, cs_error *error) {
    const cpu_state *cpu = host->kernel_state;
    if (op->groups > 1) {
        method_of(host, op).backward(host, op, cpu->options.kernels, cpu->scratch, cpu->threads);
        return true;
    }
    for (int sample = 0; sample < host->samples; sample++)
        if (!cs_stager_backward(&cpu->stager, op, layer, sample, error))
            return false;
    return true;
}

static bool can_map(const cs_host *host, const cs_op *op) {
    if (op->groups == 1)
        return cs_writes_once(host->graph, op);
    return cs_is_usual_depthwise(host->graph, op);
}

static void activate(cs_host *host, int layer) {
    const cpu_state *cpu = host->kernel_state;
    for (int sample = 0; sample < host->samples; sample++) {
        const cs_stage stage = cs_stager_activation(&cpu->stager, layer, sample);
#pragma omp parallel for
        for (int row = 0; row < stage.rows; row++)
            for (const cs_stage_plane *plane = stage.target.planes;
                 plane < stage.target.planes + stage.target.count; plane++)
                cpu->options.kernels->write_row(&stage, plane, row, 0, stage.columns,
                                                plane->data + (size_t)row * stage.columns * plane->stride,
                                                plane->stride);
    }
}

static void compute_row(const cs_host *host, const cs_primitive *primitive, int sample, int row,
                        float *values) {
    const cpu_state *cpu = host->kernel_state;
    cpu->options.kernels->compute_row(host, primitive, sample, row, values);
}

static void measure(cs_host *host, int sample, cs_loss_sums *sums) {
    const cpu_state *cpu = host->kernel_state;
    const cs_image logits = cs_host_value(host, host->graph->logits, sample);
    const uint8_t *labels = cs_host_labels(host, sample);
    memset(cpu->tallies, 0, cpu->threads * sizeof *cpu->tallies);
#pragma omp parallel for schedule(static) num_threads(cpu->threads)
    for (int row = 0; row < logits.rows; row++)
        cpu->options.kernels->measure(&host->backend.settings.loss, logits.channels, logits.stride,
                                      cs_pixel(&logits, row, 0), labels + (size_t)row * logits.width,
                                      logits.width, &cpu->tallies[omp_get_thread_num()]);
    for (const cs_loss_tally *tally = cpu->tallies; tally < cpu->tallies + cpu->threads; tally++) {
        sums->labelled += tally->sums.labelled;
        sums->pixel_loss += tally->sums.pixel_loss;
        for (int c = 0; c < logits.channels; c++) {
            sums->both[c] += tally->sums.both[c];
            sums->total[c] += tally->sums.total[c];
            for (int predicted = 0; predicted < logits.channels; predicted++)
                host->score.confusion[c][predicted] += tally->confusion[c][predicted];
        }
    }
}

static void loss_gradient(cs_host *host, int sample, const cs_loss_slopes *slopes) {
    const cpu_state *cpu = host->kernel_state;
    const cs_image logits = cs_host_value(host, host->graph->logits, sample);
    const cs_image gradient = cs_host_gradient(host, host->graph->logits, sample);
    const uint8_t *labels = cs_host_labels(host, sample);
#pragma omp parallel for
    for (int row = 0; row < logits.rows; row++)
        cpu->options.kernels->loss_gradient(
            &host->backend.settings.loss, slopes, logits.channels, logits.stride, cs_pixel(&logits, row, 0),
            labels + (size_t)row * logits.width, logits.width, cs_pixel(&gradient, row, 0));
}

static void softmax(const cs_host *host, const float *logits, int count,
                    float (*probabilities)[CS_PIXEL_RUN]) {
    const cpu_state *cpu = host->kernel_state;
    cpu->options.kernels->probabilities(host->graph->classes, cs_host_shape(host, host->graph->logits).stride,
                                        logits, count, probabilities);
}

static void describe(cs_backend *backend, const cpu_state *cpu) {
    char version[32] = "";
    if (cpu->onednn)
        cs_onednn_version(version, sizeof version);
    snprintf(backend->description, sizeof backend->description, "cpu (%s, %s%s, %d thread%s)",
             cpu->options.kernels->name, cpu->onednn ? "oneDNN " : "Winograd", version, cpu->threads,
             cpu->threads == 1 ? "" : "s");
}

static bool plan_convolution(cpu_state *cpu, const cs_op *op, cs_error *error) {
    const cs_host *host = cpu->stager.host;
    if (op->groups > 1) {
        const size_t bytes = method_of(host, op).scratch_bytes(host, op, cpu->threads);
        cpu->scratch_bytes = CS_MAX(cpu->scratch_bytes, bytes);
        return true;
    }
    for (int layer = 0; layer < op->layers; layer++)
        if (!cs_stager_forward(&cpu->stager, op, layer, 0, error) ||
            (host->backend.settings.training && !cs_stager_backward(&cpu->stager, op, layer, 0, error)))
            return false;
    return true;
}

static bool plan(cs_host *host, cs_error *error) {
    const cs_graph *graph = host->graph;
    cpu_state *cpu = host->kernel_state = cs_alloc(1, sizeof *cpu);
    cpu->options = *(const cpu_options *)host->kernel_options;
    host->rows = &cpu->options.kernels->rows;
    cpu->threads = omp_get_max_threads();
    cpu->stager = (cs_stager){host, cs_alloc(cs_stager_planes(graph), sizeof(cs_stage_plane)), plan_stage,
                              cpu, cpu->options.winograd};
    cpu->slice_planes = cs_alloc(cs_stager_planes(graph), sizeof(cs_stage_plane));
    for (const cs_op *op = graph->ops; op < graph->ops + graph->op_count; op++)
        if ((op->kind == CS_OP_CONVOLUTION || op->kind == CS_OP_TRANSPOSED) &&
            !plan_convolution(cpu, op, error))
            return false;
    cpu->stager.visit = run_stage;
    cpu->scratch_bytes = CS_MAX(cpu->scratch_bytes, cpu->threads * cpu->thread_floats * sizeof(float));
    host->backend.host_bytes += cpu->scratch_bytes;
    host->backend.settings.kind = CS_BACKEND_CPU;
    describe(&host->backend, cpu);
    return true;
}

static void allocate(cs_host *host) {
    cpu_state *cpu = host->kernel_state;
    cpu->scratch = cs_pages_alloc(cpu->scratch_bytes);
    cpu->tallies = cs_alloc(cpu->threads, sizeof *cpu->tallies);
    cpu->spares_taken = cs_alloc(cs_stager_planes(host->graph), sizeof *cpu->spares_taken);
}

static void release(cs_host *host) {
    cpu_state *cpu = host->kernel_state;
    cs_onednn_free(cpu->onednn);
    cs_pages_free(cpu->scratch, cpu->scratch_bytes);
    free(cpu->stager.planes);
    free(cpu->slice_planes);
    free(cpu->tallies);
    free(cpu->spares_taken);
    free(cpu);
}

static const char *algorithm(const cs_host *host, const cs_op *op) {
    const cpu_state *cpu = host->kernel_state;
    const cs_tensor *input = &host->graph->tensors[op->stack[0]];
    const int kernel = op->axes[CS_ROWS].kernel;
    if (op->groups > 1)
        return method_of(host, op).name;
    if (cs_stager_uses_subgrids(&cpu->stager, op))
        return kernel == 3 ? "Winograd F(4x4, 3x3) on subgrids" : "Winograd F(4x4, 5x5) on subgrids";
    if (cs_stager_uses_strided_tiles(&cpu->stager, op))
        return "Winograd F(3x3, 2x2) on every other pixel";
    if (!op->centred || kernel == 1)
        return "matrix product";
    if (!has_own_kernel(cpu, kernel))
        return "oneDNN";
    if (cs_tile_side(kernel, input->rows, input->width) == CS_LARGE_TILE)
        return "Winograd F(6x6, 3x3)";
    return kernel == 3 ? "Winograd F(4x4, 3x3)" : "Winograd F(4x4, 5x5)";
}

cs_backend *cs_cpu_backend_create_with(const cs_graph *graph, const cs_backend_settings *settings,
                                       const cs_vector_kernels *kernels, bool winograd, cs_error *error) {
    static const cs_host_kernels host_kernels = {
        cs_fuse_for_cpu, can_map,  plan,        allocate, release,       algorithm, forward,
        activate,        backward, compute_row, measure,  loss_gradient, softmax};
    return cs_host_create(graph, settings, &host_kernels, &(cpu_options){kernels, winograd}, error);
}
