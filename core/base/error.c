#include "core/base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void cs_error_set(cs_error *error, int status, const char *format, ...) {
    // Through a copy, since an argument may be the old message.
    cs_error fresh = {.status = status};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fresh.message, sizeof fresh.message, format, arguments);
    va_end(arguments);
    *error = fresh;
}

void cs_error_prefix(cs_error *error, const char *format, ...) {
    char context[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(context, sizeof context, format, arguments);
    va_end(arguments);
    cs_error_set(error, error->status, "%s: %s", context, error->message);
}

static void print_line(const char *severity, const char *message) {
    fflush(stdout);
    fprintf(stderr, "%s: %s: %s\n", program_invocation_short_name, severity, message);
}

void cs_error_print(const cs_error *error) {
    print_line("error", error->message);
}

void cs_warn(const char *format, ...) {
    char message[4096];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    print_line("warning", message);
}
