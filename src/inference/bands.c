#include "src/inference/bands.h"

#include "cpu/host/pixel_backend.h"

#include <stdlib.h>

static void add_rows(const cs_planes *part, const cs_planes *whole) {
    for (int plane = 0; plane < part->count; plane++) {
        const float *from = cs_planes_row(part, plane, part->first_row);
        float *to = cs_planes_row(whole, plane, part->first_row);
#pragma omp parallel for simd
        for (size_t i = 0; i < cs_planes_pixels(part); i++)
            to[i] += from[i];
    }
}

cs_joined_bands cs_join_bands(const cs_world *band, const cs_planes *own, int height,
                              bool keep_probabilities) {
    if (band->rank > 0) {
        cs_send(own, sizeof *own, 0, band->comm);
        cs_send(own->data, cs_planes_bytes(own), 0, band->comm);
        return (cs_joined_bands){0};
    }
    cs_planes whole = {NULL, own->count, 0, height, own->width};
    whole.data = cs_alloc(cs_planes_bytes(&whole), 1);
    add_rows(own, &whole);
    for (int rank = 1; rank < band->size; rank++) {
        cs_planes part;
        cs_receive(&part, sizeof part, rank, band->comm);
        part.data = cs_resize(NULL, cs_planes_bytes(&part), 1);
        cs_receive(part.data, cs_planes_bytes(&part), rank, band->comm);
        add_rows(&part, &whole);
        free(part.data);
    }
    cs_joined_bands joined = {cs_alloc(cs_planes_pixels(&whole), 1), keep_probabilities ? whole.data : NULL};
    cs_choose_classes(&whole, joined.mask);
    if (!keep_probabilities)
        free(whole.data);
    return joined;
}

void cs_joined_bands_free(cs_joined_bands *joined) {
    free(joined->mask);
    free(joined->probabilities);
    *joined = (cs_joined_bands){0};
}
