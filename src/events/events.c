// Two passes over the series, in rounds of one step a rank. In the first, the ranks find the patches and rank
// 0 links them. In the second, when it is known which tracks are events, rank 0 hands the patches out again
// to be measured. All that grows with the series waits on disk.
#include "src/events/events.h"

#include "core/base/memory.h"
#include "core/base/numeric.h"
#include "core/base/progress.h"
#include "io/output/classes.h"
#include "io/output/mask_file.h"
#include "io/output/text_file.h"
#include "io/sample/mask_folder.h"
#include "io/sample/matching.h"
#include "src/events/atlas.h"
#include "src/events/output_folder.h"

#include <stdlib.h>

// A dataset whose files must all be on the grid of the first mask.
typedef struct {
    cs_dataset *dataset;
    int64_t checked_file;
} series;

typedef struct {
    const cs_events_settings *settings;
    const cs_world *world;
    cs_claims *claims;
    cs_quantities quantities;
    series masks, fields;
    int64_t *fields_of; // by sample of the masks
    cs_timeline timeline;
    const cs_grid *grid;
    size_t pixels;
    uint8_t *mask;
    float *values;
    cs_sifting sifting;

    // On rank 0.
    cs_linker linker;
    cs_spool patches;
    int64_t patches_read;
    cs_catalogue catalogue;
    cs_coast coast;
    cs_mask_file *id_mask;
    int32_t *ids;
    char *datadir; // as it was named
} tracking;

static bool read_on_grid(const tracking *job, series *source, int64_t sample, cs_request request,
                         cs_error *error) {
    int file = source->dataset->samples[sample].file;
    if (file != source->checked_file) {
        cs_grid grid = {0};
        bool ok = cs_dataset_read_grid(source->dataset, file, &grid, error);
        if (ok && !cs_grids_line_up(&grid, job->grid))
            ok = cs_fail(error,
                         "%s/%s (%d x %d) is not on the grid of %s (%d x %d); bring all files to one grid "
                         "with climseg-data import",
                         source->dataset->folder, source->dataset->files[file].name, grid.height, grid.width,
                         job->masks.dataset->files[0].name, job->grid->height, job->grid->width);
        cs_grid_free(&grid);
        if (!ok)
            return false;
        source->checked_file = file;
    }
    return cs_dataset_read(source->dataset, sample, &request, error);
}

static bool link_round(tracking *job, int64_t first, int busy, cs_error *error) {
    const cs_world *world = job->world;
    bool works = world->rank < busy;
    bool ok = !works || read_on_grid(job, &job->masks, job->timeline.steps.samples[first + world->rank],
                                     (cs_request){.labels = job->mask}, error);
    ok = ok && cs_spool_check(&job->patches, error) && cs_spool_check(&job->linker.tracks, error);
    if (!cs_world_agree(world, ok, error))
        return false;
    if (!works)
        return true;
    cs_patches *patches = cs_find_patches(job->grid, job->mask, job->settings->min_pixels, &job->sifting);
    if (world->rank > 0) {
        cs_patches_send(patches, 0, world->comm);
        free(patches);
        return true;
    }
    for (int rank = 0; rank < busy; rank++) {
        if (rank > 0)
            patches = cs_patches_receive(rank, world->comm);
        cs_linker_add(&job->linker, patches, first + rank,
                      cs_timeline_continues(&job->timeline, first + rank));
        cs_patches_append(patches, &job->patches);
    }
    return true;
}

// The next step's patches, owned by their events.
static cs_patches *load_step(tracking *job) {
    cs_patches *patches = cs_patches_load(&job->patches, &job->patches_read);
    for (cs_patch *patch = patches->patches; patch < patches->patches + patches->patch_count; patch++) {
        cs_track track;
        cs_spool_read(&job->linker.tracks, patch->owner, &track, 1);
        patch->owner = track.event;
    }
    return patches;
}

static bool write_ids(tracking *job, int64_t step, const cs_patches *patches, cs_error *error) {
    int32_t *events = cs_alloc(patches->patch_count + 1, sizeof *events);
    for (int64_t i = 0; i < patches->patch_count; i++)
        events[i] = patches->patches[i].owner;
    cs_patches_paint(patches, events, job->pixels, job->ids);
    free(events);
    return cs_mask_file_write(job->id_mask, step, cs_timeline_time(&job->timeline, step), job->ids, error);
}

// On rank 0: sends each rank its step, records them all, and returns its own.
static cs_patches *hand_out(tracking *job, int64_t first, int busy, bool *ok, cs_error *error) {
    cs_patches **steps = cs_alloc(busy, sizeof(cs_patches *)), *own = steps[0] = load_step(job);
    for (int rank = 1; rank < busy; rank++) {
        steps[rank] = load_step(job);
        cs_patches_send(steps[rank], rank, job->world->comm);
    }
    for (int rank = 0; rank < busy; rank++) {
        cs_catalogue_add_visits(&job->catalogue, steps[rank]);
        *ok = *ok && (!job->id_mask || write_ids(job, first + rank, steps[rank], error));
        if (rank > 0)
            free(steps[rank]);
    }
    free(steps);
    *ok = *ok && cs_spool_check(&job->patches, error) && cs_spool_check(&job->linker.tracks, error) &&
          cs_catalogue_check(&job->catalogue, error);
    return own;
}

static void hand_in(tracking *job, int64_t first, int busy, const cs_sighting *own, int64_t count) {
    MPI_Comm comm = job->world->comm;
    if (job->world->rank > 0) {
        cs_send(&count, sizeof count, 0, comm);
        cs_send(own, count * sizeof *own, 0, comm);
        return;
    }
    cs_catalogue_add_sightings(&job->catalogue, first, own, count);
    for (int rank = 1; rank < busy; rank++) {
        cs_receive(&count, sizeof count, rank, comm);
        cs_sighting *sightings = cs_alloc(count + 1, sizeof *sightings);
        cs_receive(sightings, count * sizeof *sightings, rank, comm);
        cs_catalogue_add_sightings(&job->catalogue, first + rank, sightings, count);
        free(sightings);
    }
}

static bool measure_round(tracking *job, int64_t first, int busy, cs_error *error) {
    const cs_world *world = job->world;
    bool ok = true;
    if (world->rank < busy) {
        cs_patches *patches =
            world->rank ? cs_patches_receive(0, world->comm) : hand_out(job, first, busy, &ok, error);
        double summed_seconds[CS_MAX_CHANNELS] = {0};
        if (ok && job->quantities.count && patches->patch_count)
            ok = read_on_grid(job, &job->fields,
                              job->fields_of[job->timeline.steps.samples[first + world->rank]],
                              (cs_request){.fields = job->values, .summed_seconds = summed_seconds}, error);
        int64_t count;
        cs_sighting *sightings = cs_measure_step(job->grid, patches, &job->quantities, job->values, &count);
        for (int64_t i = 0; i < count; i++)
            cs_quantities_to_rates(&job->quantities, summed_seconds, sightings[i].values);
        hand_in(job, first, busy, sightings, count);
        free(sightings);
        free(patches);
    }
    return cs_world_agree(world, ok, error);
}

static bool run_pass(tracking *job, const char *label,
                     bool (*run_round)(tracking *, int64_t, int, cs_error *), cs_error *error) {
    int64_t steps = job->timeline.steps.count;
    cs_progress progress = cs_progress_start(job->world->rank == 0, label, 0, steps);
    bool ok = true;
    for (int64_t first = 0; first < steps && ok; first += job->world->size) {
        int busy = CS_MIN(job->world->size, steps - first);
        ok = run_round(job, first, busy, error);
        cs_progress_update(&progress, first + busy, NULL);
    }
    cs_progress_clear(&progress);
    return ok;
}

static bool open_fields(tracking *job, cs_error *error) {
    const cs_events_settings *settings = job->settings;
    cs_selection selection =
        cs_selection_of(&settings->archive, settings->fields.count ? &settings->fields : &settings->datadir,
                        &settings->channels);
    // A mean may be stamped outside the dates of the steps that it belongs to.
    selection.start = selection.end = NULL;
    cs_dataset *fields = cs_dataset_open(
        &selection, &(cs_dataset_options){.channels = &job->quantities.channels}, job->world, error);
    if (!fields) {
        if (!settings->fields.count)
            cs_error_prefix(error, "without --fields, the fields are looked for in --datadir");
        return false;
    }
    job->fields = (series){fields, -1};
    if (job->world->rank == 0)
        fputs(fields->matches, stdout);
    cs_quantities_name_columns(&job->quantities, fields);
    job->values = cs_alloc(fields->channels.count * job->pixels, sizeof *job->values);
    job->fields_of = cs_match_samples(job->masks.dataset, &job->timeline.steps, fields, "fields", error);
    return job->fields_of != NULL;
}

static bool open_inputs(tracking *job, cs_error *error) {
    const cs_events_settings *settings = job->settings;
    job->datadir = cs_list_text(&settings->datadir);
    if (!cs_check_assignments(&settings->channels, error) ||
        !cs_quantities_parse(&job->quantities, settings->quantities, error))
        return false;
    if (settings->fields.count && !job->quantities.count)
        return cs_fail_usage(error, "--fields is not used; name fields with --minimum, --maximum or --total");
    cs_dataset_options options = {
        .need_labels = true, .label_id = settings->label_id, .classes = CS_MAX_CLASSES, .masks = true};
    const cs_selection selection =
        cs_selection_of(&settings->archive, &settings->datadir, &settings->channels);
    job->masks = (series){cs_dataset_open(&selection, &options, job->world, error), 0};
    if (!job->masks.dataset ||
        !cs_timeline_make(&job->timeline, job->masks.dataset, settings->max_gap, error))
        return false;
    free(cs_model_of_masks(job->masks.dataset, NULL));
    job->grid = &job->masks.dataset->grid;
    if (job->grid->height == 1 || job->grid->width == 1)
        return cs_fail(error,
                       "%s: its grid of %d x %d points has no areas; use at least two rows and columns",
                       job->datadir, job->grid->height, job->grid->width);
    job->pixels = (size_t)job->grid->height * job->grid->width;
    job->mask = cs_alloc(job->pixels, 1);
    return !job->quantities.count || open_fields(job, error);
}

static bool open_outputs(tracking *job, cs_error *error) {
    const cs_events_settings *settings = job->settings;
    if (cs_is_among_paths(&settings->datadir, settings->output) ||
        cs_is_among_paths(&settings->fields, settings->output))
        return cs_fail_usage(error, "--output %s is also an input; name another folder", settings->output);
    if (!job->timeline.calendar && job->timeline.steps.count > 1)
        cs_warn("%s has no times, so its samples are taken as even steps in the order of their names",
                job->datadir);
    job->catalogue =
        (cs_catalogue){.grid = job->grid, .timeline = &job->timeline, .quantities = &job->quantities};
    bool ok = cs_coast_read(&job->coast, settings->coastlines, error) &&
              cs_events_folder_claim(job->claims, settings, error) &&
              cs_spool_open(&job->patches, settings->output, 1, error) &&
              cs_spool_open(&job->linker.tracks, settings->output, sizeof(cs_track), error) &&
              cs_catalogue_open(&job->catalogue, settings->output, error);
    if (!ok || !settings->id_mask)
        return ok;
    char *path = cs_path_join(settings->output, CS_EVENT_IDS_NAME);
    char *method = cs_format("--min-pixels %d --min-steps %d", settings->min_pixels, settings->min_steps);
    const cs_attribute attributes[] = {
        {"title", "Tracked events"}, {"input", job->datadir}, {"method", method}, {0}};
    cs_mask_layout layout = {.grid = job->grid, .calendar = job->timeline.calendar, .attributes = attributes};
    job->id_mask = cs_mask_file_create(path, &layout, error);
    job->ids = cs_alloc(job->pixels, sizeof *job->ids);
    free(path);
    free(method);
    return job->id_mask != NULL;
}

static void print_summary(const tracking *job) {
    const cs_events_settings *settings = job->settings;
    const cs_catalogue *catalogue = &job->catalogue;
    printf("Time steps: %lld\n", (long long)job->timeline.steps.count);
    if (!isnan(job->timeline.step_s))
        printf("Usual step: %g h\nGaps: %lld\n", job->timeline.step_s / 3600, (long long)job->timeline.gaps);
    for (int class_id = 1; class_id < CS_MAX_CLASSES; class_id++)
        if (catalogue->patches.seen[class_id])
            printf("%s: %lld events; --min-pixels %d dropped %lld of %lld patches; --min-steps %d dropped "
                   "%lld of "
                   "%lld tracks\n",
                   cs_class_name(class_id), (long long)cs_catalogue_count(catalogue, class_id),
                   settings->min_pixels, (long long)catalogue->patches.dropped[class_id],
                   (long long)catalogue->patches.seen[class_id], settings->min_steps,
                   (long long)catalogue->tracks.dropped[class_id],
                   (long long)catalogue->tracks.seen[class_id]);
    printf("Events: %lld, in %s/events.csv\nPage: %s/index.html\n", (long long)catalogue->events.count,
           settings->output, settings->output);
}

// The earlier outputs go only when all the new ones are written.
static bool write_outputs(tracking *job, cs_error *error) {
    static const struct {
        const char *name;
        void (*write)(FILE *, cs_catalogue *);
    } TABLES[] = {{"tracks.csv", cs_catalogue_write_tracks},
                  {"events.csv", cs_catalogue_write_events},
                  {"tracks.geojson", cs_catalogue_write_geojson}};
    const char *folder = job->settings->output;
    job->catalogue.patches = job->sifting;
    cs_catalogue_summarise(&job->catalogue);
    cs_text_file files[CS_COUNT(TABLES) + 1] = {0}, *page = &files[CS_COUNT(TABLES)];
    bool ok = !job->id_mask || cs_mask_file_flush(job->id_mask, error);
    for (int i = 0; ok && i < CS_COUNT(TABLES); i++) {
        ok = cs_text_file_open(&files[i], folder, TABLES[i].name, error);
        if (ok)
            TABLES[i].write(files[i].out, &job->catalogue);
        ok = ok && cs_text_file_flush(&files[i], error);
    }
    ok = ok && cs_text_file_open(page, folder, "index.html", error) &&
         cs_atlas_write(page->out, &job->catalogue, job->settings, &job->coast, error) &&
         cs_text_file_flush(page, error) && cs_catalogue_check(&job->catalogue, error);
    if (ok)
        cs_events_folder_clear(job->settings);
    ok = cs_mask_file_close(job->id_mask, ok, error);
    job->id_mask = NULL;
    for (int i = 0; i < CS_COUNT(files); i++)
        ok = cs_text_file_close(&files[i], ok, error);
    if (ok)
        print_summary(job);
    return ok;
}

static bool run(tracking *job, cs_error *error) {
    const cs_world *world = job->world;
    bool first = world->rank == 0;
    if (!open_inputs(job, error) || !cs_world_agree(world, !first || open_outputs(job, error), error) ||
        !run_pass(job, "Linking", link_round, error))
        return false;
    cs_allreduce(&job->sifting, sizeof job->sifting / sizeof(int64_t), MPI_INT64_T, MPI_SUM, world->comm);
    if (first)
        cs_catalogue_admit(&job->catalogue, &job->linker.tracks, job->settings->min_steps);
    return run_pass(job, "Measuring", measure_round, error) &&
           cs_world_agree(world, !first || write_outputs(job, error), error);
}

bool cs_track_events(const cs_events_settings *settings, const cs_job *launch, cs_error *error) {
    tracking *job = cs_alloc(1, sizeof *job);
    job->settings = settings;
    job->world = launch->world;
    job->claims = launch->claims;
    bool ok = run(job, error);
    cs_mask_file_close(job->id_mask, false, error);
    cs_catalogue_close(&job->catalogue);
    cs_linker_free(&job->linker);
    cs_spool_close(&job->patches);
    cs_coast_free(&job->coast);
    cs_dataset_close(job->fields.dataset);
    cs_dataset_close(job->masks.dataset);
    free(job->timeline.steps.samples);
    free(job->fields_of);
    free(job->mask);
    free(job->values);
    free(job->ids);
    free(job->datadir);
    free(job);
    return ok;
}
