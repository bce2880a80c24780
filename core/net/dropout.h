// Which values dropout keeps. Every back end draws these same bits.
#ifndef CS_CORE_NET_DROPOUT_H
#define CS_CORE_NET_DROPOUT_H

#include "core/base/random.h"

// Mixes a uint32_t, or a vector of them, in place.
#define CS_DROPOUT_MIX(bits)                                                                                 \
    ((bits) ^= (bits) >> 16, (bits) *= 0x7FEB352DU, (bits) ^= (bits) >> 15, (bits) *= 0x846CA68BU)
#define CS_DROPOUT_CHANNEL_STEP 0x9E3779B9U

CS_INLINE uint64_t cs_dropout_layer_key(uint64_t sample_key, int stream) {
    return cs_random_key(sample_key, (uint64_t)stream);
}

// `pixel` is row x width + column in the whole sample's tensor.
CS_INLINE uint32_t cs_dropout_pixel_bits(uint64_t layer_key, uint32_t pixel) {
    uint32_t bits = pixel ^ (uint32_t)layer_key;
    CS_DROPOUT_MIX(bits);
    bits += (uint32_t)(layer_key >> 32);
    CS_DROPOUT_MIX(bits);
    return bits;
}

CS_INLINE uint32_t cs_dropout_threshold(double rate) {
    return (uint32_t)(rate * 4294967296.0);
}

// Kept values are multiplied by 1 / (1 - rate).
CS_INLINE int cs_dropout_keeps(uint32_t pixel_bits, int channel, uint32_t threshold) {
    uint32_t bits = pixel_bits + (uint32_t)channel * CS_DROPOUT_CHANNEL_STEP;
    CS_DROPOUT_MIX(bits);
    return bits >= threshold;
}

#endif
