// Prints the largest relative L2 distance between the parameters of two models, their normalisation included.
#include "io/model/model.h"

#include <math.h>
#include <stdio.h>

static double distance(const float *a, const float *b, size_t count) {
    const double least_norm = 1e-3; // for parameters that are still about 0
    double difference = 0, norm = 0;
    for (size_t i = 0; i < count; i++) {
        difference += ((double)a[i] - b[i]) * ((double)a[i] - b[i]);
        norm += (double)a[i] * a[i];
    }
    return sqrt(difference) / fmax(sqrt(norm), least_norm);
}

int main(int argc, char **argv) {
    cs_model a = {0}, b = {0};
    cs_error error = {CS_EXIT_USAGE, "name two models of one network"};
    bool ok = argc == 3 && cs_model_read(&a, argv[1], &error) && cs_model_read(&b, argv[2], &error) &&
              cs_definition_same_parameters(&a.definition, &b.definition);
    if (ok) {
        const cs_normalization *first = &a.info.data.range, *second = &b.info.data.range;
        double largest = fmax(distance(first->min, second->min, first->channels),
                              distance(first->max, second->max, first->channels));
        for (const cs_parameter *parameter = a.definition.parameters;
             parameter < a.definition.parameters + a.definition.parameter_count; parameter++)
            largest = fmax(largest, distance(a.parameters + parameter->offset,
                                             b.parameters + parameter->offset, parameter->count));
        printf("%.3g\n", largest);
    } else {
        cs_error_print(&error);
    }
    cs_model_free(&a);
    cs_model_free(&b);
    return !ok;
}
