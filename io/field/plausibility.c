#include "io/field/plausibility.h"

#include "core/base/numeric.h"
#include "io/field/vocabulary.h"

#include <math.h>
#include <string.h>

// Just below MERRA's fill value, the smallest of the huge ones.
static const float ALWAYS_ABSURD = 9e14F;

static const struct {
    const char *units;
    cs_plausible values;
} KNOWN[] = {{"kg/m2", {-5, 250, 900}},       {"m/s", {-250, 250, 900}}, {"kg/kg", {-0.01F, 0.1F, 90}},
             {"Pa", {20000, 120000, 9e5F}},   {"K", {100, 400, 900}},    {"m", {-2000, 90000, 9e5F}},
             {"kg/m/s", {-9000, 9000, 30000}}};

cs_plausible cs_plausible_values(const char *name, const char *units, bool stated) {
    cs_plausible values = {-ALWAYS_ABSURD, ALWAYS_ABSURD, ALWAYS_ABSURD};
    for (int i = 0; i < CS_COUNT(KNOWN); i++)
        if (strcmp(units, KNOWN[i].units) == 0 && strcmp(units, cs_units_of(name)) == 0)
            values = KNOWN[i].values;
    values.absurd = stated ? values.absurd : ALWAYS_ABSURD;
    return values;
}

float cs_value_outside(float min, float max, float least, float most) {
    return max > most ? max : min < least ? min : NAN;
}
