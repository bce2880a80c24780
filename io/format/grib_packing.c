#include "io/format/grib_packing.h"

#include "core/base/numeric.h"

enum { REPRESENTATION = 5, BITMAP = 6, DATA = 7, DATA_START = 5 };
enum { COMPLEX = 2, DIFFERENCES = 3, JPEG_2000 = 40, PNG = 41 };
enum { WIDEST = 32 }; // bits of a value

typedef struct {
    const unsigned char *bytes;
    uint64_t size;
} section;

static section section_of(const unsigned char *message, const cs_grib_place *place, int number) {
    for (int before = 0; before < number; before++)
        message += place->lengths[before];
    return (section){message, place->lengths[number]};
}

// Up to 32 of them; 0 beyond the end.
static uint64_t bits_at(section from, uint64_t first, uint64_t count) {
    uint64_t window = 0;
    for (uint64_t byte = first / 8; byte < first / 8 + 5; byte++)
        window = window << 8 | (byte < from.size ? from.bytes[byte] : 0);
    return window >> (40 - first % 8 - count) & (((uint64_t)1 << count) - 1);
}

// Counted from 1, as in the WMO's tables.
static uint64_t octets(section from, uint64_t first, uint64_t count) {
    return bits_at(from, 8 * (first - 1), 8 * count);
}

// The data has each group's reference, then its width, then its length, and then the values.
static bool groups_fit(section form, section data, bool has_differences, uint64_t values) {
    const uint64_t reference_bits = octets(form, 20, 1), groups = octets(form, 32, 4),
                   least_width = octets(form, 36, 1), width_bits = octets(form, 37, 1),
                   length_bits = octets(form, 47, 1);
    const uint64_t order = has_differences ? octets(form, 48, 1) : 0,
                   extra_bytes = has_differences ? octets(form, 49, 1) : 0;
    if (groups > values || reference_bits > WIDEST || width_bits > WIDEST || length_bits > WIDEST ||
        order > 2 || order > values || extra_bytes > 4)
        return false;
    const uint64_t widths = 8 * (DATA_START + (order ? order + 1 : 0) * extra_bytes) +
                            CS_ROUND_UP(groups * reference_bits, 8),
                   lengths = widths + CS_ROUND_UP(groups * width_bits, 8);
    const uint64_t least_length = octets(form, 38, 4), unit = octets(form, 42, 1);
    uint64_t bits = lengths + CS_ROUND_UP(groups * length_bits, 8), counted = 0;
    for (uint64_t group = 0; group < groups && counted <= values; group++) {
        const uint64_t width = least_width + bits_at(data, widths + group * width_bits, width_bits);
        const uint64_t length =
            group + 1 == groups
                ? octets(form, 43, 4)
                : least_length + unit * bits_at(data, lengths + group * length_bits, length_bits);
        if (width > WIDEST)
            return false;
        counted += length;
        bits += width * length;
    }
    // A constant field may have no groups.
    return groups == 0 || (counted == values && bits <= 8 * data.size);
}

// One component without offsets, at full resolution.
static bool jpeg_fits(section data, uint64_t values) {
    const section image = {data.bytes + DATA_START, data.size - DATA_START};
    return octets(image, 1, 4) == 0xFF4FFF51 && octets(image, 9, 4) * octets(image, 13, 4) == values &&
           octets(image, 17, 4) == 0 && octets(image, 21, 4) == 0 && octets(image, 41, 2) == 1 &&
           octets(image, 44, 2) == 0x0101;
}

static bool bitmap_fits(section bitmap, uint64_t points, uint64_t values) {
    enum { BITMAP_START = 6, FOLLOWS = 0 };
    if (octets(bitmap, BITMAP_START, 1) != FOLLOWS)
        return values == points;
    uint64_t set = 0;
    for (uint64_t point = 0; point < points; point += WIDEST)
        set += (uint64_t)__builtin_popcountll(
            bits_at(bitmap, 8 * BITMAP_START + point, CS_MIN(points - point, WIDEST)));
    return points <= 8 * (bitmap.size - BITMAP_START) && set <= values && values <= points;
}

bool cs_grib_packing_is_sound(const unsigned char *message, const cs_grib_place *place, int64_t points) {
    if (!place->lengths[DATA])
        return true;
    const section form = section_of(message, place, REPRESENTATION), data = section_of(message, place, DATA);
    const uint64_t values = octets(form, 6, 4), kind = octets(form, 10, 2);
    const bool is_constant = octets(form, 20, 1) == 0 || values == 0;
    if (!bitmap_fits(section_of(message, place, BITMAP), (uint64_t)points, values))
        return false;
    if (kind == COMPLEX || kind == DIFFERENCES)
        return groups_fit(form, data, kind == DIFFERENCES, values);
    if (kind == JPEG_2000)
        return is_constant || jpeg_fits(data, values);
    return kind != PNG || is_constant ||
           octets(data, DATA_START + 17, 4) * octets(data, DATA_START + 21, 4) == values;
}
