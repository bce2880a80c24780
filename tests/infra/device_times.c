// Logged times are those of a device that runs far behind the host.
#include "src/monitor/device_times.h"
#include "core/base/memory.h"
#include "tests/infra/unit_test.h"

#include <stdlib.h>

// It reaches its n-th mark at time n, and runs only while the host waits for it or the test lets it.
typedef struct {
    int mark_in[CS_DEVICE_CLOCK_SLOTS];
    int marks, reached, waits;
    bool failed;
    int delivered;
    double last_end;
    cs_span last;
} lazy_device;

static void mark(void *context, int slot) {
    lazy_device *device = context;
    device->mark_in[slot] = ++device->marks;
}

static bool read_mark(void *context, int slot, bool wait, double *seconds) {
    lazy_device *device = context;
    if (wait && device->reached < device->mark_in[slot]) {
        device->reached = device->mark_in[slot];
        device->waits++;
    }
    *seconds = device->mark_in[slot];
    return !device->failed && device->reached >= device->mark_in[slot];
}

static void deliver(void *context, const cs_span *span) {
    lazy_device *device = context;
    device->delivered++;
    device->last = *span;
    if (device->failed)
        return;
    assert_true(span->end > device->last_end);
    device->last_end = span->end;
    // A step holds `number` passes of two marks each.
    assert_true(span->end - span->start == 2 * span->number + 1);
}

typedef struct {
    lazy_device device;
    struct cs_device_clock clock;
    cs_device_times times;
} rig;

static int set_up(void **state) {
    rig *self = *state = cs_alloc(1, sizeof *self);
    self->clock = (struct cs_device_clock){&self->device, mark, read_mark};
    self->times.deliver = deliver;
    self->times.context = &self->device;
    self->times.clock = &self->clock;
    return 0;
}

static int tear_down(void **state) {
    free(*state);
    return 0;
}

static void queue_step(cs_device_times *times, int passes) {
    cs_span step = {.number = passes, .start = -2, .end = -1, .start_slot = cs_device_times_mark(times)};
    for (int pass = 0; pass < passes; pass++)
        cs_device_times_end(times, (cs_span){.start_slot = cs_device_times_mark(times)});
    cs_device_times_end(times, step);
}

static void a_step_does_not_wait_for_the_device(void **state) {
    rig *self = *state;
    for (int step = 0; step < 1000; step++) {
        self->device.reached = self->device.marks;
        queue_step(&self->times, 5);
        assert_int_equal(self->device.delivered, 6 * step);
    }
    assert_int_equal(self->device.waits, 0);
    cs_device_times_drain(&self->times);
    assert_int_equal(self->device.delivered, 6000);
}

static void a_step_may_hold_more_marks_than_there_are_slots(void **state) {
    rig *self = *state;
    queue_step(&self->times, 3 * CS_DEVICE_CLOCK_SLOTS);
    cs_device_times_drain(&self->times);
    assert_int_equal(self->device.delivered, 3 * CS_DEVICE_CLOCK_SLOTS + 1);
}

static void a_failed_device_leaves_the_hosts_times(void **state) {
    rig *self = *state;
    self->device.failed = true;
    queue_step(&self->times, 1);
    cs_device_times_drain(&self->times);
    assert_true(self->device.delivered == 2 && self->device.last.start == -2 && self->device.last.end == -1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_step_does_not_wait_for_the_device, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_step_may_hold_more_marks_than_there_are_slots, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_failed_device_leaves_the_hosts_times, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
