// An event file is a series of records: length (8 bytes), its checksum (4), a protocol buffer, its checksum
// (4). The few fields that are needed here are encoded directly; their numbers are those of TensorBoard's
// event.proto and summary.proto.
#include "io/logs/tensorboard.h"

#include "core/base/crc32c.h"
#include "core/base/text_stream.h"
#include "io/file/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { VARINT = 0, FIXED64 = 1, BYTES = 2, FIXED32 = 5 };
enum { EVENT_TIME = 1, EVENT_STEP = 2, EVENT_FILE_VERSION = 3, EVENT_SUMMARY = 5, EVENT_SESSION_LOG = 7 };
enum { SUMMARY_VALUE = 1, VALUE_TAG = 1, VALUE_SCALAR = 2, VALUE_IMAGE = 4 };
enum { IMAGE_HEIGHT = 1, IMAGE_WIDTH = 2, IMAGE_COLORSPACE = 3, IMAGE_ENCODED = 4, COLORSPACE_RGB = 3 };
enum { SESSION_STATUS = 1, STATUS_START = 1 };
enum { RECORD_HEAD = 12, RECORD_TAIL = 4, STEP_OFFSET = 10, LONGEST_VARINT = 10 };
enum { PNG_WIDTH_OFFSET = 16, PNG_HEIGHT_OFFSET = 20, PNG_HEAD = 24 };

static const char NAME_START[] = "events.out.tfevents.", NAME_END[] = ".climseg";

struct cs_tensorboard {
    char *path;
    int descriptor;
};

static uint32_t masked_crc(const void *bytes, size_t size) {
    const uint32_t crc = cs_crc32c(bytes, size);
    return ((crc >> 15) | (crc << 17)) + 0xA282EAD8;
}

static void store_little_endian(unsigned char *bytes, uint64_t value, int size) {
    for (int i = 0; i < size; i++)
        bytes[i] = (unsigned char)(value >> 8 * i);
}

static uint64_t load(const unsigned char *bytes, int size, bool big_endian) {
    uint64_t value = 0;
    for (int i = 0; i < size; i++)
        value = value << 8 | bytes[big_endian ? i : size - 1 - i];
    return value;
}

static void put_varint(FILE *out, uint64_t value) {
    for (; value >= 0x80; value >>= 7)
        fputc((int)(value & 0x7F) | 0x80, out);
    fputc((int)value, out);
}

static void put_number(FILE *out, int field, int wire_type, uint64_t value) {
    put_varint(out, field << 3 | wire_type);
    if (wire_type == FIXED64 || wire_type == FIXED32) {
        unsigned char bytes[8];
        store_little_endian(bytes, value, sizeof bytes);
        fwrite(bytes, 1, wire_type == FIXED64 ? 8 : 4, out);
    } else {
        put_varint(out, value);
    }
}

static void put_bytes(FILE *out, int field, const void *bytes, size_t size) {
    put_number(out, field, BYTES, size);
    fwrite(bytes, 1, size, out);
}

// Closes `inner`.
static void put_message(FILE *out, int field, cs_text_stream *inner) {
    char *bytes = cs_text_stream_close(inner);
    put_bytes(out, field, bytes, inner->size);
    free(bytes);
}

// Writes an event whose `field` holds `content`, which it closes.
static bool write_event(cs_tensorboard *board, int64_t step, int field, cs_text_stream *content,
                        cs_error *error) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    union {
        double seconds;
        uint64_t bits;
    } time = {(double)now.tv_sec + 1e-9 * (double)now.tv_nsec};
    cs_text_stream event;
    FILE *out = cs_text_stream_open(&event);
    put_number(out, EVENT_TIME, FIXED64, time.bits);
    put_number(out, EVENT_STEP, VARINT, step);
    put_message(out, field, content);
    char *bytes = cs_text_stream_close(&event);

    size_t size = RECORD_HEAD + event.size + RECORD_TAIL;
    unsigned char *record = cs_alloc(size, 1);
    store_little_endian(record, event.size, 8);
    store_little_endian(record + 8, masked_crc(record, 8), 4);
    memcpy(record + RECORD_HEAD, bytes, event.size);
    store_little_endian(record + size - RECORD_TAIL, masked_crc(bytes, event.size), 4);
    bool ok = cs_write_all(board->descriptor, record, size) ||
              cs_fail(error, "%s: cannot write: %s; make room on that disk", board->path, strerror(errno));
    free(record);
    free(bytes);
    return ok;
}

// The length of the whole records up to `last_step` in a file that write_event made.
static off_t length_to_keep(int descriptor, off_t file_size, int64_t last_step) {
    off_t kept = 0;
    for (;;) {
        unsigned char head[RECORD_HEAD + STEP_OFFSET + LONGEST_VARINT] = {0};
        if (pread(descriptor, head, sizeof head, kept) < RECORD_HEAD + RECORD_TAIL ||
            load(head + 8, 4, false) != masked_crc(head, 8))
            return kept;
        uint64_t size = load(head, 8, false), step = 0;
        for (int i = 0; i < LONGEST_VARINT; i++) {
            unsigned char byte = head[RECORD_HEAD + STEP_OFFSET + i];
            step |= (uint64_t)(byte & 0x7F) << 7 * i;
            if (byte < 0x80)
                break;
        }
        if (size > (uint64_t)(file_size - kept - RECORD_HEAD - RECORD_TAIL) || step > (uint64_t)last_step)
            return kept;
        kept += RECORD_HEAD + (off_t)size + RECORD_TAIL;
    }
}

static bool cut_file(const char *path, int64_t last_step, cs_error *error) {
    int descriptor = open(path, O_RDWR | O_CLOEXEC);
    struct stat file;
    bool ok = descriptor >= 0 && fstat(descriptor, &file) == 0;
    if (ok && last_step == 0)
        ok = unlink(path) == 0;
    else if (ok)
        ok = ftruncate(descriptor, length_to_keep(descriptor, file.st_size, last_step)) == 0;
    if (!ok)
        cs_error_set(error, CS_EXIT_FAILED, "%s: cannot update: %s; move it away", path, strerror(errno));
    if (descriptor >= 0)
        close(descriptor);
    return ok;
}

// Also finds the number of the next file: the time, unless an earlier one is that late. TensorBoard reads the
// files in the order of their names.
static bool cut_earlier_files(const char *folder, int64_t last_step, long long *number, cs_error *error) {
    DIR *listing = opendir(folder);
    if (!listing)
        return cs_fail(error, "%s: cannot list: %s; check its permissions", folder, strerror(errno));
    *number = time(NULL);
    bool ok = true;
    for (struct dirent *entry; ok && (entry = readdir(listing));) {
        if (strncmp(entry->d_name, NAME_START, strlen(NAME_START)) != 0)
            continue;
        char *end;
        long long earlier = strtoll(entry->d_name + strlen(NAME_START), &end, 10);
        if (strcmp(end, NAME_END) != 0)
            continue;
        if (earlier >= *number && earlier < INT64_MAX)
            *number = earlier + 1;
        char *path = cs_path_join(folder, entry->d_name);
        ok = cut_file(path, last_step, error);
        free(path);
    }
    closedir(listing);
    return ok;
}

static bool write_opening(cs_tensorboard *board, int64_t last_step, cs_error *error) {
    cs_text_stream content;
    fputs("brain.Event:2", cs_text_stream_open(&content));
    if (!write_event(board, 0, EVENT_FILE_VERSION, &content, error))
        return false;
    // Makes a TensorBoard that is already running forget the events that were just cut.
    put_number(cs_text_stream_open(&content), SESSION_STATUS, VARINT, STATUS_START);
    return write_event(board, last_step ? last_step + 1 : 0, EVENT_SESSION_LOG, &content, error);
}

cs_tensorboard *cs_tensorboard_open(const char *folder, int64_t last_step, cs_error *error) {
    cs_tensorboard *board = cs_alloc(1, sizeof *board);
    board->descriptor = -1;
    long long number;
    if (cs_make_folders(folder, error) && cut_earlier_files(folder, last_step, &number, error)) {
        board->path = cs_format("%s/%s%lld%s", folder, NAME_START, number, NAME_END);
        board->descriptor = open(board->path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
        if (board->descriptor < 0)
            cs_error_set(error, CS_EXIT_FAILED, "%s: cannot create: %s; check the folder and its space",
                         board->path, strerror(errno));
        else if (write_opening(board, last_step, error))
            return board;
    }
    cs_tensorboard_close(board);
    return NULL;
}

// Closes `value`.
static bool write_value(cs_tensorboard *board, int64_t step, cs_text_stream *value, cs_error *error) {
    cs_text_stream summary;
    put_message(cs_text_stream_open(&summary), SUMMARY_VALUE, value);
    return write_event(board, step, EVENT_SUMMARY, &summary, error);
}

bool cs_tensorboard_scalar(cs_tensorboard *board, const char *tag, int64_t step, double value,
                           cs_error *error) {
    union {
        float value;
        uint32_t bits;
    } scalar = {(float)value};
    cs_text_stream message;
    FILE *out = cs_text_stream_open(&message);
    put_bytes(out, VALUE_TAG, tag, strlen(tag));
    put_number(out, VALUE_SCALAR, FIXED32, scalar.bits);
    return write_value(board, step, &message, error);
}

// Leaves `content` open on success.
static bool read_file(const char *path, cs_text_stream *content, cs_error *error) {
    FILE *file = fopen(path, "rbe");
    if (!file)
        return cs_fail(error, "%s: cannot read the picture: %s", path, strerror(errno));
    FILE *out = cs_text_stream_open(content);
    char piece[1 << 14];
    for (size_t size; (size = fread(piece, 1, sizeof piece, file)) > 0;)
        fwrite(piece, 1, size, out);
    bool ok = !ferror(file) || cs_fail(error, "%s: cannot read the picture: %s", path, strerror(errno));
    fclose(file);
    if (!ok)
        free(cs_text_stream_close(content));
    return ok;
}

bool cs_tensorboard_image(cs_tensorboard *board, const char *tag, int64_t step, const char *png_path,
                          cs_error *error) {
    cs_text_stream file, image, message;
    if (!read_file(png_path, &file, error))
        return false;
    unsigned char *png = (unsigned char *)cs_text_stream_close(&file);
    if (file.size < PNG_HEAD || memcmp(png, "\x89PNG", 4) != 0) {
        free(png);
        return cs_fail(error, "%s is not a PNG file", png_path);
    }
    FILE *out = cs_text_stream_open(&image);
    put_number(out, IMAGE_HEIGHT, VARINT, load(png + PNG_HEIGHT_OFFSET, 4, true));
    put_number(out, IMAGE_WIDTH, VARINT, load(png + PNG_WIDTH_OFFSET, 4, true));
    put_number(out, IMAGE_COLORSPACE, VARINT, COLORSPACE_RGB);
    put_bytes(out, IMAGE_ENCODED, png, file.size);
    free(png);

    out = cs_text_stream_open(&message);
    put_bytes(out, VALUE_TAG, tag, strlen(tag));
    put_message(out, VALUE_IMAGE, &image);
    return write_value(board, step, &message, error);
}

void cs_tensorboard_close(cs_tensorboard *board) {
    if (!board)
        return;
    if (board->descriptor >= 0 && close(board->descriptor) != 0)
        cs_warn("%s: %s; its last events may be lost", board->path, strerror(errno));
    free(board->path);
    free(board);
}
