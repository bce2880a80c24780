// DeepLabv3+ with all its nodes but a sixteenth of its channels. A copy of the real one takes 226 MB.
#ifndef CS_TESTS_DEEPLAB_NARROW_H
#define CS_TESTS_DEEPLAB_NARROW_H

#include "core/net/definition.h"

enum { NARROW_CHANNELS = 2, NARROW_CLASSES = 3 };

cs_definition narrow_deeplab(bool periodic);

// Fresh parameters, which the caller frees, with most values held away from ReLU's corner. Among so many
// layers, rounding would else put some on its other side, and the gradient would jump.
float *steady_parameters(const cs_definition *definition, uint64_t seed);

#endif
