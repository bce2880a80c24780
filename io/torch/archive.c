#include "io/torch/archive.h"

#include "core/base/memory.h"
#include "core/base/numeric.h"

#include <endian.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <zip.h>

enum {
    FLOAT,
    DOUBLE,
    HALF,
    BFLOAT16,
    LONG,
    STORAGE_TYPES,
    REBUILD_TENSOR = STORAGE_TYPES,
    REBUILD_PARAMETER
};
static const char *const NAMES[] = {"torch.FloatStorage",
                                    "torch.DoubleStorage",
                                    "torch.HalfStorage",
                                    "torch.BFloat16Storage",
                                    "torch.LongStorage",
                                    "torch._utils._rebuild_tensor_v2",
                                    "torch._utils._rebuild_parameter",
                                    NULL};
static const int ELEMENT_BYTES[STORAGE_TYPES] = {4, 8, 2, 2, 8};

enum { MOST_STORAGES = 16384, LONGEST_KEY = 64 };
static const char LEGACY_SIGNATURE[] = "\x80\x02\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19";

static bool is_legacy(const uint8_t *bytes, size_t size) {
    const size_t length = sizeof LEGACY_SIGNATURE - 1;
    return size >= length && memcmp(bytes, LEGACY_SIGNATURE, length) == 0;
}

bool cs_torch_has_signature(const uint8_t *bytes, size_t size) {
    return is_legacy(bytes, size) || (size >= 4 && memcmp(bytes, "PK\3\4", 4) == 0);
}

static bool fail_damaged(cs_error *error) {
    return cs_fail(error, "it is damaged or cut short; copy it again");
}

static cs_torch_storage *find_storage(const cs_torch_archive *archive, const cs_pickled *key) {
    for (int i = 0; key->kind == CS_PICKLED_TEXT && i < archive->storage_count; i++) {
        const cs_pickled *own = archive->storages[i].key;
        if (own->count == key->count && memcmp(own->text, key->text, key->count) == 0)
            return &archive->storages[i];
    }
    return NULL;
}

// An id is ("storage", type, key, device, count).
static bool list_storages(cs_torch_archive *archive, cs_error *error) {
    int ids = 0;
    for (const cs_pickled *object = archive->reader.newest; object; object = object->older) {
        if (object->kind != CS_PICKLED_OUTSIDE)
            continue;
        const cs_pickled *id = object->items[0];
        if (++ids > MOST_STORAGES)
            return cs_fail(error, "it has more than %d tensors, which is the limit", MOST_STORAGES);
        if (id->kind != CS_PICKLED_SEQUENCE || id->count < 5 || id->items[1]->kind != CS_PICKLED_NAME ||
            (uint64_t)id->items[1]->integer >= STORAGE_TYPES || id->items[2]->kind != CS_PICKLED_TEXT ||
            id->items[2]->count > LONGEST_KEY)
            return fail_damaged(error);
        if (find_storage(archive, id->items[2]))
            continue;
        archive->storages = cs_grow(archive->storages, archive->storage_count, sizeof(cs_torch_storage));
        archive->storages[archive->storage_count++] =
            (cs_torch_storage){.key = id->items[2], .type = (int)id->items[1]->integer};
    }
    return true;
}

// Three pickles describe the format, one holds the tensors, and one lists the storages that follow.
static bool open_legacy(cs_torch_archive *archive, cs_error *error) {
    enum { MAGIC, VERSION, SYSTEM, ROOT, KEYS, PICKLES };
    cs_pickle_reader *reader = &archive->reader;
    const cs_pickled *pickles[PICKLES];
    for (int i = 0; i < PICKLES; i++)
        if (!(pickles[i] = cs_pickle_read(reader, error)))
            return false;
    archive->root = pickles[ROOT];
    if (!list_storages(archive, error))
        return false;
    if (pickles[KEYS]->kind != CS_PICKLED_SEQUENCE || pickles[KEYS]->count != archive->storage_count)
        return fail_damaged(error);
    for (int i = 0; i < pickles[KEYS]->count; i++) {
        cs_torch_storage *storage = find_storage(archive, pickles[KEYS]->items[i]);
        uint64_t count;
        if (!storage || reader->end - reader->next < (ptrdiff_t)sizeof count)
            return fail_damaged(error);
        memcpy(&count, reader->next, sizeof count);
        count = le64toh(count);
        storage->bytes = reader->next + sizeof count;
        if (count > (uint64_t)(reader->end - storage->bytes) / ELEMENT_BYTES[storage->type])
            return fail_damaged(error);
        storage->count = (int64_t)count;
        reader->next = storage->bytes + count * ELEMENT_BYTES[storage->type];
    }
    return true;
}

// PyTorch does not compress, so all members together are no larger than the file. NULL on failure.
static uint8_t *read_member(cs_torch_archive *archive, const char *name, size_t *size) {
    char *path = cs_format("%s%s", archive->folder, name);
    zip_stat_t status;
    const bool found = zip_stat(archive->zip, path, 0, &status) == 0 && status.size <= archive->unread;
    uint8_t *bytes = found ? cs_alloc(status.size + 1, 1) : NULL;
    zip_file_t *member = found ? zip_fopen(archive->zip, path, 0) : NULL;
    free(path);
    if (!member) {
        free(bytes);
        return NULL;
    }
    archive->unread -= *size = status.size;
    // The checksum is compared on reading past the end.
    const bool ok =
        zip_fread(member, bytes, *size) == (zip_int64_t)*size && zip_fread(member, bytes + *size, 1) == 0;
    zip_fclose(member);
    if (!ok)
        free(bytes);
    return ok ? bytes : NULL;
}

static void release_zip(void *zip, size_t size) {
    (void)size;
    zip_discard(zip);
}

static bool open_zip(cs_torch_archive *archive, const uint8_t *bytes, size_t size, cs_error *error) {
    zip_source_t *source = zip_source_buffer_create(bytes, size, 0, NULL);
    archive->zip = source ? zip_open_from_source(source, ZIP_RDONLY, NULL) : NULL;
    if (!archive->zip) {
        zip_source_free(source);
        return fail_damaged(error);
    }
    cs_hold(release_zip, archive->zip, 0);
    const zip_int64_t index = zip_name_locate(archive->zip, "data.pkl", ZIP_FL_NODIR);
    const char *name = index < 0 ? NULL : zip_get_name(archive->zip, index, 0);
    if (!name)
        return cs_fail(error, "it is a zip archive that torch.save did not write; unpack it with unzip");
    archive->folder = cs_format("%.*s", (int)(strlen(name) - strlen("data.pkl")), name);
    archive->unread = size;
    size_t length = 0;
    char *order = (char *)read_member(archive, "byteorder", &length);
    const bool is_big_endian = order && strcmp(order, "big") == 0;
    free(order);
    if (is_big_endian)
        return cs_fail(error, "its numbers are big-endian; load and save it with PyTorch on this machine");
    if (!(archive->pickle = read_member(archive, "data.pkl", &length)))
        return fail_damaged(error);
    archive->reader.next = archive->pickle;
    archive->reader.end = archive->pickle + length;
    archive->root = cs_pickle_read(&archive->reader, error);
    return archive->root && list_storages(archive, error);
}

bool cs_torch_archive_open(cs_torch_archive *archive, const uint8_t *bytes, size_t size, cs_error *error) {
    *archive = (cs_torch_archive){.reader = {.next = bytes, .end = bytes + size, .names = NAMES}};
    if (!cs_torch_has_signature(bytes, size))
        return cs_fail(error, "it is not a file that torch.save wrote; if it is a Git LFS pointer or a web "
                              "page, download the weights themselves");
    return is_legacy(bytes, size) ? open_legacy(archive, error) : open_zip(archive, bytes, size, error);
}

void cs_torch_archive_close(cs_torch_archive *archive) {
    for (int i = 0; i < archive->storage_count; i++)
        free(archive->storages[i].owned);
    free(archive->storages);
    cs_pickle_reader_free(&archive->reader);
    cs_let_go(archive->zip);
    zip_discard(archive->zip);
    free(archive->folder);
    free(archive->pickle);
}

static const cs_pickled *arguments_of(const cs_pickled *object, int name) {
    return object->kind == CS_PICKLED_CALL && object->integer == name ? object->items[0] : NULL;
}

const cs_pickled *cs_torch_tensor_arguments(const cs_pickled *object) {
    const cs_pickled *wrapped = arguments_of(object, REBUILD_PARAMETER);
    return arguments_of(wrapped && wrapped->count > 0 ? wrapped->items[0] : object, REBUILD_TENSOR);
}

const cs_torch_storage *cs_torch_archive_storage(cs_torch_archive *archive, const cs_pickled *id) {
    cs_torch_storage *storage =
        id->kind == CS_PICKLED_OUTSIDE ? find_storage(archive, id->items[0]->items[2]) : NULL;
    if (storage && !storage->bytes && archive->zip) {
        char *name = cs_format("data/%.*s", storage->key->count, storage->key->text);
        size_t size = 0;
        storage->bytes = storage->owned = read_member(archive, name, &size);
        storage->count = (int64_t)size / ELEMENT_BYTES[storage->type];
        free(name);
    }
    return storage && storage->bytes ? storage : NULL;
}

// A sign, an exponent, and so many bits of fraction.
static float from_16_bits(uint16_t bits, int fraction_bits) {
    const int largest = 0x7FFF >> fraction_bits, exponent = bits >> fraction_bits & largest;
    const int digits = (bits & ((1 << fraction_bits) - 1)) | (exponent > 0) << fraction_bits;
    const float size = ldexpf((float)digits, CS_MAX(exponent, 1) - largest / 2 - fraction_bits);
    return exponent == largest ? NAN : bits >> 15 ? -size : size;
}

float cs_torch_storage_value(const cs_torch_storage *storage, int64_t index) {
    union {
        float single;
        double real;
        uint16_t half;
        int64_t integer;
    } value;
    memcpy(&value, storage->bytes + index * ELEMENT_BYTES[storage->type], ELEMENT_BYTES[storage->type]);
    switch (storage->type) {
    case FLOAT:
        return value.single;
    case DOUBLE:
        return (float)value.real;
    case HALF:
        return from_16_bits(value.half, 10);
    case BFLOAT16:
        return from_16_bits(value.half, 7);
    default:
        return (float)value.integer;
    }
}
