#include "src/events/catalogue.h"

#include "core/base/numeric.h"
#include "io/output/classes.h"
#include "io/output/text.h"

static char *time_of(const cs_catalogue *catalogue, int64_t step, char text[CS_TIME_TEXT]) {
    return cs_time_text(cs_timeline_time(catalogue->timeline, step), text);
}

// As IBTrACS numbers them: -1 for a depression, 0 for a tropical storm, and then Saffir and Simpson's 1 to 5.
static double category_of(double wind) {
    static const double KNOTS[] = {34, 64, 83, 96, 113, 137};
    double category = isnan(wind) ? NAN : -1;
    for (int i = 0; i < CS_COUNT(KNOTS); i++)
        category += wind / CS_KNOT >= KNOTS[i];
    return category;
}

typedef struct {
    const char *name;
    double value;
} column;

enum { MOST_COLUMNS = 8 };

// The columns that follow from the fields at hand, for a step or, with `event`, for a life. Returns how many.
static int vital_columns(const cs_fields *fields, const cs_vitals *vitals, const cs_event *event,
                         column *columns) {
    column *next = columns;
    if (cs_fields_have(fields, CS_PRESSURE_FIELD))
        *next++ = (column){event ? "min_pressure_Pa" : "pressure_Pa", vitals->pressure};
    if (fields->wind_level) {
        *next++ = (column){event ? "max_wind_m_per_s" : "wind_m_per_s", vitals->wind};
        *next++ = (column){"category", category_of(vitals->wind)};
    }
    if (fields->wind_level && event)
        *next++ = (column){"ace_1e4_kt2", event->energy};
    if (cs_fields_have(fields, CS_TRANSPORT_FIELD))
        *next++ = (column){event ? "peak_ivt_kg_per_m_per_s" : "ivt_kg_per_m_per_s", vitals->transport};
    if (cs_fields_have_components(fields, CS_TRANSPORT_FIELD))
        *next++ =
            (column){"ivt_direction_deg",
                     fmod(atan2(vitals->transport_east, vitals->transport_north) / CS_RADIANS + 360, 360)};
    if (cs_fields_have(fields, CS_RAIN_FIELD))
        *next++ = (column){event ? "rain_m3" : "rain_m3_per_s", vitals->rain};
    return (int)(next - columns);
}

// Both end the line.
static void write_vital_names(FILE *out, const cs_fields *fields, bool of_events) {
    column columns[MOST_COLUMNS];
    for (int i = 0, count = vital_columns(fields, &CS_NO_VITALS, of_events ? &(cs_event){0} : NULL, columns);
         i < count; i++)
        fprintf(out, ",%s", columns[i].name);
    fputs(fields->wind_level && of_events ? ",wind_level\n" : "\n", out);
}

static void write_vitals(FILE *out, const cs_fields *fields, const cs_vitals *vitals, const cs_event *event) {
    column columns[MOST_COLUMNS];
    for (int i = 0, count = vital_columns(fields, vitals, event, columns); i < count; i++)
        cs_write_csv_numbers(out, &columns[i].value, 1);
    if (fields->wind_level && event)
        fprintf(out, ",%s", isnan(vitals->wind) ? "" : fields->wind_level);
    fputc('\n', out);
}

void cs_catalogue_write_events(FILE *out, cs_catalogue *catalogue) {
    const cs_quantities *quantities = catalogue->quantities;
    fputs("id,class,start,end,steps,class_name,lifetime_h,start_lat,start_lon,end_lat,end_lon,distance_km,"
          "speed_m_per_s,mean_area_km2,max_area_km2,max_length_km,splits,merges",
          out);
    for (int which = 0; which < quantities->count; which++)
        fprintf(out, ",%s", quantities->list[which].event_column);
    fputs(",basin,cut_at_start,cut_at_end,cut_by_edge,landfall_time,landfall_lat,landfall_lon", out);
    write_vital_names(out, catalogue->fields, true);
    for (int64_t id = 1; id <= catalogue->events.count; id++) {
        cs_event event = cs_catalogue_event(catalogue, id);
        char start[CS_TIME_TEXT], end[CS_TIME_TEXT];
        fprintf(out, "%lld,%d,%s,%s,%lld,%s", (long long)id, (int)event.track.class_id,
                time_of(catalogue, event.track.first_step, start),
                time_of(catalogue, event.track.last_step, end), (long long)event.steps,
                cs_class_name(event.track.class_id));
        const double numbers[] = {event.lifetime_h,    event.first.lat,     event.first.lon,
                                  event.last.lat,      event.last.lon,      event.distance_km,
                                  event.speed_m_per_s, event.mean_area_km2, event.max_area_km2,
                                  event.max_length_km, event.track.splits,  event.track.merges};
        cs_write_csv_numbers(out, numbers, CS_COUNT(numbers));
        cs_write_csv_numbers(out, event.values, quantities->count);
        fprintf(out, ",%s,%d,%d,%d,%s", cs_basin_code(event.basin), event.cut_at_start, event.cut_at_end,
                event.cut_by_edge,
                event.landfall_step < 0 ? "" : time_of(catalogue, event.landfall_step, start));
        cs_write_csv_numbers(out, (double[]){event.vitals.shore_lat, event.vitals.shore_lon}, 2);
        write_vitals(out, catalogue->fields, &event.vitals, &event);
    }
}

void cs_catalogue_write_tracks(FILE *out, cs_catalogue *catalogue) {
    const cs_quantities *quantities = catalogue->quantities;
    fputs("id,class,time,lat,lon,area_km2,length_km,width_km,pixels,patches,step", out);
    for (int which = 0; which < quantities->count; which++)
        fprintf(out, ",%s", quantities->list[which].step_column);
    write_vital_names(out, catalogue->fields, false);
    for (int64_t id = 1; id <= catalogue->events.count; id++) {
        cs_event event = cs_catalogue_event(catalogue, id);
        for (int64_t age = 0; age < event.steps; age++) {
            cs_sighting sighting = cs_catalogue_sighting(catalogue, &event, age);
            cs_shape shape = sighting.shape;
            int64_t step = event.track.first_step + age;
            char time[CS_TIME_TEXT];
            fprintf(out, "%lld,%d,%s", (long long)id, (int)event.track.class_id,
                    time_of(catalogue, step, time));
            const double numbers[] = {shape.lat,      shape.lon,    shape.area_km2,   shape.length_km,
                                      shape.width_km, shape.pixels, sighting.patches, step};
            cs_write_csv_numbers(out, numbers, CS_COUNT(numbers));
            cs_write_csv_numbers(out, sighting.values, quantities->count);
            write_vitals(out, catalogue->fields, &sighting.vitals, NULL);
        }
    }
}

// GeoJSON wants longitudes in -180..180, and lines cut at the antimeridian.
static void write_geometry(FILE *out, cs_catalogue *catalogue, const cs_event *event) {
    double lat = event->first.lat, lon = remainder(event->first.lon, 360);
    if (event->steps == 1) {
        fprintf(out, "{\"type\":\"Point\",\"coordinates\":[%.4f,%.4f]}", lon, lat);
        return;
    }
    fprintf(out, "{\"type\":\"MultiLineString\",\"coordinates\":[[[%.4f,%.4f]", lon, lat);
    for (int64_t age = 1; age < event->steps; age++) {
        cs_shape next = cs_catalogue_sighting(catalogue, event, age).shape;
        double next_lon = remainder(next.lon, 360), east = remainder(next_lon - lon, 360);
        if (fabs(next_lon - lon) > 180) {
            double edge = copysign(180, lon), share = east ? (edge - lon) / east : 0;
            double crossing = lat + share * (next.lat - lat);
            fprintf(out, ",[%.0f,%.4f]],[[%.0f,%.4f]", edge, crossing, -edge, crossing);
        }
        lat = next.lat;
        lon = next_lon;
        fprintf(out, ",[%.4f,%.4f]", lon, lat);
    }
    fputs("]]}", out);
}

static void write_property(FILE *out, const char *name, double value) {
    fprintf(out, ",\"%s\":", name);
    cs_write_json_number(out, value);
}

void cs_catalogue_write_geojson(FILE *out, cs_catalogue *catalogue) {
    fputs("{\"type\":\"FeatureCollection\",\"features\":[", out);
    for (int64_t id = 1; id <= catalogue->events.count; id++) {
        cs_event event = cs_catalogue_event(catalogue, id);
        char start[CS_TIME_TEXT], end[CS_TIME_TEXT];
        fprintf(out,
                "%s\n{\"type\":\"Feature\",\"id\":%lld,\"properties\":{\"id\":%lld,\"class\":%d,"
                "\"class_name\":\"%s\",\"start\":\"%s\",\"end\":\"%s\"",
                id > 1 ? "," : "", (long long)id, (long long)id, (int)event.track.class_id,
                cs_class_name(event.track.class_id), time_of(catalogue, event.track.first_step, start),
                time_of(catalogue, event.track.last_step, end));
        write_property(out, "steps", event.steps);
        write_property(out, "lifetime_h", event.lifetime_h);
        write_property(out, "distance_km", event.distance_km);
        write_property(out, "max_area_km2", event.max_area_km2);
        for (int which = 0; which < catalogue->quantities->count; which++)
            write_property(out, catalogue->quantities->list[which].event_column, event.values[which]);
        fprintf(out, ",\"basin\":\"%s\"", cs_basin_code(event.basin));
        column columns[MOST_COLUMNS];
        for (int i = 0, count = vital_columns(catalogue->fields, &event.vitals, &event, columns); i < count;
             i++)
            write_property(out, columns[i].name, columns[i].value);
        fputs("},\"geometry\":", out);
        write_geometry(out, catalogue, &event);
        fputc('}', out);
    }
    fputs("\n]}\n", out);
}
