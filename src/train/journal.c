#include "src/train/journal.h"

#include "core/base/text_stream.h"
#include "io/file/files.h"
#include "io/output/text.h"
#include "src/scores/score.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int64_t number_after(const char *line, const char *words) {
    const char *found = strstr(line, words);
    return found ? strtoll(found + strlen(words), NULL, 10) : 0;
}

// Whether the resumed run will write this line again, or a kill has cut it short.
static bool is_stale(const char *line, size_t length, const cs_journal_start *start) {
    if (line[length - 1] != '\n')
        return true;
    if (strncmp(line, "REPORT: ", 8) == 0)
        return number_after(line, " for step ") > start->step;
    return strncmp(line, "COMPLETED: ", 11) == 0 && number_after(line, " for epoch ") > start->epochs;
}

static bool log_failure(const cs_journal *journal, cs_error *error) {
    return cs_fail(error, "cannot write %s: %s; make room there, or choose another --output",
                   journal->log_path, strerror(errno));
}

static bool open_log(cs_journal *journal, const cs_journal_start *start, cs_error *error) {
    cs_text_stream kept;
    FILE *out = cs_text_stream_open(&kept);
    FILE *old = start->step > 0 ? fopen(journal->log_path, "re") : NULL;
    char *line = NULL;
    size_t capacity = 0;
    for (ssize_t length; old && (length = getline(&line, &capacity, old)) > 0;)
        if (!is_stale(line, (size_t)length, start))
            fputs(line, out);
    free(line);
    if (old)
        fclose(old);
    char *text = cs_text_stream_close(&kept);
    bool ok = cs_replace_file(journal->log_path, text, kept.size, error);
    free(text);
    if (!ok)
        return false;
    journal->log = fopen(journal->log_path, "ae");
    return journal->log || log_failure(journal, error);
}

static const char *const set_names[] = {"train", "validation"};

static char *metrics_header(int classes) {
    cs_text_stream text;
    FILE *out = cs_text_stream_open(&text);
    fputs("epoch,step,learning_rate", out);
    for (int set = 0; set < 2; set++) {
        fprintf(out, ",%s_loss,%s_iou", set_names[set], set_names[set]);
        for (int c = 0; c < classes; c++)
            fprintf(out, ",%s_iou_%s", set_names[set], cs_class_name(c));
    }
    fputs(",seconds\n", out);
    return cs_text_stream_close(&text);
}

static bool save_metrics(const cs_journal *journal, cs_error *error) {
    return cs_replace_file(journal->metrics_path, journal->metrics, strlen(journal->metrics), error);
}

bool cs_journal_open(cs_journal *journal, const char *output, int classes, const cs_journal_start *start,
                     cs_error *error) {
    if (!journal->speaks)
        return true;
    journal->log_path = cs_path_join(output, "training_log.txt");
    journal->metrics_path = cs_path_join(output, "metrics.csv");
    journal->metrics = start->metrics ? cs_copy_text(start->metrics) : metrics_header(classes);
    if (!open_log(journal, start, error) || !save_metrics(journal, error))
        return false;
    char *folder = cs_path_join(output, "tensorboard");
    journal->board = cs_tensorboard_open(folder, start->board_step, error);
    free(folder);
    return journal->board != NULL;
}

void cs_journal_close(cs_journal *journal) {
    cs_progress_clear(&journal->progress);
    if (journal->log)
        fclose(journal->log);
    cs_tensorboard_close(journal->board);
    free(journal->log_path);
    free(journal->metrics_path);
    free(journal->metrics);
    *journal = (cs_journal){.speaks = journal->speaks};
}

void cs_journal_say(cs_journal *journal, const char *format, ...) {
    if (!journal->speaks)
        return;
    cs_progress_clear(&journal->progress);
    va_list for_stdout, for_log;
    va_start(for_stdout, format);
    va_copy(for_log, for_stdout);
    vprintf(format, for_stdout);
    if (journal->log && !journal->failed &&
        (vfprintf(journal->log, format, for_log) < 0 || fflush(journal->log) != 0))
        journal->failed = !log_failure(journal, &journal->failure);
    va_end(for_log);
    va_end(for_stdout);
}

void cs_journal_scalar(cs_journal *journal, const char *tag, int64_t step, double value) {
    if (journal->board && !journal->failed && isfinite(value))
        journal->failed = !cs_tensorboard_scalar(journal->board, tag, step, value, &journal->failure);
}

void cs_journal_image(cs_journal *journal, const char *tag, int64_t step, const char *png_path) {
    if (journal->board && !journal->failed)
        journal->failed = !cs_tensorboard_image(journal->board, tag, step, png_path, &journal->failure);
}

static void add_figure(cs_journal *journal, FILE *row, int64_t step, const char *set, const char *name,
                       const char *class_name, double value) {
    fputc(',', row);
    cs_write_csv_number(row, value);
    char tag[64];
    snprintf(tag, sizeof tag, "%s/%s%s", set, name, class_name);
    cs_journal_scalar(journal, tag, step, value);
}

void cs_journal_epoch(cs_journal *journal, const cs_epoch_result *result) {
    if (!journal->metrics)
        return;
    cs_text_stream text;
    FILE *row = cs_text_stream_open(&text);
    fprintf(row, "%s%" PRId64 ",%" PRId64 ",", journal->metrics, result->epoch, result->step);
    cs_write_csv_number(row, result->learning_rate);
    for (int set = 0; set < 2; set++) {
        const cs_score *score = set ? &result->validation : &result->training;
        const char *name = set_names[set];
        add_figure(journal, row, result->step, name, "loss", "", cs_score_loss(score));
        add_figure(journal, row, result->step, name, "iou", "", cs_score_mean_iou(score));
        for (int c = 0; c < result->classes; c++)
            add_figure(journal, row, result->step, name, "iou_", cs_class_name(c), cs_score_iou(score, c));
    }
    fprintf(row, ",%.3f\n", result->seconds);
    free(journal->metrics);
    journal->metrics = cs_text_stream_close(&text);
    if (!journal->failed)
        journal->failed = !save_metrics(journal, &journal->failure);
}

void cs_journal_sync(cs_journal *journal) {
    if (journal->log && !journal->failed && fdatasync(fileno(journal->log)) != 0 && errno != EINVAL &&
        errno != ENOSYS)
        journal->failed = !log_failure(journal, &journal->failure);
}

bool cs_journal_check(const cs_journal *journal, cs_error *error) {
    if (journal->failed)
        *error = journal->failure;
    return !journal->failed;
}
