// The ticks on a map's axes.
#ifndef CS_IO_OUTPUT_DEGREES_H
#define CS_IO_OUTPUT_DEGREES_H

// A round step that parts `span` degrees into at most about `parts`.
double cs_degree_step(double span, double parts);

// "30°N", "0°", "120°W", in UTF-8. They return `text`.
enum { CS_DEGREES_TEXT = 24 };
char *cs_latitude_text(double lat, char text[CS_DEGREES_TEXT]);
char *cs_longitude_text(double lon, char text[CS_DEGREES_TEXT]);

#endif
