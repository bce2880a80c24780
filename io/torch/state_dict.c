#include "io/torch/state_dict.h"

#include "core/base/memory.h"
#include "core/base/numeric.h"
#include "io/torch/archive.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LIMIT_GIB = 4, MOST_TENSORS = 16384, LONGEST_NAME = 255 };

typedef struct {
    cs_torch_archive archive;
    cs_state_dict *dict;
    int64_t values_left; // a view can repeat its storage, so the file's size bounds them
} loader;

static bool read_size(const cs_pickled *object, int64_t *size) {
    *size = object->integer;
    return object->kind == CS_PICKLED_INTEGER && *size >= 0 && *size <= INT32_MAX;
}

// The arguments are (storage, offset, shape, strides, ...).
static bool read_tensor(loader *self, const cs_pickled *arguments, cs_torch_tensor *tensor) {
    int64_t at, strides[CS_TORCH_MAX_RANK] = {0};
    if (arguments->count < 4 || !read_size(arguments->items[1], &at))
        return false;
    const cs_torch_storage *storage = cs_torch_archive_storage(&self->archive, arguments->items[0]);
    const cs_pickled *shape = arguments->items[2], *steps = arguments->items[3];
    if (!storage || shape->kind != CS_PICKLED_SEQUENCE || steps->kind != CS_PICKLED_SEQUENCE ||
        shape->count != steps->count || shape->count > CS_TORCH_MAX_RANK)
        return false;
    tensor->rank = shape->count;
    double count = 1, last = (double)at;
    for (int axis = 0; axis < tensor->rank; axis++) {
        if (!read_size(shape->items[axis], &tensor->shape[axis]) ||
            !read_size(steps->items[axis], &strides[axis]))
            return false;
        count *= (double)tensor->shape[axis];
        last += (double)(tensor->shape[axis] - 1) * (double)strides[axis];
    }
    if (count > (double)self->values_left || (count > 0 && last >= (double)storage->count))
        return false;
    self->values_left -= tensor->count = (int64_t)count;
    tensor->values = cs_alloc(tensor->count, sizeof(float));
    int64_t index[CS_TORCH_MAX_RANK] = {0};
    for (int64_t i = 0; i < tensor->count; i++) {
        tensor->values[i] = cs_torch_storage_value(storage, at);
        for (int axis = tensor->rank - 1; axis >= 0; axis--) {
            at += strides[axis];
            if (++index[axis] < tensor->shape[axis])
                break;
            at -= strides[axis] * index[axis];
            index[axis] = 0;
        }
    }
    return true;
}

// Names are printed in messages.
static char *name_of(const cs_pickled *key) {
    static const char PARALLEL[] = "module.";
    const int prefix = sizeof PARALLEL - 1;
    const int skipped = key->count > prefix && memcmp(key->text, PARALLEL, prefix) == 0 ? prefix : 0;
    char *name = cs_format("%.*s", CS_MIN(key->count - skipped, LONGEST_NAME), key->text + skipped);
    for (char *letter = name; *letter; letter++)
        *letter = iscntrl((unsigned char)*letter) ? '?' : *letter;
    return name;
}

static bool read_tensors(loader *self, cs_error *error) {
    static const char *const ENTRIES[] = {"model", "state_dict", "model_state_dict"};
    const cs_pickled *from = self->archive.root;
    for (int i = 0; i < CS_COUNT(ENTRIES); i++) {
        const cs_pickled *entry = cs_pickled_entry(from, ENTRIES[i]);
        from = entry && entry->kind == CS_PICKLED_DICT ? entry : from;
    }
    cs_state_dict *dict = self->dict;
    for (int i = 0; from->kind == CS_PICKLED_DICT && i < from->count; i += 2) {
        const cs_pickled *arguments = cs_torch_tensor_arguments(from->items[i + 1]);
        if (!arguments || from->items[i]->kind != CS_PICKLED_TEXT)
            continue;
        if (dict->count == MOST_TENSORS)
            return cs_fail(error, "it has more than %d tensors, which is the limit", MOST_TENSORS);
        dict->tensors = cs_grow(dict->tensors, dict->count, sizeof *dict->tensors);
        cs_torch_tensor *tensor = &dict->tensors[dict->count++];
        *tensor = (cs_torch_tensor){.name = name_of(from->items[i])};
        if (!read_tensor(self, arguments, tensor))
            return cs_fail(error, "its tensor %s is damaged or cut short; copy the file again", tensor->name);
    }
    return dict->count > 0 ||
           cs_fail(error, "it holds no named tensors; save it with torch.save(model.state_dict(), FILE)");
}

bool cs_state_dict_parse(cs_state_dict *dict, const uint8_t *bytes, size_t size, cs_error *error) {
    *dict = (cs_state_dict){0};
    loader self = {.dict = dict, .values_left = (int64_t)size};
    const bool ok = cs_torch_archive_open(&self.archive, bytes, size, error) && read_tensors(&self, error);
    cs_torch_archive_close(&self.archive);
    return ok;
}

// A pipe must not block.
static int open_file(const char *path) {
    return open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
}

bool cs_is_torch_file(const char *path) {
    uint8_t start[16];
    const int file = open_file(path);
    if (file < 0)
        return false;
    const ssize_t size = pread(file, start, sizeof start, 0);
    close(file);
    return size > 0 && cs_torch_has_signature(start, size);
}

static void unmap(void *bytes, size_t size) {
    munmap(bytes, size);
}

static void close_file(void *file, size_t size) {
    (void)size;
    close(*(const int *)file);
}

static bool parse_file(cs_state_dict *dict, int file, cs_error *error) {
    struct stat status;
    if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0)
        return cs_fail(error, "it is empty, or not a file; copy it again");
    if (status.st_size > (off_t)LIMIT_GIB << 30)
        return cs_fail(error, "it is larger than %d GiB, which is the limit", LIMIT_GIB);
    void *bytes = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, file, 0);
    if (bytes == MAP_FAILED)
        return cs_fail(error, "cannot read it: %s", strerror(errno));
    cs_hold(unmap, bytes, status.st_size);
    const bool ok = cs_state_dict_parse(dict, bytes, status.st_size, error);
    cs_let_go(bytes);
    unmap(bytes, status.st_size);
    return ok;
}

bool cs_state_dict_read(cs_state_dict *dict, const char *path, cs_error *error) {
    *dict = (cs_state_dict){0};
    int file = open_file(path);
    if (file < 0)
        return cs_fail(error, "cannot open it: %s", strerror(errno));
    cs_hold(close_file, &file, 0);
    const bool ok = parse_file(dict, file, error);
    cs_let_go(&file);
    close(file);
    return ok;
}

void cs_state_dict_free(cs_state_dict *dict) {
    for (int i = 0; i < dict->count; i++) {
        free(dict->tensors[i].name);
        free(dict->tensors[i].values);
    }
    free(dict->tensors);
    *dict = (cs_state_dict){0};
}

const cs_torch_tensor *cs_state_dict_find(const cs_state_dict *dict, const char *name) {
    for (int i = 0; i < dict->count; i++)
        if (strcmp(dict->tensors[i].name, name) == 0)
            return &dict->tensors[i];
    return NULL;
}
