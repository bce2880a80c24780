#include "io/onnx/onnx.h"

#include "config.h"
#include "core/base/memory.h"
#include "io/file/files.h"
#include "io/model/importer.h"

#include <stdlib.h>
#include <strings.h>

// By its name, or by the version and the producer with which such a file starts.
static bool recognises(const char *path) {
    if (!cs_is_file(path))
        return false;
    unsigned char start[3];
    FILE *in = fopen(path, "rbe");
    const bool looks_so =
        in && fread(start, sizeof start, 1, in) == 1 && start[0] == 0x08 && start[1] < 32 && start[2] == 0x12;
    if (in)
        fclose(in);
    return looks_so || strcasecmp(cs_path_extension(path), ".onnx") == 0;
}

#ifdef HAVE_PROTOBUF_C
#include "io/onnx/pool.h"

static bool read_model(cs_model *model, const char *path, cs_error *error) {
    cs_onnx_pool pool = {0};
    char *folder = cs_path_folder(path);
    size_t size = 0;
    const void *bytes = cs_onnx_pool_read(&pool, path, 0, &size, error);
    const bool ok = bytes && cs_onnx_parse(model, bytes, size, folder, error);
    free(folder);
    cs_onnx_pool_free(&pool);
    return ok;
}
#else
static const char ABSENT[] = "this climseg was built without ONNX; install libprotobuf-c-dev and "
                             "protobuf-c-compiler, and build it again";

static bool read_model(cs_model *model, const char *path, cs_error *error) {
    (void)model, (void)path;
    return cs_fail(error, "%s", ABSENT);
}

bool cs_onnx_write(const cs_model *model, int height, int width, const char *path, cs_error *error) {
    (void)model, (void)height, (void)width;
    return cs_fail(error, "%s: %s", path, ABSENT);
}
#endif

const cs_importer cs_onnx_importer = {recognises, read_model};
