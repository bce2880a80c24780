// Line charts and histograms as SVG, each a <figure> of a page.
#ifndef CS_IO_OUTPUT_CHART_H
#define CS_IO_OUTPUT_CHART_H

#include <stdbool.h>
#include <stdio.h>

typedef struct {
    const char *label;
    double low, high; // both 0 to fit the values
    double step;      // between ticks; 0 for a round one
    bool whole;       // ticks only at whole numbers
} cs_chart_axis;

typedef struct {
    const char *name, *colour;
    bool dashed;
    int count;
    const double *x, *y; // a point that is not finite breaks the line
    const double *mark;  // (x, y) of one point to ring, or NULL
} cs_series;

void cs_chart_lines(FILE *out, const char *title, cs_chart_axis x, cs_chart_axis y, const cs_series *series,
                    int count);

// `bins` bars that share x.low .. x.high equally.
void cs_chart_histogram(FILE *out, const char *title, cs_chart_axis x, const char *y_label,
                        const char *colour, const double *counts, int bins);

// One entry of a <div class='legend'>.
void cs_chart_legend_entry(FILE *out, const char *name, const char *colour, bool dashed);

// The least of 1, 2, 5, 10, 20, ... times a power of ten that is not below `rough`.
double cs_round_step(double rough);

#endif
