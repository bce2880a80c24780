// Errors travel up as values: a function that can fail returns false and fills a cs_error.
#ifndef CS_CORE_BASE_ERROR_H
#define CS_CORE_BASE_ERROR_H

#include <stdbool.h>

enum { CS_EXIT_DONE = 0, CS_EXIT_FAILED = 1, CS_EXIT_USAGE = 2, CS_EXIT_STOPPED = 75 };

typedef struct cs_error {
    int status;         // the exit status that this error asks for
    char message[4096]; // names the file or option, the cause and the remedy; no final newline
} cs_error;

void cs_error_set(cs_error *error, int status, const char *format, ...) __attribute__((format(printf, 3, 4)));

// Puts "CONTEXT: " before the message.
void cs_error_prefix(cs_error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));

// Both are false, for `return cs_fail(error, "...")`.
#define cs_fail(error, ...) (cs_error_set(error, CS_EXIT_FAILED, __VA_ARGS__), false)
#define cs_fail_usage(error, ...) (cs_error_set(error, CS_EXIT_USAGE, __VA_ARGS__), false)

// One line on stderr: "PROGRAM: error: ..." or "PROGRAM: warning: ...".
void cs_error_print(const cs_error *error);
void cs_warn(const char *format, ...) __attribute__((format(printf, 1, 2)));
// Whole lines on stdout, for code that the library runs too. There both go to the caller's log.
void cs_say(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
