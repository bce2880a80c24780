#include "src/report/report.h"

#include "core/base/memory.h"
#include "core/base/numeric.h"
#include "io/output/chart.h"
#include "io/output/map.h"
#include "io/output/page.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    double iou;
    int64_t position;
} ranked;

static int best_first(const void *left, const void *right) {
    const ranked *a = left, *b = right;
    if (a->iou != b->iou)
        return a->iou < b->iou ? 1 : -1;
    return (a->position > b->position) - (a->position < b->position);
}

int cs_choose_exhibits(const cs_results *results, int each, cs_exhibit *exhibits) {
    ranked *order = cs_alloc(results->list.count, sizeof *order);
    int64_t count = 0;
    for (int64_t i = 0; i < results->list.count; i++) {
        order[count] = (ranked){cs_results_sample_iou(results, i, 1), i};
        count += !isnan(order[count].iou);
    }
    qsort(order, count, sizeof *order, best_first);
    int best = CS_MIN(each, (count + 1) / 2), worst = CS_MIN(each, count - best);
    for (int i = 0; i < best + worst; i++)
        exhibits[i] =
            (cs_exhibit){.position = order[i < best ? i : count - 1 - (i - best)].position, .best = i < best};
    free(order);
    return best + worst;
}

void cs_exhibit_free(cs_exhibit *exhibit) {
    cs_grid_free(&exhibit->grid);
    cs_backdrop_free(&exhibit->backdrop);
    free(exhibit->labels);
    free(exhibit->mask);
}

static void write_caption(FILE *out, const cs_results *results, const cs_exhibit *exhibit) {
    int64_t sample = results->list.samples[exhibit->position];
    char *name = cs_dataset_sample_name(results->dataset, sample), time[CS_TIME_TEXT];
    cs_page_element(out, "h3", "%s", name);
    free(name);
    fputs("<div class='legend'>", out);
    if (cs_time_text(results->dataset->samples[sample].time, time)[0])
        cs_page_element(out, "span", "%s", time);
    for (int class_id = 1; class_id < results->classes; class_id++) {
        double iou = cs_overlap_iou(
            cs_counts_overlap(&results->counts[exhibit->position * results->classes + class_id]));
        if (isnan(iou))
            continue;
        char entry[64];
        snprintf(entry, sizeof entry, "%s predicted (IoU %.2f)", cs_class_name(class_id), iou);
        cs_chart_legend_entry(out, entry, cs_class_colour(class_id), false);
        fprintf(out,
                "<span><i style='height:11px;border:1.5px dashed #111;background:%s4d'></i>%s label</span>\n",
                cs_class_colour(class_id), cs_class_name(class_id));
    }
    fputs("</div>\n", out);
}

static bool write_exhibit(FILE *out, const cs_report *report, const cs_exhibit *exhibit, cs_error *error) {
    fprintf(out, "<figure class='%s'>", exhibit->best ? "best" : "worst");
    write_caption(out, report->results, exhibit);
    cs_geo_map map = cs_geo_map_begin(out, &exhibit->grid);
    const float *values = exhibit->backdrop.values;
    size_t pixels = (size_t)exhibit->grid.height * exhibit->grid.width;
    if (values &&
        !cs_geo_map_field(&map, values, cs_shade_range_of(values, pixels), exhibit->backdrop.label, error))
        return false;
    cs_geo_map_coast(&map, report->coast);
    for (int class_id = 1; class_id < report->results->classes; class_id++)
        cs_geo_map_outline(&map, exhibit->labels, class_id, true);
    for (int class_id = 1; class_id < report->results->classes; class_id++)
        cs_geo_map_outline(&map, exhibit->mask, class_id, false);
    cs_geo_map_end(&map);
    fputs("</figure>\n", out);
    return true;
}

bool cs_report_write_exhibits(FILE *out, const cs_report *report, cs_error *error) {
    for (int i = 0; i < report->exhibit_count; i++) {
        const cs_exhibit *exhibit = &report->exhibits[i];
        if (i == 0)
            cs_page_section(out, "Best samples",
                            "Ranked by mean IoU over the storm classes that each sample has.");
        else if (exhibit->best != exhibit[-1].best)
            cs_page_section(out, "Worst samples",
                            "The worst comes first. Look here for faults in the labels too.");
        if (!write_exhibit(out, report, exhibit, error))
            return false;
    }
    return true;
}
