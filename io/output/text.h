// Writing a user's text, such as a file name, so that it stays text. Bytes that are not UTF-8 become U+FFFD.
// Failed writes show in ferror(out).
#ifndef CS_IO_OUTPUT_TEXT_H
#define CS_IO_OUTPUT_TEXT_H

#include <stdbool.h>
#include <stdio.h>

bool cs_is_utf8(const char *text);

// One field, quoted where it needs to be. Text that a spreadsheet would run as a formula gets a leading '.
void cs_write_csv_text(FILE *out, const char *text);

// A string with its quotes.
void cs_write_json_text(FILE *out, const char *text);

// Fit for an element's content or a quoted attribute.
void cs_write_html_text(FILE *out, const char *text);

// Nine significant digits. A value that is not finite is an empty field, or null.
void cs_write_csv_number(FILE *out, double value);
// Each after a comma.
void cs_write_csv_numbers(FILE *out, const double *values, int count);
void cs_write_json_number(FILE *out, double value);

#endif
