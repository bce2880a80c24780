#include "src/scores/contest.h"

#include "core/base/memory.h"
#include "core/base/random.h"
#include "core/base/sorting.h"
#include "io/output/page.h"
#include "io/output/text.h"

#include <stdlib.h>
#include <string.h>

enum { JSON_VERSION = 1, FIGURES = 6 };

static const char *const FIGURE_NAMES[FIGURES] = {"iou",        "iou_low",        "iou_high",
                                                  "difference", "difference_low", "difference_high"};

static uint64_t key_of(const cs_results *results) {
    uint64_t key = (uint64_t)results->dataset->options.label_id;
    for (int64_t i = 0; i < results->list.count; i++) {
        const cs_sample sample = results->dataset->samples[results->list.samples[i]];
        key += sample.time.calendar ? cs_random_key((uint64_t)sample.time.seconds, 0)
                                    : cs_random_key((uint64_t)sample.file, (uint64_t)sample.step);
    }
    return key;
}

bool cs_contest_add(cs_contest *contest, const cs_results *results, cs_error *error) {
    const size_t resamples = results->resamples, rows = results->classes + 1;
    if (!contest->count) {
        *contest = (cs_contest){0,
                                results->classes,
                                results->resamples,
                                results->list.count,
                                results->dates,
                                key_of(results),
                                .first_draws = cs_alloc(rows * resamples, sizeof(double))};
        memcpy(contest->first_draws, results->draws, rows * resamples * sizeof(double));
    }
    if (results->classes != contest->classes)
        return cs_fail(error, "--compare: %s has %d classes, but %s has %d; score them one by one",
                       results->source, results->classes, contest->entries[0].source, contest->classes);
    if (results->list.count != contest->samples || key_of(results) != contest->sample_key)
        return cs_fail(
            error,
            "--compare: %s is scored on other samples or labels than %s; give --split-mode, --trn-sz and "
            "--label-id, and data that has all their channels",
            results->source, contest->entries[0].source);
    contest->entries = cs_grow(contest->entries, contest->count, sizeof *contest->entries);
    cs_contestant *entry = &contest->entries[contest->count++];
    *entry = (cs_contestant){cs_copy_text(results->source),
                             .identity = results->identity ? cs_copy_text(results->identity) : NULL};
    double *changes = cs_alloc(resamples, sizeof *changes);
    for (int row = 0; row <= results->classes; row++) {
        const bool is_mean = row == results->classes;
        const cs_class_summary *summary = is_mean ? &results->mean : &results->of_class[row];
        entry->iou[row] =
            is_mean ? cs_score_mean_iou(&results->tally.score) : cs_score_iou(&results->tally.score, row);
        entry->low[row] = summary->low;
        entry->high[row] = summary->high;
        for (size_t draw = 0; draw < resamples; draw++)
            changes[draw] =
                results->draws[row * resamples + draw] - contest->first_draws[row * resamples + draw];
        cs_central_interval(changes, resamples, &entry->change_low[row], &entry->change_high[row]);
    }
    free(changes);
    return true;
}

void cs_contest_free(cs_contest *contest) {
    for (int i = 0; i < contest->count; i++) {
        free(contest->entries[i].source);
        free(contest->entries[i].identity);
    }
    free(contest->entries);
    free(contest->first_draws);
}

static const char *row_name(const cs_contest *contest, int row) {
    return row < contest->classes ? cs_class_name(row) : "mean";
}

static const double *figures_of(const cs_contest *contest, int index, int row, double figures[FIGURES]) {
    const cs_contestant *entry = &contest->entries[index];
    const double own[FIGURES] = {entry->iou[row],        entry->low[row],
                                 entry->high[row],       entry->iou[row] - contest->entries[0].iou[row],
                                 entry->change_low[row], entry->change_high[row]};
    return memcpy(figures, own, sizeof own);
}

void cs_contest_print(FILE *out, const cs_contest *contest) {
    fprintf(out, "Samples: %lld\nDates: %lld\n\n%-10s%9s%18s%12s%22s  model\n", (long long)contest->samples,
            (long long)contest->dates, "class", "IoU", "95% over dates", "- the first", "95%, paired");
    for (int row = 1; row <= contest->classes; row++) {
        for (int i = 0; i < contest->count; i++) {
            double figures[FIGURES];
            figures_of(contest, i, row, figures);
            char cells[4][32] = {"-", "-", "-", "-"};
            if (!isnan(figures[0]))
                snprintf(cells[0], sizeof *cells, "%.4f", figures[0]);
            if (!isnan(figures[1]))
                snprintf(cells[1], sizeof *cells, "%.4f .. %.4f", figures[1], figures[2]);
            if (i > 0 && !isnan(figures[3]))
                snprintf(cells[2], sizeof *cells, "%+.4f", figures[3]);
            if (i > 0 && !isnan(figures[4]))
                snprintf(cells[3], sizeof *cells, "%+.4f .. %+.4f", figures[4], figures[5]);
            fprintf(out, "%-10s%9s%18s%12s%22s  %s\n", row_name(contest, row), cells[0], cells[1], cells[2],
                    cells[3], contest->entries[i].source);
        }
    }
}

void cs_contest_write_json(FILE *out, const cs_contest *contest) {
    fprintf(out,
            "{\n  " CS_CONTEST_JSON_MARKER
            ",\n  \"format_version\": %d,\n  \"samples\": %lld,\n  \"dates\": %lld,\n"
            "  \"resamples\": %d,\n  \"models\": [",
            JSON_VERSION, (long long)contest->samples, (long long)contest->dates, contest->resamples);
    for (int i = 0; i < contest->count; i++) {
        fputs(i ? ",\n    {\"source\": " : "\n    {\"source\": ", out);
        cs_write_json_text(out, contest->entries[i].source);
        fputs(", \"model_identity\": ", out);
        if (contest->entries[i].identity)
            cs_write_json_text(out, contest->entries[i].identity);
        else
            fputs("null", out);
        for (int row = 0; row <= contest->classes; row++) {
            double figures[FIGURES];
            figures_of(contest, i, row, figures);
            fprintf(out, ",\n     \"%s\": ", row_name(contest, row));
            for (int figure = 0; figure < FIGURES; figure++) {
                fprintf(out, "%s\"%s\": ", figure ? ", " : "{", FIGURE_NAMES[figure]);
                cs_write_json_number(out, figures[figure]);
            }
            fputc('}', out);
        }
        fputc('}', out);
    }
    fputs("\n  ]\n}\n", out);
}

void cs_contest_write_csv(FILE *out, const cs_contest *contest) {
    fputs("source,class", out);
    for (int figure = 0; figure < FIGURES; figure++)
        fprintf(out, ",%s", FIGURE_NAMES[figure]);
    for (int i = 0; i < contest->count; i++) {
        for (int row = 0; row <= contest->classes; row++) {
            fputc('\n', out);
            cs_write_csv_text(out, contest->entries[i].source);
            fprintf(out, ",%s", row_name(contest, row));
            cs_write_csv_numbers(out, figures_of(contest, i, row, (double[FIGURES]){0}), FIGURES);
        }
    }
    fputc('\n', out);
}

void cs_contest_write_page(FILE *out, const cs_contest *contest) {
    cs_page_begin(out, CS_CONTEST_TITLE);
    cs_page_element(out, "p class='note'",
                    "Pooled IoU on %lld samples of %lld dates. Each draw for the 95%% intervals gives all "
                    "models the same dates.",
                    (long long)contest->samples, (long long)contest->dates);
    for (int row = 1; row <= contest->classes; row++) {
        fputs("<figure>", out);
        cs_page_element(out, "h3", "%s",
                        row < contest->classes ? cs_class_title(row) : "Mean over the classes");
        fputs("<table>\n", out);
        cs_page_headings(out, (const char *[]){"Model", "IoU", "95% from", "to", "Minus the first",
                                               "95% from", "to", NULL});
        for (int i = 0; i < contest->count; i++) {
            double figures[FIGURES];
            figures_of(contest, i, row, figures);
            fputs("<tr>", out);
            cs_page_element(out, "td", "%s", contest->entries[i].source);
            for (int figure = 0; figure < FIGURES; figure++)
                cs_page_number(out, i == 0 && figure >= FIGURES / 2 ? NAN : figures[figure], 4);
            fputs("</tr>\n", out);
        }
        fputs("</table></figure>\n", out);
    }
    cs_page_end(out);
}
