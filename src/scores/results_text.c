#include "src/scores/results.h"

#include "io/output/text.h"

#include <math.h>
#include <stdlib.h>

enum { JSON_VERSION = 1 };

static void print_ratio(FILE *out, int width, double value) {
    if (isnan(value))
        fprintf(out, "%*s", width, "-");
    else
        fprintf(out, "%*.4f", width, value);
}

static void print_beside(FILE *out, const cs_class_summary *summary) {
    if (isnan(summary->low))
        fprintf(out, "%18s", "-");
    else
        fprintf(out, "  %.4f .. %.4f", summary->low, summary->high);
    print_ratio(out, 15, summary->area_weighted_iou);
    print_ratio(out, 17, summary->sample_mean_iou);
    fputc('\n', out);
}

static void print_scores(FILE *out, const cs_results *results) {
    const cs_score *score = &results->tally.score;
    fprintf(out, "\n%-10s%9s%11s%9s%9s\n", "class", "IoU", "precision", "recall", "Dice");
    for (int class_id = 0; class_id < results->classes; class_id++) {
        fprintf(out, "%-10s", cs_class_name(class_id));
        print_ratio(out, 9, cs_score_iou(score, class_id));
        print_ratio(out, 11, cs_score_precision(score, class_id));
        print_ratio(out, 9, cs_score_recall(score, class_id));
        print_ratio(out, 9, cs_score_dice(score, class_id));
        fputc('\n', out);
    }
    fprintf(out, "%-10s", "mean");
    print_ratio(out, 9, cs_score_mean_iou(score));

    fprintf(out, "\n\n%-14s%18s%15s%17s\n", "IoU", "95% over dates", "area-weighted", "per-sample mean");
    for (int class_id = 0; class_id <= results->classes; class_id++) {
        fprintf(out, "  %-12s", class_id < results->classes ? cs_class_name(class_id) : "mean");
        print_beside(out, class_id < results->classes ? &results->of_class[class_id] : &results->mean);
    }
}

static void print_confusion(FILE *out, const cs_results *results) {
    fprintf(out, "\n%-18s", "label \\ prediction");
    for (int class_id = 0; class_id < results->classes; class_id++)
        fprintf(out, "%14s", cs_class_name(class_id));
    for (int label = 0; label < results->classes; label++) {
        fprintf(out, "\n  %-16s", cs_class_name(label));
        for (int predicted = 0; predicted < results->classes; predicted++)
            fprintf(out, " %13lld", (long long)results->tally.score.confusion[label][predicted]);
    }
    fputc('\n', out);
}

static void print_storms(FILE *out, const cs_results *results) {
    fprintf(out, "\n%-14s%10s%10s%10s%11s%10s\n", "storms", "labelled", "found", "missed", "predicted",
            "invented");
    for (int class_id = 1; class_id < results->classes; class_id++) {
        const cs_class_counts *total = &results->of_class[class_id].total;
        fprintf(out, "  %-12s%10lld%10lld%10lld%11lld%10lld\n", cs_class_name(class_id),
                (long long)total->labelled_storms, (long long)total->found_storms,
                (long long)(total->labelled_storms - total->found_storms), (long long)total->predicted_storms,
                (long long)total->invented_storms);
    }
}

static void print_agreement(FILE *out, const cs_results *results) {
    const cs_agreement *agreement = &results->agreement;
    fprintf(out, "\nLabellers' agreement with each other, over %lld pairs:\n",
            (long long)agreement->pooled.samples);
    for (int class_id = 1; class_id < results->classes; class_id++)
        if (agreement->pairs_with[class_id] > 0)
            fprintf(out, "  %s: pooled IoU %.4f, mean over pairs %.4f\n", cs_class_name(class_id),
                    cs_score_iou(&agreement->pooled, class_id), cs_agreement_mean_iou(agreement, class_id));
}

void cs_results_print(FILE *out, const cs_results *results) {
    fprintf(out, "Samples: %lld\nDates: %lld\nSplit: %s\n", (long long)results->list.count,
            (long long)results->dates, results->split);
    print_scores(out, results);
    print_confusion(out, results);
    print_storms(out, results);
    if (results->agreement.pooled.samples)
        print_agreement(out, results);
}

static void json_number(FILE *out, const char *name, double value) {
    fprintf(out, ",\n  \"%s\": ", name);
    cs_write_json_number(out, value);
}

static void json_text(FILE *out, const char *name, const char *text) {
    fprintf(out, ",\n  \"%s\": ", name);
    if (text)
        cs_write_json_text(out, text);
    else
        fputs("null", out);
}

static void json_list(FILE *out, const double *values, int count) {
    fputc('[', out);
    for (int i = 0; i < count; i++) {
        fputs(i ? ", " : "", out);
        cs_write_json_number(out, values[i]);
    }
    fputc(']', out);
}

static void json_ratios(FILE *out, const char *name, double (*ratio)(const cs_score *, int),
                        const cs_score *score, int classes) {
    double values[CS_MAX_CLASSES];
    for (int class_id = 0; class_id < classes; class_id++)
        values[class_id] = ratio(score, class_id);
    fprintf(out, ",\n  \"%s\": ", name);
    json_list(out, values, classes);
}

static void json_confusion(FILE *out, const cs_results *results) {
    fputs(",\n  \"classes\": [", out);
    for (int class_id = 0; class_id < results->classes; class_id++)
        fprintf(out, "%s\"%s\"", class_id ? ", " : "", cs_class_name(class_id));
    fputs("],\n  \"confusion\": [", out);
    for (int label = 0; label < results->classes; label++) {
        fputs(label ? ", [" : "[", out);
        for (int predicted = 0; predicted < results->classes; predicted++)
            fprintf(out, "%s%lld", predicted ? ", " : "",
                    (long long)results->tally.score.confusion[label][predicted]);
        fputc(']', out);
    }
    fputc(']', out);
}

static void json_summaries(FILE *out, const cs_results *results) {
    double by_area[CS_MAX_CLASSES], by_sample[CS_MAX_CLASSES];
    fputs(",\n  \"iou_interval\": [", out);
    for (int class_id = 0; class_id < results->classes; class_id++) {
        const cs_class_summary *summary = &results->of_class[class_id];
        by_area[class_id] = summary->area_weighted_iou;
        by_sample[class_id] = summary->sample_mean_iou;
        fputs(class_id ? ", " : "", out);
        json_list(out, (double[]){summary->low, summary->high}, 2);
    }
    fputs("],\n  \"mean_iou_interval\": ", out);
    json_list(out, (double[]){results->mean.low, results->mean.high}, 2);
    json_number(out, "resamples", results->resamples);
    fputs(",\n  \"area_weighted_iou\": ", out);
    json_list(out, by_area, results->classes);
    json_number(out, "mean_area_weighted_iou", results->mean.area_weighted_iou);
    fputs(",\n  \"per_sample_iou\": ", out);
    json_list(out, by_sample, results->classes);
    json_number(out, "mean_per_sample_iou", results->mean.sample_mean_iou);
}

static void json_storms(FILE *out, const cs_results *results) {
    fputs(",\n  \"storms\": {", out);
    for (int class_id = 1; class_id < results->classes; class_id++) {
        const cs_class_counts *total = &results->of_class[class_id].total;
        fprintf(
            out,
            "%s\n    \"%s\": {\"labelled\": %lld, \"found\": %lld, \"missed\": %lld, \"predicted\": %lld, "
            "\"invented\": %lld}",
            class_id > 1 ? "," : "", cs_class_name(class_id), (long long)total->labelled_storms,
            (long long)total->found_storms, (long long)(total->labelled_storms - total->found_storms),
            (long long)total->predicted_storms, (long long)total->invented_storms);
    }
    fputs("\n  }", out);
}

static void json_agreement(FILE *out, const cs_results *results) {
    const cs_agreement *agreement = &results->agreement;
    fputs(",\n  \"agreement\": ", out);
    if (!agreement->pooled.samples) {
        fputs("null", out);
        return;
    }
    double pooled[CS_MAX_CLASSES], by_pair[CS_MAX_CLASSES];
    for (int class_id = 0; class_id < results->classes; class_id++) {
        pooled[class_id] = cs_score_iou(&agreement->pooled, class_id);
        by_pair[class_id] = cs_agreement_mean_iou(agreement, class_id);
    }
    fprintf(out, "{\"pairs\": %lld, \"iou\": ", (long long)agreement->pooled.samples);
    json_list(out, pooled, results->classes);
    fputs(", \"per_pair_iou\": ", out);
    json_list(out, by_pair, results->classes);
    fputc('}', out);
}

void cs_results_write_json(FILE *out, const cs_results *results) {
    const cs_score *score = &results->tally.score;
    fprintf(out, "{\n  " CS_RESULTS_JSON_MARKER ",\n  \"format_version\": %d", JSON_VERSION);
    json_text(out, "source", results->source);
    json_text(out, "model_identity", results->identity);
    json_text(out, "datadir", results->datadir);
    json_text(out, "split", results->split);
    json_number(out, "samples", results->list.count);
    json_number(out, "dates", results->dates);
    json_confusion(out, results);
    json_ratios(out, "iou", cs_score_iou, score, results->classes);
    json_number(out, "mean_iou", cs_score_mean_iou(score));
    json_ratios(out, "precision", cs_score_precision, score, results->classes);
    json_ratios(out, "recall", cs_score_recall, score, results->classes);
    json_ratios(out, "dice", cs_score_dice, score, results->classes);
    json_summaries(out, results);
    json_storms(out, results);
    json_agreement(out, results);
    fputs("\n}\n", out);
}

static void csv_heading(FILE *out, int classes) {
    static const char *const COLUMNS[] = {
        "iou",          "labelled_pixels", "predicted_pixels", "common_pixels",
        "storms_found", "storms_missed",   "storms_invented"};
    fputs(CS_RESULTS_CSV_MARKER, out);
    for (int class_id = 0; class_id < classes; class_id++)
        for (int column = 0; column < (class_id ? 7 : 4); column++)
            fprintf(out, ",%s_%s", COLUMNS[column], cs_class_name(class_id));
    fputc('\n', out);
}

void cs_results_write_csv(FILE *out, const cs_results *results) {
    csv_heading(out, results->classes);
    for (int64_t i = 0; i < results->list.count; i++) {
        cs_sample sample = results->dataset->samples[results->list.samples[i]];
        char time[CS_TIME_TEXT];
        cs_write_csv_text(out, results->dataset->files[sample.file].name);
        fprintf(out, ",%d,%s,", sample.step, cs_time_text(sample.time, time));
        cs_write_csv_number(out, cs_results_sample_iou(results, i, 0));
        for (int class_id = 0; class_id < results->classes; class_id++) {
            const cs_class_counts *counts = &results->counts[i * results->classes + class_id];
            fputc(',', out);
            cs_write_csv_number(out, cs_overlap_iou(cs_counts_overlap(counts)));
            fprintf(out, ",%lld,%lld,%lld", (long long)counts->labelled, (long long)counts->predicted,
                    (long long)counts->both);
            if (class_id)
                fprintf(out, ",%lld,%lld,%lld", (long long)counts->found_storms,
                        (long long)(counts->labelled_storms - counts->found_storms),
                        (long long)counts->invented_storms);
        }
        fputc('\n', out);
    }
}
