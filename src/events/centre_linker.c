#include "src/events/centre_linker.h"

#include "core/base/memory.h"
#include "src/events/pairing.h"

#include <stdlib.h>

// A cyclone may go unseen for one step, or for several within BRIDGED_S, but never for longer than LOST_S.
static const double BRIDGED_S = 6 * 3600, LOST_S = 48 * 3600;
// Its velocity is a mean over about MEMORY_S, or CROWDED_MEMORY_S while it touches another. It may hold its
// course for up to HELD_S, or less until it is GROWN_S old.
static const double MEMORY_S = 18 * 3600, CROWDED_MEMORY_S = 72 * 3600, GROWN_S = 12 * 3600,
                    HELD_S = 72 * 3600;
// How far a centre jumps with the outline of its patch, at least.
static const double JITTER_KM = 100;
// A host has the patch's centre to itself if it is this much nearer than its guests.
static const double CLEARLY_NEARER = 0.25;

typedef struct cs_mover {
    cs_track track;
    cs_point fix, velocity; // the centroid of the last patch that was its own; earth radii a second
    cs_point offset;        // of its centre from that
    double born_s, fix_s;
    cs_moment seen;
    cs_point expected; // centroid
} mover;

void cs_movers_add(cs_movers *movers, const cs_track *track, const cs_patch *patch, cs_moment now) {
    movers->list =
        cs_resize(movers->list, (size_t)2 << (31 - __builtin_clz(movers->count + 1)), sizeof(mover));
    movers->list[movers->count++] = (mover){*track,
                                            patch->centroid,
                                            .offset = cs_point_plus(patch->centre, -1, patch->centroid),
                                            .born_s = now.seconds,
                                            .fix_s = now.seconds,
                                            .seen = now};
}

static double km_between(cs_point a, cs_point b) {
    return cs_arc_km(cs_chord(a, b));
}

static bool can_hold_course(const mover *self, cs_moment now) {
    return now.seconds - self->fix_s <= HELD_S * fmin((self->fix_s - self->born_s) / GROWN_S, 1);
}

// Drops those that are lost.
static void advance(cs_movers *movers, cs_moment now) {
    int kept = 0;
    for (mover *self = movers->list; self < movers->list + movers->count; self++) {
        const double unseen_s = now.seconds - self->seen.seconds;
        if (unseen_s > LOST_S || (unseen_s > BRIDGED_S && now.step - self->seen.step > 2))
            continue;
        const cs_point ahead = cs_point_plus(self->fix, now.seconds - self->fix_s, self->velocity);
        self->expected = cs_point_plus((cs_point){0}, 1 / cs_chord(ahead, (cs_point){0}), ahead);
        movers->list[kept++] = *self;
    }
    movers->count = kept;
}

static bool heads_into(const mover *self, const cs_patch *patch, cs_moment now) {
    return can_hold_course(self, now) && km_between(self->expected, patch->centroid) <= patch->radius_km;
}

static double reach_km(cs_reach reach, double seconds, double radius_km) {
    return reach.speed_m_per_s * seconds / 1000 + reach.spacing_km + fmax(JITTER_KM, radius_km / 2);
}

typedef struct {
    double z;
    int patch;
} height;

static int compare_heights(const void *left, const void *right) {
    const height *a = left, *b = right;
    return a->z != b->z ? (a->z > b->z) - (a->z < b->z) : a->patch - b->patch;
}

// The cyclones from south to north, so that each mover need look at only a band of them.
static height *sort_by_height(const cs_patches *patches, int *count, double *largest_km) {
    height *order = cs_alloc(patches->patch_count, sizeof *order);
    *count = 0;
    *largest_km = 0;
    for (int i = 0; i < patches->patch_count; i++) {
        if (patches->patches[i].class_id == CS_CYCLONE_CLASS) {
            order[(*count)++] = (height){patches->patches[i].centre.z, i};
            *largest_km = fmax(*largest_km, patches->patches[i].radius_km);
        }
    }
    qsort(order, *count, sizeof *order, compare_heights);
    return order;
}

static cs_offer *list_offers(const cs_movers *movers, const cs_patches *patches, cs_moment now,
                             cs_reach reach, int *count) {
    int cyclones;
    double largest_km;
    height *order = sort_by_height(patches, &cyclones, &largest_km);
    cs_offer *offers = NULL;
    *count = 0;
    for (int i = 0; i < movers->count; i++) {
        const mover *self = &movers->list[i];
        const double unseen_s = now.seconds - self->seen.seconds;
        const double band = (2 * largest_km + reach_km(reach, unseen_s, largest_km)) / CS_EARTH_RADIUS_KM +
                            cs_chord(self->offset, (cs_point){0});
        int place = 0;
        for (int stride = 1 << 30; stride; stride /= 2)
            place += stride <= cyclones - place && order[place + stride - 1].z < self->expected.z - band
                         ? stride
                         : 0;
        for (; place < cyclones && order[place].z <= self->expected.z + band; place++) {
            const cs_patch *patch = &patches->patches[order[place].patch];
            if (cs_chord(self->expected, patch->centre) > band)
                continue;
            const cs_point ahead = cs_point_plus(self->expected, 1, self->offset),
                           last = cs_point_plus(self->fix, 1, self->offset);
            if (!heads_into(self, patch, now) &&
                (km_between(ahead, patch->centre) > reach_km(reach, unseen_s, patch->radius_km) ||
                 km_between(last, patch->centre) >
                     reach_km(reach, now.seconds - self->fix_s, patch->radius_km)))
                continue;
            // Storms that touch pull at each other's minima more than at their outlines.
            const double km = km_between(patch->divided ? self->expected : ahead,
                                         patch->divided ? patch->centroid : patch->centre);
            // A fragment that has just appeared should not displace the storm that it broke from.
            const double doubt_km = self->fix_s - self->born_s < GROWN_S ? JITTER_KM : 0;
            offers = cs_grow(offers, *count, sizeof *offers);
            offers[(*count)++] = (cs_offer){i, order[place].patch, (km + doubt_km) * (km + doubt_km)};
        }
    }
    free(order);
    return offers;
}

// A minimum jumps from point to point of the grid, so the velocity is the centroid's.
static void take_fix(mover *self, const cs_patch *patch, bool crowded, cs_moment now) {
    const double seconds = now.seconds - self->fix_s;
    const double weight = fmax(1 - exp(-seconds / (crowded ? CROWDED_MEMORY_S : MEMORY_S)),
                               seconds / (now.seconds - self->born_s));
    const cs_point measured =
        cs_point_plus((cs_point){0}, 1 / seconds, cs_point_plus(patch->centroid, -1, self->fix));
    self->velocity = cs_point_between(self->velocity, measured, weight);
    self->fix = patch->centroid;
    self->offset = crowded ? (cs_point){0} : cs_point_plus(patch->centre, -1, patch->centroid);
    self->fix_s = now.seconds;
}

cs_patches *cs_link_centres(cs_movers *movers, cs_spool *tracks, cs_patches *patches, cs_moment now,
                            cs_reach reach) {
    advance(movers, now);
    int offer_count, guest_count = 0;
    cs_offer *offers = list_offers(movers, patches, now, reach, &offer_count);
    int *patch_of = cs_pair_up(offers, offer_count, movers->count, (int)patches->patch_count);
    cs_patch *guests = cs_alloc(movers->count, sizeof *guests);
    double *guest_km = cs_alloc(patches->patch_count, sizeof *guest_km); // of the nearest; 0 without one
    for (const cs_offer *offer = offers; offer < offers + offer_count; offer++) {
        mover *self = &movers->list[offer->left];
        const cs_patch *host = &patches->patches[offer->right];
        if (patch_of[offer->left] != CS_UNPAIRED || self->seen.step == now.step ||
            !heads_into(self, host, now))
            continue;
        self->seen = now;
        guests[guest_count] = *host;
        guests[guest_count].owner = self->track.joined;
        guests[guest_count].low = CS_NO_LOW;
        guests[guest_count].host = offer->right;
        guests[guest_count++].seed = self->expected;
        if (!guest_km[offer->right])
            guest_km[offer->right] = km_between(self->expected, host->centroid);
    }
    for (int i = 0; i < movers->count; i++) {
        if (patch_of[i] == CS_UNPAIRED)
            continue;
        mover *self = &movers->list[i];
        cs_patch *patch = &patches->patches[patch_of[i]];
        const bool shares =
            guest_km[patch_of[i]] > 0 && can_hold_course(self, now) &&
            km_between(self->expected, patch->centroid) > CLEARLY_NEARER * guest_km[patch_of[i]];
        if (!shares)
            take_fix(self, patch, patch->divided || guest_km[patch_of[i]] > 0, now);
        patch->owner = self->track.joined;
        patch->seed = shares ? self->expected : patch->centroid;
        self->seen = now;
        self->track.last_step = now.step;
        cs_spool_write(tracks, self->track.joined, &self->track, 1);
    }
    patches = cs_patches_add(patches, guests, guest_count);
    free(guest_km);
    free(guests);
    free(patch_of);
    free(offers);
    return patches;
}

void cs_movers_end(cs_movers *movers, cs_spool *tracks, int64_t step) {
    for (mover *self = movers->list; self < movers->list + movers->count; self++) {
        if (self->seen.step == step && self->track.last_step < step) {
            self->track.last_step = step;
            cs_spool_write(tracks, self->track.joined, &self->track, 1);
        }
    }
    movers->count = 0;
}
