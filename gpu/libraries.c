#include "gpu/libraries.h"

#include "core/base/memory.h"
#include "gpu/cuda_backend.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

// cuda.h maps many names to versioned ones, so a name is expanded before it is quoted.
#define QUOTE(name) #name
#define EXPANDED(name) QUOTE(name)
#define FIND(name) find(library, EXPANDED(name), (void *)&api->name, &missing);

static void find(void *library, const char *name, void *pointer, const char **missing) {
    void *address = dlsym(library, name);
    memcpy(pointer, &address, sizeof address);
    if (!address)
        *missing = name;
}

// The loader's own search comes first, so that a site's modules win over the folder that configure saw.
static void *open_library(const char *name, const char *folder) {
    void *library = dlopen(name, RTLD_NOW);
    if (library || !folder[0])
        return library;
    char *path = cs_format("%s/%s", folder, name);
    library = dlopen(path, RTLD_NOW);
    free(path);
    return library ? library : dlopen(name, RTLD_NOW); // leaves the plain name's error in dlerror
}

bool cs_cuda_load(cs_cuda_api *api, cs_error *error) {
    void *library = open_library("libcuda.so.1", "");
    if (!library)
        return cs_fail(error, "this node has no NVIDIA driver (%s); --backend cuda needs a node with a GPU",
                       dlerror());

    const char *missing = NULL;
    __typeof__(cuDriverGetVersion) *get_version;
    find(library, "cuDriverGetVersion", (void *)&get_version, &missing);
    int version = 0;
    if (missing || get_version(&version) != CUDA_SUCCESS)
        return cs_fail(error, "libcuda.so.1 is not a working NVIDIA driver; take the toolkit's stubs folder "
                              "out of LD_LIBRARY_PATH");
    if (version / 1000 < CUDA_VERSION / 1000)
        return cs_fail(error,
                       "the NVIDIA driver is too old: it runs CUDA %d.%d, and climseg was built with CUDA "
                       "%d; update the driver, or configure --with-cuda=DIR for a CUDA %d toolkit",
                       version / 1000, version % 1000 / 10, CUDA_VERSION / 1000, version / 1000);

    CS_CUDA_FUNCTIONS(FIND)
    // By its first name, which every driver has; the second came in the middle of CUDA 12.
    find(library, "cuEventElapsedTime", (void *)&api->elapsed_time, &missing);
    return !missing || cs_fail(error, "the NVIDIA driver is too old: it lacks %s; update it", missing);
}

// NULL unless somebody has loaded the driver.
static void *find_in_loaded_driver(const char *name) {
    void *library = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD),
         *function = library ? dlsym(library, name) : NULL;
    if (library)
        dlclose(library);
    return function;
}

void *cs_cuda_current_context(void) {
    __typeof__(cuCtxGetCurrent) *get;
    *(void **)&get = find_in_loaded_driver("cuCtxGetCurrent");
    CUcontext context = NULL;
    return get && get(&context) == CUDA_SUCCESS ? context : NULL;
}

void cs_cuda_make_current(void *context) {
    __typeof__(cuCtxSetCurrent) *set;
    *(void **)&set = find_in_loaded_driver("cuCtxSetCurrent");
    if (set && context != cs_cuda_current_context())
        (void)set(context);
}

bool cs_cudnn_load(cs_cudnn_api *api, cs_error *error) {
    void *library = open_library("libcudnn.so." EXPANDED(CUDNN_MAJOR), CS_CUDNN_FOLDER);
    if (!library)
        return cs_fail(error, "cannot load cuDNN (%s); add its folder to LD_LIBRARY_PATH", dlerror());
    const char *missing = NULL;
    CS_CUDNN_FUNCTIONS(FIND)
    if (missing)
        return cs_fail(error, "cuDNN lacks %s; install cuDNN 9.2 or later", missing);
    size_t version = api->cudnnGetVersion();
    return version >= 90200 ||
           cs_fail(error, "cuDNN 9.%zu is too old; install 9.2 or later", version % 10000 / 100);
}

#if HAVE_NCCL
bool cs_nccl_load(cs_nccl_api *api, cs_error *error) {
    void *library = open_library("libnccl.so.2", CS_NCCL_FOLDER);
    if (!library)
        return cs_fail(error, "NCCL is absent");
    const char *missing = NULL;
    CS_NCCL_FUNCTIONS(FIND)
    return !missing || cs_fail(error, "NCCL lacks %s", missing);
}
#endif

bool cs_cuda_check(const cs_cuda_api *api, CUresult result, const char *call, cs_error *error) {
    if (result == CUDA_SUCCESS)
        return true;
    const char *text = NULL;
    if (api->cuGetErrorString(result, &text) != CUDA_SUCCESS || !text)
        text = "unknown error";
    return cs_fail(error, "CUDA's %s failed: %s (%d)", call, text, (int)result);
}

bool cs_cudnn_check(const cs_cudnn_api *api, cudnnStatus_t status, const char *call, cs_error *error) {
    if (status == CUDNN_STATUS_SUCCESS)
        return true;
    char reason[512] = "";
    api->cudnnGetLastErrorString(reason, sizeof reason);
    reason[strcspn(reason, "\n")] = '\0';
    return cs_fail(error, "%s failed: %s%s%s", call, api->cudnnGetErrorString(status), reason[0] ? ": " : "",
                   reason);
}
