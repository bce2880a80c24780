#include "src/train/mlperf_log.h"

#include "core/base/text_stream.h"
#include "io/file/files.h"
#include "io/file/overwrite.h"
#include "src/scores/score.h"
#include "src/train/output_folder.h"

#include <errno.h>
#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define PREFIX ":::MLLOG "
static const double TARGET_ACCURACY = 0.82;

static bool ends_with(const char *text, const char *ending) {
    const size_t length = strlen(text), own = strlen(ending);
    return length >= own && strcmp(text + length - own, ending) == 0;
}

// Takes over `value` and `metadata`, of which either may be NULL.
static void write_past_event(cs_mlperf_log *log, double seconds_ago, const char *key, json_t *value,
                             json_t *metadata) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    const double time_ms = 1e3 * ((double)now.tv_sec - seconds_ago) + 1e-6 * (double)now.tv_nsec;
    const char *type = ends_with(key, "_start")  ? "INTERVAL_START"
                       : ends_with(key, "_stop") ? "INTERVAL_END"
                                                 : "POINT_IN_TIME";
    json_t *event =
        json_pack("{ss sI ss ss so? so}", "namespace", "", "time_ms", (json_int_t)time_ms, "event_type", type,
                  "key", key, "value", value, "metadata", metadata ? metadata : json_object());
    char *text = json_dumps(event, JSON_ENSURE_ASCII | JSON_REAL_PRECISION(12));
    if (log->file && !log->failure && (fprintf(log->file, PREFIX "%s\n", text) < 0 || fflush(log->file) != 0))
        log->failure = errno;
    free(text);
    json_decref(event);
}

static void write_event(cs_mlperf_log *log, const char *key, json_t *value, json_t *metadata) {
    write_past_event(log, 0, key, value, metadata);
}

// One event for each member of an object, which it takes over.
static void write_settings(cs_mlperf_log *log, json_t *settings) {
    for (void *entry = json_object_iter(settings); entry; entry = json_object_iter_next(settings, entry))
        write_event(log, json_object_iter_key(entry), json_incref(json_object_iter_value(entry)), NULL);
    json_decref(settings);
}

// What tells the log of the run in this --output from any other. The caller frees it.
static char *mark_of(const cs_train_settings *settings) {
    char *folder = realpath(settings->output, NULL);
    char *mark = cs_format("%016" PRIx64, cs_name_key(folder ? folder : settings->output));
    free(folder);
    return mark;
}

static bool is_own(const cs_train_settings *settings) {
    char *mark = mark_of(settings);
    const bool own = cs_file_has_marker(settings->mlperf_log, mark);
    free(mark);
    return own;
}

bool cs_mlperf_claim(const cs_job *job, const cs_train_settings *settings, cs_error *error) {
    const char *path = settings->mlperf_log;
    if (path && cs_output_folder_uses(settings, path))
        return cs_fail_usage(error, "--mlperf-log: the run writes %s itself; choose another name", path);
    return !path ||
           (cs_claim_file(job->claims, path, "mlperf-log", error) &&
            (settings->overwrite || !cs_holds_content(path) || is_own(settings) ||
             cs_refuse_to_replace(path, "is not the MLPerf log of the run in this --output", error)));
}

static void write_optimizer(cs_mlperf_log *log, const cs_train_settings *settings) {
    const cs_optimizer *optimizer = &settings->optimizer;
    const bool lamb = optimizer->kind == CS_LAMB;
    write_settings(log, json_pack("{ss sf sf}", "opt_name", settings->optimizer_name, "opt_lr",
                                  settings->schedule.rate, "opt_weight_decay", optimizer->weight_decay));
    if (lamb || optimizer->kind == CS_ADAM || optimizer->kind == CS_ADAMW)
        write_settings(log, json_pack("{s[ff] sf}", "opt_betas", 0.9, 0.999, "opt_eps", lamb ? 1e-6 : 1e-8));
    if (lamb)
        write_settings(log, json_pack("{sb sb sf}", "opt_bias_correction", true, "opt_grad_averaging", true,
                                      "opt_max_grad_norm", optimizer->clip_norm));
}

static void write_schedule(cs_mlperf_log *log, const cs_schedule *schedule, int64_t steps) {
    const bool cosine = schedule->kind == CS_SCHEDULE_COSINE;
    write_event(log, "scheduler_type",
                json_string(cosine ? "cosine_annealing" : cs_schedule_names[schedule->kind]), NULL);
    if (cosine)
        write_settings(log,
                       json_pack("{sI sf}", "scheduler_t_max", (json_int_t)cs_schedule_fall(schedule, steps),
                                 "scheduler_eta_min", schedule->final * schedule->rate));
    if (schedule->kind == CS_SCHEDULE_MULTISTEP) {
        json_t *milestones = json_array();
        for (int i = 0; i < schedule->milestones.count; i++)
            json_array_append_new(milestones, json_integer(schedule->milestones.values[i]));
        write_settings(log, json_pack("{so sf}", "scheduler_milestones", milestones, "scheduler_decay_rate",
                                      schedule->decay_rate));
    }
    write_settings(log, json_pack("{sI sf}", "scheduler_lr_warmup_steps", (json_int_t)schedule->warmup,
                                  "scheduler_lr_warmup_factor", 1.0));
}

// Only a submitter can vouch for the closed division, and climseg clears no cache.
static void write_beginning(cs_mlperf_log *log, const cs_mlperf_start *start) {
    const cs_train_settings *settings = start->settings;
    const cs_world *world = start->job->world;
    const cs_backend_kind backend = start->backend->settings.kind;
    char *mark = mark_of(settings);
    write_past_event(log, cs_now() - start->job->started, "init_start", NULL,
                     json_pack("{ss}", "climseg_output", mark));
    free(mark);
    write_settings(log, json_pack("{ss ss ss ss so sb}", "submission_benchmark", "deepcam", "submission_org",
                                  "unnamed", "submission_division", "open", "submission_status", "research",
                                  "submission_platform",
                                  json_sprintf("%d x climseg %s", world->size, cs_backend_names[backend]),
                                  "cache_clear", false));
    write_settings(log,
                   json_pack("{sI si si si sI si si}", "seed", (json_int_t)settings->seed, "number_of_ranks",
                             world->size, "number_of_nodes", world->nodes, "accelerators_per_node",
                             backend == CS_BACKEND_CUDA ? world->node_size : 0, "global_batch_size",
                             (json_int_t)start->position->global_batch, "batchnorm_group_size",
                             settings->partitions, "gradient_accumulation_frequency", settings->accumulate));
    write_optimizer(log, settings);
    write_schedule(log, &settings->schedule, start->total_steps);
    write_settings(log, json_pack("{sI sI sn sn}", "train_samples", (json_int_t)start->training_samples,
                                  "eval_samples", (json_int_t)start->validation_samples, "init_stop",
                                  "run_start"));
}

// Whether the event lies behind the position, so that the resumed run will not write it again.
static bool is_behind(const char *key, int64_t epoch, const cs_position *position) {
    const bool under_way = position->epoch_steps > 0 && strcmp(key, "epoch_start") == 0;
    return strcmp(key, "run_stop") != 0 && epoch <= position->epochs + under_way;
}

// Copies the whole lines that stay, and says whether run_start is among them.
static bool keep_earlier_events(cs_mlperf_log *log, const cs_position *position, FILE *out) {
    FILE *in = fopen(log->path, "re");
    char *line = NULL;
    size_t capacity = 0;
    bool started = false;
    for (ssize_t length; in && (length = getline(&line, &capacity, in)) > 0;) {
        const bool whole = line[length - 1] == '\n' && strncmp(line, PREFIX, strlen(PREFIX)) == 0;
        json_t *event = whole ? json_loads(line + strlen(PREFIX), 0, NULL) : NULL;
        const char *key;
        json_int_t epoch = 0;
        if (event && json_unpack(event, "{ss s{s?I}}", "key", &key, "metadata", "epoch_num", &epoch) == 0 &&
            is_behind(key, epoch, position)) {
            fputs(line, out);
            started |= strcmp(key, "run_start") == 0;
            log->reached_target |= strcmp(key, "target_accuracy_reached") == 0;
            log->begun_epoch = CS_MAX(log->begun_epoch, epoch);
        }
        json_decref(event);
    }
    free(line);
    if (in)
        fclose(in);
    return started;
}

bool cs_mlperf_open(cs_mlperf_log *log, const cs_mlperf_start *start, cs_error *error) {
    const char *path = log->path = start->settings->mlperf_log;
    const bool goes_on = path && start->checkpoint && is_own(start->settings);
    if (!path || (goes_on && start->finished))
        return true; // a later run_stop would spoil the time of a finished run
    cs_text_stream kept;
    FILE *out = cs_text_stream_open(&kept);
    const bool started = goes_on && keep_earlier_events(log, start->position, out);
    char *text = cs_text_stream_close(&kept);
    const bool ok = !cs_is_replaced(path) || cs_replace_file(path, text, started ? kept.size : 0, error);
    free(text);
    if (!ok)
        return false;
    log->file = fopen(path, "ae");
    if (!log->file)
        return cs_fail_to_write(path, errno, error);
    if (!started)
        write_beginning(log, start);
    if (start->checkpoint)
        write_event(log, "checkpoint", json_string(start->checkpoint),
                    json_pack("{sI si sI}", "step_num", (json_int_t)start->position->step, "number_of_ranks",
                              start->job->world->size, "global_batch_size",
                              (json_int_t)start->position->global_batch));
    return cs_mlperf_check(log, error);
}

void cs_mlperf_close(cs_mlperf_log *log) {
    if (log->file)
        fclose(log->file);
    *log = (cs_mlperf_log){0};
}

static json_t *in_epoch(int64_t epoch) {
    return json_pack("{sI}", "epoch_num", (json_int_t)epoch);
}

static json_t *at_step(int64_t epoch, int64_t step) {
    return json_pack("{sI sI}", "epoch_num", (json_int_t)epoch, "step_num", (json_int_t)step);
}

void cs_mlperf_begin_epoch(cs_mlperf_log *log, int64_t epoch, int64_t step) {
    if (epoch > log->begun_epoch)
        write_event(log, "epoch_start", NULL, at_step(epoch, step));
    log->begun_epoch = epoch;
}

void cs_mlperf_begin_validation(cs_mlperf_log *log) {
    write_event(log, "eval_start", NULL, in_epoch(log->begun_epoch));
}

void cs_mlperf_end_epoch(cs_mlperf_log *log, const cs_epoch_result *result, double accuracy) {
    const int64_t epoch = result->epoch, step = result->step;
    write_event(log, "eval_accuracy", json_real(accuracy), at_step(epoch, step));
    write_event(log, "eval_loss", json_real(cs_score_loss(&result->validation)), at_step(epoch, step));
    if (accuracy >= TARGET_ACCURACY && !log->reached_target)
        write_event(log, "target_accuracy_reached", json_real(TARGET_ACCURACY), at_step(epoch, step));
    log->reached_target |= accuracy >= TARGET_ACCURACY;
    write_event(log, "eval_stop", NULL, in_epoch(epoch));
    write_event(log, "learning_rate", json_real(result->learning_rate), at_step(epoch, step));
    write_event(log, "train_loss", json_real(cs_score_loss(&result->training)), at_step(epoch, step));
    write_event(log, "epoch_stop", NULL, at_step(epoch, step));
}

void cs_mlperf_end_run(cs_mlperf_log *log) {
    write_event(log, "run_stop", NULL,
                json_pack("{ss}", "status", log->reached_target ? "success" : "aborted"));
}

bool cs_mlperf_check(const cs_mlperf_log *log, cs_error *error) {
    return !log->failure || cs_fail_to_write(log->path, log->failure, error);
}
