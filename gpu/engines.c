#include "gpu/engines.h"

#include "core/base/memory.h"
#include "core/base/numeric.h"

#include <stdlib.h>
#include <string.h>

enum { INPUT, FILTER, OUTPUT, CONVOLUTION, OPERATION, OPERATION_GRAPH, PARTS };
static const int64_t TENSOR_IDS[] = {[INPUT] = 'x', [FILTER] = 'w', [OUTPUT] = 'y'};

typedef struct {
    cudnnBackendAttributeName_t name;
    cudnnBackendAttributeType_t type;
    int64_t count;
    const void *values; // NULL leaves the attribute out
} attribute;

// The three directions differ only in these names.
static const struct {
    cudnnBackendDescriptorType_t type;
    cudnnBackendAttributeName_t input, filter, output, convolution, alpha, beta;
} OPERATIONS[] = {
    [CS_WRITE_OUTPUT] = {CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR,
                         CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_X,
                         CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_W,
                         CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_Y,
                         CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_CONV_DESC,
                         CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_ALPHA,
                         CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_BETA},
    [CS_WRITE_INPUT] = {CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR,
                        CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DX,
                        CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_W,
                        CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DY,
                        CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_CONV_DESC,
                        CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_ALPHA,
                        CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_BETA},
    [CS_WRITE_FILTER] = {CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_FILTER_DESCRIPTOR,
                         CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_X,
                         CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DW,
                         CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DY,
                         CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_CONV_DESC,
                         CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_ALPHA,
                         CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_BETA},
};

void cs_descriptor_free(const cs_cudnn *cudnn, cudnnBackendDescriptor_t *descriptor) {
    if (*descriptor)
        (void)cudnn->api.cudnnBackendDestroyDescriptor(*descriptor);
    *descriptor = NULL;
}

// Creates, fills and finalises a descriptor. The caller frees it, also after a failure.
static bool describe(const cs_cudnn *cudnn, cudnnBackendDescriptorType_t type, const attribute *attributes,
                     int count, cudnnBackendDescriptor_t *descriptor, cs_error *error) {
    if (!CS_CUDNN(&cudnn->api, error, cudnnBackendCreateDescriptor, type, descriptor))
        return false;
    for (const attribute *next = attributes; next < attributes + count; next++)
        if (next->values && !CS_CUDNN(&cudnn->api, error, cudnnBackendSetAttribute, *descriptor, next->name,
                                      next->type, next->count, next->values))
            return false;
    return CS_CUDNN(&cudnn->api, error, cudnnBackendFinalize, *descriptor);
}

static attribute handle_attribute(const cs_cudnn *cudnn, cudnnBackendAttributeName_t name) {
    return (attribute){name, CUDNN_TYPE_HANDLE, 1, cudnn->handle ? &cudnn->handle : NULL};
}

#if CUDNN_VERSION >= 90800
#define DEVICE_ATTRIBUTE(cudnn, name)                                                                        \
    { name, CUDNN_TYPE_BACKEND_DESCRIPTOR, 1, (cudnn)->handle ? NULL : &(cudnn)->described_device }

bool cs_cudnn_describe_device(cs_cudnn *cudnn, const char *json, cs_error *error) {
    attribute text = {CUDNN_ATTR_DEVICEPROP_JSON_REPRESENTATION, CUDNN_TYPE_CHAR, (int64_t)strlen(json) + 1,
                      json};
    return describe(cudnn, CUDNN_BACKEND_DEVICEPROP_DESCRIPTOR, &text, 1, &cudnn->described_device, error);
}
#else
#define DEVICE_ATTRIBUTE(cudnn, name)                                                                        \
    { 0 }

bool cs_cudnn_describe_device(cs_cudnn *cudnn, const char *json, cs_error *error) {
    (void)cudnn;
    (void)json;
    return cs_fail(error, "planning without a GPU needs cuDNN 9.8 or later");
}
#endif

static bool describe_tensor(const cs_cudnn *cudnn, cs_dtype dtype, int role, int64_t outer, int64_t rows,
                            int64_t columns, int64_t channels, cudnnBackendDescriptor_t *parts,
                            cs_error *error) {
    cudnnDataType_t type = dtype == CS_FLOAT32   ? CUDNN_DATA_FLOAT
                           : dtype == CS_FLOAT16 ? CUDNN_DATA_HALF
                                                 : CUDNN_DATA_BFLOAT16;
    // Sizes are always listed as N, C, H, W; the strides make it NHWC.
    int64_t sizes[] = {outer, channels, rows, columns};
    int64_t strides[] = {rows * columns * channels, 1, columns * channels, channels};
    int64_t alignment = 32;
    attribute attributes[] = {{CUDNN_ATTR_TENSOR_DATA_TYPE, CUDNN_TYPE_DATA_TYPE, 1, &type},
                              {CUDNN_ATTR_TENSOR_DIMENSIONS, CUDNN_TYPE_INT64, 4, sizes},
                              {CUDNN_ATTR_TENSOR_STRIDES, CUDNN_TYPE_INT64, 4, strides},
                              {CUDNN_ATTR_TENSOR_UNIQUE_ID, CUDNN_TYPE_INT64, 1, &TENSOR_IDS[role]},
                              {CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, CUDNN_TYPE_INT64, 1, &alignment}};
    return describe(cudnn, CUDNN_BACKEND_TENSOR_DESCRIPTOR, attributes, CS_COUNT(attributes), &parts[role],
                    error);
}

static bool describe_window(const cs_cudnn *cudnn, const cs_convolution *shape,
                            cudnnBackendDescriptor_t *parts, cs_error *error) {
    cudnnDataType_t sums = CUDNN_DATA_FLOAT;
    cudnnConvolutionMode_t mode = CUDNN_CROSS_CORRELATION;
    const cs_filter_axis rows = shape->axes[CS_ROWS], columns = shape->axes[CS_COLUMNS];
    int64_t dimensions = 2, padding[] = {rows.padding, columns.padding};
    int64_t strides[] = {rows.stride, columns.stride}, dilations[] = {rows.dilation, columns.dilation};
    attribute attributes[] = {{CUDNN_ATTR_CONVOLUTION_COMP_TYPE, CUDNN_TYPE_DATA_TYPE, 1, &sums},
                              {CUDNN_ATTR_CONVOLUTION_CONV_MODE, CUDNN_TYPE_CONVOLUTION_MODE, 1, &mode},
                              {CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS, CUDNN_TYPE_INT64, 1, &dimensions},
                              {CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, CUDNN_TYPE_INT64, 2, padding},
                              {CUDNN_ATTR_CONVOLUTION_POST_PADDINGS, CUDNN_TYPE_INT64, 2, padding},
                              {CUDNN_ATTR_CONVOLUTION_DILATIONS, CUDNN_TYPE_INT64, 2, dilations},
                              {CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, CUDNN_TYPE_INT64, 2, strides}};
    return describe(cudnn, CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR, attributes, CS_COUNT(attributes),
                    &parts[CONVOLUTION], error);
}

// cuDNN takes the groups from the ratio of the input's channels to the filter's.
static bool describe_operation(const cs_cudnn *cudnn, const cs_convolution *shape,
                               cudnnBackendDescriptor_t *parts, cs_error *error) {
    const cudnnBackendAttributeType_t descriptor = CUDNN_TYPE_BACKEND_DESCRIPTOR;
    cs_direction direction = shape->direction;
    float alpha = 1, beta = (float)shape->accumulates;
    attribute operation[] = {{OPERATIONS[direction].input, descriptor, 1, &parts[INPUT]},
                             {OPERATIONS[direction].filter, descriptor, 1, &parts[FILTER]},
                             {OPERATIONS[direction].output, descriptor, 1, &parts[OUTPUT]},
                             {OPERATIONS[direction].convolution, descriptor, 1, &parts[CONVOLUTION]},
                             {OPERATIONS[direction].alpha, CUDNN_TYPE_FLOAT, 1, &alpha},
                             {OPERATIONS[direction].beta, CUDNN_TYPE_FLOAT, 1, &beta}};
    attribute graph[] = {{CUDNN_ATTR_OPERATIONGRAPH_OPS, descriptor, 1, &parts[OPERATION]},
                         handle_attribute(cudnn, CUDNN_ATTR_OPERATIONGRAPH_HANDLE)};
    return describe_tensor(cudnn, shape->dtype, INPUT, shape->samples, shape->rows, shape->columns,
                           shape->in_channels, parts, error) &&
           describe_tensor(cudnn, shape->dtype, FILTER, shape->out_channels, shape->axes[CS_ROWS].kernel,
                           shape->axes[CS_COLUMNS].kernel, shape->in_channels / shape->groups, parts,
                           error) &&
           describe_tensor(cudnn, shape->dtype, OUTPUT, shape->samples, cs_convolution_out_rows(shape),
                           cs_convolution_out_columns(shape), shape->out_channels, parts, error) &&
           describe_window(cudnn, shape, parts, error) &&
           describe(cudnn, OPERATIONS[direction].type, operation, CS_COUNT(operation), &parts[OPERATION],
                    error) &&
           describe(cudnn, CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR, graph, CS_COUNT(graph),
                    &parts[OPERATION_GRAPH], error);
}

static bool get(const cs_cudnn *cudnn, cudnnBackendDescriptor_t descriptor, cudnnBackendAttributeName_t name,
                cudnnBackendAttributeType_t type, int64_t room, int64_t *count, void *values,
                cs_error *error) {
    int64_t unused;
    return CS_CUDNN(&cudnn->api, error, cudnnBackendGetAttribute, descriptor, name, type, room,
                    count ? count : &unused, values);
}

// What cuDNN says of an engine, as bit sets.
typedef struct {
    uint64_t numerical, behaviour;
} engine_notes;

static bool read_notes(const cs_cudnn *cudnn, cudnnBackendDescriptor_t engine,
                       cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type, uint64_t *set,
                       cs_error *error) {
    int notes[64];
    int64_t count = 0;
    // The count comes first: a later cuDNN knows more notes than this header does.
    if (!get(cudnn, engine, name, type, 0, &count, NULL, error))
        return false;
    count = CS_MIN(count, CS_COUNT(notes));
    if (count > 0 && !get(cudnn, engine, name, type, count, NULL, notes, error))
        return false;
    for (int i = 0; i < count; i++)
        *set |= 1ULL << (notes[i] & 63);
    return true;
}

static bool has(uint64_t set, int note) {
    return set >> note & 1;
}

static bool inspect(const cs_cudnn *cudnn, cs_engine *engine, engine_notes *notes, cs_error *error) {
    cudnnBackendDescriptor_t owned = NULL;
    if (!CS_CUDNN(&cudnn->api, error, cudnnBackendCreateDescriptor, CUDNN_BACKEND_ENGINE_DESCRIPTOR, &owned))
        return false;
    cudnnBackendDescriptor_t filled = owned;
    bool ok = get(cudnn, engine->configuration, CUDNN_ATTR_ENGINECFG_ENGINE, CUDNN_TYPE_BACKEND_DESCRIPTOR, 1,
                  NULL, &filled, error) &&
              get(cudnn, filled, CUDNN_ATTR_ENGINE_GLOBAL_INDEX, CUDNN_TYPE_INT64, 1, NULL, &engine->index,
                  error) &&
              read_notes(cudnn, filled, CUDNN_ATTR_ENGINE_NUMERICAL_NOTE, CUDNN_TYPE_NUMERICAL_NOTE,
                         &notes->numerical, error) &&
              read_notes(cudnn, filled, CUDNN_ATTR_ENGINE_BEHAVIOR_NOTE, CUDNN_TYPE_BEHAVIOR_NOTE,
                         &notes->behaviour, error);
    cs_descriptor_free(cudnn, &owned);
    engine->tensor_cores = has(notes->numerical, CUDNN_NUMERICAL_NOTE_TENSOR_CORE);
    return ok;
}

typedef struct {
    const cs_convolution *shape;
    bool deterministic, last_resort;
    int wanted;
} wishes;

static bool is_acceptable(const engine_notes *notes, const wishes *wish) {
    uint64_t numerical = notes->numerical;
    if (has(numerical, CUDNN_NUMERICAL_NOTE_DOWN_CONVERT_INPUTS) ||
        has(numerical, CUDNN_NUMERICAL_NOTE_REDUCED_PRECISION_REDUCTION) ||
        has(numerical, CUDNN_NUMERICAL_NOTE_FFT) || has(numerical, CUDNN_NUMERICAL_NOTE_WINOGRAD))
        return false;
    bool tf32 = wish->shape->dtype == CS_FLOAT32 && has(numerical, CUDNN_NUMERICAL_NOTE_TENSOR_CORE);
    if (wish->deterministic && (tf32 || has(numerical, CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC)))
        return false;
    bool exact = wish->shape->dtype == CS_FLOAT32 && wish->deterministic;
    // A depthwise filter has no matrix product for them.
    bool depthwise = wish->shape->groups > 1 && wish->shape->groups == wish->shape->in_channels;
    bool idle_cores = !exact && !depthwise && !has(numerical, CUDNN_NUMERICAL_NOTE_TENSOR_CORE);
    return wish->last_resort ||
           !(idle_cores || has(notes->behaviour, CUDNN_BEHAVIOR_NOTE_RUNTIME_COMPILATION));
}

// In 16 bits an engine gets too little room to repack either tensor, unless the room is just for partial sums
// of the filter's gradient. Some float32 shapes have no TF32 engine but one that works on a copy.
static bool has_modest_workspace(const cs_convolution *shape, size_t bytes) {
    const size_t most_partial_sums = (size_t)32 << 20, counters = 1024;
    const size_t samples = shape->samples,
                 taps = (size_t)shape->axes[CS_ROWS].kernel * shape->axes[CS_COLUMNS].kernel;
    const size_t input = samples * shape->rows * shape->columns * shape->in_channels;
    const size_t output =
        samples * cs_convolution_out_rows(shape) * cs_convolution_out_columns(shape) * shape->out_channels;
    if (shape->dtype == CS_FLOAT32)
        return bytes <= most_partial_sums + (input + output) * sizeof(float);
    const size_t filter_bytes =
        taps * (shape->in_channels / shape->groups) * shape->out_channels * sizeof(float);
    bool holds_filters = shape->direction == CS_WRITE_FILTER && bytes % filter_bytes < counters;
    return bytes <= most_partial_sums && (holds_filters || bytes < CS_MIN(input, output) * sizeof(uint16_t));
}

// The heuristics also propose engines that then turn the problem down; `refusal` tells why.
static bool try_engine(const cs_cudnn *cudnn, const wishes *wish, cs_engine *engine, cs_error *refusal) {
    engine_notes notes = {0};
    if (!inspect(cudnn, engine, &notes, refusal) || !is_acceptable(&notes, wish))
        return false;
    attribute plan[] = {
        handle_attribute(cudnn, CUDNN_ATTR_EXECUTION_PLAN_HANDLE),
        {CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, CUDNN_TYPE_BACKEND_DESCRIPTOR, 1, &engine->configuration},
        DEVICE_ATTRIBUTE(cudnn, CUDNN_ATTR_EXECUTION_PLAN_DEVICEPROP)};
    int64_t bytes = 0;
    if (!describe(cudnn, CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR, plan, CS_COUNT(plan), &engine->plan,
                  refusal) ||
        !get(cudnn, engine->plan, CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE, CUDNN_TYPE_INT64, 1, NULL, &bytes,
             refusal))
        return false;
    engine->workspace_bytes = (size_t)bytes;
    engine->last_resort = wish->last_resort;
    return wish->last_resort || has_modest_workspace(wish->shape, engine->workspace_bytes);
}

void cs_engine_free(const cs_cudnn *cudnn, cs_engine *engine) {
    cs_descriptor_free(cudnn, &engine->plan);
    cs_descriptor_free(cudnn, &engine->configuration);
}

// Adds what one heuristic proposes. `error` keeps the last reason for a refusal.
static void ask_heuristic(const cs_cudnn *cudnn, cudnnBackendDescriptor_t graph, cudnnBackendHeurMode_t mode,
                          const wishes *wish, cs_engine_list *found, cs_error *error) {
    const cudnnBackendAttributeType_t descriptor = CUDNN_TYPE_BACKEND_DESCRIPTOR;
    attribute attributes[] = {{CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, descriptor, 1, &graph},
                              {CUDNN_ATTR_ENGINEHEUR_MODE, CUDNN_TYPE_HEUR_MODE, 1, &mode},
                              DEVICE_ATTRIBUTE(cudnn, CUDNN_ATTR_ENGINEHEUR_DEVICEPROP)};
    cudnnBackendDescriptor_t heuristic = NULL;
    int64_t room = 0, proposed = 0;
    bool ok = describe(cudnn, CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR, attributes, CS_COUNT(attributes),
                       &heuristic, error) &&
              get(cudnn, heuristic, CUDNN_ATTR_ENGINEHEUR_RESULTS, descriptor, 0, &room, NULL, error);
    // cuDNN fills descriptors that the caller has made, best first. A failed allocation here would lose its
    // others.
    cudnnBackendDescriptor_t configurations[1024] = {0};
    room = CS_MIN(room, CS_COUNT(configurations));
    for (int i = 0; ok && i < room; i++)
        ok = CS_CUDNN(&cudnn->api, error, cudnnBackendCreateDescriptor, CUDNN_BACKEND_ENGINECFG_DESCRIPTOR,
                      &configurations[i]);
    ok = ok && room > 0 &&
         get(cudnn, heuristic, CUDNN_ATTR_ENGINEHEUR_RESULTS, descriptor, room, &proposed, configurations,
             error);
    for (int i = 0; i < room; i++) {
        cs_engine engine = {.configuration = configurations[i]};
        if (ok && i < proposed && found->count < wish->wanted && try_engine(cudnn, wish, &engine, error))
            found->engines[found->count++] = engine;
        else
            cs_engine_free(cudnn, &engine);
    }
    cs_descriptor_free(cudnn, &heuristic);
}

bool cs_engines_find(const cs_cudnn *cudnn, const cs_convolution *shape, bool deterministic, int wanted,
                     cs_engine_list *found, cs_error *error) {
    cudnnBackendDescriptor_t parts[PARTS] = {0};
    *found = (cs_engine_list){0};
    cs_error why;
    cs_error_set(&why, CS_EXIT_FAILED, "none is exact enough");
    bool described = describe_operation(cudnn, shape, parts, &why);
    for (int attempt = 0; described && attempt < 4 && found->count == 0; attempt++) {
        bool last_resort = attempt >= 2;
        wishes wish = {shape, deterministic, last_resort, last_resort ? 1 : CS_MIN(wanted, CS_MAX_ENGINES)};
        ask_heuristic(cudnn, parts[OPERATION_GRAPH],
                      attempt % 2 ? CUDNN_HEUR_MODE_FALLBACK : CUDNN_HEUR_MODE_A, &wish, found, &why);
    }
    for (int part = PARTS - 1; part >= 0; part--)
        cs_descriptor_free(cudnn, &parts[part]);
    return found->count > 0 ||
           cs_fail(error,
                   "cuDNN has no engine for a %d x %d convolution from %d to %d channels on %d x %d x %d "
                   "pixels (%s); try another --dtype, a smaller --batch, or --spatial-partitions",
                   shape->axes[CS_ROWS].kernel, shape->axes[CS_COLUMNS].kernel, shape->in_channels,
                   shape->out_channels, shape->samples, shape->rows, shape->columns, why.message);
}

bool cs_engine_bind(const cs_cudnn *cudnn, const cs_convolution_data *data, void *workspace,
                    cudnnBackendDescriptor_t *binding, cs_error *error) {
    void *addresses[] = {[INPUT] = data->input, [FILTER] = data->filter, [OUTPUT] = data->output};
    attribute attributes[] = {{CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, CUDNN_TYPE_VOID_PTR, 3, addresses},
                              {CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, CUDNN_TYPE_INT64, 3, TENSOR_IDS},
                              {CUDNN_ATTR_VARIANT_PACK_WORKSPACE, CUDNN_TYPE_VOID_PTR, 1, &workspace}};
    return describe(cudnn, CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR, attributes, CS_COUNT(attributes), binding,
                    error);
}
