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
    const bool true_colour = image->colours == CS_TRUE_COLOUR;
    png_image header = {
        .version = PNG_IMAGE_VERSION,
        .width = image->width,
        .height = image->height,
        .format = true_colour      ? PNG_FORMAT_RGB
                  : image->colours ? PNG_FORMAT_RGB_COLORMAP
                                   : PNG_FORMAT_GRAY,
        .flags = true_colour ? PNG_IMAGE_FLAG_FAST : 0, // filters gain nothing on flat colours
        .colormap_entries = true_colour ? 0 : image->colours,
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

// libpng's simple interface writes no texts. `start` holds the chunk's type, its keyword and the zeros after.
static uint8_t *add_text(uint8_t *png, size_t *bytes, const char *start, size_t start_bytes,
                         const char *text) {
    enum { AFTER_HEADER = 33, WORD = 4 };
    const size_t length = start_bytes + strlen(text), added = length + 2 * (size_t)WORD;
    png = cs_resize(png, *bytes + added, 1);
    uint8_t *chunk = png + AFTER_HEADER, *content = chunk + WORD;
    memmove(chunk + added, chunk, *bytes - AFTER_HEADER);
    png_save_uint_32(chunk, length - WORD);
    memcpy(content, start, start_bytes);
    memcpy(content + start_bytes, text, length - start_bytes);
    png_save_uint_32(content + length, libdeflate_crc32(0, content, length));
    *bytes += added;
    return png;
}

bool cs_png_write(const cs_picture *image, const char *path, cs_error *error) {
    uint8_t *png;
    size_t bytes;
    if (!cs_png_encode(image, &png, &bytes, error))
        return false;
    static const char DESCRIPTION[] = "iTXtDescription\0\0\0\0", SOFTWARE[] = "tEXtSoftware";
    if (image->description)
        png = add_text(png, &bytes, DESCRIPTION, sizeof DESCRIPTION, image->description);
    png = add_text(png, &bytes, SOFTWARE, sizeof SOFTWARE, CS_PNG_MARKER);
    bool ok = cs_replace_file(path, png, bytes, error);
    free(png);
    return ok;
}
