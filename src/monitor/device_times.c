#include "src/monitor/device_times.h"

// A failed device leaves the host's time in place; the back end reports the failure.
static bool read_mark(cs_device_times *times, int *slot, bool wait, double *time) {
    if (*slot < 0)
        return true;
    double reached;
    if (times->clock->read(times->clock->context, *slot, wait, &reached))
        *time = reached;
    else if (!wait)
        return false;
    times->taken[*slot] = false;
    *slot = -1;
    return true;
}

static bool deliver_oldest(cs_device_times *times, bool wait) {
    cs_span *span = &times->waiting[times->first];
    if (times->count == 0 || !read_mark(times, &span->start_slot, wait, &span->start) ||
        !read_mark(times, &span->end_slot, wait, &span->end))
        return false;
    times->deliver(times->context, span);
    times->first = (times->first + 1) % CS_DEVICE_CLOCK_SLOTS;
    times->count--;
    return true;
}

int cs_device_times_mark(cs_device_times *times) {
    if (!times->clock)
        return -1;
    do {
        for (int slot = 0; slot < CS_DEVICE_CLOCK_SLOTS; slot++)
            if (!times->taken[slot]) {
                times->taken[slot] = true;
                times->clock->mark(times->clock->context, slot);
                return slot;
            }
    } while (deliver_oldest(times, true));
    return -1;
}

void cs_device_times_end(cs_device_times *times, cs_span span) {
    // Each waiting span holds a slot, so the ring has room.
    span.end_slot = cs_device_times_mark(times);
    times->waiting[(times->first + times->count++) % CS_DEVICE_CLOCK_SLOTS] = span;
    while (deliver_oldest(times, false))
        continue;
}

void cs_device_times_drain(cs_device_times *times) {
    while (deliver_oldest(times, true))
        continue;
}

void cs_device_times_settle(cs_device_times *times, cs_span *open) {
    read_mark(times, &open->start_slot, true, &open->start);
}
