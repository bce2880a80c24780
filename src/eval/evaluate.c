#include "src/eval/evaluate.h"

#include "core/base/memory.h"
#include "core/base/numeric.h"
#include "core/base/progress.h"
#include "core/base/sorting.h"
#include "io/file/overwrite.h"
#include "io/output/text_file.h"
#include "io/sample/mask_folder.h"
#include "io/sample/window.h"
#include "src/eval/eval_source.h"
#include "src/report/report.h"
#include "src/scores/contest.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const cs_eval_settings *settings;
    const cs_world *world;
    cs_claims *claims;
    cs_eval_source source;
    cs_results results;
    // For the report, on rank 0.
    cs_training_curves curves;
    cs_coast coast;
    cs_exhibit *exhibits;
    int exhibit_count;
} evaluation;

static bool is_input(const cs_eval_settings *settings, const char *path) {
    bool found = cs_is_among_paths(&settings->datadir, path);
    for (int i = 0; i < settings->inference.models.count; i++)
        found = found || cs_same_file(path, settings->inference.models.values[i]);
    return found;
}

// `folder` may be NULL, and so may `name` for an output that is not wanted.
static bool reserve(const evaluation *job, const char *option, const char *folder, const char *name,
                    const char *marker, cs_error *error) {
    if (!name)
        return true;
    char *path = folder ? cs_path_join(folder, name) : cs_copy_text(name);
    const bool ok = (!is_input(job->settings, path) ||
                     cs_fail(error, "%s is an input; name another file for the output", path)) &&
                    cs_claim_file(job->claims, path, option, error) &&
                    (job->settings->overwrite ||
                     cs_check_text_output(path, marker, "such an output of climseg-eval", error));
    free(path);
    return ok;
}

// Finds what would spoil the outputs before the work is done.
static bool prepare_outputs(evaluation *job, cs_error *error) {
    const cs_eval_settings *settings = job->settings;
    if (settings->json && settings->csv && strcmp(settings->json, settings->csv) == 0 &&
        cs_is_replaced(settings->json))
        return cs_fail_usage(error, "--json and --csv both name %s; give each a file of its own",
                             settings->json);
    if (!reserve(job, "json", NULL, settings->json,
                 settings->compare ? CS_CONTEST_JSON_MARKER : CS_RESULTS_JSON_MARKER, error) ||
        !reserve(job, "csv", NULL, settings->csv,
                 settings->compare ? CS_CONTEST_CSV_MARKER : CS_RESULTS_CSV_MARKER, error))
        return false;
    if (!settings->report)
        return true;
    if (settings->compare)
        return reserve(job, "report", settings->report, "index.html", "<title>" CS_CONTEST_TITLE, error) &&
               reserve(job, "report", settings->report, "comparison.json", CS_CONTEST_JSON_MARKER, error);
    if (!reserve(job, "report", settings->report, "index.html", "<title>" CS_REPORT_TITLE, error) ||
        !reserve(job, "report", settings->report, "scores.json", CS_RESULTS_JSON_MARKER, error) ||
        !reserve(job, "report", settings->report, "samples.csv", CS_RESULTS_CSV_MARKER, error) ||
        !cs_coast_read(&job->coast, settings->coastlines, error))
        return false;
    if (settings->metrics)
        return cs_training_curves_read(&job->curves, settings->metrics, error);
    char *path =
        settings->predictions.count ? NULL : cs_training_curves_beside(settings->inference.models.values[0]);
    if (path && !cs_training_curves_read(&job->curves, path, error))
        cs_warn("%s", error->message);
    free(path);
    return true;
}

static char *model_of_masks(const cs_eval_source *source) {
    bool *used = cs_alloc(source->masks->file_count, sizeof *used);
    for (int64_t i = 0; i < source->list.count; i++)
        used[source->masks->samples[source->mask_of[source->list.samples[i]]].file] = true;
    char *identity = cs_model_of_masks(source->masks, used);
    free(used);
    return identity;
}

static void describe(evaluation *job) {
    const cs_eval_settings *settings = job->settings;
    const cs_eval_source *source = &job->source;
    cs_results *results = &job->results;
    results->dataset = source->dataset;
    results->list = source->list;
    results->classes = source->classes;
    results->rule = settings->rule;
    results->datadir = source->datadir;
    results->split = cs_set_names[settings->split];
    if (source->masks)
        results->identity = model_of_masks(source);
    if (job->world->rank != 0)
        return;
    results->counts = cs_alloc(source->list.count * source->classes, sizeof *results->counts);
    if (source->masks) {
        results->source = cs_list_text(&settings->predictions);
    } else {
        results->source = cs_predictor_paths(&source->predictor);
        results->identity = cs_predictor_identity(&source->predictor);
    }
}

// Keeps the first failure. True if there is a sample to use.
static bool accept_sample(const cs_prediction *made, bool *ok, cs_error *error) {
    if (*ok && made && !made->ok) {
        *ok = false;
        *error = made->error;
    }
    return *ok && made;
}

// Brings the leaders' counts, each in the order of its own samples, into the list's order on rank 0.
static void gather_counts(evaluation *job, const int64_t *turns, cs_class_counts *own) {
    const cs_groups *groups = &job->source.groups;
    const cs_results *results = &job->results;
    const size_t bytes = results->classes * sizeof *own;
    for (int group = 0; groups->leads && group < groups->count; group++) {
        const int64_t count = CS_CEIL_DIV(results->list.count - group, groups->count);
        if (group > 0 && group == groups->own)
            cs_send(own, count * bytes, 0, job->world->comm);
        if (group > 0 && job->world->rank == 0)
            cs_receive(own, count * bytes, cs_groups_leader(groups, group), job->world->comm);
        for (int64_t i = 0; job->world->rank == 0 && i < count; i++) {
            const size_t place =
                cs_sorted_place(results->list.samples, results->list.count, turns[i * groups->count + group]);
            memcpy(results->counts + place * results->classes, own + i * results->classes, bytes);
        }
    }
}

static bool score_samples(evaluation *job, cs_error *error) {
    cs_eval_source *source = &job->source;
    const cs_groups *groups = &source->groups;
    int64_t *turns = cs_alloc(source->list.count, sizeof *turns); // the list, as the groups take it
    memcpy(turns, source->list.samples, source->list.count * sizeof *turns);
    if (source->pipeline)
        cs_deal_for_windows(source->predictor.widest, turns, source->list.count, groups->count);
    int64_t count, *samples = cs_groups_share(groups, turns, source->list.count, &count);
    cs_eval_source_start(source, samples, count);
    free(samples);
    cs_class_counts *counts = cs_alloc(count * source->classes, sizeof *counts);

    bool ok = true;
    cs_late_agreement agreement = {0};
    cs_progress progress = cs_progress_start(job->world->rank == 0, "Evaluating", 0, source->list.count);
    for (int64_t first = 0; first < source->list.count && cs_world_agree_late(job->world, &agreement, ok);
         first += groups->count) {
        const cs_prediction *made = cs_eval_source_next(source);
        if (accept_sample(made, &ok, error) && groups->leads) {
            const cs_sample_scores *scores = made->product;
            cs_tally_add(&job->results.tally, &scores->tally);
            memcpy(counts + made->position * source->classes, scores->counts,
                   source->classes * sizeof *counts);
        }
        cs_progress_update(&progress, CS_MIN(first + groups->count, source->list.count), NULL);
    }
    cs_progress_clear(&progress);
    ok = cs_world_agree_at_last(job->world, &agreement, ok, error);
    if (ok)
        gather_counts(job, turns, counts);
    free(turns);
    free(counts);
    if (!ok)
        return false;
    if (source->pipeline)
        cs_pipeline_report_missing(source->pipeline);
    cs_tally_reduce(&job->results.tally, job->world->comm);
    return cs_measure_agreement(source->dataset, &source->list, &job->results.agreement, error);
}

static bool keep_exhibit(evaluation *job, cs_exhibit *exhibit, const cs_prediction *made, cs_error *error) {
    const cs_sample_scores *scores = made->product;
    size_t pixels = (size_t)made->grid.height * made->grid.width;
    exhibit->grid = cs_grid_copy(&made->grid);
    exhibit->labels = memcpy(cs_alloc(pixels, 1), scores->labels, pixels);
    exhibit->mask = memcpy(cs_alloc(pixels, 1), made->mask, pixels);
    return cs_backdrop_read(&exhibit->backdrop, job->source.dataset, made->sample, error);
}

// Which samples to show is known only at the end, so the first group predicts those again.
static bool collect_exhibits(evaluation *job, cs_error *error) {
    const cs_groups *groups = &job->source.groups;
    if (groups->own != 0)
        return true;
    job->exhibits = cs_alloc(2 * job->settings->maps + 1, sizeof *job->exhibits);
    if (groups->leads)
        job->exhibit_count = cs_choose_exhibits(&job->results, job->settings->maps, job->exhibits);
    cs_broadcast(&job->exhibit_count, sizeof job->exhibit_count, 0, groups->band.comm);
    int64_t *samples = cs_alloc(job->exhibit_count, sizeof *samples);
    for (int i = 0; i < job->exhibit_count; i++)
        samples[i] = job->source.list.samples[job->exhibits[i].position];
    cs_broadcast(samples, job->exhibit_count * sizeof *samples, 0, groups->band.comm);
    cs_eval_source_start(&job->source, samples, job->exhibit_count);
    free(samples);
    bool ok = true;
    for (int i = 0; i < job->exhibit_count; i++) {
        const cs_prediction *made = cs_eval_source_next(&job->source);
        if (accept_sample(made, &ok, error) && groups->leads)
            ok = keep_exhibit(job, &job->exhibits[i], made, error);
    }
    return ok;
}

static bool write_table(const evaluation *job, const char *folder, const char *name,
                        void (*write)(FILE *, const cs_results *), cs_error *error) {
    cs_text_file stream;
    if (!cs_text_file_open(&stream, folder, name, error))
        return false;
    write(stream.out, &job->results);
    return cs_text_file_close(&stream, true, error);
}

static bool write_tables(evaluation *job, cs_error *error) {
    const cs_eval_settings *settings = job->settings;
    cs_results_print(stdout, &job->results);
    return (!settings->json || write_table(job, NULL, settings->json, cs_results_write_json, error)) &&
           (!settings->csv || write_table(job, NULL, settings->csv, cs_results_write_csv, error)) &&
           (!settings->report ||
            (write_table(job, settings->report, "scores.json", cs_results_write_json, error) &&
             write_table(job, settings->report, "samples.csv", cs_results_write_csv, error)));
}

static bool write_report(const evaluation *job, cs_error *error) {
    cs_report report = {&job->results, &job->curves, &job->coast, job->exhibits, job->exhibit_count};
    cs_text_file stream;
    bool ok = cs_text_file_open(&stream, job->settings->report, "index.html", error) &&
              cs_report_write(stream.out, &report, error);
    if (!cs_text_file_close(&stream, ok, error))
        return false;
    printf("\nReport: %s/index.html\n", job->settings->report);
    return true;
}

// With a contest, the scores go there and not to the outputs.
static bool run(evaluation *job, const cs_options *options, cs_contest *contest, cs_error *error) {
    const cs_world *world = job->world;
    bool first = world->rank == 0;
    if (!cs_eval_source_open(&job->source, job->settings, options, world, error) ||
        !cs_world_agree(world, !first || contest || prepare_outputs(job, error), error))
        return false;
    describe(job);
    if (!score_samples(job, error))
        return false;
    if (first)
        cs_results_summarise(&job->results, job->settings->resamples, job->settings->seed);
    if (contest)
        return cs_world_agree(world, !first || cs_contest_add(contest, &job->results, error), error);
    if (!cs_world_agree(world, !first || write_tables(job, error), error))
        return false;
    return !job->settings->report ||
           cs_world_agree(world, collect_exhibits(job, error) && (!first || write_report(job, error)), error);
}

static bool evaluate(const cs_eval_settings *settings, const cs_job *launch, cs_contest *contest,
                     cs_error *error) {
    evaluation *job = cs_alloc(1, sizeof *job);
    job->settings = settings;
    job->world = launch->world;
    job->claims = launch->claims;
    bool ok = run(job, launch->options, contest, error);
    for (int i = 0; i < job->exhibit_count; i++)
        cs_exhibit_free(&job->exhibits[i]);
    free(job->exhibits);
    cs_coast_free(&job->coast);
    cs_training_curves_free(&job->curves);
    free(job->results.counts);
    free(job->results.draws);
    free(job->results.source);
    free(job->results.identity);
    cs_eval_source_close(&job->source);
    free(job);
    return ok;
}

// `name` may be NULL for an output that is not wanted.
static bool write_contest(const cs_contest *contest, const char *folder, const char *name,
                          void (*write)(FILE *, const cs_contest *), cs_error *error) {
    cs_text_file stream;
    if (!name || !cs_text_file_open(&stream, folder, name, error))
        return !name;
    write(stream.out, contest);
    return cs_text_file_close(&stream, true, error);
}

static bool publish(const cs_contest *contest, const cs_eval_settings *settings, cs_error *error) {
    cs_contest_print(stdout, contest);
    return write_contest(contest, NULL, settings->json, cs_contest_write_json, error) &&
           write_contest(contest, NULL, settings->csv, cs_contest_write_csv, error) &&
           (!settings->report ||
            (write_contest(contest, settings->report, "comparison.json", cs_contest_write_json, error) &&
             write_contest(contest, settings->report, "index.html", cs_contest_write_page, error)));
}

// Options are known by their addresses, so the list is narrowed in place.
static bool compare(cs_eval_settings *settings, const cs_job *launch, cs_error *error) {
    cs_text_list *list = settings->predictions.count ? &settings->predictions : &settings->inference.models;
    const cs_text_list all = *list;
    const bool first = launch->world->rank == 0;
    if (all.count < 2)
        return cs_fail_usage(error, "--compare needs at least two entries in --model or in --predictions");
    evaluation *outputs = cs_alloc(1, sizeof *outputs);
    outputs->settings = settings;
    outputs->claims = launch->claims;
    bool ok = cs_world_agree(launch->world, !first || prepare_outputs(outputs, error), error);
    free(outputs);
    cs_contest contest = {0};
    for (int i = 0; ok && i < all.count; i++) {
        *list = (cs_text_list){1, {all.values[i]}};
        ok = evaluate(settings, launch, &contest, error);
    }
    *list = all;
    ok = ok && cs_world_agree(launch->world, !first || publish(&contest, settings, error), error);
    cs_contest_free(&contest);
    return ok;
}

bool cs_evaluate(cs_eval_settings *settings, const cs_job *launch, cs_error *error) {
    return settings->compare ? compare(settings, launch, error) : evaluate(settings, launch, NULL, error);
}
