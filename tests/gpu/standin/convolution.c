#include "tests/gpu/standin/convolution.h"

#include "gpu/kernels/values.h"
#include "tests/gpu/standin/standin.h"

#include <stdlib.h>

static cs_dtype dtype_of(const standin_tensor *tensor) {
    return tensor->type == CUDNN_DATA_FLOAT  ? CS_FLOAT32
           : tensor->type == CUDNN_DATA_HALF ? CS_FLOAT16
                                             : CS_BFLOAT16;
}

size_t standin_tensor_bytes(const standin_tensor *tensor) {
    size_t last = 0;
    for (int axis = 0; axis < 4; axis++)
        last += (tensor->sizes[axis] - 1) * tensor->strides[axis];
    return (last + 1) * cs_value_bytes(dtype_of(tensor));
}

bool standin_shapes_agree(const standin_convolution *convolution) {
    const int64_t *x = convolution->tensors[STANDIN_X].sizes, *w = convolution->tensors[STANDIN_W].sizes;
    const int64_t *y = convolution->tensors[STANDIN_Y].sizes;
    bool agree = x[0] == y[0] && x[1] % w[1] == 0 && y[1] == w[0] && w[0] % (x[1] / w[1]) == 0;
    for (int axis = 0; axis < 2; axis++) {
        int64_t padded = x[2 + axis] + convolution->before[axis] + convolution->after[axis];
        int64_t window = (w[2 + axis] - 1) * convolution->dilations[axis] + 1;
        agree =
            agree && padded >= window && y[2 + axis] == (padded - window) / convolution->strides[axis] + 1;
    }
    return agree;
}

static float cut(float value, bool tf32) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    bits &= tf32 ? 0xFFFFE000 : 0xFFFFFFFF;
    memcpy(&value, &bits, sizeof value);
    return value;
}

// Between a tensor and its dense copy in float32, which has the channels last.
static void transfer(const standin_convolution *convolution, int role, float *dense, bool store) {
    const standin_tensor *tensor = &convolution->tensors[role];
    const int64_t *sizes = tensor->sizes, *strides = tensor->strides;
    const cs_dtype dtype = dtype_of(tensor);
    for (int64_t pixel = 0; pixel < sizes[0] * sizes[2] * sizes[3]; pixel++) {
        size_t index = pixel / (sizes[2] * sizes[3]) * strides[0] + pixel / sizes[3] % sizes[2] * strides[2] +
                       pixel % sizes[3] * strides[3];
        for (int64_t channel = 0; channel < sizes[1]; channel++, index += strides[1], dense++) {
            if (!store) {
                *dense = cut(cs_load_one(tensor->data, index, dtype), convolution->tf32);
                continue;
            }
            float kept =
                convolution->beta == 0 ? 0 : convolution->beta * cs_load_one(tensor->data, index, dtype);
            cs_store_one(tensor->data, index, convolution->alpha * *dense + kept, dtype);
        }
    }
}

// One input pixel, one tap and one output pixel. These are the test's own dense copies, so the sanitizers
// would only slow the loops down.
__attribute__((no_sanitize("address", "undefined"))) static void
multiply(int written, float *x, float *w, float *y, int64_t inputs, int64_t outputs, int64_t filter_stride) {
    for (int64_t k = 0; k < outputs; k++, w += filter_stride) {
        float sum = 0, factor = y[k], *target = written == STANDIN_X ? x : w;
        const float *source = written == STANDIN_X ? w : x;
        if (written == STANDIN_Y) {
#pragma omp simd reduction(+ : sum)
            for (int64_t c = 0; c < inputs; c++)
                sum += x[c] * w[c];
            y[k] += sum;
        } else {
#pragma omp simd
            for (int64_t c = 0; c < inputs; c++)
                target[c] += factor * source[c];
        }
    }
}

static void visit_taps(const standin_convolution *convolution, float *const *dense, int64_t pixel) {
    const int64_t *x = convolution->tensors[STANDIN_X].sizes, *w = convolution->tensors[STANDIN_W].sizes;
    const int64_t *y = convolution->tensors[STANDIN_Y].sizes, taps = w[2] * w[3];
    const int64_t sample = pixel / (y[2] * y[3]), groups = x[1] / w[1], outputs = w[0] / groups;
    const int64_t top = pixel / y[3] % y[2] * convolution->strides[0] - convolution->before[0];
    const int64_t left = pixel % y[3] * convolution->strides[1] - convolution->before[1];
    for (int64_t tap = 0; tap < taps; tap++) {
        int64_t row = top + tap / w[3] * convolution->dilations[0];
        int64_t column = left + tap % w[3] * convolution->dilations[1];
        if (row < 0 || row >= x[2] || column < 0 || column >= x[3])
            continue;
        for (int64_t group = 0; group < groups; group++)
            multiply(convolution->written,
                     dense[STANDIN_X] + ((sample * x[2] + row) * x[3] + column) * x[1] + group * w[1],
                     dense[STANDIN_W] +
                         (group * outputs * taps + (convolution->flipped ? taps - 1 - tap : tap)) * w[1],
                     dense[STANDIN_Y] + pixel * y[1] + group * outputs, w[1], outputs, taps * w[1]);
    }
}

void standin_convolve(const standin_convolution *convolution) {
    float *dense[STANDIN_TENSORS];
    for (int role = 0; role < STANDIN_TENSORS; role++) {
        const int64_t *sizes = convolution->tensors[role].sizes;
        dense[role] = standin_new(sizeof(float) * sizes[0] * sizes[1] * sizes[2] * sizes[3]);
        if (role != convolution->written)
            transfer(convolution, role, dense[role], false);
    }
    const int64_t *y = convolution->tensors[STANDIN_Y].sizes;
    for (int64_t pixel = 0; pixel < y[0] * y[2] * y[3]; pixel++)
        visit_taps(convolution, dense, pixel);
    transfer(convolution, convolution->written, dense[convolution->written], true);
    for (int role = 0; role < STANDIN_TENSORS; role++)
        standin_delete(dense[role]);
}
