// Writing the settings as the YAML that config.c reads.
#include "core/base/base64.h"
#include "core/base/numeric.h"
#include "core/base/text_stream.h"
#include "io/output/text.h"
#include "src/options/internal.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

// The fewest digits that read back exactly, in a form that YAML 1.1 readers also take for a number.
static void write_real(FILE *out, double value) {
    char text[40];
    for (int digits = 15; digits <= 17; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, value);
        if (strtod(text, NULL) == value)
            break;
    }
    const char *exponent = strchr(text, 'e');
    if (exponent && !strchr(text, '.'))
        fprintf(out, "%.*s.0%s", (int)(exponent - text), text, exponent);
    else
        fputs(text, out);
}

static bool needs_quotes(const char *text) {
    for (const char *letter = text; *letter; letter++)
        if (!isalnum((unsigned char)*letter) && !strchr("_-./", *letter))
            return true;
    return !*text || *text == '-' || cs_same_name(text, "null");
}

// YAML has no bytes in its texts, and gives a meaning to some characters beyond ASCII.
static bool suits_yaml(const char *text) {
    static const char *const SPECIAL[] = {"\xE2\x80\xA8", "\xE2\x80\xA9", "\xEF\xBB\xBF", "\xEF\xBF\xBE",
                                          "\xEF\xBF\xBF"};
    for (int i = 0; i < CS_COUNT(SPECIAL); i++)
        if (strstr(text, SPECIAL[i]))
            return false;
    for (const char *lead = text; (lead = strchr(lead, '\xC2')); lead++)
        if ((unsigned char)lead[1] < 0xA0)
            return false;
    return cs_is_utf8(text);
}

static void write_text(FILE *out, const char *text) {
    if (!suits_yaml(text)) {
        fputs("!!binary \"", out);
        cs_write_base64(out, text, strlen(text));
        fputc('"', out);
        return;
    }
    if (!needs_quotes(text)) {
        fputs(text, out);
        return;
    }
    fputc('"', out);
    for (; *text; text++) {
        if (iscntrl((unsigned char)*text))
            fprintf(out, "\\x%02x", *text);
        else
            fprintf(out, *text == '"' || *text == '\\' ? "\\%c" : "%c", *text);
    }
    fputc('"', out);
}

// Every kind of list starts with its count.
static int list_length(const cs_binding *binding) {
    return *(const int *)binding->field;
}

static void write_list(FILE *out, const cs_binding *binding) {
    // Scripts read one folder as a text.
    const char *value_name = binding->option->value_name;
    if (list_length(binding) == 1 && value_name && strcmp(value_name, "DIR...") == 0) {
        write_text(out, ((const cs_text_list *)binding->field)->values[0]);
        return;
    }
    fputc('[', out);
    for (int i = 0; i < list_length(binding); i++) {
        fputs(i ? ", " : "", out);
        if (binding->option->type == CS_OPTION_INT_LIST)
            fprintf(out, "%d", ((const cs_int_list *)binding->field)->values[i]);
        else if (binding->option->type == CS_OPTION_REAL_LIST)
            write_real(out, ((const cs_real_list *)binding->field)->values[i]);
        else
            write_text(out, ((const cs_text_list *)binding->field)->values[i]);
    }
    fputc(']', out);
}

static void write_value(FILE *out, const cs_binding *binding) {
    const void *field = binding->field;
    switch (binding->option->type) {
    case CS_OPTION_FLAG:
        fputs(*(const bool *)field ? "true" : "false", out);
        break;
    case CS_OPTION_INT:
        fprintf(out, "%d", *(const int *)field);
        break;
    case CS_OPTION_INT64:
        fprintf(out, "%lld", (long long)*(const int64_t *)field);
        break;
    case CS_OPTION_REAL:
        write_real(out, *(const double *)field);
        break;
    case CS_OPTION_CHOICE:
        write_text(out, binding->option->choices[*(const unsigned *)field]);
        break;
    case CS_OPTION_TEXT:
        write_text(out, *(const char *const *)field);
        break;
    default:
        write_list(out, binding);
    }
}

static bool has_value(const cs_binding *binding) {
    const void *field = binding->field;
    bool zero_is_meant = binding->option->fallback || binding->source != CS_FROM_DEFAULT;
    switch (binding->option->type) {
    case CS_OPTION_FLAG:
        return true;
    case CS_OPTION_INT:
    case CS_OPTION_CHOICE:
        return zero_is_meant || *(const int *)field != 0;
    case CS_OPTION_INT64:
        return zero_is_meant || *(const int64_t *)field != 0;
    case CS_OPTION_REAL:
        return zero_is_meant || *(const double *)field != 0;
    case CS_OPTION_TEXT:
        return *(const char *const *)field != NULL;
    default:
        return list_length(binding) > 0;
    }
}

char *cs_options_yaml(const cs_options *options) {
    cs_text_stream yaml;
    FILE *out = cs_text_stream_open(&yaml);
    const char *group = NULL;
    for (int i = 0; i < options->count; i++) {
        const cs_binding *binding = &options->bindings[i];
        if (binding->option->unsaved)
            continue;
        if (!group || strcmp(group, binding->group) != 0)
            fprintf(out, "%s# %s\n", group ? "\n" : "", binding->group);
        group = binding->group;
        fprintf(out, "%s:", binding->option->name);
        if (has_value(binding)) {
            fputc(' ', out);
            write_value(out, binding);
        }
        fputc('\n', out);
    }
    return cs_text_stream_close(&yaml);
}
