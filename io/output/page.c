#include "io/output/page.h"

#include "core/base/memory.h"
#include "io/output/text.h"

#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

static const char STYLE[] =
    "body{font:15px/1.5 system-ui,sans-serif;color:#1c2733;background:#f5f7f9;margin:0}\n"
    "main{max-width:1120px;margin:auto;padding:28px 24px 48px}\n"
    "h1{font-size:27px;margin:0 0 6px}h2{font-size:19px;margin:38px 0 2px}h3{font-size:15px;margin:0 0 4px}\n"
    "p{margin:2px 0 12px}.note,footer{color:#55626f;font-size:13.5px}footer{margin-top:36px}\n"
    "dl{display:grid;grid-template-columns:auto 1fr;gap:0 14px;margin:0 0 18px;font-size:14px}\n"
    "dt{color:#55626f}dd{margin:0}dd,h3{overflow-wrap:anywhere}\n"
    ".cards,.panels{display:grid;gap:14px}\n"
    ".cards{grid-template-columns:repeat(auto-fit,minmax(190px,1fr))}\n"
    ".panels{grid-template-columns:repeat(auto-fill,minmax(min(440px,100%),1fr))}\n"
    ".card,figure{background:#fff;border:1px solid #dde3e9;border-radius:8px;padding:14px 16px;margin:0}\n"
    "figure{overflow-x:auto}main>figure,main>.panels{margin-bottom:14px}\n"
    ".card{border-top-width:4px}.card b{display:block;font-size:32px;line-height:1.25}\n"
    "table{border-collapse:collapse;width:100%;font-variant-numeric:tabular-nums;font-size:14px}\n"
    "th,td{padding:6px 10px;text-align:right;border-bottom:1px solid #e6ebef}tr:last-child>*{border:0}\n"
    "th{font-weight:600;color:#3c4956}th:first-child,td:first-child{text-align:left}\n"
    "td small{display:block}svg{display:block;width:100%;height:auto}\n"
    "svg text{font:12.5px system-ui,sans-serif;fill:#46535f}\n"
    ".legend{display:flex;flex-wrap:wrap;gap:0 18px;font-size:13px;color:#46535f;margin:2px 0 4px}\n"
    ".legend i{display:inline-block;width:24px;border-top:3px solid;margin-right:6px;vertical-align:middle}\n"
    "@media print{body{background:#fff}figure{break-inside:avoid}}\n";

void cs_page_begin(FILE *out, const char *title) {
    fputs("<!DOCTYPE html>\n<html lang='en'>\n<head>\n<meta charset='utf-8'>\n"
          "<meta name='viewport' content='width=device-width,initial-scale=1'>\n"
          "<meta http-equiv='Content-Security-Policy' "
          "content=\"default-src 'none'; img-src data:; style-src 'unsafe-inline'\">\n",
          out);
    cs_page_element(out, "title", "%s", title);
    fprintf(out, "<style>\n%s</style>\n</head>\n<body>\n<main>\n", STYLE);
    cs_page_element(out, "h1", "%s", title);
}

void cs_page_end(FILE *out) {
    fputs("<footer>Made by climseg. This page needs no other file.</footer>\n</main>\n</body>\n</html>\n",
          out);
}

void cs_page_element(FILE *out, const char *tag, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = cs_alloc(size, 1);
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);

    fprintf(out, "<%s>", tag);
    cs_write_html_text(out, text);
    fprintf(out, "</%.*s>\n", (int)strcspn(tag, " "), tag);
    free(text);
}

void cs_page_section(FILE *out, const char *heading, const char *explanation) {
    cs_page_element(out, "h2", "%s", heading);
    cs_page_element(out, "p class='note'", "%s", explanation);
}

void cs_page_card(FILE *out, const char *colour, const char *name, const char *value, const char *note) {
    fprintf(out, "<div class='card' style='border-top-color:%s'>", colour);
    cs_page_element(out, "span", "%s", name);
    cs_page_element(out, "b", "%s", value);
    cs_page_element(out, "span class='note'", "%s", note);
    fputs("</div>\n", out);
}

void cs_page_headings(FILE *out, const char *const *headings) {
    fputs("<tr>", out);
    for (; *headings; headings++)
        cs_page_element(out, "th", "%s", *headings);
    fputs("</tr>\n", out);
}

void cs_page_number(FILE *out, double value, int decimals) {
    if (isfinite(value))
        fprintf(out, "<td>%.*f</td>", decimals, value);
    else
        fputs("<td>&ndash;</td>", out);
}
