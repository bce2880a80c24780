// The classes: their names and colours.
#ifndef CS_IO_OUTPUT_CLASSES_H
#define CS_IO_OUTPUT_CLASSES_H

// For 0..CS_MAX_CLASSES-1: "background", "TC", "AR", "class3", ... Each is one word.
const char *cs_class_name(int class_id);

// The same, spelt out as CF flag meanings: "background", "tropical_cyclone", "atmospheric_river", "class3".
const char *cs_class_meaning(int class_id);

// For headings: "Background", "Tropical cyclone", "Atmospheric river", "class3".
const char *cs_class_title(int class_id);

// "#rrggbb". The first seven differ for colour-blind readers too.
const char *cs_class_colour(int class_id);

#endif
