// cmocka, and the assertions that the engine's tests share.
#ifndef CS_TESTS_ENGINE_CHECKS_H
#define CS_TESTS_ENGINE_CHECKS_H

#include "tests/infra/unit_test.h"
#include <stdlib.h>

// cmocka's failures do not return either, but do not tell the compiler so.
#define require(condition, ...)                                                                              \
    do {                                                                                                     \
        if (!(condition)) {                                                                                  \
            fail_msg(__VA_ARGS__);                                                                           \
            abort();                                                                                         \
        }                                                                                                    \
    } while (0)

// For a call that fills the caller's `cs_error error`.
#define must(call) require(call, "%s: %s", #call, error.message)

#endif
