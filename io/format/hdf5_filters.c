#include "io/format/hdf5_filters.h"

#include "core/base/numeric.h"

#include <stdint.h>

// As registered with The HDF Group.
enum { FILTER_BLOSC = 32001, FILTER_ZSTANDARD = 32015 };

cs_codec cs_codec_of_filter(H5Z_filter_t filter) {
    return filter == H5Z_FILTER_DEFLATE ? CS_CODEC_DEFLATE
           : filter == FILTER_ZSTANDARD ? CS_CODEC_ZSTANDARD
           : filter == FILTER_BLOSC     ? CS_CODEC_BLOSC
                                        : CS_CODEC_NONE;
}

// Replaces the buffer and returns its bytes, or 0 on failure.
static size_t undo(cs_codec codec, unsigned flags, size_t size, size_t *capacity, void **buffer) {
    size_t bytes = flags & H5Z_FLAG_REVERSE ? cs_decompressed_size(codec, *buffer, size) : 0;
    void *plain = bytes > 0 && bytes <= UINT32_MAX ? H5allocate_memory(bytes, false) : NULL;
    cs_decompressor decompressor = {0};
    bool ok = plain && cs_decompress(&decompressor, codec, *buffer, size, plain, bytes);
    cs_decompressor_free(&decompressor);
    H5free_memory(ok ? *buffer : plain);
    if (!ok)
        return 0;
    *buffer = plain;
    return *capacity = bytes;
}

static size_t zstandard_filter(unsigned flags, size_t count, const unsigned settings[], size_t size,
                               size_t *capacity, void **buffer) {
    (void)count, (void)settings;
    return undo(CS_CODEC_ZSTANDARD, flags, size, capacity, buffer);
}

static size_t blosc_filter(unsigned flags, size_t count, const unsigned settings[], size_t size,
                           size_t *capacity, void **buffer) {
    (void)count, (void)settings;
    return undo(CS_CODEC_BLOSC, flags, size, capacity, buffer);
}

void cs_hdf5_lend_codecs(void) {
    static const H5Z_class2_t FILTERS[] = {
        {H5Z_CLASS_T_VERS, FILTER_ZSTANDARD, .decoder_present = 1, .name = "Zstandard",
         .filter = zstandard_filter},
        {H5Z_CLASS_T_VERS, FILTER_BLOSC, .decoder_present = 1, .name = "Blosc", .filter = blosc_filter}};
    for (int i = 0; i < CS_COUNT(FILTERS); i++)
        if (cs_codec_is_built(cs_codec_of_filter(FILTERS[i].id)) && H5Zfilter_avail(FILTERS[i].id) <= 0)
            H5Zregister(&FILTERS[i]);
}
