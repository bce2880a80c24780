#include "io/output/degrees.h"

#include "io/output/chart.h"

#include <math.h>

double cs_degree_step(double span, double parts) {
    const double rough = span / parts;
    return rough > 90 ? 180 : rough > 60 ? 90 : rough > 30 ? 60 : rough > 20 ? 30 : cs_round_step(rough);
}

static char *degrees_text(double degrees, const char *positive, const char *negative, char *text) {
    const bool sided = fabs(degrees) > 1e-9 && fabs(degrees) < 180;
    snprintf(text, CS_DEGREES_TEXT, "%g°%s", fabs(degrees), !sided ? "" : degrees > 0 ? positive : negative);
    return text;
}

char *cs_latitude_text(double lat, char text[CS_DEGREES_TEXT]) {
    return degrees_text(lat, "N", "S", text);
}

char *cs_longitude_text(double lon, char text[CS_DEGREES_TEXT]) {
    return degrees_text(remainder(lon, 360), "E", "W", text);
}
