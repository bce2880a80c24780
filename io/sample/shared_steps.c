#include "io/sample/shared_steps.h"

#include "core/base/memory.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

// Buffers are used again, since fresh pages would cost as much as the copy.
typedef struct buffer {
    struct buffer *next_spare;
    cs_cached band;
    float values[];
} buffer;

typedef struct {
    buffer *kept;
    int wanted; // by readers that have not finished with it
    bool being_read;
} step;

struct cs_shared_steps {
    int64_t samples;
    size_t channels, most_pixels;
    pthread_mutex_t mutex; // guards what follows
    pthread_cond_t was_read;
    step *steps;
    buffer *spare;
    int64_t room; // for buffers that are not yet made
};

cs_shared_steps *cs_shared_steps_create(int64_t samples, int channels, size_t most_pixels, int64_t room) {
    cs_shared_steps *self = cs_alloc(1, sizeof *self);
    *self = (cs_shared_steps){samples, (size_t)channels, most_pixels,
                              .steps = cs_alloc((size_t)samples, sizeof(step)), .room = room};
    pthread_mutex_init(&self->mutex, NULL);
    pthread_cond_init(&self->was_read, NULL);
    return self;
}

static void drop(cs_shared_steps *self, step *entry) {
    if (!entry->kept)
        return;
    entry->kept->next_spare = self->spare;
    self->spare = entry->kept;
    entry->kept = NULL;
}

void cs_shared_steps_clear(cs_shared_steps *self) {
    for (step *entry = self->steps; entry < self->steps + self->samples; entry++) {
        drop(self, entry);
        entry->wanted = 0;
    }
}

void cs_shared_steps_destroy(cs_shared_steps *self) {
    if (!self)
        return;
    cs_shared_steps_clear(self);
    for (buffer *next; self->spare; self->spare = next) {
        next = self->spare->next_spare;
        free(self->spare);
    }
    pthread_mutex_destroy(&self->mutex);
    pthread_cond_destroy(&self->was_read);
    free(self->steps);
    free(self);
}

void cs_shared_steps_expect(cs_shared_steps *self, int64_t sample) {
    self->steps[sample].wanted++;
}

static void copy_band(const cs_shared_steps *self, const cs_cached *to, const cs_cached *from,
                      size_t pixels) {
    memcpy(to->fields, from->fields, self->channels * pixels * sizeof(float));
    if (to->labels)
        memcpy(to->labels, from->labels, pixels);
}

// The mutex is held.
static void finish_with(cs_shared_steps *self, step *entry) {
    if (--entry->wanted == 0)
        drop(self, entry);
}

bool cs_shared_steps_take(cs_shared_steps *self, int64_t sample, const cs_cached *band, size_t pixels) {
    step *entry = &self->steps[sample];
    pthread_mutex_lock(&self->mutex);
    while (entry->being_read)
        pthread_cond_wait(&self->was_read, &self->mutex);
    const buffer *kept = entry->kept;
    // A crop or a mirrored band may want other rows than the first reader did.
    const bool found = kept && kept->band.first_row == band->first_row && kept->band.rows == band->rows;
    entry->being_read = !found;
    pthread_mutex_unlock(&self->mutex);
    if (!found)
        return false;
    copy_band(self, band, &kept->band, pixels);
    pthread_mutex_lock(&self->mutex);
    finish_with(self, entry);
    pthread_mutex_unlock(&self->mutex);
    return true;
}

// NULL if the step needs none, or there is no room.
static buffer *buffer_for(cs_shared_steps *self, const step *entry) {
    buffer *found = NULL;
    pthread_mutex_lock(&self->mutex);
    const bool needed = entry->wanted > 1 && !entry->kept;
    if (needed && self->spare) {
        found = self->spare;
        self->spare = found->next_spare;
    } else if (needed && self->room > 0) {
        self->room--;
        found = cs_resize(NULL, sizeof *found + self->most_pixels * (self->channels * sizeof(float) + 1), 1);
    }
    pthread_mutex_unlock(&self->mutex);
    return found;
}

void cs_shared_steps_give(cs_shared_steps *self, int64_t sample, const cs_cached *band, size_t pixels) {
    step *entry = &self->steps[sample];
    buffer *copy = band ? buffer_for(self, entry) : NULL;
    if (copy) {
        copy->band = (cs_cached){band->first_row, band->rows, copy->values,
                                 band->labels ? (uint8_t *)(copy->values + self->channels * pixels) : NULL};
        copy_band(self, &copy->band, band, pixels);
    }
    pthread_mutex_lock(&self->mutex);
    entry->kept = copy ? copy : entry->kept;
    entry->being_read = false;
    finish_with(self, entry);
    pthread_cond_broadcast(&self->was_read);
    pthread_mutex_unlock(&self->mutex);
}
