#include "io/format/grib_sections.h"

#include "core/base/memory.h"
#include "core/base/numeric.h"
#include "io/file/files.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    LONGEST_HEADING = 256, // of a bulletin, before a message
    END_BYTES = 4,         // "7777"
    DESCRIBING_BYTES = 4096,
    SLACK_BYTES = 64, // decoders fetch whole words beyond the last value
    BITMAP = 6,
    DATA = 7,
};
static const int64_t LONGEST_MESSAGE = INT32_MAX;

typedef struct {
    const cs_store *store;
    bool (*found)(void *context, const cs_grib_place *, cs_error *);
    void *context;
    cs_grib_place place;
    bool unreadable;
} walk;

bool cs_grib_fail(const cs_store *store, int64_t message, const char *what, cs_error *error) {
    return cs_fail(error, "%s: the GRIB message at byte %lld %s; copy the file again or remove it",
                   store->path, (long long)message, what);
}

static bool fail_to_read(const cs_store *store, int64_t message, cs_error *error) {
    const int cause = errno;
    if (!cause)
        return cs_grib_fail(store, message, "is cut short", error);
    cs_error_set(error, CS_EXIT_FAILED, "%s: cannot read it: %s; check the file system", store->path,
                 strerror(cause));
    errno = cause;
    return false;
}

// The offset of a message's start in these bytes, or -1.
static int find_start(const char *bytes, ssize_t size) {
    for (int at = 0; at + 8 <= size; at++)
        if (memcmp(bytes + at, "GRIB", 4) == 0 && (bytes[at + 7] == 1 || bytes[at + 7] == 2))
            return at;
    return -1;
}

bool cs_grib_starts(const cs_store *store) {
    char bytes[LONGEST_HEADING + 8];
    return !store->is_folder && find_start(bytes, pread(store->descriptor, bytes, sizeof bytes, 0)) >= 0;
}

// A number of so many bytes at an offset in the message.
static int64_t number_at(walk *self, int64_t offset, int size) {
    unsigned char bytes[8];
    self->unreadable = self->unreadable || !cs_read_all_at(self->store->descriptor, bytes, (size_t)size,
                                                           self->place.message + offset);
    uint64_t value = 0;
    for (int i = 0; i < size && !self->unreadable; i++)
        value = value << 8 | bytes[i];
    return (int64_t)CS_MIN(value, (uint64_t)LONGEST_MESSAGE + 1);
}

static bool fail(const walk *self, const char *what, cs_error *error) {
    return self->unreadable ? fail_to_read(self->store, self->place.message, error)
                            : cs_grib_fail(self->store, self->place.message, what, error);
}

static bool check_end(walk *self, int64_t length, cs_error *error) {
    if (length > LONGEST_MESSAGE)
        return fail(self, "claims more than the limit of 2 GiB", error);
    return (length > END_BYTES && number_at(self, length - END_BYTES, END_BYTES) == 0x37373737) ||
           fail(self, "has no end mark", error);
}

static void set_section(walk *self, int number, int64_t offset, int64_t length) {
    self->place.offsets[number] = (uint32_t)offset;
    self->place.lengths[number] = (uint32_t)length;
}

// After the product's section come the grid's and the bitmap, if it says so, and the data.
static bool walk_edition_1(walk *self, int64_t *length, cs_error *error) {
    static const int SHORTEST[] = {8, 28, 32, 6, 11};
    enum { HAS_GRID = 128, HAS_BITMAP = 64, LAST = 4, LARGE = 0x800000, LARGE_UNIT = 120 };
    *length = number_at(self, 4, 3);
    const int64_t flags = number_at(self, SHORTEST[0] + 7, 1);
    int64_t offset = SHORTEST[0];
    set_section(self, 0, 0, offset);
    for (int number = 1; number <= LAST; number++) {
        if ((number == 2 && !(flags & HAS_GRID)) || (number == 3 && !(flags & HAS_BITMAP)))
            continue;
        int64_t size = number_at(self, offset, 3);
        // ECMWF counts messages of over 8 MiB in larger units, and puts the remainder here.
        if (number == LAST && *length & LARGE && size < LARGE_UNIT) {
            *length = (*length - LARGE) * LARGE_UNIT - size + END_BYTES;
            size = *length - END_BYTES - offset;
        }
        if (size < SHORTEST[number])
            return fail(self, "is damaged", error);
        set_section(self, number, offset, size);
        offset += size;
    }
    if (!check_end(self, *length, error))
        return false;
    if (offset > *length - END_BYTES)
        return fail(self, "is damaged", error);
    self->place.lengths[LAST] += (uint32_t)(*length - END_BYTES - offset);
    return self->found(self->context, &self->place, error);
}

// A further field repeats the sections from 2, 3 or 4 on, and keeps those before.
static bool walk_edition_2(walk *self, int64_t *length, cs_error *error) {
    static const int SHORTEST[] = {16, 21, 5, 14, 9, 11, 6, 5};
    enum { EARLIER_BITMAP = 254 };
    *length = number_at(self, 8, 8);
    if (!check_end(self, *length, error))
        return false;
    int64_t offset = SHORTEST[0], last = 0, bitmap = 0, bitmap_size = 0;
    set_section(self, 0, 0, offset);
    while (offset < *length - END_BYTES) {
        const int64_t size = number_at(self, offset, 4), number = number_at(self, offset + 4, 1);
        const bool follows =
            last == DATA ? number >= 2 && number <= 4 : number == last + 1 || (last == 1 && number == 3);
        if (!follows || size < SHORTEST[number] || size > *length - END_BYTES - offset)
            return fail(self, "is damaged", error);
        set_section(self, (int)number, offset, size);
        const int64_t indicator = number == BITMAP ? number_at(self, offset + 5, 1) : -1;
        if (indicator == 0) {
            bitmap = offset;
            bitmap_size = size;
        } else if (indicator == EARLIER_BITMAP && bitmap) {
            set_section(self, BITMAP, bitmap, bitmap_size);
        }
        if (number == DATA && !self->found(self->context, &self->place, error))
            return false;
        offset += size;
        last = number;
    }
    return last == DATA || fail(self, "is damaged", error);
}

// Goes to the next message, or to the file's end. Between messages lie zeros, and perhaps a heading.
static bool seek_message(const cs_store *store, int64_t *position, cs_error *error) {
    const int64_t first = *position;
    for (int64_t others = 0; *position < store->size;) {
        char bytes[4096];
        const ssize_t size = (ssize_t)CS_MIN((int64_t)sizeof bytes, store->size - *position);
        if (!cs_read_all_at(store->descriptor, bytes, (size_t)size, *position))
            return fail_to_read(store, first, error);
        const int start = find_start(bytes, size);
        const int passed = start >= 0 ? start : size < (ssize_t)sizeof bytes ? (int)size : (int)size - 8;
        for (int i = 0; i < passed; i++)
            others += bytes[i] != 0;
        // The marks of a message whose other end is lost.
        if (others > LONGEST_HEADING || memmem(bytes, (size_t)passed, "GRIB", 4) ||
            (passed >= END_BYTES && memcmp(bytes + passed - END_BYTES, "7777", END_BYTES) == 0))
            return cs_grib_fail(store, first, "is damaged or cut short", error);
        *position += passed;
        if (start >= 0)
            break;
    }
    return true;
}

bool cs_grib_walk(const cs_store *store, bool (*found)(void *, const cs_grib_place *, cs_error *),
                  void *context, cs_error *error) {
    for (int64_t position = 0, length; seek_message(store, &position, error); position += length) {
        if (position >= store->size)
            return true;
        walk self = {store, found, context, .place.message = position};
        if (!(number_at(&self, 7, 1) == 1 ? walk_edition_1 : walk_edition_2)(&self, &length, error))
            break;
    }
    return false;
}

unsigned char *cs_grib_read(const cs_store *store, const cs_grib_place *place, bool values, size_t *size,
                            cs_error *error) {
    *size = END_BYTES;
    for (int number = 0; number < CS_GRIB_SECTIONS; number++)
        *size += place->lengths[number];
    const bool is_edition_2 = place->lengths[DATA] > 0;
    unsigned char *message = cs_resize(NULL, *size + SLACK_BYTES, 1), *end = message;
    for (int number = 0; number < CS_GRIB_SECTIONS; end += place->lengths[number++]) {
        const size_t length = place->lengths[number];
        const bool is_bulk = !values && number >= (is_edition_2 ? BITMAP : 3);
        if (!cs_read_all_at(store->descriptor, end, is_bulk ? CS_MIN(length, DESCRIBING_BYTES) : length,
                            place->message + place->offsets[number])) {
            fail_to_read(store, place->message, error);
            free(message);
            return NULL;
        }
    }
    memset(end, '7', END_BYTES);
    memset(end + END_BYTES, 0, SLACK_BYTES);
    for (int i = 0; is_edition_2 && i < 8; i++)
        message[15 - i] = (unsigned char)((uint64_t)*size >> 8 * i);
    return message;
}
