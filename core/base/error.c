#include "core/base/error.h"

#include "core/base/guard.h"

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
    const cs_guard *guard = cs_guard_current();
    if (guard)
        guard->say(guard->context, true, message);
    else
        print_line("warning", message);
}

void cs_say(const char *format, ...) {
    const cs_guard *guard = cs_guard_current();
    char lines[4096], *rest = NULL;
    va_list arguments;
    va_start(arguments, format);
    if (guard)
        vsnprintf(lines, sizeof lines, format, arguments);
    else
        vprintf(format, arguments);
    va_end(arguments);
    for (char *line = guard ? strtok_r(lines, "\n", &rest) : NULL; line; line = strtok_r(NULL, "\n", &rest))
        guard->say(guard->context, false, line);
}
