// A convolution as cuDNN's descriptors state it, and the plain loops that carry it out.
#ifndef CS_TESTS_GPU_STANDIN_CONVOLUTION_H
#define CS_TESTS_GPU_STANDIN_CONVOLUTION_H

#include <cudnn.h>
#include <stdbool.h>

enum { STANDIN_X, STANDIN_W, STANDIN_Y, STANDIN_TENSORS };

typedef struct {
    cudnnDataType_t type;
    int64_t sizes[4], strides[4]; // N, C, H, W; for a filter K, C, R, S
    void *data;
} standin_tensor;

typedef struct {
    standin_tensor tensors[STANDIN_TENSORS];
    int written;
    int64_t before[2], after[2], strides[2], dilations[2];
    bool flipped;
    bool tf32; // cuts the inputs to 10 bits of mantissa, the worst that tensor cores do to float32
    float alpha, beta;
} standin_convolution;

size_t standin_tensor_bytes(const standin_tensor *tensor);
bool standin_shapes_agree(const standin_convolution *convolution);
void standin_convolve(const standin_convolution *convolution);

#endif
