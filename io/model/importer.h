// A format in which other programs save models. Each is one file, and a line in CS_IMPORTERS.
#ifndef CS_IO_MODEL_IMPORTER_H
#define CS_IO_MODEL_IMPORTER_H

#include "core/base/error.h"

#define CS_IMPORTERS(X) X(climatenet) X(deepcam) X(onnx)

struct cs_model;

typedef struct {
    bool (*recognises)(const char *path);
    // Fills a zeroed model, but for its identity. The caller frees it after a failure, and names the path.
    bool (*read)(struct cs_model *model, const char *path, cs_error *error);
} cs_importer;

#define CS_DECLARE_IMPORTER(name) extern const cs_importer cs_##name##_importer;
CS_IMPORTERS(CS_DECLARE_IMPORTER)

#endif
