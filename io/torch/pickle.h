// The part of Python's pickle format that a state dict needs, read as plain data. It calls nothing.
#ifndef CS_IO_TORCH_PICKLE_H
#define CS_IO_TORCH_PICKLE_H

#include "core/base/error.h"

#include <stddef.h>
#include <stdint.h>

typedef enum {
    CS_PICKLED_OTHER, // None, a real or a huge integer, whose value nothing needs
    CS_PICKLED_INTEGER,
    CS_PICKLED_TEXT,
    CS_PICKLED_SEQUENCE,
    CS_PICKLED_DICT,    // its items are keys and values in turn
    CS_PICKLED_NAME,    // one of the accepted names, at index `integer`
    CS_PICKLED_CALL,    // of the name at index `integer`; its one item holds the arguments
    CS_PICKLED_OUTSIDE, // a persistent id, which is its one item
} cs_pickled_kind;

// Objects may hold each other in a circle.
typedef struct cs_pickled {
    cs_pickled_kind kind;
    int count; // of items, or bytes of text
    int64_t integer;
    const char *text; // within the input, with no 0 at its end
    struct cs_pickled **items;
    struct cs_pickled *older; // all objects of a reader form a chain
} cs_pickled;

// Set the first three, and leave the rest zeros.
typedef struct {
    const uint8_t *next, *end;
    const char *const *names; // those to accept besides OrderedDict, as "module.name", ended by NULL
    cs_pickled *newest;
    int operations;
} cs_pickle_reader;

// Reads one pickle and moves past it. Its objects live until the reader is freed. NULL on failure.
const cs_pickled *cs_pickle_read(cs_pickle_reader *reader, cs_error *error);
void cs_pickle_reader_free(cs_pickle_reader *reader);

bool cs_pickled_is_text(const cs_pickled *object, const char *text);
// NULL if it is no dict, or lacks the key.
const cs_pickled *cs_pickled_entry(const cs_pickled *dict, const char *key);

#endif
