#include "core/net/attributes.h"

#include <math.h>

enum { MOST_TAPS = 63, LONGEST_STEP = 256, MOST_PADDING = 8192 };

#define WHOLE(name, field, limit)                                                                            \
    { name, offsetof(cs_node, field), limit, false, false }
#define AXIS(name, axis)                                                                                     \
    WHOLE(name "_kernel", axes[axis].kernel, MOST_TAPS),                                                     \
        WHOLE(name "_stride", axes[axis].stride, LONGEST_STEP),                                              \
        WHOLE(name "_dilation", axes[axis].dilation, LONGEST_STEP),                                          \
        WHOLE(name "_before", axes[axis].before, MOST_PADDING),                                              \
        WHOLE(name "_after", axes[axis].after, MOST_PADDING), WHOLE(name "_wraps", axes[axis].wraps, 1)

const cs_attribute cs_attributes[] = {
    AXIS("row", CS_ROWS),
    AXIS("column", CS_COLUMNS),
    WHOLE("channels", channels, CS_MAX_WIDTH),
    WHOLE("groups", groups, CS_MAX_WIDTH),
    WHOLE("bias", bias, 1),
    WHOLE("first_channel", first_channel, CS_MAX_WIDTH),
    WHOLE("mode", mode, 15),
    WHOLE("stream", stream, CS_MAX_NODES),
    WHOLE("joins", joins, 1),
    WHOLE("initialiser", initialiser, CS_TORCH_DEFAULT),
    {"epsilon", offsetof(cs_node, epsilon), 1, true, false},
    {"momentum", offsetof(cs_node, momentum), 1, true, false},
    {"rate", offsetof(cs_node, rate), 1, true, false},
    {"initial", offsetof(cs_node, initial), 1e30, true, true},
    {0},
};

bool cs_attribute_admits(const cs_attribute *attribute, double value) {
    return fabs(value) <= attribute->limit && (attribute->is_signed || value >= 0) &&
           (attribute->real || value == floor(value));
}

double cs_attribute_get(const cs_attribute *attribute, const cs_node *node) {
    const void *field = (const char *)node + attribute->offset;
    return attribute->real ? *(const double *)field : *(const int *)field;
}

void cs_attribute_set(const cs_attribute *attribute, cs_node *node, double value) {
    void *field = (char *)node + attribute->offset;
    if (attribute->real)
        *(double *)field = value;
    else
        *(int *)field = (int)value;
}
