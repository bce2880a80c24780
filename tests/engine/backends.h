// The host back ends and kernel sets that the tests go through.
#ifndef CS_TESTS_ENGINE_BACKENDS_H
#define CS_TESTS_ENGINE_BACKENDS_H

#include "core/net/backend.h"

typedef struct {
    const char *name;
    cs_backend_factory *create;
} test_backend;

// The reference comes first.
enum { TEST_BACKENDS = 5 };
extern const test_backend test_backends[TEST_BACKENDS];

#endif
