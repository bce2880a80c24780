#include "src/monitor/activity.h"

#include "core/base/memory.h"
#include "core/base/world.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { DEEPEST = 12 };

// One thread's open regions. Another thread may take over an empty stack, but not the main thread's.
typedef struct stack {
    pthread_t owner;
    int depth;
    cs_span spans[DEEPEST];
    struct stack *next;
} stack;

struct cs_activity {
    pthread_mutex_t lock;
    stack main;
    cs_activity_counts counts;
    int readers;
    double reading_since;
};

cs_activity *cs_activity_create(void) {
    cs_activity *activity = cs_alloc(1, sizeof *activity);
    activity->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    activity->main.owner = pthread_self();
    return activity;
}

void cs_activity_destroy(cs_activity *activity) {
    for (stack *other = activity->main.next, *next; other; other = next) {
        next = other->next;
        free(other);
    }
    free(activity);
}

bool cs_activity_on_main_thread(const cs_activity *activity) {
    return pthread_equal(activity->main.owner, pthread_self());
}

static stack *own_stack(cs_activity *activity) {
    if (cs_activity_on_main_thread(activity))
        return &activity->main;
    stack *spare = NULL;
    for (stack *other = activity->main.next; other; other = other->next) {
        if (other->depth == 0)
            spare = other;
        else if (pthread_equal(other->owner, pthread_self()))
            return other;
    }
    if (!spare) {
        spare = cs_alloc(1, sizeof *spare);
        spare->next = activity->main.next;
        activity->main.next = spare;
    }
    spare->owner = pthread_self();
    return spare;
}

static _Noreturn void badly_nested(const cs_region *region) {
    cs_error error;
    cs_error_set(&error, CS_EXIT_FAILED, "internal error: region %s is badly nested",
                 cs_region_name(region->kind));
    cs_abort(&error);
}

static cs_span new_span(const cs_activity *activity, const cs_region *region, int slot) {
    cs_span span = {.kind = region->kind,
                    .number = region->number,
                    .start_slot = slot,
                    .end_slot = -1,
                    .thread_id = (int)syscall(SYS_gettid),
                    .thread = "main"};
    if (!cs_activity_on_main_thread(activity) &&
        pthread_getname_np(pthread_self(), span.thread, sizeof span.thread) != 0)
        snprintf(span.thread, sizeof span.thread, "%d", span.thread_id);
    if (region->detail) {
        size_t length = strlen(region->detail), room = sizeof span.detail - 1;
        snprintf(span.detail, sizeof span.detail, "%s", region->detail + (length > room ? length - room : 0));
    }
    span.start = cs_now();
    return span;
}

static const cs_span *innermost(const stack *regions) {
    return regions->depth > 0 ? &regions->spans[regions->depth - 1] : NULL;
}

void cs_activity_push(cs_activity *activity, const cs_region *region, int slot) {
    cs_span span = new_span(activity, region, slot);
    pthread_mutex_lock(&activity->lock);
    stack *own = own_stack(activity);
    if (own->depth == DEEPEST)
        badly_nested(region);
    const cs_span *parent = innermost(own), *in_main = innermost(&activity->main);
    span.epoch = in_main ? in_main->epoch : 0;
    span.step = parent ? parent->step : 0;
    if (region->kind == CS_REGION_EPOCH)
        span.epoch = region->number;
    if (region->kind == CS_REGION_STEP) {
        span.step = region->number;
        activity->counts.steps++;
    }
    if (region->kind == CS_REGION_READ_SAMPLE && activity->readers++ == 0)
        activity->reading_since = cs_now();
    span.steps_at_start = activity->counts.steps;
    own->spans[own->depth++] = span;
    activity->counts.events++;
    pthread_mutex_unlock(&activity->lock);
}

cs_span cs_activity_pop(cs_activity *activity, const cs_region *region) {
    pthread_mutex_lock(&activity->lock);
    stack *own = own_stack(activity);
    if (own->depth == 0 || innermost(own)->kind != region->kind)
        badly_nested(region);
    cs_span span = own->spans[--own->depth];
    span.end = cs_now();
    span.number = region->number;
    span.steps_at_end = activity->counts.steps;
    if (region->kind == CS_REGION_READ_SAMPLE && --activity->readers == 0)
        activity->counts.reading_s += span.end - activity->reading_since;
    activity->counts.events++;
    pthread_mutex_unlock(&activity->lock);
    return span;
}

void cs_activity_tick(cs_activity *activity) {
    pthread_mutex_lock(&activity->lock);
    activity->counts.events++;
    pthread_mutex_unlock(&activity->lock);
}

cs_span *cs_activity_open_span(cs_activity *activity, int depth) {
    return depth < activity->main.depth ? &activity->main.spans[depth] : NULL;
}

cs_activity_counts cs_activity_count(cs_activity *activity) {
    pthread_mutex_lock(&activity->lock);
    cs_activity_counts counts = activity->counts;
    const cs_span *span = innermost(&activity->main);
    counts.innermost = span ? span->kind : CS_REGION_KINDS;
    if (activity->readers > 0)
        counts.reading_s += cs_now() - activity->reading_since;
    pthread_mutex_unlock(&activity->lock);
    return counts;
}

static void describe_span(const cs_span *span, char *text, size_t size) {
    const char *name = cs_region_name(span->kind);
    long long epoch = span->epoch, step = span->step;
    if (span->detail[0])
        snprintf(text, size, "in %s (%s)", name, span->detail);
    else if (step)
        snprintf(text, size, "in %s (step %lld)", name, step);
    else if (epoch)
        snprintf(text, size, "in %s (epoch %lld)", name, epoch);
    else
        snprintf(text, size, "in %s", name);
}

void cs_activity_describe_unlocked(const cs_activity *activity, char *text, size_t size) {
    char of_main[CS_SPAN_DETAIL_SIZE + 64] = "between regions", of_other[sizeof of_main];
    if (innermost(&activity->main))
        describe_span(innermost(&activity->main), of_main, sizeof of_main);
    // Of the other threads, the one that has been at its work for longest.
    const cs_span *oldest = NULL;
    for (const stack *other = activity->main.next; other; other = other->next) {
        const cs_span *span = innermost(other);
        if (span && (!oldest || span->start < oldest->start))
            oldest = span;
    }
    if (oldest) {
        describe_span(oldest, of_other, sizeof of_other);
        snprintf(text, size, "%s, with %s %s", of_main, oldest->thread, of_other);
    } else {
        snprintf(text, size, "%s", of_main);
    }
}

void cs_activity_describe(cs_activity *activity, char *text, size_t size) {
    pthread_mutex_lock(&activity->lock);
    cs_activity_describe_unlocked(activity, text, size);
    pthread_mutex_unlock(&activity->lock);
}
