// A constant of an ONNX graph. Like NumPy's arrays it has strides, so that slicing, transposing and
// broadcasting copy nothing.
#ifndef CS_IO_ONNX_ARRAY_H
#define CS_IO_ONNX_ARRAY_H

#include "io/onnx/pool.h"
#include "io/onnx/schema.pb-c.h"

enum { CS_ONNX_RANK = 6, CS_ONNX_LONGEST_AXIS = 1 << 30 };

// ONNX's numbers for the types of elements, and for those of attributes.
enum { CS_FLOAT = 1, CS_INT32 = 6, CS_INT64 = 7, CS_BOOL = 9, CS_HALF = 10, CS_DOUBLE = 11, CS_BFLOAT = 16 };
enum { CS_ONE_REAL = 1, CS_ONE_WHOLE = 2, CS_TEXT = 3, CS_TENSOR = 4, CS_REALS = 6, CS_WHOLES = 7 };

typedef struct {
    const char *name; // of the initializer or the result that it comes from
    const char *data;
    int type;   // as stored
    bool whole; // its values are integers, also where they are stored as doubles
    int rank;
    int64_t dims[CS_ONNX_RANK], strides[CS_ONNX_RANK]; // the strides in bytes
} cs_array;

// A double, since broadcasting can give any number.
double cs_array_count(const cs_array *array);
// Counted in row-major order.
double cs_array_at(const cs_array *array, int64_t index);
void cs_array_copy(const cs_array *array, float *values);

// Sets the strides of values that lie in row-major order.
void cs_array_pack(cs_array *array);
bool cs_array_is_packed(const cs_array *array);
// Whether both are one view of one constant.
bool cs_array_same(const cs_array *a, const cs_array *b);

// Widens `shape`, of which only rank and dims count, so that `array` broadcasts to it. False if it cannot.
bool cs_array_widen(cs_array *shape, const cs_array *array);
// `shape` must have been widened for it.
cs_array cs_array_broadcast(const cs_array *array, const cs_array *shape);

// The array borrows from `tensor`. See cs_onnx_parse for `folder`.
bool cs_array_of_tensor(cs_array *array, const Onnx__Tensor *tensor, const char *folder, cs_onnx_pool *pool,
                        cs_error *error);

#endif
