// A Zarr store of one array. The input is its metadata and, after a zero byte, the file of its first chunks.
#include "io/file/files.h"
#include "io/layout/source.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static char folder[] = "zarr.XXXXXX";

static void put(const char *name, const void *bytes, size_t size) {
    char *path = cs_path_join(folder, name), *parent = cs_path_folder(path);
    cs_make_folders(parent, &(cs_error){0});
    const int descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    if (descriptor < 0 || !cs_write_all(descriptor, bytes, size) || close(descriptor) != 0)
        abort();
    free(parent);
    free(path);
}

static void read_store(const char *name) {
    char *path = cs_path_join(folder, name);
    cs_source *source = cs_source_open(path, &(cs_channels){1, {"TMQ"}}, NULL, CS_PLAIN, &(cs_error){0});
    const cs_array *array = source ? source->channels[0].plane.array : NULL;
    double chunk = 1;
    for (int axis = 0; array && axis < array->rank; axis++)
        chunk *= (double)array->chunk[axis];
    const size_t pixels = source ? (size_t)source->grid.height * source->grid.width : 0;
    if (source && pixels < 4096 && chunk < 1e6) {
        float *fields = cs_alloc(pixels, sizeof *fields);
        cs_source_read(source, 0, 3, &(cs_request){.fields = fields, .allow_absurd = true}, &(cs_error){0});
        free(fields);
    }
    cs_source_close(source);
    free(path);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char GROUP[] = "{\"node_type\": \"group\"}",
                      AXES[] = "{\"_ARRAY_DIMENSIONS\": [\"lat\", \"lon\"]}";
    static bool made;
    if (!made) {
        made = true;
        if (!mkdtemp(folder))
            abort();
        put("2/.zgroup", "{}", 2);
        put("2/TMQ/.zattrs", AXES, strlen(AXES));
        put("3/zarr.json", GROUP, strlen(GROUP));
    }
    const size_t length = strnlen((const char *)data, size), skipped = length + (length < size);
    const bool is_old = memmem(data, length, "dtype", strlen("dtype"));
    put(is_old ? "2/TMQ/.zarray" : "3/TMQ/zarr.json", data, length);
    put(is_old ? "2/TMQ/0.0" : "3/TMQ/c/0/0", data + skipped, size - skipped);
    read_store(is_old ? "2" : "3");
    return 0;
}
