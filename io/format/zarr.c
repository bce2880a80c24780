#include "io/format/zarr.h"

#include "config.h"
#include "core/base/base64.h"
#include "core/base/memory.h"
#include "io/field/limits.h"
#include "io/file/files.h"
#include "io/format/zarr_chunks.h"
#include "io/format/zarr_metadata.h"

#include <dirent.h>
#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_METADATA_BYTES = 64 << 20 };

// The folders are walked, since consolidated metadata may be absent or out of date.
typedef struct {
    cs_header *header;
    int version;
    int nodes; // groups and arrays so far
} walk;

static int version_of(const cs_store *store) {
    if (!store->is_folder)
        return 0;
    if (faccessat(store->descriptor, "zarr.json", F_OK, 0) == 0)
        return 3;
    return faccessat(store->descriptor, ".zgroup", F_OK, 0) == 0 ? 2 : 0;
}

static bool recognises(const cs_store *store) {
    return version_of(store) > 0;
}

static bool fail_damaged(const walk *self, const char *prefix, const char *name, cs_error *error) {
    return cs_fail(error, "%s: %s%s is damaged; copy the store again", self->header->path, prefix, name);
}

// Leaves `json` NULL if there is no such file.
static bool read_json(const walk *self, const char *prefix, const char *name, json_t **json,
                      cs_error *error) {
    char *path = cs_format("%s%s", prefix, name);
    const int descriptor = openat(self->header->store->descriptor, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    free(path);
    *json = NULL;
    if (descriptor < 0 && (errno == ENOENT || errno == ENOTDIR))
        return true;
    struct stat status;
    const bool found = descriptor >= 0 && fstat(descriptor, &status) == 0;
    const bool too_large = found && status.st_size > MOST_METADATA_BYTES;
    const size_t size = found && !too_large ? (size_t)status.st_size : 0;
    char *text = cs_resize(NULL, size + 1, 1);
    const int cause = found && cs_read_all_at(descriptor, text, size, 0) ? 0 : errno;
    *json = cause ? NULL : cs_zarr_parse_json(text, size);
    free(text);
    if (descriptor >= 0)
        close(descriptor);
    if (too_large)
        return cs_fail(error, "%s: %s%s is beyond the limit of %d MiB; write the store with fewer attributes",
                       self->header->path, prefix, name, MOST_METADATA_BYTES >> 20);
    if (!cause)
        return *json || fail_damaged(self, prefix, name, error);
    cs_error_set(error, CS_EXIT_FAILED, "%s: cannot read %s%s: %s; check its permissions", self->header->path,
                 prefix, name, strerror(cause));
    errno = cause;
    return false;
}

// Arrays share an axis by its name and length, within a group or with the root.
static const cs_dimension *axis_of(cs_header *header, int group, const char *name, int64_t length) {
    const cs_dimension *found = NULL;
    for (int i = 0; i < header->axis_count; i++) {
        const cs_dimension *axis = header->axes[i];
        if ((axis->id == group || axis->id == 0) && axis->length == length && strcmp(axis->name, name) == 0)
            found = axis;
    }
    if (found)
        return found;
    cs_dimension *axis = cs_header_add_axis(header, name, length);
    axis->id = group;
    return axis;
}

// In version 2 xarray's _FillValue is the array's own. In version 3 it is a double in base64.
static void settle_fill_value(const walk *self, const json_t *metadata, cs_variable *variable) {
    json_t *own = json_object_get(metadata, "fill_value");
    if (self->version == 2 && own && !json_is_null(own))
        json_object_set(variable->attributes, "_FillValue", own);
    const char *digits = json_string_value(json_object_get(variable->attributes, "_FillValue"));
    size_t size = 0;
    char *bytes = self->version == 3 && digits ? cs_base64_decode(digits, &size) : NULL;
    union {
        uint64_t bits;
        double value;
    } fill;
    if (bytes && size == sizeof fill) {
        memcpy(&fill, bytes, size);
        fill.bits = le64toh(fill.bits);
        json_object_set_new(variable->attributes, "_FillValue",
                            isfinite(fill.value) ? json_real(fill.value) : json_string("NaN"));
    }
    free(bytes);
}

static bool add_array(walk *self, const char *prefix, int group, const json_t *metadata, json_t *attributes,
                      cs_error *error) {
    cs_zarr_array zarr;
    if (!cs_zarr_describe(metadata, self->version, &zarr))
        return fail_damaged(self, prefix, self->version == 2 ? ".zarray" : "zarr.json", error);
    char *path = cs_format("%.*s", (int)strlen(prefix) - 1, prefix);
    cs_variable *variable = cs_header_add_variable(self->header, path);
    variable->holds = zarr.has_numbers && strlen(path) < sizeof variable->path ? CS_NUMBERS : CS_OTHER_VALUES;
    free(path);
    variable->group = group;
    variable->element = zarr.element;
    variable->description = memcpy(cs_alloc(1, sizeof zarr), &zarr, sizeof zarr);
    variable->attributes = json_is_object(attributes) ? json_incref(attributes) : json_object();
    settle_fill_value(self, metadata, variable);
    const json_t *names = self->version == 2 ? json_object_get(attributes, "_ARRAY_DIMENSIONS")
                                             : json_object_get(metadata, "dimension_names");
    for (; variable->rank < zarr.rank; variable->rank++) {
        const int axis = zarr.order[variable->rank];
        const char *name = json_string_value(json_array_get(names, axis));
        if (!name)
            return cs_fail(error, "%s: the axes of %s have no names; write the store with xarray",
                           self->header->path, variable->path);
        variable->axes[variable->rank] = axis_of(self->header, group, name, zarr.shape[axis]);
    }
    return true;
}

// Adds the array or group at `prefix`, if it is one. Sets `is_group`.
static bool add_node(walk *self, const char *prefix, int group, bool *is_group, cs_error *error) {
    json_t *metadata = NULL, *attributes = NULL, *marker = NULL;
    bool ok = read_json(self, prefix, self->version == 2 ? ".zarray" : "zarr.json", &metadata, error);
    if (self->version == 2) {
        ok = ok && read_json(self, prefix, ".zattrs", &attributes, error) &&
             (metadata || read_json(self, prefix, ".zgroup", &marker, error));
        if (ok && attributes && !metadata && !marker)
            ok = cs_fail(error, "%s: %s.zarray is gone; copy the store again", self->header->path, prefix);
    } else {
        attributes = json_incref(json_object_get(metadata, "attributes"));
    }
    const char *type = json_string_value(json_object_get(metadata, "node_type"));
    *is_group = marker || (type && strcmp(type, "group") == 0);
    if (ok && !prefix[0])
        self->header->attributes = json_incref(attributes);
    if (ok && metadata && !*is_group)
        ok = prefix[0] ? add_array(self, prefix, group, metadata, attributes, error)
                       : cs_fail(error, "%s: it is one array of a Zarr store; name the whole store",
                                 self->header->path);
    json_decref(metadata);
    json_decref(attributes);
    json_decref(marker);
    if (ok && (metadata || marker) && ++self->nodes > CS_MAX_FILE_VARIABLES)
        return cs_fail(error,
                       "%s: it has more than the limit of %d arrays and groups; name one of its groups",
                       self->header->path, CS_MAX_FILE_VARIABLES);
    return ok;
}

static int is_visible(const struct dirent *entry) {
    return entry->d_name[0] != '.' && entry->d_type != DT_REG;
}

// A group's arrays come before its groups, so that its axes are known there.
static bool list_group(walk *self, const char *prefix, int depth, cs_error *error) {
    struct dirent **entries = NULL;
    const int group = depth ? self->nodes++ : 0;
    const int count =
        scandirat(self->header->store->descriptor, depth ? prefix : ".", &entries, is_visible, alphasort);
    bool ok = count >= 0 || cs_fail(error, "%s: cannot list %s: %s; check its permissions",
                                    self->header->path, depth ? prefix : "it", strerror(errno));
    bool *is_group = cs_alloc((size_t)CS_MAX(count, 1), sizeof *is_group);
    for (int pass = 0; pass < 2; pass++) {
        for (int i = 0; ok && i < count; i++) {
            char *inner = cs_format("%s%s/", prefix, entries[i]->d_name);
            if (pass == 0)
                ok = add_node(self, inner, group, &is_group[i], error);
            else if (is_group[i] && depth < CS_MAX_FOLDER_DEPTH)
                ok = list_group(self, inner, depth + 1, error);
            free(inner);
        }
    }
    for (int i = 0; i < count; i++)
        free(entries[i]);
    free((void *)entries);
    free(is_group);
    return ok;
}

#ifdef WITH_ZARR
enum { IS_BUILT = true };
#else
enum { IS_BUILT = false };
#endif

static bool list(cs_header *header, cs_error *error) {
    if (!IS_BUILT)
        return cs_fail(error,
                       "%s: it is a Zarr store, but this climseg was configured with --disable-zarr; "
                       "build it again without that",
                       header->path);
    walk self = {header, .version = version_of(header->store)};
    header->layout = self.version == 2 ? "Zarr 2" : "Zarr 3";
    bool is_group;
    return add_node(&self, "", 0, &is_group, error) && list_group(&self, "", 0, error);
}

static bool locate(const cs_header *header, int variable, cs_array *array, cs_error *error) {
    const cs_zarr_array *zarr = header->variables[variable].description;
    if (zarr->unsupported[0])
        return cs_fail(error,
                       "%s: %s has %s, which climseg does not read; write it with Blosc, Zstandard or gzip",
                       header->path, array->name, zarr->unsupported);
    if (zarr->codec && !cs_codec_is_built(zarr->codec))
        return cs_fail(error,
                       "%s: %s is compressed with %s, which this climseg was built without; install that "
                       "library and build again",
                       header->path, array->name, cs_codec_name(zarr->codec));
    for (int axis = 0; axis < zarr->rank; axis++)
        array->chunk[axis] = zarr->chunk[zarr->order[axis]];
    array->storage = CS_THROUGH_FORMAT;
    array->chunks = &cs_zarr_chunks;
    array->description = memcpy(cs_alloc(1, sizeof *zarr), zarr, sizeof *zarr);
    array->swapped = zarr->swapped;
    array->shuffled = zarr->shuffled;
    array->codec = zarr->codec;
    return true;
}

const cs_file_format cs_zarr_format = {".zarr", "xarray's sel", .recognises = recognises, .list = list,
                                       .locate = locate};
