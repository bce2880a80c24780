// The optimiser: one pass for all norms, and one that applies clipping, decay, LARC and the update.
#include "core/base/memory.h"
#include "core/net/precision.h"
#include "core/net/update_rule.h"
#include "cpu/host/parts.h"

#include <stdlib.h>

enum { CHUNK = 8192 };

// Fixed pieces of parameters, so that the sums do not depend on the number of threads.
typedef struct {
    int parameter, count;
    size_t offset;
    cs_parameter_sums sums;
} chunk;

struct cs_update_plan {
    chunk *chunks;
    int chunk_count;
    cs_parameter_sums *sums;  // by parameter
    cs_parameter_step *steps; // by parameter
};

struct cs_update_plan *cs_host_plan_update(const cs_graph *graph) {
    struct cs_update_plan *plan = cs_alloc(1, sizeof *plan);
    plan->chunks = cs_alloc(graph->trainable_floats / CHUNK + graph->parameter_count, sizeof *plan->chunks);
    plan->sums = cs_alloc(graph->parameter_count, sizeof *plan->sums);
    plan->steps = cs_alloc(graph->parameter_count, sizeof *plan->steps);
    for (int index = 0; index < graph->parameter_count; index++) {
        const cs_parameter *parameter = &graph->parameters[index];
        for (size_t done = 0; parameter->trainable && done < parameter->count; done += CHUNK)
            plan->chunks[plan->chunk_count++] = (chunk){.parameter = index,
                                                        .count = (int)CS_MIN(CHUNK, parameter->count - done),
                                                        .offset = parameter->offset + done};
    }
    return plan;
}

void cs_host_free_update(struct cs_update_plan *plan) {
    if (!plan)
        return;
    free(plan->chunks);
    free(plan->sums);
    free(plan->steps);
    free(plan);
}

void cs_host_refresh_filters(cs_host *host) {
    const float *parameters = host->slots[CS_SLOT_PARAMETERS];
    if (host->filters == parameters)
        return;
#pragma omp parallel for
    for (size_t i = 0; i < host->graph->trainable_floats; i++)
        host->filters[i] = cs_round_to(host->backend.settings.dtype, parameters[i]);
}

// Fills the plan's sums, and returns the whole gradient's squared norm.
static double sum_parameters(cs_host *host) {
    struct cs_update_plan *plan = host->update_plan;
#pragma omp parallel for
    for (int index = 0; index < plan->chunk_count; index++) {
        chunk *piece = &plan->chunks[index];
        const float *g = host->slots[CS_SLOT_GRADIENT] + piece->offset;
        const float *w = host->slots[CS_SLOT_PARAMETERS] + piece->offset;
        double gg = 0, gw = 0, ww = 0;
#pragma omp simd reduction(+ : gg, gw, ww)
        for (int i = 0; i < piece->count; i++) {
            gg += (double)g[i] * g[i];
            gw += (double)g[i] * w[i];
            ww += (double)w[i] * w[i];
        }
        piece->sums = (cs_parameter_sums){gg, gw, ww};
    }
    memset(plan->sums, 0, host->graph->parameter_count * sizeof *plan->sums);
    double all = 0;
    for (const chunk *piece = plan->chunks; piece < plan->chunks + plan->chunk_count; piece++) {
        plan->sums[piece->parameter].gg += piece->sums.gg;
        plan->sums[piece->parameter].gw += piece->sums.gw;
        plan->sums[piece->parameter].ww += piece->sums.ww;
        all += cs_counted_squares(piece->sums.gg, host->graph->parameters[piece->parameter].frozen);
    }
    return all;
}

// With `kind` a constant this is one vectorised loop. LAMB leaves its direction in the gradient.
CS_INLINE void advance(cs_host *host, const chunk *piece, cs_optimizer_kind kind, float rate) {
    const cs_parameter_step step = host->update_plan->steps[piece->parameter];
    float *w = host->slots[CS_SLOT_PARAMETERS] + piece->offset,
          *g = host->slots[CS_SLOT_GRADIENT] + piece->offset;
    float *m = host->slots[CS_SLOT_FIRST_MOMENT] + piece->offset;
    float *v = host->slots[CS_SLOT_SECOND_MOMENT] + piece->offset;
    const int count = piece->count;
#pragma omp simd
    for (int i = 0; i < count; i++) {
        float direction = cs_update_direction(kind, &step, g[i], w[i], &m[i], &v[i]);
        g[i] = kind == CS_LAMB ? direction : 0;
        if (kind != CS_LAMB)
            w[i] -= rate * direction;
    }
}

static void advance_all(cs_host *host, cs_optimizer_kind kind, float rate) {
#pragma omp parallel for
    for (int index = 0; index < host->update_plan->chunk_count; index++) {
        const chunk *piece = &host->update_plan->chunks[index];
        if (kind == CS_SGD)
            advance(host, piece, CS_SGD, rate);
        else if (kind == CS_MOMENTUM)
            advance(host, piece, CS_MOMENTUM, rate);
        else if (kind == CS_RMSPROP)
            advance(host, piece, CS_RMSPROP, rate);
        else if (kind == CS_LAMB)
            advance(host, piece, CS_LAMB, rate);
        else
            advance(host, piece, CS_ADAM, rate); // AdamW differs only in the step's decay
    }
}

static void apply(cs_host *host, double all_gg, double divisor, double rate) {
    const cs_optimizer *optimizer = &host->backend.settings.optimizer;
    struct cs_update_plan *plan = host->update_plan;
    double factor = cs_gradient_factor(optimizer, all_gg, divisor);
    host->progress.updates++;
    for (int i = 0; i < host->graph->parameter_count; i++)
        plan->steps[i] =
            cs_parameter_step_of(optimizer, &plan->sums[i], cs_is_filter(&host->graph->parameters[i]),
                                 host->graph->parameters[i].frozen, factor, rate, host->progress.updates);
    advance_all(host, optimizer->kind, (float)rate);
    if (optimizer->kind == CS_LAMB) {
        sum_parameters(host);
        for (int i = 0; i < host->graph->parameter_count; i++)
            plan->steps[i] = (cs_parameter_step){
                .from_gradient = (float)cs_lamb_trust(plan->sums[i].ww, plan->sums[i].gg)};
        advance_all(host, CS_SGD, (float)rate);
    }
    cs_host_refresh_filters(host);
}

// Returns the samples behind the gradient that has waited.
static int64_t swap_with_lagged(cs_host *host, double loss_scale, int64_t samples) {
    float *gradient = host->slots[CS_SLOT_GRADIENT], *lagged = host->slots[CS_SLOT_LAGGED];
    const float unscale = (float)(1 / loss_scale);
#pragma omp parallel for simd
    for (size_t i = 0; i < host->graph->trainable_floats; i++) {
        float fresh = gradient[i] * unscale;
        gradient[i] = lagged[i];
        lagged[i] = fresh;
    }
    int64_t waited = host->progress.lagged_samples;
    host->progress.lagged_samples = samples;
    return waited;
}

static void update_average(cs_host *host, float share) {
    float *average = host->slots[CS_SLOT_AVERAGE];
    const float *weights = host->slots[CS_SLOT_PARAMETERS];
#pragma omp parallel for simd
    for (size_t i = 0; i < host->graph->trainable_floats; i++)
        average[i] = cs_averaged(average[i], weights[i], share);
}

bool cs_host_update(cs_backend *self, cs_update update, cs_error *error) {
    int64_t samples = update.samples;
    cs_host *host = (cs_host *)self;
    if (!self->settings.training || samples < 1)
        return cs_fail(error, "internal: an update without training samples");
    double loss_scale = host->progress.loss_scale, all_gg = sum_parameters(host);
    if (!cs_update_admit(&host->progress, self->settings.dtype, isfinite(all_gg))) {
        samples = 0;
    } else if (self->settings.gradient_lag) {
        samples = swap_with_lagged(host, loss_scale, samples);
        loss_scale = 1;
        all_gg = sum_parameters(host);
    }
    if (samples > 0)
        apply(host, all_gg, (double)samples * loss_scale, update.rate);
    else
        memset(host->slots[CS_SLOT_GRADIENT], 0, host->graph->trainable_floats * sizeof(float));
    if (self->settings.averages && update.average_share > 0)
        update_average(host, update.average_share);
    return true;
}
