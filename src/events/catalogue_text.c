#include "src/events/catalogue.h"

#include "core/base/numeric.h"
#include "io/output/classes.h"
#include "io/output/text.h"

static void csv_numbers(FILE *out, const double *values, int count) {
    for (int i = 0; i < count; i++) {
        fputc(',', out);
        cs_write_csv_number(out, values[i]);
    }
}

static char *time_of(const cs_catalogue *catalogue, int64_t step, char text[CS_TIME_TEXT]) {
    return cs_time_text(cs_timeline_time(catalogue->timeline, step), text);
}

void cs_catalogue_write_events(FILE *out, cs_catalogue *catalogue) {
    const cs_quantities *quantities = catalogue->quantities;
    fputs("id,class,start,end,steps,class_name,lifetime_h,start_lat,start_lon,end_lat,end_lon,distance_km,"
          "speed_m_per_s,mean_area_km2,max_area_km2,max_length_km,splits,merges",
          out);
    for (int which = 0; which < quantities->count; which++)
        fprintf(out, ",%s", quantities->list[which].event_column);
    fputc('\n', out);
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
        csv_numbers(out, numbers, CS_COUNT(numbers));
        csv_numbers(out, event.values, quantities->count);
        fputc('\n', out);
    }
}

void cs_catalogue_write_tracks(FILE *out, cs_catalogue *catalogue) {
    const cs_quantities *quantities = catalogue->quantities;
    fputs("id,class,time,lat,lon,area_km2,length_km,width_km,pixels,patches,step", out);
    for (int which = 0; which < quantities->count; which++)
        fprintf(out, ",%s", quantities->list[which].step_column);
    fputc('\n', out);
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
            csv_numbers(out, numbers, CS_COUNT(numbers));
            csv_numbers(out, sighting.values, quantities->count);
            fputc('\n', out);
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
        fputs("},\"geometry\":", out);
        write_geometry(out, catalogue, &event);
        fputc('}', out);
    }
    fputs("\n]}\n", out);
}
