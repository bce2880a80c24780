#include "io/archive/mask_name.h"

#include "core/base/memory.h"
#include "io/file/files.h"
#include "io/format/formats.h"

#include <string.h>
#include <strings.h>

bool cs_is_mask_name(const char *name) {
    const size_t length = strlen(name), suffix = strlen(CS_MASK_SUFFIX);
    return length > suffix && strcasecmp(name + length - suffix, CS_MASK_SUFFIX) == 0;
}

char *cs_mask_stem(const char *name) {
    const size_t length = strlen(name);
    if (cs_is_mask_name(name))
        return cs_format("%.*s", (int)(length - strlen(CS_MASK_SUFFIX)), name);
    // What follows the last dot of "run.2011060100" tells files apart, and is no extension.
    const char *extension = cs_path_extension(name);
    const bool known = cs_name_looks_like_data(name) || strcasecmp(extension, ".hdf") == 0;
    return cs_format("%.*s", (int)(length - (known ? strlen(extension) : 0)), name);
}
