// A host back end's life: planning, allocation, and its state going in and out.
#include "core/base/memory.h"
#include "core/net/update_rule.h"
#include "cpu/host/parts.h"

#include <stdlib.h>
#include <string.h>

static const double MIB = 1 << 20;

static size_t slot_bytes(const cs_backend *self, cs_slot slot) {
    return cs_slot_floats(self->graph, &self->settings, slot) * sizeof(float);
}

static bool check_slot(const cs_backend *self, cs_slot slot, cs_error *error) {
    return ((const cs_host *)self)->slots[slot] ||
           cs_fail(error, "internal: this back end has no slot %d", slot);
}

static bool write_slot(cs_backend *self, cs_slot slot, const float *values, cs_error *error) {
    if (!check_slot(self, slot, error))
        return false;
    memcpy(((cs_host *)self)->slots[slot], values, slot_bytes(self, slot));
    cs_host_refresh_filters((cs_host *)self);
    return true;
}

static bool read_slot(cs_backend *self, cs_slot slot, float *values, cs_error *error) {
    if (!check_slot(self, slot, error))
        return false;
    memcpy(values, ((cs_host *)self)->slots[slot], slot_bytes(self, slot));
    return true;
}

static double initial_loss_scale(const cs_backend *self) {
    const cs_tensor *input = &self->graph->tensors[self->graph->input];
    return cs_initial_loss_scale(self->settings.dtype, input->height, input->width);
}

static bool write_progress(cs_backend *self, const cs_optimizer_progress *progress, cs_error *error) {
    (void)error;
    cs_host *host = (cs_host *)self;
    host->progress = *progress;
    if (self->settings.dtype != CS_FLOAT16 || !(progress->loss_scale >= 1))
        host->progress.loss_scale = initial_loss_scale(self);
    return true;
}

static bool read_progress(cs_backend *self, cs_optimizer_progress *progress, cs_error *error) {
    (void)error;
    *progress = ((cs_host *)self)->progress;
    return true;
}

static bool reduce(cs_backend *self, cs_error *error) {
    (void)error;
    cs_exchange_finish(((cs_host *)self)->exchange);
    return true;
}

static bool close_score(cs_backend *self, cs_error *error) {
    (void)error;
    cs_host *host = (cs_host *)self;
    if (!host->score_closed) {
        host->closed_score = host->score;
        host->score = (cs_score){0};
    }
    host->score_closed = true;
    return true;
}

static bool take_score(cs_backend *self, cs_score *score, cs_error *error) {
    cs_host *host = (cs_host *)self;
    close_score(self, error);
    cs_score_accumulate(score, &host->closed_score);
    host->score_closed = false;
    return true;
}

// The own rows of one sample's logits.
static bool find_logits(const cs_host *host, int sample, cs_image *own, cs_error *error) {
    if (sample < 0 || sample >= host->samples)
        return cs_fail(error, "internal: the last pass had no sample %d", sample);
    const cs_tensor *tensor = &host->graph->tensors[host->graph->logits];
    *own = cs_host_value(host, host->graph->logits, sample);
    own->data = cs_pixel(own, tensor->first_own_row - tensor->first_row, 0);
    own->rows = tensor->own_rows;
    return true;
}

static bool read_logits(cs_backend *self, int sample, float *logits, cs_error *error) {
    cs_image own;
    if (!find_logits((const cs_host *)self, sample, &own, error))
        return false;
    const size_t pixels = (size_t)own.rows * own.width;
#pragma omp parallel for
    for (size_t pixel = 0; pixel < pixels; pixel++)
        for (int c = 0; c < own.channels; c++)
            logits[c * pixels + pixel] = own.data[pixel * own.stride + c];
    return true;
}

static bool read_classes(cs_backend *self, int sample, uint8_t *classes, cs_error *error) {
    cs_image own;
    if (!find_logits((const cs_host *)self, sample, &own, error))
        return false;
#pragma omp parallel for
    for (size_t pixel = 0; pixel < (size_t)own.rows * own.width; pixel++)
        classes[pixel] = (uint8_t)cs_predicted_class(own.data + pixel * own.stride, own.channels);
    return true;
}

static bool finish(cs_backend *self, cs_error *error) {
    (void)self;
    (void)error;
    return true;
}

static const char *algorithm_of(const cs_host *host, const cs_op *op) {
    static const char *const primitives[] = {[CS_POINTWISE] = "pointwise",
                                             [CS_SUM_PIXELS] = "sum over pixels",
                                             [CS_SUM_CHANNELS] = "sum over channels",
                                             [CS_COPY_CHANNELS] = "copy of channels",
                                             [CS_RESAMPLE] = "resampling",
                                             [CS_WINDOW_MAXIMUM] = "maximum"};
    if (op->kind == CS_OP_PRIMITIVES)
        return primitives[host->graph->primitives[op->first_primitive].kind];
    if (op->kind == CS_OP_HALO)
        return host->graph->parts > 1 ? "rows from other bands" : "rows from the other end";
    return op->kind == CS_OP_NORMALISATION ? "batch normalisation" : host->kernels->algorithm(host, op);
}

static void print_plan(const cs_backend *self, FILE *out) {
    const cs_host *host = (const cs_host *)self;
    const cs_graph *graph = host->graph;
    fputs(CS_OP_TABLE_HEADING, out);
    for (const cs_op *op = graph->ops; op < graph->ops + graph->op_count; op++) {
        cs_print_op(graph, op, out);
        fprintf(out, "%s\n", algorithm_of(host, op));
    }
    fprintf(out, "Planned memory: %.1f MiB a rank, of which feature maps %.1f MiB\n",
            (double)self->host_bytes / MIB, (double)host->arena_bytes / MIB);
}

static void destroy(cs_backend *self) {
    cs_host *host = (cs_host *)self;
    host->kernels->release(host);
    cs_exchange_free(host->exchange);
    cs_host_free_update(host->update_plan);
    cs_host_free_halos(host->halo_plan);
    cs_host_free_buffers(host);
    if (host->filters != host->slots[CS_SLOT_PARAMETERS])
        free(host->filters);
    for (int slot = 0; slot < CS_COUNT(host->slots); slot++)
        cs_pages_free(host->slots[slot], slot_bytes(self, slot));
    cs_graph_free(&host->fused);
    free(host);
}

static bool plan(cs_host *host, cs_error *error) {
    cs_backend *self = &host->backend;
    const cs_backend_settings *settings = &self->settings;
    // Samples meet only in batch normalisation's statistics; otherwise one at a time takes least memory.
    self->pass_samples = settings->training && self->graph->normalises ? CS_MAX(settings->batch, 1) : 1;
    self->host_bytes = host->arena_bytes = cs_host_plan_buffers(host);
    for (int slot = 0; slot < CS_COUNT(host->slots); slot++)
        self->host_bytes += slot_bytes(self, slot);
    if (!host->kernels->plan(host, error))
        return false;
    if (settings->dtype != CS_FLOAT32) {
        self->host_bytes += self->graph->trainable_floats * sizeof(float);
        size_t length = strlen(self->description);
        snprintf(self->description + length, sizeof self->description - length,
                 "; float32 arithmetic on values rounded to %s", cs_dtype_names[settings->dtype]);
    }
    return settings->plan_only ||
           cs_memory_fits(
               (double)self->host_bytes, settings->world ? settings->world->node_size : 1,
               "the network on this grid",
               "choose a smaller network, fewer ranks a node, or --spatial-partitions over more nodes",
               error);
}

static void allocate(cs_host *host) {
    const cs_backend *self = &host->backend;
    const cs_graph *graph = host->graph;
    for (int slot = 0; slot < CS_COUNT(host->slots); slot++)
        if (slot_bytes(self, slot))
            host->slots[slot] = cs_pages_alloc(slot_bytes(self, slot));
    host->filters = self->settings.dtype == CS_FLOAT32 ? host->slots[CS_SLOT_PARAMETERS]
                                                       : cs_alloc(graph->trainable_floats, sizeof(float));
    host->progress.loss_scale = initial_loss_scale(self);
    cs_host_allocate_buffers(host);
    host->halo_plan = cs_host_plan_halos(host);
    host->kernels->allocate(host);
    if (!self->settings.training)
        return;
    for (size_t i = 0; i < graph->trainable_floats; i++)
        host->slots[CS_SLOT_SECOND_MOMENT][i] = cs_initial_second_moment(self->settings.optimizer.kind);
    host->update_plan = cs_host_plan_update(graph);
    host->exchange = cs_exchange_create(graph, self->settings.world, host->slots[CS_SLOT_GRADIENT]);
}

cs_backend *cs_host_create(const cs_graph *graph, const cs_backend_settings *settings,
                           const cs_host_kernels *kernels, const void *kernel_options, cs_error *error) {
    const char *poison = getenv("CLIMSEG_POISON_BUFFERS");
    cs_host *host = cs_alloc(1, sizeof *host);
    *host = (cs_host){.backend = {.graph = graph,
                                  .settings = *settings,
                                  .pinned = cs_page_allocator,
                                  .write_slot = write_slot,
                                  .read_slot = read_slot,
                                  .write_progress = write_progress,
                                  .read_progress = read_progress,
                                  .forward = cs_host_forward,
                                  .backward = cs_host_backward,
                                  .reduce = reduce,
                                  .update = cs_host_update,
                                  .take_score = take_score,
                                  .close_score = close_score,
                                  .read_logits = read_logits,
                                  .read_classes = read_classes,
                                  .finish = finish,
                                  .print_plan = print_plan,
                                  .destroy = destroy},
                      .graph = graph,
                      .kernels = kernels,
                      .kernel_options = kernel_options,
                      .poison = poison && strcmp(poison, "1") == 0};
    if (settings->dtype == CS_DTYPE_AUTO)
        host->backend.settings.dtype = CS_FLOAT32;
    if (kernels->fuse && kernels->fuse(graph, &host->backend.settings, &host->fused))
        host->graph = &host->fused;
    bool ok = plan(host, error);
    // A rank that failed alone would leave the others waiting in the collective calls below.
    if (settings->training && settings->world && !settings->plan_only)
        ok = cs_world_agree(settings->world, ok, error);
    if (!ok) {
        destroy(&host->backend);
        return NULL;
    }
    if (!settings->plan_only)
        allocate(host);
    return &host->backend;
}
