#include "io/format/zarr_metadata.h"

#include "core/base/memory.h"
#include "core/base/text_stream.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const bool IS_BIG_ENDIAN = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;
static const int64_t LONGEST_AXIS = (int64_t)1 << 48;
enum { LONGEST_INTEGER = 18 };

static size_t length_of_token(const char *text, const char *end) {
    const char *next = text + 1;
    if (*text == '"') {
        while (next < end && *next != '"')
            next += *next == '\\' && next + 1 < end ? 2 : 1;
        return (size_t)(next - text) + (next < end);
    }
    if (isalnum((unsigned char)*text) || *text == '-')
        while (next < end && (isalnum((unsigned char)*next) || *next == '.' || *next == '-' || *next == '+'))
            next++;
    return (size_t)(next - text);
}

static bool needs_quotes(const char *token, size_t length) {
    const size_t sign = *token == '-';
    size_t digits = 0;
    while (sign + digits < length && isdigit((unsigned char)token[sign + digits]))
        digits++;
    return (sign < length && (token[sign] == 'N' || token[sign] == 'I')) ||
           (digits > LONGEST_INTEGER && sign + digits == length);
}

json_t *cs_zarr_parse_json(const char *text, size_t size) {
    cs_text_stream strict;
    FILE *out = cs_text_stream_open(&strict);
    for (const char *end = text + size; text < end;) {
        const size_t length = length_of_token(text, end);
        const char *quote = needs_quotes(text, length) ? "\"" : "";
        fputs(quote, out);
        fwrite_unlocked(text, 1, length, out);
        fputs(quote, out);
        text += length;
    }
    char *quoted = cs_text_stream_close(&strict);
    json_t *parsed = json_loads(quoted, JSON_ALLOW_NUL, NULL);
    free(quoted);
    if (json_is_object(parsed))
        return parsed;
    json_decref(parsed);
    return NULL;
}

static const char *text_of(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static bool is(const char *text, const char *word) {
    return strcmp(text, word) == 0;
}

static void refuse(cs_zarr_array *array, const char *what, const char *name) {
    if (!array->unsupported[0])
        snprintf(array->unsupported, sizeof array->unsupported, "%s%.64s", what, name);
}

static bool read_lengths(const json_t *list, int rank, int64_t least, int64_t *lengths) {
    bool ok = json_is_array(list) && json_array_size(list) == (size_t)rank;
    for (int axis = 0; ok && axis < rank; axis++) {
        lengths[axis] = json_integer_value(json_array_get(list, axis));
        ok = json_is_integer(json_array_get(list, axis)) && lengths[axis] >= least &&
             lengths[axis] <= LONGEST_AXIS;
    }
    return ok;
}

static void read_type(const char *name, cs_zarr_array *array) {
    // In the order of cs_element, as each version names them. Truth values are bytes.
    static const char *const NAMES[][2] = {{"i1", "int8"},    {"u1", "uint8"},  {"i2", "int16"},
                                           {"u2", "uint16"},  {"i4", "int32"},  {"u4", "uint32"},
                                           {"i8", "int64"},   {"u8", "uint64"}, {"f2", "float16"},
                                           {"f4", "float32"}, {"f8", "float64"}};
    array->swapped = name[0] == (IS_BIG_ENDIAN ? '<' : '>');
    name += strspn(name, "<>|=");
    name = is(name, "b1") || is(name, "bool") ? "u1" : name;
    for (int element = 0; element < CS_COUNT(NAMES); element++) {
        if (is(name, NAMES[element][0]) || is(name, NAMES[element][1])) {
            array->has_numbers = true;
            array->element = (cs_element)element;
        }
    }
}

static double read_fill(const json_t *fill) {
    const char *text = json_string_value(fill);
    if (!text)
        return json_is_true(fill) ? 1 : json_number_value(fill);
    // Bits in hexadecimal are for the kinds of NaN.
    return strncmp(text, "0x", 2) == 0 ? NAN : strtod(text, NULL);
}

// One of the steps from a chunk's bytes to those in its file.
static void add_byte_codec(const char *name, const json_t *settings, cs_zarr_array *array) {
    static const struct {
        const char *name;
        cs_codec codec;
    } CODECS[] = {{"zlib", CS_CODEC_DEFLATE},
                  {"gzip", CS_CODEC_GZIP},
                  {"zstd", CS_CODEC_ZSTANDARD},
                  {"blosc", CS_CODEC_BLOSC}};
    static const char BORROWED[] = "numcodecs.";
    name += strncmp(name, BORROWED, strlen(BORROWED)) == 0 ? strlen(BORROWED) : 0;
    if (is(name, "bitround")) // it only zeroes bits as it writes
        return;
    for (int i = 0; i < CS_COUNT(CODECS) && !array->codec && !array->checksummed; i++) {
        if (is(name, CODECS[i].name)) {
            array->codec = CODECS[i].codec;
            return;
        }
    }
    if (is(name, "crc32c") && !array->checksummed)
        array->checksummed = true;
    else if (is(name, "shuffle") && !array->codec && !array->shuffled && !array->checksummed &&
             json_integer_value(json_object_get(settings, "elementsize")) == cs_element_size(array->element))
        array->shuffled = true;
    else
        refuse(array, "the codec ", name);
}

static bool describe_version_2(const json_t *metadata, cs_zarr_array *array) {
    read_type(text_of(metadata, "dtype"), array);
    for (int axis = 0; is(text_of(metadata, "order"), "F") && axis < array->rank; axis++)
        array->order[axis] = array->rank - 1 - axis;
    array->separator = is(text_of(metadata, "dimension_separator"), "/") ? '/' : '.';
    const json_t *filters = json_object_get(metadata, "filters"),
                 *compressor = json_object_get(metadata, "compressor");
    for (size_t i = 0; i < json_array_size(filters); i++)
        add_byte_codec(text_of(json_array_get(filters, i), "id"), json_array_get(filters, i), array);
    if (json_is_object(compressor))
        add_byte_codec(text_of(compressor, "id"), compressor, array);
    return read_lengths(json_object_get(metadata, "chunks"), array->rank, 1, array->shard) &&
           read_lengths(json_object_get(metadata, "chunks"), array->rank, 1, array->chunk);
}

static bool transpose(const json_t *list, cs_zarr_array *array) {
    int64_t order[CS_HDF5_MAX_RANK];
    int before[CS_HDF5_MAX_RANK], seen = 0;
    memcpy(before, array->order, sizeof before);
    if (!read_lengths(list, array->rank, 0, order))
        return false;
    for (int axis = 0; axis < array->rank; axis++) {
        if (order[axis] >= array->rank || seen >> order[axis] & 1)
            return false;
        seen |= 1 << order[axis];
        array->order[axis] = before[order[axis]];
    }
    return true;
}

static bool read_sharding(const json_t *settings, cs_zarr_array *array) {
    array->sharded = true;
    array->index_first = is(text_of(settings, "index_location"), "start");
    const json_t *codecs = json_object_get(settings, "index_codecs");
    for (size_t i = 0; i < json_array_size(codecs); i++) {
        const json_t *codec = json_array_get(codecs, i);
        const char *name = text_of(codec, "name");
        array->index_checksummed |= is(name, "crc32c");
        if (!is(name, "crc32c") &&
            (!is(name, "bytes") || is(text_of(json_object_get(codec, "configuration"), "endian"), "big")))
            refuse(array, "an index of shards in the codec ", name);
    }
    bool ok = read_lengths(json_object_get(settings, "chunk_shape"), array->rank, 1, array->chunk);
    for (int axis = 0; ok && axis < array->rank; axis++)
        ok = array->shard[axis] % array->chunk[axis] == 0;
    return ok;
}

static bool read_codecs(const json_t *codecs, cs_zarr_array *array) {
    bool ok = json_array_size(codecs) > 0;
    for (size_t i = 0; ok && i < json_array_size(codecs); i++) {
        const json_t *codec = json_array_get(codecs, i), *settings = json_object_get(codec, "configuration");
        const char *name = json_is_string(codec) ? json_string_value(codec) : text_of(codec, "name");
        if (is(name, "transpose"))
            ok = transpose(json_object_get(settings, "order"), array);
        else if (is(name, "bytes"))
            array->swapped = is(text_of(settings, "endian"), "big") != IS_BIG_ENDIAN;
        else if (!is(name, "sharding_indexed"))
            add_byte_codec(name, settings, array);
        else if (array->sharded || json_array_size(codecs) > 1)
            refuse(array, "shards within another codec", "");
        else
            ok = read_sharding(settings, array) && read_codecs(json_object_get(settings, "codecs"), array);
    }
    return ok;
}

static bool describe_version_3(const json_t *metadata, cs_zarr_array *array) {
    read_type(text_of(metadata, "data_type"), array);
    const json_t *naming = json_object_get(metadata, "chunk_key_encoding"),
                 *grid = json_object_get(metadata, "chunk_grid");
    const char *separator = text_of(json_object_get(naming, "configuration"), "separator");
    array->prefixed = !is(text_of(naming, "name"), "v2");
    array->separator = is(separator, "/") || (array->prefixed && !separator[0]) ? '/' : '.';
    if (json_array_size(json_object_get(metadata, "storage_transformers")) > 0)
        refuse(array, "storage transformers", "");
    if (!is(text_of(grid, "name"), "regular")) {
        refuse(array, "chunks of uneven size", "");
        return json_is_object(grid);
    }
    const json_t *lengths = json_object_get(json_object_get(grid, "configuration"), "chunk_shape");
    return read_lengths(lengths, array->rank, 1, array->shard) &&
           read_lengths(lengths, array->rank, 1, array->chunk) &&
           read_codecs(json_object_get(metadata, "codecs"), array);
}

bool cs_zarr_describe(const json_t *metadata, int version, cs_zarr_array *array) {
    const json_t *shape = json_object_get(metadata, "shape");
    *array = (cs_zarr_array){.fill = read_fill(json_object_get(metadata, "fill_value"))};
    if (json_array_size(shape) > CS_HDF5_MAX_RANK)
        return true;
    array->rank = (int)json_array_size(shape);
    for (int axis = 0; axis < array->rank; axis++)
        array->order[axis] = axis;
    return read_lengths(shape, array->rank, 0, array->shape) &&
           (version == 2 ? describe_version_2 : describe_version_3)(metadata, array);
}
