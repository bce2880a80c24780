// One self-contained HTML page: its frame, its style and its small parts. Texts are escaped here.
#ifndef CS_IO_OUTPUT_PAGE_H
#define CS_IO_OUTPUT_PAGE_H

#include <stdio.h>

void cs_page_begin(FILE *out, const char *title);
void cs_page_end(FILE *out);

// Writes <tag>text</tag>. `tag` may carry attributes: "p class='note'".
void cs_page_element(FILE *out, const char *tag, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

// A heading, and under it a sentence on how to read what follows.
void cs_page_section(FILE *out, const char *heading, const char *explanation);

// A headline figure. Cards belong in a <div class='cards'>.
void cs_page_card(FILE *out, const char *colour, const char *name, const char *value, const char *note);

// A table row of headings, from a NULL-terminated list.
void cs_page_headings(FILE *out, const char *const *headings);

// A table cell; a dash where the value is not finite.
void cs_page_number(FILE *out, double value, int decimals);

#endif
