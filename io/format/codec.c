#include "io/format/codec.h"

#include "config.h"

#include <libdeflate.h>

#ifdef HAVE_ZSTD
#include <zstd.h>
#endif
#ifdef HAVE_BLOSC
#include <blosc.h>
#endif

static bool undo_deflate(cs_decompressor *self, const void *from, size_t size, void *to, size_t bytes) {
    if (!self->deflate)
        self->deflate = libdeflate_alloc_decompressor();
    return self->deflate &&
           libdeflate_zlib_decompress(self->deflate, from, size, to, bytes, NULL) == LIBDEFLATE_SUCCESS;
}

static bool undo_gzip(cs_decompressor *self, const void *from, size_t size, void *to, size_t bytes) {
    if (!self->deflate)
        self->deflate = libdeflate_alloc_decompressor();
    return self->deflate &&
           libdeflate_gzip_decompress(self->deflate, from, size, to, bytes, NULL) == LIBDEFLATE_SUCCESS;
}

#ifdef HAVE_ZSTD
static bool undo_zstandard(cs_decompressor *self, const void *from, size_t size, void *to, size_t bytes) {
    if (!self->zstandard)
        self->zstandard = ZSTD_createDCtx();
    return self->zstandard && ZSTD_decompressDCtx(self->zstandard, to, bytes, from, size) == bytes;
}

static size_t zstandard_size(const void *from, size_t size) {
    unsigned long long bytes = ZSTD_getFrameContentSize(from, size);
    return bytes == ZSTD_CONTENTSIZE_UNKNOWN || bytes == ZSTD_CONTENTSIZE_ERROR ? 0 : (size_t)bytes;
}
#else
#define undo_zstandard NULL
#define zstandard_size NULL
#endif

#ifdef HAVE_BLOSC
static size_t blosc_size(const void *from, size_t size) {
    size_t bytes;
    return blosc_cbuffer_validate(from, size, &bytes) == 0 ? bytes : 0;
}

static bool undo_blosc(cs_decompressor *self, const void *from, size_t size, void *to, size_t bytes) {
    (void)self;
    return blosc_size(from, size) == bytes && blosc_decompress_ctx(from, to, bytes, 1) == (int)bytes;
}
#else
#define undo_blosc NULL
#define blosc_size NULL
#endif

static const struct {
    const char *name;
    bool (*undo)(cs_decompressor *self, const void *from, size_t size, void *to, size_t bytes);
    size_t (*size)(const void *from, size_t size);
} CODECS[CS_CODECS] = {{"none", NULL, NULL},
                       {"deflate", undo_deflate, NULL},
                       {"Zstandard", undo_zstandard, zstandard_size},
                       {"Blosc", undo_blosc, blosc_size},
                       {"gzip", undo_gzip, NULL}};

const char *cs_codec_name(cs_codec codec) {
    return CODECS[codec].name;
}

bool cs_codec_is_built(cs_codec codec) {
    return CODECS[codec].undo != NULL;
}

bool cs_decompress(cs_decompressor *self, cs_codec codec, const void *from, size_t size, void *to,
                   size_t bytes) {
    return CODECS[codec].undo && CODECS[codec].undo(self, from, size, to, bytes);
}

size_t cs_decompressed_size(cs_codec codec, const void *from, size_t size) {
    return CODECS[codec].size ? CODECS[codec].size(from, size) : 0;
}

void cs_decompressor_free(cs_decompressor *self) {
    libdeflate_free_decompressor(self->deflate);
#ifdef HAVE_ZSTD
    ZSTD_freeDCtx(self->zstandard);
#endif
    *self = (cs_decompressor){0};
}
