#include "io/model/classes.h"

#include "core/base/memory.h"
#include "core/base/numeric.h"

#include <stdlib.h>
#include <string.h>

// An absent class's logit is this far below the mean of the others, so its probability is under 1e-13.
static const float ABSENT_BIAS = -30;

static void fill_head(const cs_model *from, const int *class_of, cs_model *to) {
    const int head = cs_definition_head(&to->definition), labels = from->info.network.classes;
    const int *places = to->definition.nodes[head].parameters;
    const cs_parameter *filter = &to->definition.parameters[places[0]];
    const float *old = from->parameters + cs_definition_find(&from->definition, filter->name)->offset;
    const size_t length = filter->count / filter->shape[0];
    for (int class_id = 0; class_id < filter->shape[0]; class_id++) {
        int own = labels - 1;
        while (own != CS_NONE && class_of[own] != class_id)
            own--;
        float *row = to->parameters + filter->offset + class_id * length;
        for (int label = 0; label < labels; label++)
            for (size_t i = 0; i < length; i++)
                row[i] +=
                    old[label * length + i] * (own == CS_NONE ? 1.0F / (float)labels : (float)(label == own));
        if (own == CS_NONE)
            to->parameters[to->definition.parameters[places[1]].offset + class_id] = ABSENT_BIAS;
    }
}

bool cs_model_renumber_classes(cs_model *model, const int *class_of, cs_error *error) {
    const int labels = model->info.network.classes;
    int classes = 3;
    for (int label = 0; label < labels; label++)
        classes = CS_MAX(classes, class_of[label] + 1);
    cs_model old = *model;
    cs_node *head = &old.definition.nodes[cs_definition_head(&old.definition)];
    head->bias = classes > labels;
    model->info.network.classes = classes;
    model->parameters = NULL;
    const bool ok =
        cs_definition_resize(&model->definition, &old.definition, old.info.network.channels, classes, error);
    if (ok) {
        model->parameters = cs_alloc(model->definition.parameter_floats, sizeof(float));
        for (int i = 0; i < old.definition.parameter_count; i++) {
            const cs_parameter *kept = &old.definition.parameters[i];
            if (i != head->parameters[0])
                memcpy(model->parameters + cs_definition_find(&model->definition, kept->name)->offset,
                       old.parameters + kept->offset, kept->count * sizeof(float));
        }
        fill_head(&old, class_of, model);
    }
    free(old.parameters);
    cs_definition_free(&old.definition);
    return ok;
}
