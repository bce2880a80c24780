// Writes narrow.h5, a model of the narrow DeepLabv3+ for TMQ and V850.
#include "io/model/model.h"
#include "tests/deeplab/narrow.h"

int main(void) {
    cs_model model = {
        .info = {.network = {.kind = CS_NONE, .channels = NARROW_CHANNELS, .classes = NARROW_CLASSES},
                 .data = {.channels = {NARROW_CHANNELS, {"TMQ", "V850"}},
                          .range = {.channels = NARROW_CHANNELS, .min = {0, -50}, .max = {90, 50}}}},
        .definition = narrow_deeplab(false)};
    model.parameters = steady_parameters(&model.definition, 0);
    cs_error error;
    const bool ok = cs_model_write(&model, "narrow.h5", &error);
    if (!ok)
        cs_error_print(&error);
    cs_model_free(&model);
    return !ok;
}
