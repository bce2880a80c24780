// What a variable's attributes say of its missing values and packing, by the CF conventions, in any format.
#ifndef CS_IO_FORMAT_CF_ENCODING_H
#define CS_IO_FORMAT_CF_ENCODING_H

#include "io/field/scaling.h"
#include "io/format/array.h"

enum { CS_ATTRIBUTE_NUMBERS = 32 };

typedef struct {
    int count; // 0 if it is absent; it may be more than there is room for
    bool floating;
    double values[CS_ATTRIBUTE_NUMBERS];
} cs_attribute_numbers;

typedef struct {
    const char *path, *name;
    cs_element element; // as the file declares it
    bool is_unsigned;   // by the attribute _Unsigned
    double unwritten;   // what the format gives where nothing was written; NaN if that is no mark
    cs_attribute_numbers (*attribute)(const void *owner, const char *name);
    const void *owner;
} cs_encoded_variable;

// Gives the encoding, and the type that the stored values really have.
bool cs_cf_encoding(const cs_encoded_variable *variable, cs_encoding *encoding, cs_element *element,
                    cs_error *error);

#endif
