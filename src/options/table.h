// One table of options makes a program's parser, --help, configuration file, man page and reference page.
//
//     typedef struct { int epochs; const char *output; cs_data_settings data; } settings;
//     static const cs_option rows[] = {
//         {"epochs", CS_FIELD(settings, epochs), .fallback = "150", CS_RANGE(1, 1e6), .help = "Passes."},
//         {"output", CS_FIELD(settings, output), .value_name = "DIR", .required = true, .help = "..."},
//         {0}};
//     static const cs_option_group groups[] = {
//         {"Run", rows, 0}, {"Data", cs_data_options, offsetof(settings, data)}, {0}};
#ifndef CS_OPTIONS_TABLE_H
#define CS_OPTIONS_TABLE_H

#include "core/base/error.h"
#include "core/base/names.h"

#include <stddef.h>
#include <stdint.h>

enum { CS_LIST_LIMIT = 256 };

// Lists, typed as `3 3 4` or `3,3,4`.
typedef struct {
    int count;
    int values[CS_LIST_LIMIT];
} cs_int_list;
typedef struct {
    int count;
    double values[CS_LIST_LIMIT];
} cs_real_list;
typedef struct {
    int count;
    const char *values[CS_LIST_LIMIT];
} cs_text_list;

typedef enum {
    CS_OPTION_FLAG, // --name, --no-name, --name=yes
    CS_OPTION_INT,
    CS_OPTION_INT64,
    CS_OPTION_REAL,
    CS_OPTION_TEXT,
    CS_OPTION_CHOICE, // an enum, which indexes `choices`
    CS_OPTION_INT_LIST,
    CS_OPTION_REAL_LIST,
    CS_OPTION_TEXT_LIST,
} cs_option_type;

// Where a row's value goes. The field's C type decides how it is parsed.
// clang-format off
#define CS_FIELD(settings, field)                                                                            \
    .offset = offsetof(settings, field),                                                                     \
    .type = _Generic(((settings *)0)->field,                                                                 \
        bool: CS_OPTION_FLAG, int: CS_OPTION_INT, int64_t: CS_OPTION_INT64, double: CS_OPTION_REAL,          \
        const char *: CS_OPTION_TEXT, unsigned: CS_OPTION_CHOICE, cs_int_list: CS_OPTION_INT_LIST,           \
        cs_real_list: CS_OPTION_REAL_LIST, cs_text_list: CS_OPTION_TEXT_LIST)
// clang-format on

// Inclusive bounds on a number or on each number of a list; `most` may be INFINITY.
#define CS_RANGE(least, most) .minimum = (least), .maximum = (most)

typedef enum {
    CS_UNIT_NONE,
    CS_UNIT_SECONDS, // a double, typed as 90, 90s, 15m, 2h, 1d or as Slurm's [D-]H:M:S
    CS_UNIT_BYTES,   // a double, typed as 1000, 512M, 80G or 80GiB (powers of 1024)
} cs_option_unit;

typedef struct {
    const char *name; // without the dashes; NULL ends a table
    size_t offset;
    cs_option_type type;
    const char *alias;          // a second name, or NULL
    const char *value_name;     // FILE, DIR, "H W"; NULL takes one from the type
    const char *fallback;       // the default, as a user would type it; NULL leaves the field zero
    const char *help;           // whole sentences; the default and the choices are added to them
    const char *const *choices; // NULL-terminated, for an enum; letter case, - and _ do not matter
    double minimum, maximum;    // both 0 for no bounds
    bool exclusive_minimum, exclusive_maximum;
    cs_option_unit unit;
    int count; // the exact length of a list, or 0 for any from 1
    bool required;
    bool positional; // may also be given bare, without its name; several are taken in their order
    bool unsaved;    // an action such as --dry-run, which cs_options_yaml leaves out
} cs_option;

// A table under a heading, for a struct that lies at `offset` in the command's settings.
typedef struct {
    const char *title; // NULL ends a command's groups
    const cs_option *options;
    size_t offset;
} cs_option_group;

// A parsed command line. It owns the texts that the settings point to.
typedef struct cs_options cs_options;

typedef enum { CS_FROM_DEFAULT, CS_FROM_CONFIG, CS_FROM_ARGUMENTS } cs_option_source;

// Where the value came from. `field` is the address of an option's field in the parsed settings.
cs_option_source cs_options_source(const cs_options *options, const void *field);
bool cs_options_given(const cs_options *options, const void *field);

// YAML that --config takes back, of the settings as they are now, so with what the program has filled in.
// An option without a default that was neither given nor filled in is left empty. The caller frees it.
char *cs_options_yaml(const cs_options *options);

#endif
