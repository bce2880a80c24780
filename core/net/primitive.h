// The primitives to which all operations but convolution and batch normalisation are lowered, their backward
// passes included.
//
// A primitive reads and writes a band's own rows, and gives the others 0; only resampling looks further. It
// overwrites a value, and adds to a gradient.
#ifndef CS_CORE_NET_PRIMITIVE_H
#define CS_CORE_NET_PRIMITIVE_H

#include "core/net/node.h"
#include "core/net/pointwise_rule.h"

// A global tensor stands for every pixel, a tensor of one channel for every channel, and a parameter, which
// has a value a channel, for every pixel of every sample.
typedef enum { CS_CONSTANT, CS_VALUE, CS_GRADIENT, CS_PARAMETER, CS_PARAMETER_GRADIENT } cs_operand_kind;

typedef struct {
    cs_operand_kind kind;
    int index; // of the tensor or parameter
    float constant;
} cs_operand;

typedef struct {
    int index;
    float weight;
} cs_tap;

// Which rows or columns of an operand go into each of the result's. Those of result `first` + i are
// taps[starts[i] .. starts[i + 1]), and name no row or column twice.
typedef struct {
    int first, count;
    int *starts;
    cs_tap *taps;
} cs_tap_table;

typedef enum {
    CS_POINTWISE, // the function of four operands, then dropout
    // The same function, summed. The first operand has the full shape.
    CS_SUM_PIXELS,   // into a global tensor; or, over the samples too, into a parameter's gradient
    CS_SUM_CHANNELS, // into a tensor of one channel
    // Result channel c is channel c + `first_channel` of the operands side by side, or 0 if there is none.
    CS_COPY_CHANNELS,
    CS_RESAMPLE,       // the sum of the operand over the taps of both axes, times both weights
    CS_WINDOW_MAXIMUM, // its largest value there
    // The sum of the first operand over those taps whose window has its first maximum of the second here.
    CS_WINDOW_MAXIMUM_GRADIENT,
} cs_primitive_kind;

typedef struct {
    cs_primitive_kind kind;
    bool backward;
    cs_operand result, *operands;
    int operand_count;
    cs_function function;
    double dropout; // in training
    int stream;     // of dropout's random bits
    bool all_bands; // CS_SUM_PIXELS: every band gets the sum over all of them
    int first_channel;
    int taps[CS_AXES], windows[CS_AXES]; // the graph's tap tables; `windows` are those of the maximum
} cs_primitive;

static inline bool cs_is_tensor(cs_operand operand) {
    return operand.kind == CS_VALUE || operand.kind == CS_GRADIENT;
}

static inline bool cs_is_number(cs_operand operand, float value) {
    return operand.kind == CS_CONSTANT && operand.constant == value;
}

static inline bool cs_looks_further(const cs_primitive *primitive) {
    return primitive->kind == CS_RESAMPLE || primitive->kind == CS_WINDOW_MAXIMUM ||
           primitive->kind == CS_WINDOW_MAXIMUM_GRADIENT;
}

// The tensor on whose pixels and channels the primitive works.
static inline int cs_primitive_domain(const cs_primitive *primitive) {
    const bool sums = primitive->kind == CS_SUM_PIXELS || primitive->kind == CS_SUM_CHANNELS;
    return sums ? primitive->operands[0].index : primitive->result.index;
}

// Sets `end` to the end of the taps.
CS_INLINE const cs_tap *cs_taps_of(const cs_tap_table *table, int index, const cs_tap **end) {
    const int entry = index - table->first;
    const bool listed = entry >= 0 && entry < table->count;
    *end = table->taps + (listed ? table->starts[entry + 1] : 0);
    return table->taps + (listed ? table->starts[entry] : 0);
}

#endif
