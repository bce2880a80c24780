#include "io/field/vocabulary.h"

#include "core/base/numeric.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

// A northward component follows its eastward one.
static const cs_quantity QUANTITIES[] = {
    {"TMQ", "kg/m2",
     "tcwv prw TQV IWV PWAT pr_wtr TPW PWAT_entireatmosphere_consideredasasinglelayer_ "
     "total_column_water_vapour",
     .standard_names = "atmosphere_mass_content_of_water_vapor atmosphere_water_vapor_content "
                       "lwe_thickness_of_atmosphere_mass_content_of_water_vapor"},
    {"UBOT", "m/s", "u10 uas U10M 10u UGRD_10maboveground u_10m 10m_u_component_of_wind",
     .standard_names = ""},
    {"VBOT", "m/s", "v10 vas V10M 10v VGRD_10maboveground v_10m 10m_v_component_of_wind", "",
     .meridional = true},
    {"QREFHT", "kg/kg", "huss QV2M sh2 2sh q2m Q2", .standard_names = "surface_specific_humidity"},
    {"PS", "Pa", "sp PSFC PRES_surface aps pres_sfc surface_pressure",
     .standard_names = "surface_air_pressure"},
    {"PSL", "Pa", "msl SLP MSLP PRMSL PRMSL_meansealevel pres_msl mean_sea_level_pressure",
     .standard_names = "air_pressure_at_mean_sea_level air_pressure_at_sea_level"},
    {"PRECT", "m/s", "pr PRECTOT PRATE mtpr avg_tprate",
     .standard_names = "precipitation_flux lwe_precipitation_rate"},
    {"TS", "K", "skt", .standard_names = "surface_temperature"},
    {"TREFHT", "K", "t2m tas 2t T2 TMP_2maboveground", .standard_names = ""},
    {"ZBOT", "m", "", .standard_names = ""},
    {"IVT", "kg/m/s", "", .standard_names = ""},
    {"IVTX", "kg/m/s", "uIVT TUQ viwve p71.162 UFLXQV intuaw",
     .standard_names = "eastward_atmosphere_water_vapor_transport_across_unit_distance"},
    {"IVTY", "kg/m/s", "vIVT TVQ viwvn p72.162 VFLXQV intvaw",
     "northward_atmosphere_water_vapor_transport_across_unit_distance", .meridional = true},
    {"U", "m/s", "ua uwnd UGRD u_component_of_wind", "eastward_wind grid_eastward_wind x_wind",
     .on_levels = true},
    {"V", "m/s", "va vwnd VGRD v_component_of_wind", "northward_wind grid_northward_wind y_wind",
     .on_levels = true, .meridional = true},
    {"T", "K", "ta air TMP", "air_temperature", .on_levels = true},
    {"Z", "m", "zg H hgt gh Z3", "geopotential geopotential_height", .on_levels = true},
    {"Q", "kg/kg", "hus QV shum SPFH specific_humidity", "specific_humidity", .on_levels = true},
};

// Spellings are compared without spaces, dots, underscores, ^ and *. The first rule for one gives its usual
// units. UDUNITS would refuse what climate files mean by mb, C, gpm, and mm of water.
static const struct {
    const char *spellings;
    cs_conversion to;
} RULES[] = {
    {"Pa pascal pascals N/m2 Nm-2", {"Pa", 1, 0}},
    {"hPa mb mbar millibar millibars hectopascal hectopascals", {"Pa", 100, 0}},
    {"kPa", {"Pa", 1000, 0}},
    {"K kelvin degK degreeK degreesK degreeskelvin", {"K", 1, 0}},
    {"degC C celsius degreeC degreesC degreecelsius degreescelsius \u00b0C", {"K", 1, 273.15}},
    {"degF F fahrenheit degreeF degreesF", {"K", 5.0 / 9, 273.15 - 32 * 5.0 / 9}},
    {"m/s ms-1 m/sec meter/second meters/second meterssecond-1", {"m/s", 1, 0}},
    {"knot knots kt kts", {"m/s", 1852.0 / 3600, 0}},
    {"km/h kmh-1", {"m/s", 1 / 3.6, 0}},
    {"cm/s cms-1", {"m/s", 0.01, 0}},
    {"mm/day mm/d mmday-1 mmd-1 kg/m2/day kgm-2day-1 kgm-2d-1", {"m/s", 1e-3 / 86400, 0}},
    {"mm/h mm/hr mm/hour mmh-1 mmhr-1", {"m/s", 1e-3 / 3600, 0}},
    {"mm/s mms-1 kg/m2/s kg/m2s kgm-2s-1", {"m/s", 1e-3, 0}},
    {"m gpm meter meters metre metres", {"m", 1, 0}},
    {"dam", {"m", 10, 0}},
    {"km", {"m", 1000, 0}},
    {"m2/s2 m2s-2", {"m", 1 / CS_GRAVITY, 0}},
    {"kg/m2 kgm-2 mm", {"kg/m2", 1, 0}},
    {"cm g/cm2 gcm-2", {"kg/m2", 10, 0}},
    {"m", {"kg/m2", 1000, 0}},
    {"kg/kg kgkg-1", {"kg/kg", 1, 0}},
    {"g/kg gkg-1", {"kg/kg", 1e-3, 0}},
    {"kg/m/s kg/ms kgm-1s-1 kgs-1m-1 kgkg-1m-1s-1", {"kg/m/s", 1, 0}},
};

bool cs_word_in_list(const char *word, const char *list) {
    size_t length = strlen(word);
    while (*list) {
        size_t entry = strcspn(list, " ");
        if (entry == length && length > 0 && strncasecmp(word, list, length) == 0)
            return true;
        list += entry + (list[entry] == ' ');
    }
    return false;
}

static const cs_quantity *find_quantity(const char *name) {
    for (const cs_quantity *quantity = QUANTITIES; quantity < QUANTITIES + CS_COUNT(QUANTITIES); quantity++)
        if (strcasecmp(name, quantity->name) == 0 || cs_word_in_list(name, quantity->aliases))
            return quantity;
    return NULL;
}

// "U850", "ua_850". Smaller numbers are heights in metres, as in U50M, or no levels at all.
static void find_level_in_name(cs_meaning *meaning) {
    char stem[CS_CHANNEL_NAME_SIZE];
    size_t length = strlen(memcpy(stem, meaning->variable, sizeof stem));
    while (length > 0 && isdigit((unsigned char)stem[length - 1]))
        length--;
    double level = strtod(stem + length, NULL);
    stem[length > 0 && stem[length - 1] == '_' ? length - 1 : length] = '\0';
    const cs_quantity *quantity = find_quantity(stem);
    if (quantity && quantity->on_levels && level > 100 && level <= 1100) {
        meaning->quantity = quantity;
        meaning->level = level;
    }
}

cs_meaning cs_meaning_of(const char *name) {
    cs_meaning meaning = {0};
    const char *at = strrchr(name, '@');
    snprintf(meaning.variable, sizeof meaning.variable, "%.*s",
             CS_MIN(at ? (int)(at - name) : INT_MAX, CS_CHANNEL_NAME_SIZE - 1), name);
    meaning.quantity = find_quantity(meaning.variable);
    if (at) {
        meaning.explicit_level = true;
        meaning.level = strtod(at + 1, NULL);
    } else if (!meaning.quantity) {
        find_level_in_name(&meaning);
    }
    return meaning;
}

bool cs_same_meaning(const cs_meaning *a, const cs_meaning *b) {
    return a->quantity && a->quantity == b->quantity && a->level == b->level;
}

bool cs_other_component(const char *name, char other[CS_CHANNEL_NAME_SIZE]) {
    const cs_meaning meaning = cs_meaning_of(name);
    const cs_quantity *own = meaning.quantity;
    const bool is_eastward = own && own + 1 < QUANTITIES + CS_COUNT(QUANTITIES) && own[1].meridional;
    if (!own || (!is_eastward && !own->meridional))
        return false;
    const char *partner = own[is_eastward ? 1 : -1].name;
    if (meaning.level > 0)
        snprintf(other, CS_CHANNEL_NAME_SIZE, "%s@%g", partner, meaning.level);
    else
        snprintf(other, CS_CHANNEL_NAME_SIZE, "%s%s", partner,
                 cs_channel_is_column(name) ? CS_ALL_LEVELS : "");
    return true;
}

bool cs_channel_is_column(const char *name) {
    const char *at = strrchr(name, '@');
    return at && strcmp(at, CS_ALL_LEVELS) == 0;
}

bool cs_channel_from_grid(const char *name) {
    return cs_word_in_list(name, "latitude abs_latitude");
}

const char *cs_units_of(const char *name) {
    const cs_quantity *quantity = cs_meaning_of(name).quantity;
    return quantity ? quantity->units : cs_channel_from_grid(name) ? "degrees_north" : "";
}

bool cs_find_conversion(const char *units, const char *wanted, cs_conversion *conversion) {
    char plain[CS_CHANNEL_NAME_SIZE];
    int length = 0;
    for (; *units && length < CS_CHANNEL_NAME_SIZE - 1; units++)
        if (!strchr(" ._^*(){}", *units))
            plain[length++] = *units;
    plain[length] = '\0';
    if (strcmp(plain, "1") == 0 && strcmp(wanted, "kg/kg") == 0)
        snprintf(plain, sizeof plain, "kg/kg");
    // Without a known quantity, a length may or may not be a depth of water.
    if (!wanted[0] && cs_word_in_list(plain, "mm cm"))
        return false;
    for (int i = 0; i < CS_COUNT(RULES); i++) {
        if (cs_word_in_list(plain, RULES[i].spellings) &&
            (!wanted[0] || strcmp(wanted, RULES[i].to.units) == 0)) {
            *conversion = RULES[i].to;
            return true;
        }
    }
    return false;
}
