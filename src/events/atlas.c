#include "src/events/atlas.h"

#include "core/base/memory.h"
#include "core/base/numeric.h"
#include "io/output/chart.h"
#include "io/output/classes.h"
#include "io/output/map.h"
#include "io/output/page.h"
#include "src/events/atlas_climate.h"

#include <stdlib.h>

// What keeps the page small for a series of any length.
enum { MOST_TRACKS = 400, MOST_TRACK_POINTS = 200, MOST_DOTS = 3000, MOST_BINS = 24 };

typedef enum { LIFETIME, AREA, LENGTH, SPEED, STATISTICS } statistic;

static const struct {
    const char *title, *label;
} HISTOGRAMS[STATISTICS] = {
    {"Lifetime", "Hours from the first step to the last"},
    {"Largest area", "Million km\xC2\xB2"},
    {"Greatest length", "km"},
    {"Mean speed", "m/s"},
};

static double value_of(const cs_event *event, statistic which) {
    return (double[]){event->lifetime_h, event->max_area_km2 / 1e6, event->max_length_km,
                      event->speed_m_per_s}[which];
}

// Steps `id`, from 0, through the events of one class.
static bool next_event(cs_catalogue *catalogue, int class_id, int64_t *id, cs_event *event) {
    while (++*id <= catalogue->events.count) {
        *event = cs_catalogue_event(catalogue, *id);
        if (event->track.class_id == class_id)
            return true;
    }
    return false;
}

static void write_histogram(FILE *out, cs_catalogue *catalogue, int class_id, statistic which) {
    cs_event event;
    double largest = NAN, counts[MOST_BINS + 1] = {0};
    for (int64_t id = 0; next_event(catalogue, class_id, &id, &event);)
        largest = fmax(largest, value_of(&event, which));
    if (isnan(largest))
        return;
    double width = cs_round_step(largest / MOST_BINS);
    // Lifetimes are whole steps; other widths would give some bars more of them than others.
    double step_h = catalogue->timeline->step_s / 3600;
    if (which == LIFETIME && step_h > 0)
        width = step_h * ceil(width / step_h);
    int bins = CS_MIN((int)(largest / width), MOST_BINS) + 1;
    for (int64_t id = 0; next_event(catalogue, class_id, &id, &event);)
        if (!isnan(value_of(&event, which)))
            counts[CS_MIN((int)(value_of(&event, which) / width), bins - 1)]++;
    cs_chart_histogram(out, HISTOGRAMS[which].title,
                       (cs_chart_axis){.label = HISTOGRAMS[which].label, .high = bins * width}, "Events",
                       cs_class_colour(class_id), counts, bins);
}

static void draw_track(const cs_geo_map *map, cs_catalogue *catalogue, const cs_event *event) {
    double lat[MOST_TRACK_POINTS], lon[MOST_TRACK_POINTS];
    int count = CS_MIN(event->steps, MOST_TRACK_POINTS);
    for (int i = 0; i < count; i++) {
        cs_shape shape =
            cs_catalogue_sighting(catalogue, event, i * (event->steps - 1) / CS_MAX(count - 1, 1)).shape;
        lat[i] = shape.lat;
        lon[i] = shape.lon;
    }
    cs_geo_map_track(map, lat, lon, count, cs_class_colour(event->track.class_id));
}

static void write_paths(FILE *out, cs_catalogue *catalogue, int class_id, const cs_coast *coast,
                        bool tracks) {
    int64_t count = cs_catalogue_count(catalogue, class_id);
    int64_t every = CS_CEIL_DIV(count, tracks ? MOST_TRACKS : MOST_DOTS), seen = 0;
    fprintf(out, "<figure class='%s'>", tracks ? "tracks" : "genesis");
    cs_page_element(out, "h3", "%s", tracks ? "Tracks; a dot marks the end" : "Genesis");
    if (every > 1)
        cs_page_element(out, "p class='note'", "One event in %lld is drawn.", (long long)every);
    cs_geo_map map = cs_geo_map_begin(out, catalogue->grid);
    cs_geo_map_coast(&map, coast);
    cs_event event;
    for (int64_t id = 0; next_event(catalogue, class_id, &id, &event);) {
        if (seen++ % every)
            continue;
        if (tracks)
            draw_track(&map, catalogue, &event);
        const cs_shape *dot = tracks ? &event.last : &event.first;
        cs_geo_map_dot(&map, dot->lat, dot->lon, cs_class_colour(class_id));
    }
    cs_geo_map_end(&map);
    fputs("</figure>\n", out);
}

int cs_atlas_facts(const cs_climatology *climatology, cs_fact facts[CS_MOST_FACTS]) {
    const cs_catalogue *catalogue = climatology->catalogue;
    const cs_census *census = climatology->census;
    const cs_fields *fields = catalogue->fields;
    const bool has_cyclones = cs_catalogue_count(catalogue, CS_CYCLONE_CLASS) > 0;
    int count = 0, incomplete = 0;
    for (int i = 0; i < census->year_count; i++)
        incomplete += !(census->years[i].coverage >= CS_COMPLETE_SHARE);
    if (census->dated)
        facts[count++] =
            (cs_fact){"Years", cs_format("%d of the %s calendar, %d of them incomplete", census->year_count,
                                         cs_calendar_name(catalogue->timeline->calendar), incomplete)};
    const bool at_lows =
        cs_has_centres(catalogue->settings, CS_CYCLONE_CLASS) && cs_fields_have(fields, CS_PRESSURE_FIELD);
    if (has_cyclones)
        facts[count++] = (cs_fact){"Centres", cs_copy_text(at_lows ? "pressure minima" : "centroids")};
    if (has_cyclones && fields->wind_level)
        facts[count++] =
            (cs_fact){"Wind level",
                      cs_format("%s%s", fields->wind_level,
                                strcmp(fields->wind_level, "10 m") == 0
                                    ? ""
                                    : "; categories and energy are defined for 10 m, so these are too high")};
    facts[count++] = (cs_fact){"Land", cs_copy_text(catalogue->land_source)};
    return count;
}

static void write_summary(FILE *out, const cs_climatology *climatology) {
    const cs_catalogue *catalogue = climatology->catalogue;
    const cs_events_settings *settings = catalogue->settings;
    const cs_timeline *timeline = catalogue->timeline;
    char first[CS_TIME_TEXT], last[CS_TIME_TEXT];
    fputs("<dl><dt>Masks</dt>", out);
    char *masks = cs_list_text(&settings->datadir);
    cs_page_element(out, "dd", "%s", masks);
    free(masks);
    fputs("<dt>Time steps</dt>", out);
    if (timeline->calendar)
        cs_page_element(out, "dd", "%lld, from %s to %s (%s calendar); gaps: %lld",
                        (long long)timeline->steps.count, cs_time_text(cs_timeline_time(timeline, 0), first),
                        cs_time_text(cs_timeline_time(timeline, timeline->steps.count - 1), last),
                        cs_calendar_name(timeline->calendar), (long long)timeline->gaps);
    else
        cs_page_element(out, "dd", "%lld, without times", (long long)timeline->steps.count);
    cs_fact facts[CS_MOST_FACTS + 1] = {{"Method", cs_events_method(settings)}};
    for (int i = 0, count = 1 + cs_atlas_facts(climatology, facts + 1); i < count; i++) {
        cs_page_element(out, "dt", "%s", facts[i].name);
        cs_page_element(out, "dd", "%s", facts[i].text);
        free(facts[i].text);
    }
    fputs("</dl>\n<div class='cards'>\n", out);
    for (int class_id = 1; class_id < CS_MAX_CLASSES; class_id++) {
        if (!catalogue->patches.seen[class_id])
            continue;
        char name[64], count[32], note[192];
        snprintf(name, sizeof name, "%s events", cs_class_title(class_id));
        snprintf(count, sizeof count, "%lld", (long long)cs_catalogue_count(catalogue, class_id));
        const cs_sifting *patches = &catalogue->patches;
        const long long small = patches->few_pixels[class_id] + patches->small[class_id],
                        tracks = cs_catalogue_tracks(catalogue, class_id);
        snprintf(note, sizeof note, "The thresholds dropped %lld of %lld patches, then %lld of %lld tracks",
                 small, (long long)patches->seen[class_id], tracks - cs_catalogue_count(catalogue, class_id),
                 tracks);
        cs_page_card(out, cs_class_colour(class_id), name, count, note);
    }
    fputs("</div>\n", out);
    if (!catalogue->events.count)
        cs_page_section(out, "No events", "The masks have no storms, or none that passes the thresholds.");
}

static bool write_comparison(FILE *out, const cs_climatology *climatology, const cs_coast *coast,
                             cs_error *error) {
    const cs_events_settings *settings = climatology->catalogue->settings;
    cs_page_element(out, "h2", "Compared with %s", settings->compare);
    cs_page_element(
        out, "p class='note'",
        "The intervals come from drawing each run's years again. The maps have no test of significance.");
    char **caveats = cs_comparison_caveats(climatology->earlier, climatology->census, settings);
    for (char **caveat = caveats; *caveat; caveat++) {
        cs_page_element(out, "p class='note'", "Note: %s.", *caveat);
        free(*caveat);
    }
    free((void *)caveats);
    for (int class_id = 1; class_id < climatology->census->classes; class_id++) {
        cs_page_element(out, "h2", "%s: changes", cs_class_title(class_id));
        cs_atlas_changes(out, climatology, class_id);
        if (!cs_atlas_maps(out, climatology, CS_FREQUENCY_CHANGE, class_id, true, coast, error))
            return false;
    }
    return true;
}

static bool write_class(FILE *out, const cs_climatology *climatology, int class_id, const cs_coast *coast,
                        cs_error *error) {
    cs_catalogue *catalogue = climatology->catalogue;
    char *explanation = cs_format(
        "%s An event that the series' ends, a gap or the grid's edge cuts short is counted as it was seen.",
        cs_has_centres(catalogue->settings, class_id)
            ? "Each event is one moving centre."
            : "Patches that overlap from step to step are one event, through splits and merges.");
    cs_page_section(out, cs_class_title(class_id), explanation);
    free(explanation);
    if (!cs_atlas_maps(out, climatology, CS_FREQUENCY, class_id, true, coast, error) ||
        !cs_atlas_maps(out, climatology, CS_RAIN_SHARE, class_id, false, coast, error))
        return false;
    cs_atlas_basins(out, climatology, class_id);
    write_paths(out, catalogue, class_id, coast, false);
    write_paths(out, catalogue, class_id, coast, true);
    fputs("<div class='panels'>\n", out);
    cs_atlas_cycles(out, climatology->census, class_id);
    for (statistic which = 0; which < STATISTICS; which++)
        write_histogram(out, catalogue, class_id, which);
    fputs("</div>\n", out);
    return true;
}

bool cs_atlas_write(FILE *out, const cs_climatology *climatology, const cs_coast *coast, cs_error *error) {
    cs_page_begin(out, "Tracked events");
    write_summary(out, climatology);
    if (climatology->earlier && !write_comparison(out, climatology, coast, error))
        return false;
    for (int class_id = 1; class_id < CS_MAX_CLASSES; class_id++)
        if (cs_catalogue_count(climatology->catalogue, class_id) &&
            !write_class(out, climatology, class_id, coast, error))
            return false;
    cs_page_end(out);
    return true;
}
