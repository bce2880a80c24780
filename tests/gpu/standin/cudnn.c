// cuDNN's backend API: descriptors keep whatever they are given, and execution reads it back by name.
#include "tests/gpu/standin/convolution.h"
#include "tests/gpu/standin/standin.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { MOST_ATTRIBUTES = 8, WORKSPACE_BYTES = 8 };

typedef struct descriptor descriptor;

typedef struct {
    cudnnBackendAttributeName_t name;
    cudnnBackendAttributeType_t type;
    union {
        int64_t numbers[4];
        void *pointers[4];
        descriptor *child;
        int choice;
        float real;
    };
} attribute;

struct descriptor {
    cudnnBackendDescriptorType_t type;
    attribute attributes[MOST_ATTRIBUTES];
    int count, owners;
    int engine; // of an engine or its configuration
    bool finalised, has_run;
};

struct cudnnContext {
    CUstream stream;
};

size_t cudnnGetVersion(void) {
    return CUDNN_VERSION;
}

const char *cudnnGetErrorString(cudnnStatus_t status) {
    return status == CUDNN_STATUS_NOT_SUPPORTED ? "CUDNN_STATUS_NOT_SUPPORTED" : "an error of the stand-in";
}

void cudnnGetLastErrorString(char *message, size_t room) {
    snprintf(message, room, "%s", "");
}

cudnnStatus_t cudnnCreate(cudnnHandle_t *handle) {
    STANDIN_REQUIRE(standin_current_gpu() >= 0);
    *handle = standin_new(sizeof **handle);
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnDestroy(cudnnHandle_t handle) {
    standin_delete(handle);
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnSetStream(cudnnHandle_t handle, cudaStream_t stream) {
    handle->stream = stream;
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendCreateDescriptor(cudnnBackendDescriptorType_t type,
                                           cudnnBackendDescriptor_t *made) {
    descriptor *fresh = standin_new(sizeof *fresh);
    *fresh = (descriptor){.type = type, .owners = 1};
    *made = fresh;
    standin_tally()->allocations++;
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendDestroyDescriptor(cudnnBackendDescriptor_t given) {
    descriptor *self = given;
    if (--self->owners > 0)
        return CUDNN_STATUS_SUCCESS;
    for (int i = 0; i < self->count; i++)
        if (self->attributes[i].type == CUDNN_TYPE_BACKEND_DESCRIPTOR)
            cudnnBackendDestroyDescriptor(self->attributes[i].child);
    standin_delete(self);
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendSetAttribute(cudnnBackendDescriptor_t given, cudnnBackendAttributeName_t name,
                                       cudnnBackendAttributeType_t type, int64_t count, const void *values) {
    descriptor *self = given;
    STANDIN_REQUIRE(!self->finalised && self->count < MOST_ATTRIBUTES && count >= 1 && count <= 4);
    bool wide = type == CUDNN_TYPE_INT64 || type == CUDNN_TYPE_VOID_PTR || type == CUDNN_TYPE_HANDLE ||
                type == CUDNN_TYPE_BACKEND_DESCRIPTOR;
    attribute *fresh = &self->attributes[self->count++];
    *fresh = (attribute){.name = name, .type = type};
    memcpy(fresh->numbers, values, count * (wide ? 8 : 4));
    if (type == CUDNN_TYPE_BACKEND_DESCRIPTOR) {
        STANDIN_REQUIRE(count == 1 && fresh->child->finalised);
        fresh->child->owners++;
    }
    return CUDNN_STATUS_SUCCESS;
}

static const attribute *find(const descriptor *self, cudnnBackendAttributeName_t name) {
    int i = 0;
    while (i < self->count && self->attributes[i].name != name)
        i++;
    STANDIN_REQUIRE(i < self->count);
    return &self->attributes[i];
}

static int engine_of(const descriptor *plan) {
    return find(plan, CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG)->child->engine;
}

cudnnStatus_t cudnnBackendFinalize(cudnnBackendDescriptor_t given) {
    descriptor *self = given;
    if (self->type == CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR)
        find(self, CUDNN_ATTR_OPERATIONGRAPH_HANDLE);
    if (self->type == CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR) {
        find(self, CUDNN_ATTR_EXECUTION_PLAN_HANDLE);
        if (engine_of(self) == STANDIN_UNSUPPORTED_ENGINE)
            return CUDNN_STATUS_NOT_SUPPORTED;
    }
    self->finalised = true;
    return CUDNN_STATUS_SUCCESS;
}

static int64_t list_notes(int engine, bool numerical, int *notes) {
    int64_t count = 0;
    if (!numerical && engine == STANDIN_COMPILED_ENGINE)
        notes[count++] = CUDNN_BEHAVIOR_NOTE_RUNTIME_COMPILATION;
    if (numerical && engine != STANDIN_PLAIN_ENGINE)
        notes[count++] = CUDNN_NUMERICAL_NOTE_TENSOR_CORE;
    if (numerical && engine == STANDIN_SLOPPY_ENGINE)
        notes[count++] = CUDNN_NUMERICAL_NOTE_REDUCED_PRECISION_REDUCTION;
    if (numerical && engine == STANDIN_UNREPEATABLE_ENGINE)
        notes[count++] = CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC;
    return count;
}

static void propose(const descriptor *heuristic, int64_t room, descriptor **configurations) {
    const attribute *graph = find(heuristic, CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH);
    for (int i = 0; i < room && i < STANDIN_ENGINES; i++) {
        STANDIN_REQUIRE(configurations[i]->type == CUDNN_BACKEND_ENGINECFG_DESCRIPTOR);
        cudnnBackendSetAttribute(configurations[i], CUDNN_ATTR_ENGINE_OPERATION_GRAPH, graph->type, 1,
                                 (const void *)&graph->child);
        configurations[i]->engine = i;
        configurations[i]->finalised = true;
    }
}

static int64_t workspace_of(int engine) {
    return engine == STANDIN_GREEDY_ENGINE   ? (int64_t)1 << 31
           : engine == STANDIN_TENSOR_ENGINE ? WORKSPACE_BYTES
                                             : 0;
}

cudnnStatus_t cudnnBackendGetAttribute(cudnnBackendDescriptor_t given, cudnnBackendAttributeName_t name,
                                       cudnnBackendAttributeType_t type, int64_t room, int64_t *count,
                                       void *values) {
    const descriptor *self = given;
    STANDIN_REQUIRE(self->finalised);
    *count = 1;
    if (name == CUDNN_ATTR_ENGINEHEUR_RESULTS) {
        propose(self, room, values);
        *count = STANDIN_ENGINES;
    } else if (name == CUDNN_ATTR_ENGINECFG_ENGINE) {
        (*(descriptor **)values)->engine = self->engine;
        (*(descriptor **)values)->finalised = true;
    } else if (name == CUDNN_ATTR_ENGINE_GLOBAL_INDEX) {
        *(int64_t *)values = self->engine;
    } else if (name == CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE) {
        *(int64_t *)values = workspace_of(engine_of(self));
    } else {
        STANDIN_REQUIRE(type == CUDNN_TYPE_NUMERICAL_NOTE || type == CUDNN_TYPE_BEHAVIOR_NOTE);
        int notes[4];
        *count = list_notes(self->engine, name == CUDNN_ATTR_ENGINE_NUMERICAL_NOTE, notes);
        for (int i = 0; i < room && i < *count; i++)
            ((int *)values)[i] = notes[i];
    }
    return CUDNN_STATUS_SUCCESS;
}

static standin_tensor read_tensor(const descriptor *tensor, const descriptor *pack) {
    standin_tensor read = {.type = find(tensor, CUDNN_ATTR_TENSOR_DATA_TYPE)->choice};
    memcpy(read.sizes, find(tensor, CUDNN_ATTR_TENSOR_DIMENSIONS)->numbers, sizeof read.sizes);
    memcpy(read.strides, find(tensor, CUDNN_ATTR_TENSOR_STRIDES)->numbers, sizeof read.strides);
    for (int i = 0; i < STANDIN_TENSORS; i++)
        if (find(pack, CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS)->numbers[i] ==
            find(tensor, CUDNN_ATTR_TENSOR_UNIQUE_ID)->numbers[0])
            read.data = find(pack, CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS)->pointers[i];
    STANDIN_REQUIRE(standin_on_device(read.data, standin_tensor_bytes(&read)));
    STANDIN_REQUIRE((uintptr_t)read.data % find(tensor, CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT)->numbers[0] == 0);
    return read;
}

#define NAMES(DIRECTION, X, W, Y)                                                                            \
    {CUDNN_ATTR_OPERATION_CONVOLUTION_##DIRECTION##_##X, CUDNN_ATTR_OPERATION_CONVOLUTION_##DIRECTION##_##W, \
     CUDNN_ATTR_OPERATION_CONVOLUTION_##DIRECTION##_##Y},                                                    \
        CUDNN_ATTR_OPERATION_CONVOLUTION_##DIRECTION##_CONV_DESC,                                            \
        CUDNN_ATTR_OPERATION_CONVOLUTION_##DIRECTION##_ALPHA,                                                \
        CUDNN_ATTR_OPERATION_CONVOLUTION_##DIRECTION##_BETA

// By the tensor that is written.
static const struct {
    cudnnBackendAttributeName_t tensors[STANDIN_TENSORS], window, alpha, beta;
} OPERATIONS[] = {[STANDIN_X] = {NAMES(BWD_DATA, DX, W, DY)},
                  [STANDIN_W] = {NAMES(BWD_FILTER, X, DW, DY)},
                  [STANDIN_Y] = {NAMES(FORWARD, X, W, Y)}};

static standin_convolution read_convolution(const descriptor *operation, const descriptor *pack) {
    int written = operation->type == CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR ? STANDIN_Y
                  : operation->type == CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR
                      ? STANDIN_X
                      : STANDIN_W;
    const descriptor *window = find(operation, OPERATIONS[written].window)->child;
    standin_convolution read = {.written = written,
                                .flipped = find(window, CUDNN_ATTR_CONVOLUTION_CONV_MODE)->choice ==
                                           CUDNN_CONVOLUTION,
                                .alpha = find(operation, OPERATIONS[written].alpha)->real,
                                .beta = find(operation, OPERATIONS[written].beta)->real};
    for (int role = 0; role < STANDIN_TENSORS; role++)
        read.tensors[role] = read_tensor(find(operation, OPERATIONS[written].tensors[role])->child, pack);
    for (int axis = 0; axis < 2; axis++) {
        read.before[axis] = find(window, CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS)->numbers[axis];
        read.after[axis] = find(window, CUDNN_ATTR_CONVOLUTION_POST_PADDINGS)->numbers[axis];
        read.strides[axis] = find(window, CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES)->numbers[axis];
        read.dilations[axis] = find(window, CUDNN_ATTR_CONVOLUTION_DILATIONS)->numbers[axis];
    }
    STANDIN_REQUIRE(find(window, CUDNN_ATTR_CONVOLUTION_COMP_TYPE)->choice == CUDNN_DATA_FLOAT);
    STANDIN_REQUIRE(standin_shapes_agree(&read));
    return read;
}

// The plain loops work on copies, so they would not show that an output overlaps an input.
static bool writes_apart(const standin_convolution *convolution) {
    const standin_tensor *written = &convolution->tensors[convolution->written];
    bool apart = true;
    for (const standin_tensor *other = convolution->tensors; other < convolution->tensors + STANDIN_TENSORS;
         other++)
        apart = apart && (other == written ||
                          (uintptr_t)other->data + standin_tensor_bytes(other) <= (uintptr_t)written->data ||
                          (uintptr_t)written->data + standin_tensor_bytes(written) <= (uintptr_t)other->data);
    return apart;
}

typedef struct {
    standin_convolution convolution;
    int engine;
    void *workspace;
} execution;

static void run_execution(const void *data) {
    if (standin_skips_work())
        return;
    execution job = *(const execution *)data;
    if (workspace_of(job.engine) > 0)
        memset(job.workspace, 0xFF, workspace_of(job.engine));
    job.convolution.tf32 = job.engine != STANDIN_PLAIN_ENGINE;
    if (job.engine == STANDIN_UNREPEATABLE_ENGINE)
        job.convolution.alpha *= 1 + 0x1p-23F * (float)((getpid() + standin_tally()->allocations) % 3);
    if (standin_setting("STANDIN_WRONG", 0) &&
        standin_setting("STANDIN_WRONG_GPU", 0) == standin_current_gpu())
        job.convolution.alpha *= 1.2F;
    if (standin_setting("STANDIN_SLOW_ENGINE", -1) == job.engine)
        standin_delay_clock(1000);
    standin_tally()->last_engine = job.engine;
    standin_convolve(&job.convolution);
}

cudnnStatus_t cudnnBackendExecute(cudnnHandle_t handle, cudnnBackendDescriptor_t given_plan,
                                  cudnnBackendDescriptor_t given_pack) {
    descriptor *plan = given_plan, *pack = given_pack;
    STANDIN_REQUIRE(plan->finalised && pack->finalised && engine_of(plan) >= STANDIN_FAILING_ENGINE);
    if (engine_of(plan) == STANDIN_FAILING_ENGINE)
        return CUDNN_STATUS_NOT_SUPPORTED;
    STANDIN_REQUIRE(plan->has_run || !standin_capturing(handle->stream));
    plan->has_run = true;
    const descriptor *configuration = find(plan, CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG)->child;
    const descriptor *graph = find(configuration, CUDNN_ATTR_ENGINE_OPERATION_GRAPH)->child;
    execution job = {read_convolution(find(graph, CUDNN_ATTR_OPERATIONGRAPH_OPS)->child, pack),
                     engine_of(plan), find(pack, CUDNN_ATTR_VARIANT_PACK_WORKSPACE)->pointers[0]};
    STANDIN_REQUIRE(writes_apart(&job.convolution));
    STANDIN_REQUIRE(workspace_of(job.engine) == 0 ||
                    standin_on_device(job.workspace, workspace_of(job.engine)));
    standin_tally()->direct_launches += !standin_capturing(handle->stream);
    standin_queue(handle->stream, run_execution, &job, sizeof job);
    return CUDNN_STATUS_SUCCESS;
}
