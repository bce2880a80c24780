// What a build without CUDA has in the GPU back end's place.
#include "gpu/cuda_backend.h"

bool cs_cuda_usable(const cs_world *world, cs_error *why_not) {
    (void)world;
    return cs_fail(why_not, "this climseg was built without CUDA; configure it --with-cuda to use GPUs");
}

cs_backend *cs_cuda_backend_create(const cs_graph *graph, const cs_backend_settings *settings,
                                   cs_error *error) {
    (void)graph;
    cs_cuda_usable(settings->world, error);
    return NULL;
}

cs_pixel_backend *cs_cuda_pixel_backend_create(const cs_world *world, cs_error *error) {
    cs_cuda_usable(world, error);
    return NULL;
}

void *cs_cuda_current_context(void) {
    return NULL;
}

void cs_cuda_make_current(void *context) {
    (void)context;
}
