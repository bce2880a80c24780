// Tasks come back in order and whole, whatever the threads and the capacity.
#include "core/base/random.h"
#include "core/base/work_queue.h"
#include "tests/infra/unit_test.h"

#include <time.h>

enum { TASKS = 60 };

typedef struct {
    long pause_ns;
    int runs;
} task;

static void run_task(void *context, void *given, int worker) {
    (void)context, (void)worker;
    task *self = given;
    nanosleep(&(struct timespec){.tv_nsec = self->pause_ns}, NULL);
    self->runs++;
}

static void tasks_return_in_order_also_after_a_cancel(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 12; seed++) {
        cs_random random = {.key = seed};
        const int threads = 1 + (int)cs_random_below(&random, 4),
                  capacity = 1 + (int)cs_random_below(&random, 6);
        cs_error error;
        cs_work_queue *queue =
            cs_work_queue_create(&(cs_work_settings){"test", threads, capacity, run_task, NULL}, &error);
        assert_non_null(queue);
        task tasks[TASKS] = {0};
        for (int put = 0, taken = 0; taken < TASKS;) {
            if (put < TASKS && put - taken < capacity && (put == taken || cs_random_below(&random, 3))) {
                tasks[put].pause_ns = (long)cs_random_below(&random, 100000);
                cs_work_queue_put(queue, &tasks[put++]);
            } else if (cs_random_below(&random, 10) == 0) {
                cs_work_queue_cancel(queue);
                taken = put;
            } else {
                assert_ptr_equal(cs_work_queue_take(queue), &tasks[taken]);
                assert_int_equal(tasks[taken++].runs, 1);
            }
            assert_int_equal(cs_work_queue_count(queue), put - taken);
        }
        assert_null(cs_work_queue_take(queue));
        cs_work_queue_destroy(queue);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(tasks_return_in_order_also_after_a_cancel)};
    return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
