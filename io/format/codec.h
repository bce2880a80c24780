// The kinds of compression that the reader undoes itself. Any thread may call it.
#ifndef CS_IO_FORMAT_CODEC_H
#define CS_IO_FORMAT_CODEC_H

#include <stdbool.h>
#include <stddef.h>

typedef enum {
    CS_CODEC_NONE,
    CS_CODEC_DEFLATE,
    CS_CODEC_ZSTANDARD,
    CS_CODEC_BLOSC,
    CS_CODEC_GZIP,
    CS_CODECS
} cs_codec;

const char *cs_codec_name(cs_codec codec);
// Zstandard and Blosc may have been left out of the build.
bool cs_codec_is_built(cs_codec codec);

// What one thread keeps from chunk to chunk. It starts as zeros.
typedef struct {
    struct libdeflate_decompressor *deflate;
    struct ZSTD_DCtx_s *zstandard;
} cs_decompressor;

// False unless the `size` bytes of `from` give exactly `bytes`.
bool cs_decompress(cs_decompressor *self, cs_codec codec, const void *from, size_t size, void *to,
                   size_t bytes);
void cs_decompressor_free(cs_decompressor *self);

// The bytes that the data says it gives; 0 if it does not say.
size_t cs_decompressed_size(cs_codec codec, const void *from, size_t size);

#endif
