#include "io/output/chart.h"

#include "io/output/page.h"
#include "io/output/text.h"

#include <math.h>

enum { WIDTH = 520, HEIGHT = 290, LEFT = 58, RIGHT = WIDTH - 18, TOP = 10, BOTTOM = HEIGHT - 44, TICKS = 7 };

double cs_round_step(double rough) {
    if (!(rough > 0) || !isfinite(rough))
        return 1;
    double power = pow(10, floor(log10(rough))), leading = rough / power - 1e-9;
    return power * (leading <= 1 ? 1 : leading <= 2 ? 2 : leading <= 5 ? 5 : 10);
}

static double tick_step(const cs_chart_axis *axis) {
    double step = axis->step ? axis->step : cs_round_step((axis->high - axis->low) / TICKS);
    return axis->whole ? fmax(step, 1) : step;
}

static void fit_axis(cs_chart_axis *axis, double low, double high) {
    if (axis->high > axis->low)
        return;
    axis->low = low <= high ? low : 0;
    axis->high = high > axis->low ? high : axis->low + fmax(1, fabs(axis->low));
    double step = tick_step(axis);
    axis->low = floor(axis->low / step) * step;
    axis->high = ceil(axis->high / step) * step;
}

static double x_of(const cs_chart_axis *x, double value) {
    return LEFT + (value - x->low) / (x->high - x->low) * (RIGHT - LEFT);
}

static double y_of(const cs_chart_axis *y, double value) {
    return BOTTOM - (value - y->low) / (y->high - y->low) * (BOTTOM - TOP);
}

static void write_axis(FILE *out, const cs_chart_axis *axis, bool upright) {
    double step = tick_step(axis), first = ceil(axis->low / step - 1e-6);
    for (int tick = 0; tick <= TICKS && (first + tick) * step <= axis->high + 1e-6 * step; tick++) {
        double value = (first + tick) * step + 0.0;
        if (upright)
            fprintf(
                out,
                "<path d='M%d %.1fH%d' stroke='#e6ebef'/><text x='%d' y='%.1f' text-anchor='end'>%g</text>\n",
                LEFT, y_of(axis, value), RIGHT, LEFT - 7, y_of(axis, value) + 4, value);
        else
            fprintf(out,
                    "<path d='M%.1f %dv5' stroke='#8995a1'/><text x='%.1f' y='%d' "
                    "text-anchor='middle'>%g</text>\n",
                    x_of(axis, value), BOTTOM, x_of(axis, value), BOTTOM + 19, value);
    }
    if (upright)
        fprintf(out, "<text transform='translate(13 %d) rotate(-90)'", (TOP + BOTTOM) / 2);
    else
        fprintf(out, "<text x='%d' y='%d'", (LEFT + RIGHT) / 2, HEIGHT - 5);
    fputs(" text-anchor='middle'>", out);
    cs_write_html_text(out, axis->label);
    fputs("</text>\n", out);
}

static void begin_plot(FILE *out, const cs_chart_axis *x, const cs_chart_axis *y) {
    fprintf(out, "<svg class='chart' role='img' viewBox='0 0 %d %d'>\n", WIDTH, HEIGHT);
    write_axis(out, y, true);
    write_axis(out, x, false);
    fprintf(out, "<path d='M%d %dH%d' stroke='#8995a1'/>\n", LEFT, BOTTOM, RIGHT);
}

void cs_chart_legend_entry(FILE *out, const char *name, const char *colour, bool dashed) {
    fprintf(out, "<span><i style='border-color:%s;border-top-style:%s'></i>", colour,
            dashed ? "dashed" : "solid");
    cs_write_html_text(out, name);
    fputs("</span>\n", out);
}

static bool has_point(const cs_series *series, int i) {
    return i >= 0 && i < series->count && isfinite(series->x[i]) && isfinite(series->y[i]);
}

static void write_series(FILE *out, const cs_chart_axis *x, const cs_chart_axis *y, const cs_series *series) {
    fprintf(out, "<path fill='none' stroke='%s' stroke-width='2.2' stroke-linejoin='round'%s d='",
            series->colour, series->dashed ? " stroke-dasharray='6 4'" : "");
    for (int i = 0; i < series->count; i++)
        if (has_point(series, i))
            fprintf(out, "%c%.1f %.1f", has_point(series, i - 1) ? 'L' : 'M', x_of(x, series->x[i]),
                    y_of(y, series->y[i]));
    fputs("'/>\n", out);
    for (int i = 0; i < series->count; i++)
        if (has_point(series, i) && !has_point(series, i - 1) && !has_point(series, i + 1))
            fprintf(out, "<circle cx='%.1f' cy='%.1f' r='2.5' fill='%s'/>\n", x_of(x, series->x[i]),
                    y_of(y, series->y[i]), series->colour);
    if (series->mark && isfinite(series->mark[0]) && isfinite(series->mark[1]))
        fprintf(out, "<circle cx='%.1f' cy='%.1f' r='5' fill='#fff' stroke='%s' stroke-width='2.5'/>\n",
                x_of(x, series->mark[0]), y_of(y, series->mark[1]), series->colour);
}

void cs_chart_lines(FILE *out, const char *title, cs_chart_axis x, cs_chart_axis y, const cs_series *series,
                    int count) {
    double x_low = INFINITY, x_high = -INFINITY, y_low = 0, y_high = -INFINITY;
    fputs("<figure>", out);
    cs_page_element(out, "h3", "%s", title);
    fputs("<div class='legend'>", out);
    for (const cs_series *line = series; line < series + count; line++) {
        cs_chart_legend_entry(out, line->name, line->colour, line->dashed);
        for (int i = 0; i < line->count; i++) {
            if (!has_point(line, i))
                continue;
            x_low = fmin(x_low, line->x[i]);
            x_high = fmax(x_high, line->x[i]);
            y_low = fmin(y_low, line->y[i]);
            y_high = fmax(y_high, line->y[i]);
        }
    }
    fputs("</div>\n", out);
    fit_axis(&x, x_low, x_high);
    fit_axis(&y, y_low, y_high);
    begin_plot(out, &x, &y);
    for (int i = 0; i < count; i++)
        write_series(out, &x, &y, &series[i]);
    fputs("</svg></figure>\n", out);
}

void cs_chart_histogram(FILE *out, const char *title, cs_chart_axis x, const char *y_label,
                        const char *colour, const double *counts, int bins) {
    cs_chart_axis y = {.label = y_label, .whole = true};
    double tallest = 0;
    for (int bin = 0; bin < bins; bin++)
        tallest = fmax(tallest, counts[bin]);
    fit_axis(&y, 0, tallest);
    fputs("<figure>", out);
    cs_page_element(out, "h3", "%s", title);
    begin_plot(out, &x, &y);
    double bar = (double)(RIGHT - LEFT) / bins;
    for (int bin = 0; bin < bins; bin++)
        if (counts[bin] > 0)
            fprintf(
                out,
                "<rect x='%.1f' y='%.1f' width='%.1f' height='%.1f' fill='%s'><title>%.0f</title></rect>\n",
                LEFT + bin * bar + 1, y_of(&y, counts[bin]), bar - 2, BOTTOM - y_of(&y, counts[bin]), colour,
                counts[bin]);
    fputs("</svg></figure>\n", out);
}
