// What linking leaves of each track, in a spool in the order of their births.
#ifndef CS_EVENTS_TRACK_H
#define CS_EVENTS_TRACK_H

#include "src/events/spool.h"

enum { CS_NO_TRACK = -1 };

typedef struct {
    int64_t class_id, first_step, last_step;
    int64_t splits, merges; // a patch with n successors splits n - 1 times; merges likewise
    int64_t joined;         // an older track that this is part of, or itself
    int64_t event;          // set by the reader of the finished tracks
    double first_lat;       // of a cyclone
    double peak_wind;       // of a cyclone, if --min-wind needs it
} cs_track;

// Reads the track that `index` is part of, whose `joined` is its own index.
static inline cs_track cs_whole_track(cs_spool *tracks, int64_t index) {
    cs_track track;
    for (;; index = track.joined) {
        cs_spool_read(tracks, index, &track, 1);
        if (track.joined == index)
            return track;
    }
}

#endif
