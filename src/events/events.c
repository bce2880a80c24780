#include "src/events/events.h"

#include "core/base/memory.h"
#include "io/sample/mask_folder.h"
#include "src/events/land.h"
#include "src/events/output_folder.h"
#include "src/events/outputs.h"
#include "src/events/passes.h"

#include <stdlib.h>

static bool check_settings(const cs_events_settings *settings, cs_error *error) {
    if (cs_is_among_paths(&settings->datadir, settings->output) ||
        cs_is_among_paths(&settings->fields, settings->output) ||
        (settings->compare && cs_same_file(settings->compare, settings->output)))
        return cs_fail_usage(error, "--output %s is also an input; name another folder", settings->output);
    if (settings->max_genesis_latitude < 90 && settings->linking == CS_LINK_BY_OVERLAP)
        return cs_fail_usage(
            error, "--max-genesis-latitude needs cyclones with centres; leave out --linking overlap");
    return cs_check_assignments(&settings->channels, error);
}

static bool open_inputs(cs_tracking *job, cs_error *error) {
    const cs_events_settings *settings = job->settings;
    job->datadir = cs_list_text(&settings->datadir);
    if (!cs_world_agree(job->world, check_settings(settings, error), error) ||
        !cs_quantities_parse(&job->quantities, settings->quantities, error))
        return false;
    cs_dataset_options options = {
        .need_labels = true, .label_id = settings->label_id, .classes = CS_MAX_CLASSES, .masks = true};
    const cs_selection selection =
        cs_selection_of(&settings->archive, &settings->datadir, &settings->channels);
    cs_dataset *masks = cs_dataset_open(&selection, &options, job->world, error);
    job->masks = (cs_gridded_series){masks, .masks = masks};
    if (!masks || !cs_timeline_make(&job->timeline, masks, settings->max_gap, error))
        return false;
    free(cs_model_of_masks(masks, NULL));
    job->grid = &masks->grid;
    if (job->grid->height == 1 || job->grid->width == 1)
        return cs_fail(error,
                       "%s: its grid of %d x %d points has no areas; use at least two rows and columns",
                       job->datadir, job->grid->height, job->grid->width);
    job->sums.pixels = job->pixels = (size_t)job->grid->height * job->grid->width;
    job->mask = cs_alloc(job->pixels, 1);
    job->centres = (cs_centre_finder){job->grid, .settings = settings};
    return cs_fields_open(&job->fields, settings, &job->timeline, &job->quantities, error);
}

static bool find_land(cs_tracking *job, cs_error *error) {
    cs_planes shares;
    if (!cs_coast_read(&job->coast, job->settings->coastlines, error) ||
        !cs_fields_read(&job->fields, CS_LAND_FIELD, 0, &shares, error))
        return false;
    if (shares.first) {
        job->land = cs_land_from_shares(job->grid, shares.first);
        job->catalogue.land_source =
            cs_format("from %s", job->fields.groups[CS_LAND_FIELD].series.dataset->channels.names[0]);
        return true;
    }
    const bool named = job->settings->coastlines != NULL;
    cs_coast packaged = {0};
    if (!named && !cs_coast_read_land(&packaged, error))
        return false;
    job->land = cs_land_from_outlines(job->grid, named ? &job->coast : &packaged);
    job->catalogue.land_source =
        job->land ? cs_format("from %s", named ? job->settings->coastlines : "Natural Earth")
                  : cs_copy_text("not known, so no landfalls; give a land mask in --fields, or land polygons "
                                 "as --coastlines");
    cs_coast_free(&packaged);
    return true;
}

static void share_land(cs_tracking *job) {
    bool known = job->land != NULL;
    cs_broadcast(&known, sizeof known, 0, job->world->comm);
    if (known && !job->land)
        job->land = cs_alloc(job->pixels, 1);
    if (known)
        cs_broadcast(job->land, job->pixels, 0, job->world->comm);
}

static bool open_outputs(cs_tracking *job, cs_claims *claims, cs_error *error) {
    const cs_events_settings *settings = job->settings;
    if (!job->timeline.calendar && job->timeline.steps.count > 1)
        cs_warn("%s has no times, so its samples are taken as even steps in the order of their names",
                job->datadir);
    job->catalogue =
        (cs_catalogue){job->grid, settings, &job->timeline, &job->fields, .quantities = &job->quantities};
    if (!find_land(job, error) ||
        (settings->compare && !cs_earlier_run_read(&job->earlier, settings->compare, job->grid, error)))
        return false;
    job->linker = (cs_linker){settings, .timeline = &job->timeline};
    job->catalogue.land = job->land;
    const bool ok = cs_events_folder_claim(claims, settings, error) &&
                    cs_spool_open(&job->patches, settings->output, 1, error) &&
                    cs_spool_open(&job->linker.tracks, settings->output, sizeof(cs_track), error) &&
                    cs_catalogue_open(&job->catalogue, settings->output, error);
    if (!ok || !settings->id_mask)
        return ok;
    char *path = cs_path_join(settings->output, CS_EVENT_IDS_NAME), *method = cs_events_method(settings);
    const cs_attribute attributes[] = {
        {"title", "Tracked events"}, {"input", job->datadir}, {"method", method}, {0}};
    cs_mask_layout layout = {.grid = job->grid, .calendar = job->timeline.calendar, .attributes = attributes};
    job->id_mask = cs_mask_file_create(path, &layout, error);
    job->ids = cs_alloc(job->pixels, sizeof *job->ids);
    free(path);
    free(method);
    return job->id_mask != NULL;
}

static bool run(cs_tracking *job, cs_claims *claims, cs_error *error) {
    const cs_world *world = job->world;
    const bool first = world->rank == 0;
    if (!open_inputs(job, error) || !cs_world_agree(world, !first || open_outputs(job, claims, error), error))
        return false;
    share_land(job);
    return cs_run_passes(job, error) &&
           cs_world_agree(world, !first || cs_events_write_outputs(job, error), error);
}

bool cs_track_events(const cs_events_settings *settings, const cs_job *launch, cs_error *error) {
    cs_tracking *job = cs_alloc(1, sizeof *job);
    job->settings = settings;
    job->world = launch->world;
    const bool ok = run(job, launch->claims, error);
    cs_mask_file_close(job->id_mask, false, error);
    cs_catalogue_close(&job->catalogue);
    cs_linker_free(&job->linker);
    cs_spool_close(&job->patches);
    cs_coast_free(&job->coast);
    cs_earlier_run_free(&job->earlier);
    cs_point_sums_free(&job->sums);
    cs_centre_finder_free(&job->centres);
    cs_fields_close(&job->fields);
    cs_dataset_close(job->masks.dataset);
    free(job->timeline.steps.samples);
    free(job->land);
    free(job->mask);
    free(job->ids);
    free(job->datadir);
    free(job);
    return ok;
}
