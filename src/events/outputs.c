#include "src/events/outputs.h"

#include "io/output/classes.h"
#include "io/output/text_file.h"
#include "src/events/atlas.h"
#include "src/events/output_folder.h"

#include <stdlib.h>

static void print_class(const cs_catalogue *catalogue, int class_id) {
    const cs_events_settings *settings = catalogue->settings;
    printf("%s: %lld events; --min-pixels %d dropped %lld of %lld patches; --min-steps %d dropped %lld of "
           "%lld tracks\n",
           cs_class_name(class_id), (long long)cs_catalogue_count(catalogue, class_id), settings->min_pixels,
           (long long)catalogue->patches.few_pixels[class_id], (long long)catalogue->patches.seen[class_id],
           settings->min_steps, (long long)catalogue->tracks[class_id][CS_FEW_STEPS],
           (long long)cs_catalogue_tracks(catalogue, class_id));
    char *losses = cs_catalogue_losses(catalogue, class_id);
    if (losses[0])
        printf("  %s\n", losses);
    free(losses);
}

static void print_changes(const cs_climatology *climatology) {
    const cs_events_settings *settings = climatology->catalogue->settings;
    for (int class_id = 1; class_id < climatology->census->classes; class_id++) {
        const cs_count_change change =
            cs_count_change_of(climatology->earlier, climatology->census, class_id, CS_ALL_BASINS);
        printf("Change in %s events a year: %+.2f, from %.2f to %.2f", cs_class_name(class_id),
               change.now - change.before, change.before, change.now);
        if (!isnan(change.low))
            printf("; 95%% over years: %+.2f .. %+.2f", change.low, change.high);
        putchar('\n');
    }
    char **caveats = cs_comparison_caveats(climatology->earlier, climatology->census, settings);
    for (char **caveat = caveats; *caveat; caveat++) {
        cs_warn("--compare: %s", *caveat);
        free(*caveat);
    }
    free((void *)caveats);
}

static void print_summary(const cs_tracking *job, const cs_climatology *climatology) {
    printf("Time steps: %lld\n", (long long)job->timeline.steps.count);
    if (!isnan(job->timeline.step_s))
        printf("Usual step: %g h\nGaps: %lld\n", job->timeline.step_s / 3600, (long long)job->timeline.gaps);
    for (int class_id = 1; class_id < CS_MAX_CLASSES; class_id++)
        if (job->sifting.seen[class_id])
            print_class(&job->catalogue, class_id);
    cs_fact facts[CS_MOST_FACTS];
    for (int i = 0, count = cs_atlas_facts(climatology, facts); i < count; i++) {
        printf("%s: %s\n", facts[i].name, facts[i].text);
        free(facts[i].text);
    }
    if (climatology->earlier)
        print_changes(climatology);
    printf("Events: %lld, in %s/events.csv\nPage: %s/index.html\n", (long long)job->catalogue.events.count,
           job->settings->output, job->settings->output);
}

static bool write_text(const cs_tracking *job, const cs_climatology *climatology, cs_events_text which,
                       FILE *out, cs_error *error) {
    if (which == CS_EVENTS_TABLE)
        cs_catalogue_write_events(out, climatology->catalogue);
    else if (which == CS_TRACKS_TABLE)
        cs_catalogue_write_tracks(out, climatology->catalogue);
    else if (which == CS_TRACKS_GEOJSON)
        cs_catalogue_write_geojson(out, climatology->catalogue);
    else if (which == CS_SUMMARY_TABLE)
        cs_census_write(out, climatology->census, climatology->catalogue);
    else if (which == CS_COMPARISON_TABLE)
        cs_comparison_write(out, climatology->earlier, climatology->census);
    return which != CS_EVENTS_PAGE || cs_atlas_write(out, climatology, &job->coast, error);
}

bool cs_events_write_outputs(cs_tracking *job, cs_error *error) {
    const cs_events_settings *settings = job->settings;
    cs_catalogue_summarise(&job->catalogue);
    cs_census *census = cs_census_take(&job->catalogue);
    const cs_climatology climatology = {&job->catalogue, census, &job->sums,
                                        settings->compare ? &job->earlier : NULL};
    cs_text_file files[CS_EVENTS_TEXTS] = {0};
    bool ok = !job->id_mask || cs_mask_file_flush(job->id_mask, error);
    for (cs_events_text which = 0; ok && which < cs_events_text_count(settings); which++)
        ok = cs_text_file_open(&files[which], settings->output, cs_events_text_name(which), error) &&
             write_text(job, &climatology, which, files[which].out, error) &&
             cs_text_file_flush(&files[which], error);
    char *path = cs_path_join(settings->output, CS_CLIMATOLOGY_NAME);
    cs_replacement maps;
    const bool begun = ok && cs_replacement_begin(&maps, path, error);
    ok = begun && cs_climatology_write(&climatology, &maps, error) &&
         cs_catalogue_check(&job->catalogue, error);
    if (ok)
        cs_events_folder_clear(settings);
    ok = cs_mask_file_close(job->id_mask, ok, error);
    job->id_mask = NULL;
    ok = begun && cs_replacement_end(&maps, ok, error);
    for (int i = 0; i < CS_EVENTS_TEXTS; i++)
        ok = cs_text_file_close(&files[i], ok, error);
    if (ok)
        print_summary(job, &climatology);
    free(path);
    cs_census_free(census);
    return ok;
}
