#include "io/output/picture.h"

#include "core/base/memory.h"
#include "io/file/files.h"

#include <libdeflate.h>
#include <png.h>
#include <stdlib.h>
#include <string.h>

cs_picture cs_picture_make(int height, int width) {
    return (cs_picture){.height = height, .width = width, .pixels = cs_alloc(height, width)};
}

void cs_picture_free(cs_picture *image) {
    free(image->pixels);
    image->pixels = NULL;
}

bool cs_png_encode(const cs_picture *image, uint8_t **png, size_t *bytes, cs_error *error) {
    png_image header = {
        .version = PNG_IMAGE_VERSION,
        .width = image->width,
        .height = image->height,
        .format = image->colours ? PNG_FORMAT_RGB_COLORMAP : PNG_FORMAT_GRAY,
        .colormap_entries = image->colours,
    };
    png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(header);
    *png = cs_resize(NULL, size, 1);
    if (!png_image_write_to_memory(&header, *png, &size, 0, image->pixels, 0, image->palette)) {
        free(*png);
        *png = NULL;
        return cs_fail(error, "cannot encode a %d x %d picture: %s", image->height, image->width,
                       header.message);
    }
    *bytes = size;
    return true;
}

// libpng's simple interface writes no texts.
static uint8_t *add_marker(uint8_t *png, size_t *bytes) {
    static const char CONTENT[] = "tEXtSoftware\0" CS_PNG_MARKER;
    enum { AFTER_HEADER = 33, WORD = 4, LENGTH = sizeof CONTENT - 1, CHUNK = LENGTH + 2 * WORD };
    png = cs_resize(png, *bytes + CHUNK, 1);
    uint8_t *chunk = png + AFTER_HEADER;
    memmove(chunk + CHUNK, chunk, *bytes - AFTER_HEADER);
    png_save_uint_32(chunk, LENGTH - WORD);
    memcpy(chunk + WORD, CONTENT, LENGTH);
    png_save_uint_32(chunk + WORD + LENGTH, libdeflate_crc32(0, CONTENT, LENGTH));
    *bytes += CHUNK;
    return png;
}

bool cs_png_write(const cs_picture *image, const char *path, cs_error *error) {
    uint8_t *png;
    size_t bytes;
    if (!cs_png_encode(image, &png, &bytes, error))
        return false;
    png = add_marker(png, &bytes);
    bool ok = cs_replace_file(path, png, bytes, error);
    free(png);
    return ok;
}
