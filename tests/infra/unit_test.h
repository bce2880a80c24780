// cmocka, after the headers that it expects.
#ifndef CS_TESTS_INFRA_UNIT_TEST_H
#define CS_TESTS_INFRA_UNIT_TEST_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

// cmocka 2 would rather have names that cmocka 1 lacks.
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

#endif
