#include "data-tools/scene.h"

#include "core/base/memory.h"
#include "core/base/random.h"
#include "core/geo/sphere.h"
#include "io/field/channels.h"

#include <stdlib.h>
#include <string.h>

enum { TMQ, U850, V850, UBOT, VBOT, QREFHT, PS, PSL, T200, T500, PRECT, TS, TREFHT, Z1000, Z200, ZBOT };

// The independent quantities, from which all fields follow.
enum { VAPOUR, EAST_WIND, NORTH_WIND, PRESSURE, WARMTH, RAIN, DRIVERS };
enum { WAVES = 4 };
enum { SYSTEM_KEYS, WAVE_KEYS, NOISE_KEYS, PAIR_KEYS };

static double between(cs_random *random, double least, double most) {
    return least + (most - least) * cs_random_uniform(random);
}

static double bell(double x) {
    return exp(-x * x);
}

// Each of a kind's systems keeps to a sector of its own, so that their true tracks never meet, and is born
// again after a pause.
static bool place_system(uint64_t seed, double spacing, cs_system_kind kind, int sector, int64_t step,
                         cs_system *system) {
    uint64_t kind_key = cs_random_key(cs_random_key(seed, SYSTEM_KEYS), kind),
             key = cs_random_key(kind_key, sector);
    cs_random random = {.key = key};
    int64_t period = 12 + cs_random_below(&random, 8), clock = step + cs_random_below(&random, period);
    int64_t generation = clock / period, age = clock % period;
    if (age >= period - 2)
        return false;
    double pole = sector % 2 ? 1 : -1, progress = (double)age / (double)(period - 2) - 0.5;
    double home = 360 * cs_random_uniform(&(cs_random){.key = kind_key, .counter = CS_SYSTEMS_OF_A_KIND}) +
                  360.0 * sector / CS_SYSTEMS_OF_A_KIND;
    random = (cs_random){.key = cs_random_key(key, 2 + generation)};
    *system = (cs_system){.kind = kind,
                          .id = (generation * 4 + kind - 1) * CS_SYSTEMS_OF_A_KIND + sector + 1,
                          .strength = (1 - 0.8 * progress * progress) * between(&random, 0.85, 1.25)};
    // On a coarse grid the systems grow, so that they still cover some pixels.
    double size = between(&random, 0.9, 1.2), latitude = cs_random_uniform(&random),
           speed = between(&random, 0.7, 1.3);
    double drift = 0;
    switch (kind) {
    case CS_CYCLONE:
        system->radius = size * fmin(fmax(3.5, 2.4 * spacing), 12);
        system->lat = pole * (12 + 8 * latitude + 4 * progress);
        drift = -0.6;
        break;
    case CS_RIVER:
        system->radius = size * fmin(fmax(2.5, 1.5 * spacing), 7);
        system->half_length = between(&random, 20, 27);
        system->tilt = pole * between(&random, 10, 28) * CS_RADIANS;
        system->meander = between(&random, -2, 2);
        system->lat = pole * (42 + 6 * latitude + 2 * progress);
        drift = 0.9;
        break;
    case CS_DRY_LOW:
        system->radius = size * fmin(fmax(5, 2.6 * spacing), 13);
        system->lat = pole * (32 + 28 * latitude + 3 * progress);
        drift = 1.1;
        break;
    case CS_MOIST_CLUSTER:
        system->radius = size * fmin(fmax(4, 2.4 * spacing), 12);
        system->lat = pole * (2 + 12 * latitude);
        drift = -0.4;
        break;
    }
    system->lon = fmod(home + between(&random, -14, 14) + drift * speed * (double)age + 360, 360);
    return true;
}

// Both curve past one place within hours of each other, at 4 to 9 m/s and from directions at least 60 degrees
// apart. The first pair of each hemisphere meets at the grid's seam.
static bool place_crossing(uint64_t seed, double spacing, int pair, int member, int64_t step,
                           cs_system *system) {
    enum { LIFE = 48, PERIOD = 54 };
    const uint64_t key = cs_random_key(cs_random_key(seed, PAIR_KEYS), pair);
    const int64_t clock = step + cs_random_below(&(cs_random){.key = key}, PERIOD),
                  generation = clock / PERIOD;
    const int64_t age = clock % PERIOD;
    if (age >= LIFE)
        return false;
    cs_random both = {.key = cs_random_key(key, 2 + generation)},
              own = {.key = cs_random_key(both.key, 9 + member)};
    const int sector = pair / 2;
    const double lat = (pair % 2 ? 1 : -1) * between(&both, 22, 30);
    const double lon = 720.0 * sector / CS_CROWDED_PAIRS + between(&both, -4, 4);
    double heading = between(&both, 0, 2 * M_PI);
    heading += member * between(&both, 60, 300) * CS_RADIANS;
    const double time = (double)age - LIFE / 2.0 + between(&own, -3, 3), speed = between(&own, 0.4, 0.85);
    heading += between(&own, -0.01, 0.01) * time;
    *system = (cs_system){
        .kind = CS_CYCLONE,
        .lat = lat + speed * time * sin(heading),
        // Those of the other systems are not 1 to 6 past a multiple of 24.
        .id = ((generation * CS_CROWDED_PAIRS + pair) * 2 + member) * 4 * CS_SYSTEMS_OF_A_KIND + 1};
    system->lon = fmod(lon + speed * time * cos(heading) / cos(lat * CS_RADIANS) + 360, 360);
    system->radius = between(&own, 0.9, 1.2) * fmin(fmax(2.5, 2.4 * spacing), 12);
    system->strength = between(&own, 0.85, 1.25);
    return true;
}

int cs_scene_systems(cs_climate climate, const cs_grid *grid, int64_t step,
                     cs_system systems[CS_MAX_SYSTEMS]) {
    double spacing = fmax(cs_grid_lat_spacing(grid), cs_grid_lon_spacing(grid));
    int count = 0;
    for (int i = 0; climate.crowded && i < 2 * CS_CROWDED_PAIRS; i++)
        count += place_crossing(climate.seed, spacing, i / 2, i % 2, step, &systems[count]);
    for (cs_system_kind kind = climate.crowded ? CS_RIVER : CS_CYCLONE; kind <= CS_MOIST_CLUSTER; kind++)
        for (int sector = 0; sector < CS_SYSTEMS_OF_A_KIND; sector++)
            count += place_system(climate.seed, spacing, kind, sector, step, &systems[count]);
    return count;
}

// One row of the scene: drivers[driver][column].
typedef struct {
    const cs_grid *grid;
    double lat;
    double *drivers[DRIVERS];
    uint8_t *labels;
} row;

static void add_river(const cs_system *river, double east, double north, int column, row *line) {
    double along = (east * cos(river->tilt) + north * sin(river->tilt)) / river->half_length;
    double across =
        (north * cos(river->tilt) - east * sin(river->tilt) - river->meander * sin(M_PI * along)) /
        river->radius;
    double distance = across * across + pow(along * along, 3),
           weight = river->strength * exp(-0.7 * distance);
    line->drivers[VAPOUR][column] += 26 * weight;
    line->drivers[EAST_WIND][column] += 6 * weight * cos(river->tilt);
    line->drivers[NORTH_WIND][column] += 6 * weight * sin(river->tilt);
    line->drivers[RAIN][column] += 35 * weight * weight;
    if (distance < 1 && !line->labels[column])
        line->labels[column] = CS_RIVER;
}

static void add_round_system(const cs_system *system, double east, double north, int column, row *line) {
    static const double AMPLITUDES[][DRIVERS] = {
        [CS_CYCLONE] = {[VAPOUR] = 22, [EAST_WIND] = 30, [PRESSURE] = -3000, [WARMTH] = 4, [RAIN] = 90},
        [CS_DRY_LOW] = {[VAPOUR] = -5, [EAST_WIND] = 22, [PRESSURE] = -3000, [WARMTH] = -4, [RAIN] = 12},
        [CS_MOIST_CLUSTER] = {
            [VAPOUR] = 18, [EAST_WIND] = 0, [PRESSURE] = -150, [WARMTH] = 4.5, [RAIN] = 90}};
    const double *amplitude = AMPLITUDES[system->kind];
    double x = east / system->radius, y = north / system->radius, distance = hypot(x, y);
    double weight = system->strength * bell(0.95 * distance);
    line->drivers[VAPOUR][column] += amplitude[VAPOUR] * weight;
    line->drivers[PRESSURE][column] += amplitude[PRESSURE] * weight;
    line->drivers[WARMTH][column] += amplitude[WARMTH] * weight;
    line->drivers[RAIN][column] += amplitude[RAIN] * weight * weight;
    // The wind peaks at 0.6 radii, and turns anticlockwise in the north.
    double spin =
        copysign(amplitude[EAST_WIND], system->lat) * system->strength * 2.75 * bell(distance / 0.85);
    line->drivers[EAST_WIND][column] -= spin * y;
    line->drivers[NORTH_WIND][column] += spin * x;
    if (system->kind == CS_CYCLONE && distance < 1)
        line->labels[column] = CS_CYCLONE;
}

static void add_system(const cs_system *system, row *line) {
    double reach = 3.2 * system->radius + 1.4 * system->half_length, north = line->lat - system->lat;
    double shrink = cos(system->lat * CS_RADIANS);
    for (int column = 0; fabs(north) < reach && column < line->grid->width; column++) {
        double east = line->grid->lon[column] - system->lon;
        east = (east + (east > 180 ? -360 : east < -180 ? 360 : 0)) * shrink;
        if (fabs(east) < reach)
            (system->kind == CS_RIVER ? add_river : add_round_system)(system, east, north, column, line);
    }
}

// A zonal climate, with a moist tropical belt, under travelling waves. `waves` is (DRIVERS, WAVES, width).
static void draw_background(uint64_t seed, const double *waves, row *line) {
    double lat = line->lat, size = fabs(lat);
    double climate[DRIVERS] = {[VAPOUR] = 3 + 36 * bell(lat / 34) + 15 * bell(lat / 11),
                               [EAST_WIND] = 10 * bell((size - 48) / 15) - 6 * bell((size - 12) / 14),
                               [PRESSURE] =
                                   101000 + 900 * bell((size - 32) / 13) - 1500 * bell((size - 63) / 12),
                               [RAIN] = 1 + 9 * bell(lat / 8)};
    double swing[DRIVERS] = {0.05 * climate[VAPOUR] + 0.6, 2, 2.4, 90 + 330 * bell((size - 55) / 22), 0.9, 1};
    for (int driver = 0; driver < DRIVERS; driver++) {
        double *values = line->drivers[driver];
        for (int column = 0; column < line->grid->width; column++)
            values[column] = climate[driver];
        cs_random random = {.key = cs_random_key(cs_random_key(seed, WAVE_KEYS), DRIVERS + driver)};
        for (int wave = 0; wave < WAVES; wave++) {
            double number = between(&random, 3, 9), phase = between(&random, 0, 2 * M_PI);
            double amplitude =
                swing[driver] * sqrt(fabs(cos(lat * CS_RADIANS))) * sin(number * lat * CS_RADIANS + phase);
            for (int column = 0; column < line->grid->width; column++)
                values[column] += amplitude * waves[(driver * WAVES + wave) * line->grid->width + column];
        }
    }
}

static double *zonal_waves(uint64_t seed, const cs_grid *grid, int64_t step) {
    double *waves = cs_alloc((size_t)DRIVERS * WAVES * grid->width, sizeof *waves), *value = waves;
    for (int driver = 0; driver < DRIVERS; driver++) {
        cs_random random = {.key = cs_random_key(cs_random_key(seed, WAVE_KEYS), driver)};
        for (int wave = 0; wave < WAVES; wave++) {
            double number = (double)(2 + 2 * wave + cs_random_below(&random, 2)),
                   speed = between(&random, -0.2, 0.2);
            double phase = between(&random, 0, 2 * M_PI) + speed * (double)step;
            for (int column = 0; column < grid->width; column++)
                *value++ = sin(number * grid->lon[column] * CS_RADIANS + phase);
        }
    }
    return waves;
}

// `fields` points to this row in the first of the planes.
static void derive_fields(const row *line, cs_random noise, float *fields, int64_t pixels) {
    double tropical = pow(cos(line->lat * CS_RADIANS), 2);
    for (int column = 0; column < line->grid->width; column++) {
        uint64_t bits = cs_random_bits(&noise);
        double value[DRIVERS];
        static const double GRAIN[DRIVERS] = {1.2, 1, 1, 40, 0.3, 1.5};
        for (int driver = 0; driver < DRIVERS; driver++, bits >>= 10)
            value[driver] =
                line->drivers[driver][column] + GRAIN[driver] * ((double)(bits & 1023) / 511.5 - 1);
        double vapour = fmax(value[VAPOUR], 0.3), east = value[EAST_WIND], north = value[NORTH_WIND];
        double surface = 252 + 50 * tropical + 0.2 * value[WARMTH], inflow = line->lat < 0 ? -0.2 : 0.2;
        double all[CS_CAM5_CHANNELS] = {[TMQ] = vapour,
                                        [U850] = east,
                                        [V850] = north,
                                        [UBOT] = 0.7 * east - inflow * north,
                                        [VBOT] = 0.7 * north + inflow * east,
                                        [QREFHT] = 0.022 * vapour / (vapour + 18) * (0.4 + 0.6 * tropical),
                                        [PS] = value[PRESSURE] * (1 - 0.28 * bell((line->lat + 90) / 16)),
                                        [PSL] = value[PRESSURE],
                                        [T200] = 216 + 4 * tropical + 0.8 * value[WARMTH],
                                        [T500] = 235 + 32 * tropical + value[WARMTH],
                                        [PRECT] = fmax(value[RAIN], 0) * 1e-3 / 86400,
                                        [TS] = surface,
                                        [TREFHT] = surface - 1 + 0.3 * value[WARMTH],
                                        [Z1000] = (value[PRESSURE] - 100000) * 0.083,
                                        [Z200] = 11000 + 1400 * tropical + 25 * value[WARMTH] +
                                                 (value[PRESSURE] - 101000) * 0.04,
                                        [ZBOT] = 0.215 * surface};
        for (int channel = 0; channel < CS_CAM5_CHANNELS; channel++)
            fields[channel * pixels + column] = (float)all[channel];
    }
}

void cs_scene_draw(cs_climate climate, const cs_grid *grid, int64_t step, float *fields, uint8_t *labels) {
    cs_system systems[CS_MAX_SYSTEMS];
    const uint64_t seed = climate.seed;
    int count = cs_scene_systems(climate, grid, step, systems);
    int64_t width = grid->width, pixels = grid->height * width;
    double *waves = zonal_waves(seed, grid, step),
           *drivers = cs_alloc((size_t)(DRIVERS * width), sizeof *drivers);
    memset(labels, 0, (size_t)pixels);
    for (int i = 0; i < grid->height; i++) {
        row line = {.grid = grid, .lat = grid->lat[i], .labels = labels + i * width};
        for (int driver = 0; driver < DRIVERS; driver++)
            line.drivers[driver] = drivers + driver * width;
        draw_background(seed, waves, &line);
        for (int k = 0; k < count; k++)
            add_system(&systems[k], &line);
        cs_random noise = {cs_random_key(cs_random_key(seed, NOISE_KEYS), step), (uint64_t)(i * width)};
        derive_fields(&line, noise, fields + i * width, pixels);
    }
    free(drivers);
    free(waves);
}
