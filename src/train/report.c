#include "src/train/report.h"

#include "src/scores/score.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

typedef struct {
    const char *tag;
    char subject[128], ending[48];
} line;

// Rank 0 prints all ranks' lines, so that they come whole and in order. A rank without samples has none.
static void say(cs_run *run, const line *text, double (*figure)(const cs_score *), const cs_score *own,
                const cs_score *total) {
    cs_journal_say(&run->journal, "%s: %s is %#.7g%s\n", text->tag, text->subject, figure(total),
                   text->ending);
    if (!run->settings->per_rank_output)
        return;
    cs_score of_group = *own;
    cs_score_reduce(&of_group, run->placement->band.comm);
    double *figures = cs_placement_gather(run->placement, &(double){figure(&of_group)}, 1);
    for (int rank = 0; figures && rank < run->world->size; rank++)
        if (!isnan(figures[rank]))
            cs_journal_say(&run->journal, "%s: rank %d, %s is %#.7g%s\n", text->tag, rank, text->subject,
                           figures[rank], text->ending);
    free(figures);
}

void cs_report_step(cs_run *run, const cs_score *own, const cs_score *total) {
    line text = {.tag = "REPORT"};
    snprintf(text.subject, sizeof text.subject, "training loss for step %" PRId64 " (of %" PRId64 ")",
             run->reporting.step, run->total_steps);
    snprintf(text.ending, sizeof text.ending, ", time %#.6g", run->reporting.seconds);
    say(run, &text, cs_score_loss, own, total);
}

static line epoch_line(const cs_run *run, cs_mode mode, const char *figure) {
    line text = {.tag = "COMPLETED"};
    snprintf(text.subject, sizeof text.subject, "%s %s for epoch %" PRId64 " (of %" PRId64 ")",
             mode == CS_TRAIN ? "training" : "evaluation", figure, run->position.epochs + 1,
             run->settings->epochs);
    return text;
}

void cs_report_epoch(cs_run *run, cs_mode mode, const cs_score *own, const cs_score *total) {
    line loss = epoch_line(run, mode, "loss"), iou = epoch_line(run, mode, "IoU");
    if (mode == CS_TRAIN)
        snprintf(loss.ending, sizeof loss.ending, ", time %#.6g s", run->position.epoch_seconds);
    say(run, &loss, cs_score_loss, own, total);
    say(run, &iou, cs_score_mean_iou, own, total);
}

void cs_report_sample_iou(cs_run *run, double iou) {
    const line text = epoch_line(run, CS_EVALUATE, "per-sample IoU");
    cs_journal_say(&run->journal, "%s: %s is %#.7g\n", text.tag, text.subject, iou);
}
