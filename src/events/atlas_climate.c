#include "src/events/atlas_climate.h"

#include "core/base/memory.h"
#include "io/output/chart.h"
#include "io/output/classes.h"
#include "io/output/map.h"
#include "io/output/page.h"

#include <stdlib.h>

static const struct {
    const char *kind, *title, *label, *short_label;
} MAPS[CS_CLIMATE_MAPS] = {
    {"frequency", "Frequency", "Time steps inside an event (%)", "Time steps (%)"},
    {"rain", "Share of the rain", "Rain that falls inside events (%)", "Rain (%)"},
    {"change", "Change in frequency", "This run minus the other (% of time steps)", "Change (% of steps)"}};

static float *percent_of(const cs_climatology *climatology, cs_climate_map map, int class_id,
                         cs_season season) {
    float *plane = cs_alloc(climatology->sums->pixels, sizeof *plane);
    cs_climatology_map(climatology, map, class_id, season, plane);
    for (size_t i = 0; i < climatology->sums->pixels; i++)
        plane[i] *= 100;
    return plane;
}

static cs_shade_range range_of(cs_climate_map map, const float *plane, size_t pixels) {
    return (map == CS_FREQUENCY_CHANGE ? cs_diverging_range_of : cs_shade_range_of)(plane, pixels);
}

static bool draw(cs_geo_map map, const float *plane, cs_shade_range range, const char *label,
                 const cs_coast *coast, cs_error *error) {
    const bool ok = cs_geo_map_field(&map, plane, range, label, error);
    cs_geo_map_coast(&map, coast);
    cs_geo_map_end(&map);
    fputs("</figure>\n", map.out);
    return ok;
}

// They share one scale.
static bool draw_seasons(FILE *out, const cs_climatology *climatology, cs_climate_map map, int class_id,
                         const cs_coast *coast, cs_error *error) {
    float *planes[CS_WHOLE_SERIES] = {0};
    cs_shade_range range = {0};
    for (cs_season season = 0; season < CS_WHOLE_SERIES; season++) {
        if (!cs_climatology_has(climatology, map, season))
            continue;
        planes[season] = percent_of(climatology, map, class_id, season);
        const cs_shade_range own = range_of(map, planes[season], climatology->sums->pixels);
        range = (cs_shade_range){fmin(range.low, own.low), fmax(range.high, own.high), own.diverging};
    }
    bool ok = true;
    fputs("<div class='panels'>\n", out);
    for (cs_season season = 0; season < CS_WHOLE_SERIES; season++) {
        if (ok && planes[season]) {
            fputs("<figure class='season'>", out);
            cs_page_element(out, "h3", "%s in %s (%lld steps)", MAPS[map].title, cs_season_name(season),
                            (long long)climatology->census->steps[season]);
            ok = draw(cs_geo_map_begin_small(out, climatology->catalogue->grid), planes[season], range,
                      MAPS[map].short_label, coast, error);
        }
        free(planes[season]);
    }
    fputs("</div>\n", out);
    return ok;
}

bool cs_atlas_maps(FILE *out, const cs_climatology *climatology, cs_climate_map map, int class_id,
                   bool seasons, const cs_coast *coast, cs_error *error) {
    if (!cs_climatology_has(climatology, map, CS_WHOLE_SERIES))
        return true;
    float *plane = percent_of(climatology, map, class_id, CS_WHOLE_SERIES);
    fprintf(out, "<figure class='%s'><h3>%s</h3>\n", MAPS[map].kind, MAPS[map].title);
    const bool ok = draw(cs_geo_map_begin(out, climatology->catalogue->grid), plane,
                         range_of(map, plane, climatology->sums->pixels), MAPS[map].label, coast, error);
    free(plane);
    return ok && (!seasons || !climatology->census->dated ||
                  draw_seasons(out, climatology, map, class_id, coast, error));
}

void cs_atlas_cycles(FILE *out, const cs_census *census, int class_id) {
    if (isnan(census->years[0].coverage))
        return;
    double months[CS_MONTHS], rates[CS_MONTHS];
    for (int month = 0; month < CS_MONTHS; month++) {
        months[month] = month + 1;
        rates[month] = census->months_covered[month] > 0
                           ? census->by_month[class_id][month] / census->months_covered[month]
                           : NAN;
    }
    cs_chart_lines(out, "Annual cycle", (cs_chart_axis){"Month", 0.5, CS_MONTHS + 0.5, .whole = true},
                   (cs_chart_axis){.label = "Events that begin in a whole month"},
                   &(cs_series){"Mean over the time covered", cs_class_colour(class_id), false, CS_MONTHS,
                                months, rates, NULL},
                   1);

    const int count = census->year_count;
    double *years = cs_alloc(3 * (size_t)count, sizeof *years), *complete = years + count,
           *incomplete = complete + count;
    for (int i = 0; i < count; i++) {
        double events = 0;
        for (int basin = 0; basin < CS_BASINS; basin++)
            events += census->years[i].totals[class_id][basin].count;
        years[i] = census->years[i].year;
        complete[i] = census->years[i].coverage >= CS_COMPLETE_SHARE ? events : NAN;
        incomplete[i] = isnan(complete[i]) ? events : NAN;
    }
    cs_chart_lines(
        out, "Counts by year", (cs_chart_axis){"Year", years[0] - 0.5, years[count - 1] + 0.5, .whole = true},
        (cs_chart_axis){.label = "Events", .whole = true},
        (cs_series[]){{"Complete years", cs_class_colour(class_id), false, count, years, complete, NULL},
                      {"Incomplete years", "#8995a1", true, count, years, incomplete, NULL}},
        2);
    free(years);
}

static void begin_basin_row(FILE *out, int basin) {
    fputs("<tr>", out);
    cs_page_element(out, "td", "%s", basin == CS_ALL_BASINS ? "All basins" : cs_basin_title(basin));
}

void cs_atlas_basins(FILE *out, const cs_climatology *climatology, int class_id) {
    const cs_census *census = climatology->census;
    const cs_catalogue *catalogue = climatology->catalogue;
    const bool timed = !isnan(catalogue->timeline->step_s),
               has_energy = class_id == CS_CYCLONE_CLASS && catalogue->fields->wind_level;
    fputs("<figure class='basins'><h3>By the basin where they began</h3><table>\n", out);
    cs_page_headings(out, (const char *[]){"Basin", "Events", "Cut short", "Landfalls", "Storm days",
                                           has_energy ? "Energy (10\u2074 kt\u00b2)" : NULL, NULL});
    for (int basin = 0; basin < CS_BASINS; basin++) {
        cs_storm_totals sum = {0};
        for (const cs_census_year *year = census->years; year < census->years + census->year_count; year++) {
            const cs_storm_totals *own = &year->totals[class_id][basin];
            sum = (cs_storm_totals){sum.count + own->count, sum.days + own->days, sum.energy + own->energy,
                                    sum.landfalls + own->landfalls, sum.cut_short + own->cut_short};
        }
        if (!census->reaches[basin])
            continue;
        begin_basin_row(out, basin);
        cs_page_number(out, sum.count, 0);
        cs_page_number(out, sum.cut_short, 0);
        cs_page_number(out, catalogue->land ? sum.landfalls : NAN, 0);
        cs_page_number(out, timed ? sum.days : NAN, 1);
        if (has_energy)
            cs_page_number(out, timed ? sum.energy : NAN, 1);
        fputs("</tr>\n", out);
    }
    fputs("</table></figure>\n", out);
}

void cs_atlas_changes(FILE *out, const cs_climatology *climatology, int class_id) {
    fputs("<figure class='changes'><h3>Events a year</h3><table>\n", out);
    cs_page_headings(
        out, (const char *[]){"Basin", "The other run", "This run", "Change", "95% from", "to", NULL});
    for (int basin = 0; basin <= CS_ALL_BASINS; basin++) {
        if (basin < CS_BASINS && !climatology->census->reaches[basin])
            continue;
        const cs_count_change change =
            cs_count_change_of(climatology->earlier, climatology->census, class_id, basin);
        const double numbers[] = {change.before, change.now, change.now - change.before, change.low,
                                  change.high};
        begin_basin_row(out, basin);
        for (int i = 0; i < CS_COUNT(numbers); i++)
            cs_page_number(out, numbers[i], 1);
        fputs("</tr>\n", out);
    }
    fputs("</table></figure>\n", out);
}
