#include "io/sample/regridded.h"

#include "core/base/memory.h"
#include "core/geo/regrid.h"

#include "core/net/objective.h"
#include <stdlib.h>

bool cs_dataset_read_served(cs_dataset *dataset, int64_t sample, cs_request *request, cs_error *error) {
    if (!dataset->regridded.height)
        return cs_dataset_read_filled(dataset, sample, request, error);
    const cs_grid *own = &dataset->grid;
    cs_grid band = dataset->regridded;
    band.lat += request->first_row;
    band.height = request->rows ? request->rows : band.height;
    const size_t own_pixels = (size_t)own->height * own->width, pixels = (size_t)band.height * band.width;
    const int channels = request->fields ? dataset->channels.count : 0;
    cs_request whole = {.fields = channels ? cs_resize(NULL, channels * own_pixels, sizeof(float)) : NULL,
                        .labels = request->labels ? cs_resize(NULL, own_pixels, 1) : NULL,
                        .label_set = request->label_set};
    const bool ok = cs_dataset_read_filled(dataset, sample, &whole, error);
    for (int k = 0; ok && k < channels; k++)
        cs_regrid_bilinear(own, whole.fields + k * own_pixels, &band, NAN, request->fields + k * pixels);
    if (ok && channels && request->normalization)
        cs_normalize(request->normalization, request->fields, (int64_t)pixels, request->fields);
    if (ok && request->labels)
        cs_regrid_nearest(own, whole.labels, &band, CS_UNLABELLED, request->labels);
    request->missing += whole.missing;
    request->bytes += whole.bytes;
    free(whole.fields);
    free(whole.labels);
    return ok;
}
