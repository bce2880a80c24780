// Whole classic NetCDF files: the walk over their header, the matching of axes and times, and the reading.
#include "core/base/memory.h"
#include "io/file/files.h"
#include "io/layout/source.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static void read_last_step(const cs_source *source) {
    size_t pixels = (size_t)source->grid.height * source->grid.width;
    if (pixels > 1 << 16)
        return;
    cs_request request = {.fields = cs_alloc(pixels * source->channel_count + 1, sizeof(float)),
                          .labels = source->label_sets ? cs_alloc(pixels, 1) : NULL};
    cs_source_read(source, source->steps - 1, 3, &request, &(cs_error){0});
    free(request.fields);
    free(request.labels);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < 4 || memcmp(data, "CDF", 3) != 0)
        return 0;
    int descriptor = memfd_create("input", 0);
    if (!cs_write_all(descriptor, data, size))
        abort();
    char *path = cs_format("/proc/self/fd/%d", descriptor);
    cs_source *first_look = cs_source_open(path, NULL, NULL, CS_OFFER, &(cs_error){0});
    cs_source *source =
        first_look ? cs_source_open(path, first_look->offered, NULL, CS_PLAIN, &(cs_error){0}) : NULL;
    if (source)
        read_last_step(source);
    cs_source_close(source);
    cs_source_close(first_look);
    free(path);
    close(descriptor);
    return 0;
}
