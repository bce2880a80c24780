#include "io/output/text.h"

#include <math.h>
#include <string.h>

// The length of the well-formed UTF-8 sequence that starts with this non-ASCII byte, or 0.
static int sequence_length(const unsigned char *bytes) {
    if (bytes[0] < 0xC2 || bytes[0] > 0xF4)
        return 0;
    int length = bytes[0] >= 0xF0 ? 4 : bytes[0] >= 0xE0 ? 3 : 2;
    unsigned code = bytes[0] & (0x7FU >> length);
    for (int i = 1; i < length; i++) {
        if ((bytes[i] & 0xC0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3F);
    }
    bool overlong = (length == 3 && code < 0x800) || (length == 4 && code < 0x10000);
    bool surrogate = code >= 0xD800 && code <= 0xDFFF;
    return overlong || surrogate || code > 0x10FFFF ? 0 : length;
}

bool cs_is_utf8(const char *text) {
    const unsigned char *next = (const unsigned char *)text;
    for (int length = 1; *next && length; next += length)
        length = *next < 0x80 ? 1 : sequence_length(next);
    return !*next;
}

static void write_escaped(FILE *out, const char *text, void (*write_ascii)(FILE *, int)) {
    const unsigned char *next = (const unsigned char *)text;
    while (*next) {
        int length = *next < 0x80 ? 1 : sequence_length(next);
        if (length == 1)
            write_ascii(out, *next);
        else if (length)
            fwrite(next, 1, length, out);
        else
            fputs("\xEF\xBF\xBD", out);
        next += length ? length : 1;
    }
}

static void write_csv_ascii(FILE *out, int letter) {
    if (letter == '"')
        fputc('"', out);
    fputc(letter, out);
}

static void write_json_ascii(FILE *out, int letter) {
    if (letter == '"' || letter == '\\')
        fprintf(out, "\\%c", letter);
    else if (letter < ' ')
        fprintf(out, "\\u%04x", letter);
    else
        fputc(letter, out);
}

static void write_html_ascii(FILE *out, int letter) {
    if (strchr("<>&\"'", letter))
        fprintf(out, "&#%d;", letter);
    else
        fputc(letter, out);
}

void cs_write_csv_text(FILE *out, const char *text) {
    bool quoted = strpbrk(text, ",;\"\r\n\t") != NULL;
    if (quoted)
        fputc('"', out);
    if (text[0] && strchr("=+-@\t\r", text[0]))
        fputc('\'', out);
    write_escaped(out, text, write_csv_ascii);
    if (quoted)
        fputc('"', out);
}

void cs_write_json_text(FILE *out, const char *text) {
    fputc('"', out);
    write_escaped(out, text, write_json_ascii);
    fputc('"', out);
}

void cs_write_html_text(FILE *out, const char *text) {
    write_escaped(out, text, write_html_ascii);
}

void cs_write_csv_number(FILE *out, double value) {
    if (isfinite(value))
        fprintf(out, "%.9g", value);
}

void cs_write_json_number(FILE *out, double value) {
    if (isfinite(value))
        fprintf(out, "%.9g", value);
    else
        fputs("null", out);
}

void cs_write_csv_numbers(FILE *out, const double *values, int count) {
    for (int i = 0; i < count; i++) {
        fputc(',', out);
        cs_write_csv_number(out, values[i]);
    }
}
