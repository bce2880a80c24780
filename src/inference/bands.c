#include "src/inference/bands.h"

#include "cpu/host/pixel_backend.h"

#include <stdlib.h>
#include <string.h>

static void add_rows(const float *from, size_t pixels, float *to) {
#pragma omp parallel for simd
    for (size_t i = 0; i < pixels; i++)
        to[i] += from[i];
}

void cs_add_bands(const cs_world *band, const cs_planes *own, const cs_planes *whole, float *scratch) {
    if (band->rank > 0) {
        cs_send(own, sizeof *own, 0, band->comm);
        for (int plane = 0; plane < own->count; plane++)
            cs_send(cs_planes_row(own, plane, own->first_row), cs_planes_pixels(own) * sizeof(float), 0,
                    band->comm);
        return;
    }
    memset(whole->data, 0, cs_planes_bytes(whole));
    for (int plane = 0; plane < own->count; plane++)
        add_rows(cs_planes_row(own, plane, own->first_row), cs_planes_pixels(own),
                 cs_planes_row(whole, plane, own->first_row));
    for (int rank = 1; rank < band->size; rank++) {
        cs_planes part;
        cs_receive(&part, sizeof part, rank, band->comm);
        for (int plane = 0; plane < part.count; plane++) {
            cs_receive(scratch, cs_planes_pixels(&part) * sizeof(float), rank, band->comm);
            add_rows(scratch, cs_planes_pixels(&part), cs_planes_row(whole, plane, part.first_row));
        }
    }
}

cs_joined_bands cs_join_bands(const cs_world *band, const cs_planes *own, int height,
                              bool keep_probabilities) {
    if (band->rank > 0) {
        cs_add_bands(band, own, NULL, NULL);
        return (cs_joined_bands){0};
    }
    cs_planes whole = {NULL, own->count, 0, height, own->width};
    whole.data = cs_alloc_buffer(cs_planes_bytes(&whole));
    float *scratch = cs_resize(NULL, cs_planes_pixels(&whole), sizeof(float));
    cs_add_bands(band, own, &whole, scratch);
    free(scratch);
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
