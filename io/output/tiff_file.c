#include "io/output/tiff_file.h"

#include "core/base/memory.h"
#include "core/networks/network.h"
#include "io/file/files.h"
#include "io/output/classes.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <tiffio.h>

struct cs_tiff_file {
    cs_replacement replacement;
    TIFF *tiff;
    int height, width;
    uint8_t *row; // libtiff may change the rows that it is given
};

static bool cannot_write(const cs_tiff_file *file, cs_error *error) {
    return cs_fail_to_write(file->replacement.path, errno, error);
}

cs_tiff_file *cs_tiff_file_create(const char *path, int height, int width, int pages, cs_error *error) {
    cs_tiff_file *file = cs_alloc(1, sizeof *file);
    if (!cs_replacement_begin(&file->replacement, path, error)) {
        free(file);
        return NULL;
    }
    TIFFSetErrorHandler(NULL);
    bool may_pass_4_gib = (double)height * width * pages > 4e9;
    file->tiff = TIFFOpen(file->replacement.temporary, may_pass_4_gib ? "w8" : "w");
    file->height = height;
    file->width = width;
    file->row = cs_alloc(width, 1);
    if (file->tiff)
        return file;
    cs_tiff_file_close(file, cannot_write(file, error), error);
    return NULL;
}

static bool describe_page(const cs_tiff_file *file, const char *page_name) {
    uint16_t palette[3][256] = {{0}};
    for (int class_id = 1; class_id < CS_MAX_CLASSES; class_id++) {
        unsigned long colour = strtoul(cs_class_colour(class_id) + 1, NULL, 16);
        for (int part = 0; part < 3; part++)
            palette[part][class_id] = 257 * (colour >> (16 - 8 * part) & 255);
    }
    TIFF *tiff = file->tiff;
    return TIFFSetField(tiff, TIFFTAG_SUBFILETYPE, FILETYPE_PAGE) &&
           TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, file->width) &&
           TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, file->height) &&
           TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, 8) && TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, 1) &&
           TIFFSetField(tiff, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG) &&
           TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_PALETTE) &&
           TIFFSetField(tiff, TIFFTAG_COLORMAP, palette[0], palette[1], palette[2]) &&
           TIFFSetField(tiff, TIFFTAG_COMPRESSION, COMPRESSION_LZW) &&
           TIFFSetField(tiff, TIFFTAG_ROWSPERSTRIP, 64) && TIFFSetField(tiff, TIFFTAG_PAGENAME, page_name);
}

bool cs_tiff_file_add(cs_tiff_file *file, const uint8_t *mask, const char *page_name, cs_error *error) {
    bool ok = describe_page(file, page_name);
    for (int y = 0; y < file->height && ok; y++) {
        memcpy(file->row, mask + (size_t)(file->height - 1 - y) * file->width, file->width);
        ok = TIFFWriteScanline(file->tiff, file->row, y, 0) == 1;
    }
    return (ok && TIFFWriteDirectory(file->tiff)) || cannot_write(file, error);
}

bool cs_tiff_file_close(cs_tiff_file *file, bool ok, cs_error *error) {
    if (!file)
        return ok;
    if (file->tiff) {
        ok = ok && (TIFFFlush(file->tiff) || cannot_write(file, error));
        TIFFClose(file->tiff);
    }
    ok = cs_replacement_end(&file->replacement, ok, error);
    free(file->row);
    free(file);
    return ok;
}
