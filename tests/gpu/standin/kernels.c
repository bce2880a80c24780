// The driver's modules and launches: the kernels' own source runs here, block by block.
#include "gpu/kernels/all.h"
#include "tests/gpu/standin/standin.h"

typedef struct {
    cs_launch launch;
    cs_dtype dtype;
} launch_job;

#define ENTRY(kernel, family) {"climseg_" #kernel, sizeof(cs_##family##_arguments), CS_KERNEL_##kernel},
static const struct CUfunc_st {
    const char *name;
    size_t argument_bytes;
    cs_kernel kernel;
} FUNCTIONS[] = {CS_KERNELS(ENTRY)};

// The start of a fat binary.
typedef struct {
    uint32_t magic;
    uint16_t version, header_bytes;
    uint64_t bytes;
} image_header;

struct CUmod_st {
    const image_header *image;
};

CUresult cuModuleLoadData(CUmodule *module, const void *image) {
    const image_header *header = image;
    STANDIN_REQUIRE(header->magic == 0xBA55ED50 && standin_current_gpu() >= 0);
    if (standin_setting("STANDIN_CAPABILITY", 90) < 70)
        return CUDA_ERROR_NO_BINARY_FOR_GPU;
    *module = standin_new(sizeof **module);
    (*module)->image = header;
    return CUDA_SUCCESS;
}

CUresult cuModuleUnload(CUmodule module) {
    standin_delete(module);
    return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
    STANDIN_REQUIRE(module->image);
    for (int i = 0; i < CS_COUNT(FUNCTIONS); i++)
        if (strcmp(FUNCTIONS[i].name, name) == 0) {
            *function = (CUfunction)&FUNCTIONS[i];
            return CUDA_SUCCESS;
        }
    return CUDA_ERROR_NOT_FOUND;
}

static void run_block(const launch_job *job, cs_block block) {
#define CALL(kernel, family)                                                                                 \
    case CS_KERNEL_##kernel:                                                                                 \
        cs_kernel_##kernel(&job->launch.arguments.family, block, job->dtype);                                \
        break;
    switch (job->launch.kernel) {
        CS_KERNELS(CALL)
    default:
        break;
    }
}

// Backwards, since blocks may run in any order.
static void run_launch(const void *data) {
    const launch_job *job = data;
    if (standin_skips_work() && !standin_pace_kernel(&job->launch))
        return;
    for (int y = job->launch.blocks_y - 1; y >= 0; y--)
        for (int x = job->launch.blocks_x - 1; x >= 0; x--)
            run_block(job, (cs_block){x, y, job->launch.blocks_x});
}

CUresult cuLaunchKernel(CUfunction function, unsigned int blocks_x, unsigned int blocks_y,
                        unsigned int blocks_z, unsigned int threads_x, unsigned int threads_y,
                        unsigned int threads_z, unsigned int shared_bytes, CUstream stream, void **parameters,
                        void **extra) {
    STANDIN_REQUIRE(blocks_x >= 1 && blocks_x <= INT32_MAX && blocks_y >= 1 && blocks_y <= 65535 &&
                    blocks_z == 1);
    STANDIN_REQUIRE(threads_x == CS_THREADS && threads_y == 1 && threads_z == 1 && !shared_bytes && !extra);
    launch_job job = {{.kernel = function->kernel, .blocks_x = (int)blocks_x, .blocks_y = (int)blocks_y},
                      *(const int *)parameters[1]};
    memcpy(&job.launch.arguments, parameters[0], function->argument_bytes);
    standin_tally()->direct_launches += !standin_capturing(stream);
    standin_queue(stream, run_launch, &job, sizeof job);
    return CUDA_SUCCESS;
}
