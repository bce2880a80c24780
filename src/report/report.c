#include "src/report/report.h"

#include "io/output/chart.h"
#include "io/output/page.h"

#include <math.h>

// Below this many dates a bootstrap's intervals are too narrow to trust.
enum { FEW_DATES = 20 };

static bool is_present(const cs_results *results, int class_id) {
    return !isnan(cs_score_iou(&results->tally.score, class_id));
}

static void write_fact(FILE *out, const char *name, const char *text) {
    cs_page_element(out, "dt", "%s", name);
    cs_page_element(out, "dd", "%s", text);
}

static void write_facts(FILE *out, const cs_results *results) {
    fputs("<dl>\n", out);
    write_fact(out, "Predictions", results->source);
    if (results->identity)
        write_fact(out, "Model identity", results->identity);
    write_fact(out, "Labels", results->datadir);
    cs_page_element(out, "dt", "Samples");
    cs_page_element(out, "dd", "%lld on %lld date%s (split: %s)", (long long)results->list.count,
                    (long long)results->dates, results->dates == 1 ? "" : "s", results->split);
    fputs("</dl>\n", out);
}

static void write_card(FILE *out, const char *colour, const char *name, double iou,
                       const cs_class_summary *summary, double agreement) {
    char value[16] = "none", note[128] = "";
    int used = 0;
    if (isnan(iou))
        used = snprintf(note, sizeof note, "neither labelled nor predicted");
    else
        snprintf(value, sizeof value, "%.3f", iou);
    if (!isnan(summary->low))
        used = snprintf(note, sizeof note, "95%% interval %.2f to %.2f", summary->low, summary->high);
    if (!isnan(agreement))
        snprintf(note + used, sizeof note - used, "%slabellers agree at %.2f", used ? "; " : "", agreement);
    cs_page_card(out, colour, name, value, note);
}

static void write_cards(FILE *out, const cs_results *results) {
    const cs_score *score = &results->tally.score;
    fputs("<div class='cards'>\n", out);
    for (int class_id = 1; class_id < results->classes; class_id++) {
        char name[64];
        snprintf(name, sizeof name, "%s IoU", cs_class_title(class_id));
        write_card(out, cs_class_colour(class_id), name, cs_score_iou(score, class_id),
                   &results->of_class[class_id], cs_score_iou(&results->agreement.pooled, class_id));
    }
    write_card(out, cs_class_colour(0), "Mean IoU, with background", cs_score_mean_iou(score), &results->mean,
               NAN);
    fputs("</div>\n", out);
}

static void begin_row(FILE *out, const char *name) {
    fputs("<tr>", out);
    cs_page_element(out, "th", "%s", name);
}

static void write_ious(FILE *out, double pooled, const cs_class_summary *summary) {
    cs_page_number(out, pooled, 4);
    if (isnan(summary->low))
        cs_page_number(out, NAN, 0);
    else
        cs_page_element(out, "td", "%.3f to %.3f", summary->low, summary->high);
    cs_page_number(out, summary->area_weighted_iou, 4);
    cs_page_number(out, summary->sample_mean_iou, 4);
}

static void write_scores(FILE *out, const cs_results *results) {
    const cs_score *score = &results->tally.score;
    cs_page_section(
        out, "Scores",
        "Pooled IoU comes from one confusion matrix of all pixels; its interval, from drawing the "
        "dates with replacement. Area weights undo the grid's crowding near the poles. The per-sample "
        "mean is MLPerf DeepCAM's, in which a class that is absent from a sample counts 1.");
    fputs("<figure><table id='scores'>\n", out);
    cs_page_headings(out, (const char *[]){"Class", "Pooled IoU", "95% interval", "Area-weighted IoU",
                                           "Per-sample mean IoU", "Precision", "Recall", "Dice", NULL});
    for (int class_id = 0; class_id < results->classes; class_id++) {
        begin_row(out, cs_class_title(class_id));
        write_ious(out, cs_score_iou(score, class_id), &results->of_class[class_id]);
        cs_page_number(out, cs_score_precision(score, class_id), 4);
        cs_page_number(out, cs_score_recall(score, class_id), 4);
        cs_page_number(out, cs_score_dice(score, class_id), 4);
        fputs("</tr>\n", out);
    }
    begin_row(out, "Mean");
    write_ious(out, cs_score_mean_iou(score), &results->mean);
    fputs("<td colspan='3'></td></tr>\n</table></figure>\n", out);
    if (results->dates < FEW_DATES)
        cs_page_element(out, "p class='note'", "%s",
                        results->dates > 1
                            ? "With so few dates, the true uncertainty is wider than these intervals."
                            : "An interval needs more than one date.");
}

static void write_confusion(FILE *out, const cs_results *results) {
    const cs_score *score = &results->tally.score;
    fputs("<figure><h3>Confusion matrix</h3><table id='confusion'>\n<tr><th>Label \\ prediction</th>", out);
    for (int class_id = 0; class_id < results->classes; class_id++)
        cs_page_element(out, "th", "%s", cs_class_name(class_id));
    fputs("</tr>\n", out);
    for (int label = 0; label < results->classes; label++) {
        begin_row(out, cs_class_name(label));
        double pixels = fmax(cs_score_labelled(score, label), 1);
        for (int predicted = 0; predicted < results->classes; predicted++) {
            double share = score->confusion[label][predicted] / pixels;
            fprintf(out, "<td style='background:rgba(84,156,204,%.2f)'>%.1f%%<small>%lld</small></td>",
                    0.7 * share, 100 * share, (long long)score->confusion[label][predicted]);
        }
        fputs("</tr>\n", out);
    }
    fputs("</table></figure>\n", out);
}

static void write_agreement(FILE *out, const cs_results *results) {
    const cs_agreement *agreement = &results->agreement;
    cs_page_element(out, "h3 style='margin-top:14px'", "Labellers against each other, %lld pairs",
                    (long long)agreement->pooled.samples);
    fputs("<table id='agreement'>\n", out);
    cs_page_headings(out, (const char *[]){"Class", "Pooled IoU", "Mean over pairs", NULL});
    for (int class_id = 1; class_id < results->classes; class_id++) {
        if (agreement->pairs_with[class_id] == 0)
            continue;
        begin_row(out, cs_class_name(class_id));
        cs_page_number(out, cs_score_iou(&agreement->pooled, class_id), 4);
        cs_page_number(out, cs_agreement_mean_iou(agreement, class_id), 4);
        fputs("</tr>\n", out);
    }
    fputs("</table>\n", out);
}

static void write_storms(FILE *out, const cs_results *results) {
    fputs("<figure><h3>Storms</h3><table id='storms'>\n", out);
    cs_page_headings(out,
                     (const char *[]){"Class", "Labelled", "Found", "Missed", "Predicted", "Invented", NULL});
    for (int class_id = 1; class_id < results->classes; class_id++) {
        const cs_class_counts *total = &results->of_class[class_id].total;
        begin_row(out, cs_class_name(class_id));
        cs_page_number(out, total->labelled_storms, 0);
        cs_page_number(out, total->found_storms, 0);
        cs_page_number(out, total->labelled_storms - total->found_storms, 0);
        cs_page_number(out, total->predicted_storms, 0);
        cs_page_number(out, total->invented_storms, 0);
        fputs("</tr>\n", out);
    }
    fputs("</table>\n", out);
    if (results->agreement.pooled.samples)
        write_agreement(out, results);
    fputs("</figure>\n", out);
}

static void write_errors(FILE *out, const cs_results *results) {
    cs_page_element(out, "h2", "Where it errs");
    cs_page_element(
        out, "p class='note'",
        "Percentages are shares of each label's pixels. A storm is %d or more connected pixels of one "
        "class in one sample. A labelled storm is found, and a predicted one is not invented, if the "
        "other side covers at least %g%% of it.",
        results->rule.min_pixels, 100 * results->rule.min_overlap);
    fputs("<div class='panels'>\n", out);
    write_confusion(out, results);
    write_storms(out, results);
}

static void write_precision_recall(FILE *out, const cs_results *results) {
    double recall[CS_MAX_CLASSES][CS_PROBABILITY_BINS], precision[CS_MAX_CLASSES][CS_PROBABILITY_BINS];
    double marks[CS_MAX_CLASSES][2];
    char names[CS_MAX_CLASSES][48];
    cs_series series[CS_MAX_CLASSES];
    int count = 0;
    for (int class_id = 1; class_id < results->classes; class_id++) {
        const double(*pixels)[CS_PROBABILITY_BINS] = results->tally.sums.by_probability[class_id];
        double labelled = cs_score_labelled(&results->tally.score, class_id), hits = 0, chosen = 0,
               average = 0;
        if (labelled == 0)
            continue;
        for (int bin = CS_PROBABILITY_BINS - 1; bin >= 0; bin--) {
            hits += pixels[1][bin];
            chosen += pixels[0][bin] + pixels[1][bin];
            recall[count][bin] = hits / labelled;
            precision[count][bin] = chosen > 0 ? hits / chosen : NAN;
            average += chosen > 0 ? pixels[1][bin] / labelled * hits / chosen : 0;
        }
        marks[count][0] = cs_score_recall(&results->tally.score, class_id);
        marks[count][1] = cs_score_precision(&results->tally.score, class_id);
        snprintf(names[count], sizeof names[0], "%s, average precision %.2f", cs_class_name(class_id),
                 average);
        series[count] =
            (cs_series){names[count],  cs_class_colour(class_id), false,       CS_PROBABILITY_BINS,
                        recall[count], precision[count],          marks[count]};
        count++;
    }
    cs_chart_lines(out, "Precision and recall over thresholds; rings mark the masks",
                   (cs_chart_axis){.label = "Recall", .high = 1},
                   (cs_chart_axis){.label = "Precision", .high = 1}, series, count);
}

static void write_latitudes(FILE *out, const cs_results *results) {
    double latitude[CS_LATITUDE_BANDS], iou[CS_MAX_CLASSES][CS_LATITUDE_BANDS];
    cs_series series[CS_MAX_CLASSES];
    int count = 0;
    for (int class_id = 1; class_id < results->classes; class_id++) {
        for (int band = 0; band < CS_LATITUDE_BANDS; band++) {
            latitude[band] = (band + 0.5) * 180 / CS_LATITUDE_BANDS - 90;
            iou[class_id][band] = cs_overlap_iou(results->tally.sums.by_latitude[class_id][band]);
        }
        if (is_present(results, class_id))
            series[count++] = (cs_series){cs_class_name(class_id),
                                          cs_class_colour(class_id),
                                          false,
                                          CS_LATITUDE_BANDS,
                                          latitude,
                                          iou[class_id],
                                          NULL};
    }
    cs_chart_lines(out, "IoU by latitude, in bands of 5 degrees",
                   (cs_chart_axis){.label = "Latitude (degrees north)", .low = -90, .high = 90, .step = 30},
                   (cs_chart_axis){.label = "Pooled IoU", .high = 1}, series, count);
}

bool cs_report_write(FILE *out, const cs_report *report, cs_error *error) {
    const cs_results *results = report->results;
    cs_page_begin(out, CS_REPORT_TITLE);
    write_facts(out, results);
    write_cards(out, results);
    write_scores(out, results);
    write_errors(out, results);
    if (results->tally.sums.samples_with_probabilities == results->list.count)
        write_precision_recall(out, results);
    else
        fputs("<figure><h3>Precision and recall over thresholds</h3><p class='note'>These curves need "
              "probabilities: use --model, or masks from climseg-predict --probabilities.</p></figure>\n",
              out);
    write_latitudes(out, results);
    fputs("</div>\n", out);
    if (report->curves->epochs) {
        cs_page_section(out, "Training",
                        "From the run's metrics.csv. Training figures are taken with dropout and "
                        "augmentation on; validation figures, on the run's own validation set.");
        fputs("<div class='panels'>\n", out);
        cs_training_curves_draw(out, report->curves, results->classes);
        fputs("</div>\n", out);
    }
    if (!cs_report_write_exhibits(out, report, error))
        return false;
    cs_page_end(out);
    return true;
}
