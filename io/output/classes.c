#include "io/output/classes.h"

#include "core/base/numeric.h"
#include "core/networks/network.h"

static const char *const NAMES[CS_MAX_CLASSES] = {
    "background", "TC",     "AR",      "class3",  "class4",  "class5",  "class6",  "class7",
    "class8",     "class9", "class10", "class11", "class12", "class13", "class14", "class15",
};

const char *cs_class_name(int class_id) {
    return NAMES[class_id];
}

const char *cs_class_meaning(int class_id) {
    if (class_id == 1)
        return "tropical_cyclone";
    return class_id == 2 ? "atmospheric_river" : NAMES[class_id];
}

const char *cs_class_title(int class_id) {
    static const char *const TITLES[] = {"Background", "Tropical cyclone", "Atmospheric river"};
    return class_id < CS_COUNT(TITLES) ? TITLES[class_id] : NAMES[class_id];
}

const char *cs_class_colour(int class_id) {
    static const char *const COLOURS[] = {"#c2185b", "#e69f00", "#009e73", "#000000", "#7a4fd0", "#d55e00"};
    return class_id ? COLOURS[(class_id - 1) % CS_COUNT(COLOURS)] : "#7d8b99";
}
