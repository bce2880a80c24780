#include "src/events/census.h"

#include "core/base/memory.h"
#include "io/output/classes.h"
#include "io/output/text.h"

#include <stdlib.h>

// The length of `months` from the start of this one.
static double seconds_of(cs_calendar calendar, int year, int month, int months) {
    cs_time start, end;
    const int after = month - 1 + months;
    return cs_time_from_date(calendar, (cs_date){year, month, .day = 1}, &start) &&
                   cs_time_from_date(
                       calendar, (cs_date){year + after / CS_MONTHS, after % CS_MONTHS + 1, .day = 1}, &end)
               ? (double)(end.seconds - start.seconds)
               : NAN;
}

static cs_date date_of(const cs_timeline *timeline, int64_t step) {
    return timeline->calendar ? cs_time_date(cs_timeline_time(timeline, step)) : (cs_date){.month = 1};
}

static void cover(cs_census *census, const cs_timeline *timeline) {
    for (int64_t step = 0; step < timeline->steps.count; step++) {
        const cs_date date = date_of(timeline, step);
        if (!census->year_count || census->years[census->year_count - 1].year != date.year) {
            census->years = cs_grow(census->years, census->year_count, sizeof *census->years);
            census->years[census->year_count++] = (cs_census_year){.year = date.year};
        }
        const double seconds = cs_timeline_span(timeline, step);
        const double of_year = census->dated
                                   ? seconds / seconds_of(timeline->calendar, date.year, 1, CS_MONTHS)
                                   : NAN,
                     of_month = census->dated
                                    ? seconds / seconds_of(timeline->calendar, date.year, date.month, 1)
                                    : NAN;
        census->years[census->year_count - 1].coverage += of_year;
        census->months_covered[date.month - 1] += of_month;
        census->years_covered[CS_WHOLE_SERIES] += of_year;
        if (census->dated) {
            census->years_covered[cs_timeline_season(timeline, step)] += of_month / 3;
            census->steps[cs_timeline_season(timeline, step)]++;
        }
    }
    census->steps[CS_WHOLE_SERIES] = timeline->steps.count;
    // A year's last step may reach into the next.
    for (cs_census_year *year = census->years; year < census->years + census->year_count; year++)
        year->coverage = year->coverage > 1 ? 1 : year->coverage;
}

static void find_basins(cs_census *census, const cs_grid *grid) {
    const int rows = CS_CEIL_DIV(grid->height, 180), columns = CS_CEIL_DIV(grid->width, 360);
    for (int row = 0; row < grid->height; row += rows)
        for (int column = 0; column < grid->width; column += columns)
            census->reaches[cs_basin_at(grid->lat[row], grid->lon[column])] = true;
}

static void count(cs_census *census, cs_census_year *year, const cs_event *event,
                  const cs_timeline *timeline) {
    const int64_t class_id = event->track.class_id;
    cs_storm_totals *totals = &year->totals[class_id][event->basin];
    totals->count++;
    totals->days += event->days;
    totals->energy += isnan(event->energy) ? 0 : event->energy;
    totals->landfalls += event->landfall_step >= 0;
    totals->cut_short += event->cut_at_start || event->cut_at_end || event->cut_by_edge;
    census->reaches[event->basin] = true;
    census->by_month[class_id][date_of(timeline, event->track.first_step).month - 1]++;
    const int row = CS_MIN((int)((event->first.lat + 90) / CS_BOX_DEGREES), CS_BOX_ROWS - 1),
              column = cs_wrap((int)(event->first.lon / CS_BOX_DEGREES), CS_BOX_COLUMNS);
    census->by_box[class_id][CS_WHOLE_SERIES][row][column]++;
    census->by_box[class_id][cs_timeline_season(timeline, event->track.first_step)][row][column] +=
        census->dated;
}

cs_census *cs_census_take(cs_catalogue *catalogue) {
    const cs_timeline *timeline = catalogue->timeline;
    cs_census *census = cs_alloc(1, sizeof *census);
    census->dated = timeline->calendar != CS_NO_TIME;
    for (int class_id = 2; class_id < CS_MAX_CLASSES; class_id++)
        census->classes = class_id == 2 || catalogue->patches.seen[class_id] ? class_id + 1 : census->classes;
    cover(census, timeline);
    find_basins(census, catalogue->grid);
    cs_census_year *year = census->years;
    for (int64_t id = 1; id <= catalogue->events.count; id++) {
        const cs_event event = cs_catalogue_event(catalogue, id);
        while (year->year < date_of(timeline, event.track.first_step).year)
            year++;
        count(census, year, &event, timeline);
    }
    return census;
}

void cs_census_free(cs_census *census) {
    if (census)
        free(census->years);
    free(census);
}

void cs_census_write(FILE *out, const cs_census *census, const cs_catalogue *catalogue) {
    const bool timed = !isnan(catalogue->timeline->step_s);
    fputs(CS_SUMMARY_MARKER "class_name,storm_days,ace_1e4_kt2,landfalls,cut_short,year_coverage\n", out);
    for (int class_id = 1; class_id < census->classes; class_id++) {
        const bool has_energy = timed && class_id == CS_CYCLONE_CLASS && catalogue->fields->wind_level;
        for (cs_basin basin = 0; basin < CS_BASINS; basin++) {
            for (int i = 0; census->reaches[basin] && i < census->year_count; i++) {
                const cs_storm_totals *totals = &census->years[i].totals[class_id][basin];
                fprintf(out, "%d,%s,", class_id, cs_basin_code(basin));
                cs_write_csv_number(out, census->dated ? (double)census->years[i].year : NAN);
                fprintf(out, ",%.0f,%s", totals->count, cs_class_name(class_id));
                const double numbers[] = {timed ? totals->days : NAN, has_energy ? totals->energy : NAN,
                                          catalogue->land ? totals->landfalls : NAN, totals->cut_short,
                                          census->years[i].coverage};
                cs_write_csv_numbers(out, numbers, CS_COUNT(numbers));
                fputc('\n', out);
            }
        }
    }
}
