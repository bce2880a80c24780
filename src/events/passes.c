#include "src/events/passes.h"

#include "core/base/memory.h"
#include "core/base/progress.h"

#include <stdlib.h>

typedef enum { LINKING, WEIGHING, MEASURING } pass;

static bool check_disk(const cs_tracking *job, cs_error *error) {
    return cs_spool_check(&job->patches, error) && cs_spool_check(&job->linker.tracks, error) &&
           cs_catalogue_check(&job->catalogue, error);
}

// NULL on failure.
static cs_patches *find_patches(cs_tracking *job, int64_t step, cs_error *error) {
    if (!cs_gridded_series_read(&job->masks, job->timeline.steps.samples[step],
                                (cs_request){.labels = job->mask}, error))
        return NULL;
    cs_point_sums_add_unlabelled(&job->sums, cs_timeline_season(&job->timeline, step), job->mask);
    cs_patches *patches = cs_find_patches(job->grid, job->mask, job->settings, &job->sifting);
    if (!cs_has_centres(job->settings, CS_CYCLONE_CLASS) || !cs_patches_have_class(patches, CS_CYCLONE_CLASS))
        return patches;
    cs_planes pressure;
    if (cs_fields_read(&job->fields, CS_PRESSURE_FIELD, step, &pressure, error))
        return cs_find_centres(&job->centres, patches, pressure.first);
    free(patches);
    return NULL;
}

static bool link_round(cs_tracking *job, int64_t first, int busy, cs_error *error) {
    const cs_world *world = job->world;
    const bool works = world->rank < busy;
    cs_patches *patches = works ? find_patches(job, first + world->rank, error) : NULL;
    const bool ok = cs_world_agree(world, (!works || patches) && check_disk(job, error), error);
    if (ok && works && world->rank > 0)
        cs_patches_send(patches, 0, world->comm);
    if (!ok || world->rank > 0) {
        free(patches);
        return ok;
    }
    for (int rank = 0; rank < busy; rank++)
        cs_patches_append(
            cs_linker_add(&job->linker, rank ? cs_patches_receive(rank, world->comm) : patches, first + rank),
            &job->patches);
    return true;
}

// The next step's patches. Their owners are events, or while weighing, one more than the cyclones' tracks.
static cs_patches *load_step(cs_tracking *job, pass which, int64_t step) {
    cs_patches *patches = cs_patches_load(&job->patches, &job->patches_read);
    for (cs_patch *patch = patches->patches; patch < patches->patches + patches->patch_count; patch++) {
        cs_track track;
        cs_spool_read(&job->linker.tracks, patch->owner, &track, 1);
        patch->owner = which == MEASURING                    ? track.event
                       : patch->class_id == CS_CYCLONE_CLASS ? patch->owner + 1
                                                             : 0;
        if (patch->host != CS_NO_HOST && step > track.last_step)
            *patch = (cs_patch){.host = CS_NO_HOST};
    }
    return cs_patches_divide(patches, job->grid);
}

static bool record(cs_tracking *job, int64_t step, const cs_patches *patches, cs_error *error) {
    cs_point_sums_add_visits(&job->sums, cs_timeline_season(&job->timeline, step), patches);
    if (!job->id_mask)
        return true;
    cs_patches_paint(patches, job->pixels, job->ids);
    return cs_mask_file_write(job->id_mask, step, cs_timeline_time(&job->timeline, step), job->ids, error);
}

// On rank 0: sends each rank its step, records them all, and returns its own.
static cs_patches *hand_out(cs_tracking *job, pass which, int64_t first, int busy, bool *ok,
                            cs_error *error) {
    cs_patches **steps = cs_alloc(busy, sizeof(cs_patches *)), *own = steps[0] = load_step(job, which, first);
    for (int rank = 1; rank < busy; rank++) {
        steps[rank] = load_step(job, which, first + rank);
        cs_patches_send(steps[rank], rank, job->world->comm);
    }
    for (int rank = 0; rank < busy; rank++) {
        *ok = *ok && (which != MEASURING || record(job, first + rank, steps[rank], error));
        if (rank > 0)
            free(steps[rank]);
    }
    free((void *)steps);
    *ok = *ok && check_disk(job, error);
    return own;
}

static void take_in(cs_tracking *job, pass which, int64_t step, const cs_sighting *sightings, int64_t count) {
    if (which == MEASURING)
        cs_catalogue_add_sightings(&job->catalogue, step, sightings, count);
    for (int64_t i = 0; which == WEIGHING && i < count; i++) {
        cs_track track = cs_whole_track(&job->linker.tracks, sightings[i].event - 1);
        track.peak_wind = fmax(track.peak_wind, sightings[i].vitals.wind);
        cs_spool_write(&job->linker.tracks, track.joined, &track, 1);
    }
}

static void hand_in(cs_tracking *job, pass which, int64_t first, int busy, const cs_sighting *own,
                    int64_t count) {
    MPI_Comm comm = job->world->comm;
    if (job->world->rank > 0) {
        cs_send(&count, sizeof count, 0, comm);
        cs_send(own, count * sizeof *own, 0, comm);
        return;
    }
    take_in(job, which, first, own, count);
    for (int rank = 1; rank < busy; rank++) {
        cs_receive(&count, sizeof count, rank, comm);
        cs_sighting *sightings = cs_alloc(count + 1, sizeof *sightings);
        cs_receive(sightings, count * sizeof *sightings, rank, comm);
        take_in(job, which, first + rank, sightings, count);
        free(sightings);
    }
}

static bool read_scene(cs_tracking *job, pass which, int64_t step, const cs_patches *patches, cs_scene *scene,
                       cs_error *error) {
    bool wanted[CS_FIELD_GROUPS] = {[CS_RAIN_FIELD] = true};
    for (const cs_patch *patch = patches->patches; patch < patches->patches + patches->patch_count; patch++) {
        if (!patch->owner)
            continue;
        wanted[CS_NAMED_FIELDS] = true;
        if (patch->class_id == CS_CYCLONE_CLASS)
            wanted[CS_PRESSURE_FIELD] = wanted[CS_WIND_FIELD] = true;
        else
            wanted[CS_TRANSPORT_FIELD] = true;
    }
    for (cs_field_group group = 0; group < CS_FIELD_GROUPS; group++)
        if (wanted[group] && (which == MEASURING || group == CS_WIND_FIELD) &&
            !cs_fields_read(&job->fields, group, step, &scene->planes[group], error))
            return false;
    return true;
}

static bool measure_round(cs_tracking *job, pass which, int64_t first, int busy, cs_error *error) {
    const cs_world *world = job->world;
    bool ok = true;
    if (world->rank < busy) {
        const int64_t step = first + world->rank;
        cs_patches *patches =
            world->rank ? cs_patches_receive(0, world->comm) : hand_out(job, which, first, busy, &ok, error);
        cs_scene scene = {job->grid, &job->quantities, .land = job->land};
        ok = ok && read_scene(job, which, step, patches, &scene, error);
        if (scene.planes[CS_RAIN_FIELD].first)
            cs_point_sums_add_rain(&job->sums, cs_timeline_season(&job->timeline, step), patches,
                                   scene.planes[CS_RAIN_FIELD].first);
        int64_t count;
        cs_sighting *sightings = cs_measure_step(&scene, patches, &count);
        hand_in(job, which, first, busy, sightings, count);
        free(sightings);
        free(patches);
    }
    return cs_world_agree(world, ok, error);
}

static bool run_pass(cs_tracking *job, pass which, cs_error *error) {
    static const char *const LABELS[] = {"Linking", "Finding peak winds", "Measuring"};
    const int64_t steps = job->timeline.steps.count;
    cs_progress progress = cs_progress_start(job->world->rank == 0, LABELS[which], 0, steps);
    job->patches_read = 0;
    bool ok = true;
    for (int64_t first = 0; first < steps && ok; first += job->world->size) {
        const int busy = CS_MIN(job->world->size, steps - first);
        ok = which == LINKING ? link_round(job, first, busy, error)
                              : measure_round(job, which, first, busy, error);
        cs_progress_update(&progress, first + busy, NULL);
    }
    cs_progress_clear(&progress);
    return ok;
}

bool cs_run_passes(cs_tracking *job, cs_error *error) {
    if (!run_pass(job, LINKING, error) || (job->settings->min_wind > 0 && !run_pass(job, WEIGHING, error)))
        return false;
    cs_allreduce(&job->sifting, sizeof job->sifting / sizeof(int64_t), MPI_INT64_T, MPI_SUM,
                 job->world->comm);
    job->catalogue.patches = job->sifting;
    if (job->world->rank == 0)
        cs_catalogue_admit(&job->catalogue, &job->linker.tracks);
    if (!run_pass(job, MEASURING, error))
        return false;
    cs_point_sums_reduce(&job->sums, job->world->comm);
    return true;
}
