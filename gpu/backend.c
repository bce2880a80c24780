// The back-end interface on an executor.
#include "gpu/backend.h"

#include "gpu/clock.h"
#include "gpu/cuda_backend.h"
#include "gpu/report.h"

#include <stdlib.h>
#include <string.h>

enum { H100_MULTIPROCESSORS = 132 }; // for a plan without a GPU

typedef struct {
    cs_backend backend;
    cs_executor executor;
    cs_gpu_clock clock;
    cs_mode mode; // of the last pass
    int samples;
    // With a lag, the last gradient may still be on its way while the next forward pass runs.
    bool owes_hand_over;
    cs_score *closed_score; // pinned
    CUevent scored;
    bool score_closed;
} gpu_backend;

cs_executor *cs_cuda_executor(cs_backend *self) {
    return &((gpu_backend *)self)->executor;
}

// To be called before anything touches the gradient or the lagged one.
static bool settle_gradient(cs_backend *self, cs_error *error) {
    gpu_backend *gpu = (gpu_backend *)self;
    bool owed = gpu->owes_hand_over;
    gpu->owes_hand_over = false;
    return cs_links_await_gradient(&gpu->executor.links, error) &&
           (!owed || cs_executor_run(&gpu->executor, CS_PHASE_HAND_OVER, false, error));
}

static bool open_slot(cs_backend *self, cs_slot slot, size_t *bytes, cs_error *error) {
    *bytes = cs_plan_slot_floats(&cs_cuda_executor(self)->plan, slot) * sizeof(float);
    return *bytes ? settle_gradient(self, error)
                  : cs_fail(error, "internal: this back end has no slot %d", slot);
}

static bool write_slot(cs_backend *self, cs_slot slot, const float *values, cs_error *error) {
    cs_executor *executor = cs_cuda_executor(self);
    size_t bytes;
    return open_slot(self, slot, &bytes, error) &&
           cs_device_write(&executor->device, executor->plan.resident.slots[slot], values, bytes, error) &&
           (slot != CS_SLOT_PARAMETERS || cs_executor_run(executor, CS_PHASE_PACK, false, error));
}

static bool read_slot(cs_backend *self, cs_slot slot, float *values, cs_error *error) {
    cs_executor *executor = cs_cuda_executor(self);
    size_t bytes;
    return open_slot(self, slot, &bytes, error) &&
           cs_device_read(&executor->device, executor->plan.resident.slots[slot], values, bytes, error);
}

static bool write_progress(cs_backend *self, const cs_optimizer_progress *progress, cs_error *error) {
    cs_executor *executor = cs_cuda_executor(self);
    const cs_tensor *input = &self->graph->tensors[self->graph->input];
    cs_optimizer_progress written = *progress;
    if (self->settings.dtype != CS_FLOAT16 || !(written.loss_scale >= 1))
        written.loss_scale = cs_initial_loss_scale(self->settings.dtype, input->height, input->width);
    return cs_device_write(&executor->device, executor->plan.resident.progress, &written, sizeof written,
                           error);
}

static bool read_progress(cs_backend *self, cs_optimizer_progress *progress, cs_error *error) {
    cs_executor *executor = cs_cuda_executor(self);
    return cs_device_read(&executor->device, executor->plan.resident.progress, progress, sizeof *progress,
                          error);
}

static bool forward(cs_backend *self, const cs_input *samples, int count, cs_mode mode, cs_error *error) {
    gpu_backend *gpu = (gpu_backend *)self;
    if (count < 1 || count > self->pass_samples || (mode == CS_TRAIN && !self->settings.training))
        return cs_fail(error, "internal: the back end was not planned for this pass of %d samples", count);
    gpu->mode = mode;
    gpu->samples = count;
    return cs_executor_upload(&gpu->executor, samples, count, error) &&
           cs_executor_run(&gpu->executor, mode == CS_TRAIN ? CS_PHASE_FORWARD : CS_PHASE_EVALUATE, false,
                           error) &&
           cs_executor_await_upload(&gpu->executor, error);
}

static bool backward(cs_backend *self, bool last_pass, cs_error *error) {
    gpu_backend *gpu = (gpu_backend *)self;
    if (gpu->mode != CS_TRAIN || gpu->samples == 0)
        return cs_fail(error, "internal: a backward pass without a training pass before it");
    gpu->samples = 0; // its buffers are used up
    return settle_gradient(self, error) &&
           cs_executor_run(&gpu->executor, CS_PHASE_BACKWARD, last_pass, error);
}

static bool reduce(cs_backend *self, cs_error *error) {
    cs_links *links = &cs_cuda_executor(self)->links;
    // float16 must see the fresh gradient to know whether it overflowed.
    bool update_needs_it = !self->settings.gradient_lag || self->settings.dtype == CS_FLOAT16;
    return settle_gradient(self, error) && cs_links_finish_buckets(links, error) &&
           (!update_needs_it || cs_links_await_gradient(links, error));
}

// A fill carries its value with it, so there is no host buffer to keep until the device has read it.
static bool fill_floats(const cs_device *device, float *address, float value, size_t count, cs_error *error) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return cs_device_fill(device, address, bits, count * sizeof value, error);
}

static bool update(cs_backend *self, cs_update step, cs_error *error) {
    gpu_backend *gpu = (gpu_backend *)self;
    if (!self->settings.training || step.samples < 1 || step.samples > INT32_MAX)
        return cs_fail(error, "internal: an update of %lld training samples", (long long)step.samples);
    const cs_device *device = &gpu->executor.device;
    cs_update_state *state = gpu->executor.plan.resident.update_state;
    gpu->owes_hand_over = self->settings.gradient_lag;
    return fill_floats(device, &state->rate, (float)step.rate, 1, error) &&
           fill_floats(device, &state->average_share, step.average_share, self->settings.averages, error) &&
           cs_device_fill(device, &state->samples, (uint32_t)step.samples, sizeof state->samples, error) &&
           cs_executor_run(&gpu->executor, CS_PHASE_UPDATE, false, error);
}

static bool close_score(cs_backend *self, cs_error *error) {
    gpu_backend *gpu = (gpu_backend *)self;
    if (gpu->score_closed)
        return true;
    gpu->score_closed = true;
    const cs_device *device = &gpu->executor.device;
    CUstream stream = device->streams[CS_STREAM_COMPUTE];
    cs_score *open = gpu->executor.plan.resident.score;
    return CS_DRIVER(device, error, cuMemcpyDtoHAsync, gpu->closed_score, cs_device_pointer(open),
                     sizeof *open, stream) &&
           CS_DRIVER(device, error, cuEventRecord, gpu->scored, stream) &&
           cs_device_fill(device, open, 0, sizeof *open, error);
}

static bool take_score(cs_backend *self, cs_score *score, cs_error *error) {
    gpu_backend *gpu = (gpu_backend *)self;
    if (!close_score(self, error) ||
        !CS_DRIVER(&gpu->executor.device, error, cuEventSynchronize, gpu->scored))
        return false;
    gpu->score_closed = false;
    cs_score_accumulate(score, gpu->closed_score);
    return true;
}

static bool export_result(cs_backend *self, cs_kernel kernel, int sample, void *result, size_t pixel_bytes,
                          cs_error *error) {
    gpu_backend *gpu = (gpu_backend *)self;
    if (sample < 0 || sample >= gpu->samples)
        return cs_fail(error, "internal: the last pass had no sample %d", sample);
    cs_launch launch = gpu->executor.plan.export_logits[gpu->mode];
    cs_loss_arguments *loss = &launch.arguments.loss;
    launch.kernel = kernel;
    loss->sample = sample;
    return cs_device_launch(&gpu->executor.device, &launch, self->settings.dtype, error) &&
           cs_device_read(&gpu->executor.device, loss->planes, result, loss->own_pixels * pixel_bytes, error);
}

static bool read_logits(cs_backend *self, int sample, float *logits, cs_error *error) {
    return export_result(self, CS_KERNEL_export_logits, sample, logits, self->graph->classes * sizeof *logits,
                         error);
}

static bool read_classes(cs_backend *self, int sample, uint8_t *classes, cs_error *error) {
    return export_result(self, CS_KERNEL_export_classes, sample, classes, sizeof *classes, error);
}

static bool finish(cs_backend *self, cs_error *error) {
    return settle_gradient(self, error) &&
           cs_device_wait(&cs_cuda_executor(self)->device, CS_STREAM_COMPUTE, error);
}

static void print_plan(const cs_backend *self, FILE *out) {
    cs_executor_print_plan(&((const gpu_backend *)self)->executor, self, out);
}

static void destroy(cs_backend *self) {
    cs_let_go(self);
    cs_executor_free(cs_cuda_executor(self));
    free(self);
}

static void release(void *backend, size_t size) {
    (void)size;
    destroy(backend);
}

static bool resolve_dtype(cs_backend_settings *settings, const cs_device *device, cs_error *error) {
    bool has_bfloat16 = settings->plan_only || device->capability >= 80;
    if (settings->dtype == CS_DTYPE_AUTO)
        settings->dtype = has_bfloat16 ? CS_BFLOAT16 : CS_FLOAT16;
    return has_bfloat16 || settings->dtype != CS_BFLOAT16 ||
           cs_fail_usage(error, "--dtype bfloat16: the %s has no such arithmetic; choose float16",
                         device->name);
}

static bool start_state(gpu_backend *gpu, cs_error *error) {
    cs_executor *executor = &gpu->executor;
    return fill_floats(&executor->device, executor->plan.resident.slots[CS_SLOT_SECOND_MOMENT],
                       cs_initial_second_moment(gpu->backend.settings.optimizer.kind),
                       cs_plan_slot_floats(&executor->plan, CS_SLOT_SECOND_MOMENT), error) &&
           write_progress(&gpu->backend, &(cs_optimizer_progress){0}, error) &&
           cs_device_pin(&executor->device, sizeof(cs_score), (char **)&gpu->closed_score, error) &&
           cs_device_new_event(&executor->device, CS_EVENT_WAKES, &gpu->scored, error);
}

static bool start(gpu_backend *gpu, cs_error *error) {
    cs_backend *self = &gpu->backend;
    cs_executor *executor = &gpu->executor;
    cs_backend_settings *settings = &self->settings;
    if (settings->plan_only)
        return resolve_dtype(settings, &executor->device, error) &&
               cs_plan_make(&executor->plan, self->graph, settings, H100_MULTIPROCESSORS, error);

    cs_links_start(&executor->links, self->graph, settings);
    bool ok = cs_device_open(&executor->device, settings->world, error) &&
              cs_device_start_cudnn(&executor->device, error) &&
              resolve_dtype(settings, &executor->device, error) &&
              cs_plan_make(&executor->plan, self->graph, settings, executor->device.multiprocessors, error) &&
              cs_executor_prepare(executor, error) && start_state(gpu, error) &&
              cs_gpu_clock_start(&gpu->clock, &executor->device, error);
    self->clock = &gpu->clock.face;
    return cs_links_connect(&executor->links, &executor->device, &executor->plan, ok, error);
}

cs_backend *cs_cuda_backend_create(const cs_graph *graph, const cs_backend_settings *settings,
                                   cs_error *error) {
    gpu_backend *gpu = cs_alloc(1, sizeof *gpu);
    cs_backend *self = &gpu->backend;
    *self = (cs_backend){.graph = graph,
                         .settings = *settings,
                         .pinned = cs_device_pinned_allocator(&gpu->executor.device),
                         .write_slot = write_slot,
                         .read_slot = read_slot,
                         .write_progress = write_progress,
                         .read_progress = read_progress,
                         .forward = forward,
                         .backward = backward,
                         .reduce = reduce,
                         .update = update,
                         .take_score = take_score,
                         .close_score = close_score,
                         .read_logits = read_logits,
                         .read_classes = read_classes,
                         .finish = finish,
                         .print_plan = print_plan,
                         .destroy = destroy};
    self->settings.kind = CS_BACKEND_CUDA;
    cs_hold(release, self, 0);
    if (!start(gpu, error)) {
        destroy(self);
        return NULL;
    }
    const cs_executor *executor = &gpu->executor;
    self->pass_samples = executor->plan.samples;
    self->device_bytes = executor->plan.bytes + executor->tuner.workspace_bytes;
    self->host_bytes = executor->device.pinned_bytes + executor->plan.upload.bytes;
    cs_executor_describe(executor, self->description, sizeof self->description);
    return self;
}

bool cs_cuda_usable(const cs_world *world, cs_error *why_not) {
    cs_device device;
    bool usable = cs_device_open(&device, world, why_not) && cs_device_start_cudnn(&device, why_not);
    cs_device_close(&device);
    return usable;
}
