#include "io/format/cf_encoding.h"

static bool holds_integers(const cs_encoded_variable *variable) {
    return variable->element < CS_ELEMENT_FLOAT16;
}

static cs_attribute_numbers attribute(const cs_encoded_variable *variable, const char *name) {
    return variable->attribute(variable->owner, name);
}

// The attributes of an unsigned variable in disguise wear the same disguise.
static double as_stored(const cs_encoded_variable *variable, double value) {
    bool disguised = variable->is_unsigned && holds_integers(variable) && value < 0;
    return disguised ? value + ldexp(1, 8 * cs_element_size(variable->element)) : value;
}

// The bounds of packed integers should be packed too, but those that are floats are unpacked ones.
static void set_bound(const cs_encoded_variable *variable, double value, bool floating, bool upper,
                      cs_encoding *encoding) {
    if (floating && holds_integers(variable) && (encoding->scale != 1 || encoding->offset != 0)) {
        value = round((value - encoding->offset) / encoding->scale);
        upper ^= encoding->scale < 0;
    } else if (!floating) {
        value = as_stored(variable, value);
    }
    *(upper ? &encoding->valid_max : &encoding->valid_min) = (float)value;
}

static void read_valid_range(const cs_encoded_variable *variable, cs_encoding *encoding) {
    cs_attribute_numbers range = attribute(variable, "valid_range");
    for (int upper = 0; upper < 2; upper++) {
        cs_attribute_numbers bound = attribute(variable, upper ? "valid_max" : "valid_min");
        if (range.count == 2)
            set_bound(variable, range.values[upper], range.floating, upper, encoding);
        else if (bound.count == 1)
            set_bound(variable, bound.values[0], bound.floating, upper, encoding);
    }
}

bool cs_cf_encoding(const cs_encoded_variable *variable, cs_encoding *encoding, cs_element *element,
                    cs_error *error) {
    *encoding = CS_PLAIN_ENCODING;
    *element = variable->is_unsigned && holds_integers(variable) ? variable->element | 1 : variable->element;
    cs_attribute_numbers scale = attribute(variable, "scale_factor"),
                         offset = attribute(variable, "add_offset");
    encoding->scale = scale.count ? scale.values[0] : 1;
    encoding->offset = offset.count ? offset.values[0] : 0;

    cs_attribute_numbers fill = attribute(variable, "_FillValue"),
                         marks = attribute(variable, "missing_value");
    if (marks.count >= CS_MAX_MISSING_VALUES)
        return cs_fail(error, "%s: %s has more than %d missing values; replace them by one", variable->path,
                       variable->name, CS_MAX_MISSING_VALUES - 1);
    // A signed type's own mark would lie in the middle of the unsigned range.
    double unwritten = *element == variable->element ? variable->unwritten : NAN;
    encoding->missing[0] = (float)(fill.count ? as_stored(variable, fill.values[0]) : unwritten);
    for (int i = 0; i < marks.count; i++)
        encoding->missing[i + 1] = (float)as_stored(variable, marks.values[i]);

    read_valid_range(variable, encoding);
    return !(encoding->valid_min > encoding->valid_max) ||
           cs_fail(error,
                   "%s: the valid range of %s is empty (%g to %g); correct it, for example with ncatted",
                   variable->path, variable->name, (double)encoding->valid_min, (double)encoding->valid_max);
}
