// Prediction's work on every pixel, on a GPU. Uploads and downloads have their own streams, so those of the
// next and the last sample run while the networks work on this one.
#include "gpu/backend.h"
#include "gpu/cuda_backend.h"

#include <stdlib.h>

typedef struct {
    cs_pixel_backend face;
    cs_device device;
    CUevent handoff, finished[CS_MAX_LANES];
} gpu_pixels;

static bool upload(cs_pixel_backend *self, void *to, const void *from, size_t bytes, cs_error *error) {
    gpu_pixels *gpu = (gpu_pixels *)self;
    const cs_device *device = &gpu->device;
    return CS_DRIVER(device, error, cuMemcpyHtoDAsync, cs_device_pointer(to), from, bytes,
                     device->streams[CS_STREAM_UPLOAD]) &&
           cs_device_order(device, CS_STREAM_UPLOAD, CS_STREAM_COMPUTE, gpu->handoff, error);
}

static bool download(cs_pixel_backend *self, void *to, const void *from, size_t bytes, cs_error *error) {
    gpu_pixels *gpu = (gpu_pixels *)self;
    const cs_device *device = &gpu->device;
    return cs_device_order(device, CS_STREAM_COMPUTE, CS_STREAM_DOWNLOAD, gpu->handoff, error) &&
           CS_DRIVER(device, error, cuMemcpyDtoHAsync, to, cs_device_pointer(from), bytes,
                     device->streams[CS_STREAM_DOWNLOAD]);
}

static bool submit(cs_pixel_backend *self, int lane, cs_error *error) {
    gpu_pixels *gpu = (gpu_pixels *)self;
    return CS_DRIVER(&gpu->device, error, cuEventRecord, gpu->finished[lane],
                     gpu->device.streams[CS_STREAM_DOWNLOAD]);
}

static bool collect(cs_pixel_backend *self, int lane, cs_error *error) {
    gpu_pixels *gpu = (gpu_pixels *)self;
    return CS_DRIVER(&gpu->device, error, cuEventSynchronize, gpu->finished[lane]);
}

static bool clear(cs_pixel_backend *self, void *memory, size_t bytes, cs_error *error) {
    return cs_device_fill(&((gpu_pixels *)self)->device, memory, 0, bytes, error);
}

// With a thread for each pixel, as far as the GPU has use for them.
static bool launch_on(const cs_device *device, size_t pixels, cs_launch launch, cs_dtype dtype,
                      cs_error *error) {
    launch.blocks_x = (int)CS_MIN(CS_CEIL_DIV(pixels, CS_THREADS), 8 * (size_t)device->multiprocessors);
    return pixels == 0 || cs_device_launch(device, &launch, dtype, error);
}

static bool regrid(cs_pixel_backend *self, const cs_regrid_job *job, cs_error *error) {
    return launch_on(&((gpu_pixels *)self)->device, (size_t)(job->end_row - job->first_row) * job->to.width,
                     (cs_launch){CS_KERNEL_regrid, 0, job->to.count, {.regrid = *job}}, CS_FLOAT32, error);
}

static bool choose(cs_pixel_backend *self, const cs_planes *sums, uint8_t *mask, cs_error *error) {
    return launch_on(&((gpu_pixels *)self)->device, cs_planes_pixels(sums),
                     (cs_launch){CS_KERNEL_choose, 0, 1, {.choice = {*sums, mask}}}, CS_FLOAT32, error);
}

// Each network computes on a stream of its own, which cuDNN and its CUDA graphs are bound to.
static bool hand_over(const gpu_pixels *gpu, const cs_device *from, const cs_device *to, cs_error *error) {
    return CS_DRIVER(from, error, cuEventRecord, gpu->handoff, from->streams[CS_STREAM_COMPUTE]) &&
           CS_DRIVER(to, error, cuStreamWaitEvent, to->streams[CS_STREAM_COMPUTE], gpu->handoff, 0);
}

static bool run_tile(cs_pixel_backend *self, cs_backend *network, const cs_tile_job *job, cs_error *error) {
    gpu_pixels *gpu = (gpu_pixels *)self;
    cs_executor *executor = cs_cuda_executor(network);
    const cs_device *device = &executor->device;
    const cs_plan *plan = &executor->plan;
    const cs_tile_arguments tile = {.job = *job,
                                    .pass = plan->resident.pass,
                                    .input = (float *)(plan->resident.upload + plan->upload.fields),
                                    .output = plan->export_logits[CS_EVALUATE].arguments.loss};
    const size_t kept =
        (size_t)(job->keep_end_row - job->keep_first_row) * (job->keep_end_index - job->keep_first_index);
    return hand_over(gpu, &gpu->device, device, error) &&
           launch_on(device, (size_t)job->rows * job->columns,
                     (cs_launch){CS_KERNEL_load_tile, 0, job->fields.count, {.tile = tile}}, CS_FLOAT32,
                     error) &&
           cs_executor_run(executor, CS_PHASE_EVALUATE, false, error) &&
           launch_on(device, kept, (cs_launch){CS_KERNEL_add_tile, 0, 1, {.tile = tile}},
                     network->settings.dtype, error) &&
           hand_over(gpu, device, &gpu->device, error);
}

static void destroy(cs_pixel_backend *self) {
    cs_let_go(self);
    cs_device_close(&((gpu_pixels *)self)->device);
    free(self);
}

static void release(void *backend, size_t size) {
    (void)size;
    destroy(backend);
}

cs_pixel_backend *cs_cuda_pixel_backend_create(const cs_world *world, cs_error *error) {
    gpu_pixels *gpu = cs_alloc(1, sizeof *gpu);
    gpu->face = (cs_pixel_backend){.lanes = CS_MAX_LANES,
                                   .own = cs_device_allocator(&gpu->device),
                                   .pinned = cs_device_pinned_allocator(&gpu->device),
                                   .upload = upload,
                                   .download = download,
                                   .submit = submit,
                                   .collect = collect,
                                   .clear = clear,
                                   .regrid = regrid,
                                   .run_tile = run_tile,
                                   .choose = choose,
                                   .destroy = destroy};
    cs_hold(release, &gpu->face, 0);
    bool ok = cs_device_open(&gpu->device, world, error) &&
              cs_device_new_event(&gpu->device, CS_EVENT_ORDERS, &gpu->handoff, error);
    for (int lane = 0; ok && lane < CS_MAX_LANES; lane++)
        ok = cs_device_new_event(&gpu->device, CS_EVENT_WAKES, &gpu->finished[lane], error);
    if (ok)
        return &gpu->face;
    destroy(&gpu->face);
    return NULL;
}
