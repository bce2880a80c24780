// The small networks of the self-check, each built round one operation.
#ifndef CS_ENGINE_CHECK_CASES_H
#define CS_ENGINE_CHECK_CASES_H

#include "core/net/objective.h"
#include "core/networks/builder.h"

typedef struct cs_check_case {
    const char *name;
    // Adds what stands between a stem and the head. NULL for a whole network of `kind`.
    int (*subject)(cs_builder *builder, const struct cs_check_case *check, int stem);
    int kernel, layers, channels, growth;
    int height, width, samples;
    bool brief, periodic, batchnorm;
    int classes; // 0 for 3
    cs_loss_kind loss;
    cs_optimizer optimizer;
    int kind;
    const char *operation; // of a subject that is one node, with these attributes
    cs_axis rows, columns;
    int groups, mode;
} cs_check_case;

// Ended by one without a name.
extern const cs_check_case cs_check_cases[];

// The definition is safe to free after a failure.
bool cs_check_case_define(const cs_check_case *check, cs_definition *definition, cs_error *error);

#endif
