// Scoring the validation set, with pictures of its first samples.
#include "core/base/memory.h"
#include "io/output/classes.h"
#include "io/output/validation_pictures.h"
#include "src/train/run.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

// Returns the whole sample's labels, then its predictions. Collective over the group.
static uint8_t *join_bands(const cs_team *team, cs_runner *runner, const cs_input *input, int sample) {
    const cs_map *map = &runner->graph.maps[runner->graph.logits];
    size_t whole = (size_t)map->height * map->width, own = (size_t)runner->rows * map->width;
    size_t first = (size_t)runner->first_row * map->width;
    uint8_t *planes = cs_alloc(2, whole);
    float *logits = cs_alloc(own * map->channels, sizeof *logits);
    cs_runner_read_logits(runner, sample, logits);
    memcpy(planes + first, input->labels, own);
    cs_choose_classes(logits, map->channels, own, planes + whole + first);
    free(logits);
    cs_allreduce(planes, 2 * whole, MPI_UINT8_T, MPI_BOR, team->band.comm);
    return planes;
}

static bool write_pictures(cs_run *run, const uint8_t *planes, int number, cs_error *error) {
    int height = run->data.validation_height, width = run->data.validation_width;
    bool ok = true;
    for (cs_picture_kind kind = 0; ok && kind < CS_PICTURE_KINDS; kind++) {
        char *path = cs_format("%s/test_%s_epoch%" PRId64 "_estep%d_rank%d.png", run->settings->output,
                               cs_picture_names[kind], run->position.epochs + 1, number, run->world->rank);
        cs_image image = cs_validation_picture(kind, planes, planes + (size_t)height * width, height, width);
        ok = cs_png_write(&image, path, error);
        if (ok && kind == CS_PICTURE_COMBINED) {
            char tag[48];
            snprintf(tag, sizeof tag, "validation/sample%d", number);
            cs_journal_image(&run->journal, tag, run->position.step, path);
        }
        cs_image_free(&image);
        free(path);
    }
    return ok;
}

// The bands wait for each other here, so a failed write must not end the loop early.
static bool draw_pass(cs_run *run, cs_runner *runner, int count, int *drawn, cs_error *error) {
    const cs_team *team = run->team;
    bool draws = run->settings->per_rank_output || (team->pool == 0 && team->group == 0), ok = true;
    for (int sample = 0; draws && sample < count && *drawn < run->settings->images; sample++, ++*drawn) {
        uint8_t *planes = join_bands(team, runner, &run->data.validation.inputs[sample], sample);
        ok = ok && (team->band.rank != 0 || write_pictures(run, planes, *drawn, error));
        free(planes);
    }
    return ok;
}

static bool score_samples(cs_run *run, cs_runner *runner, cs_error *error) {
    cs_feed *feed = &run->data.validation;
    cs_sampler_seek(&feed->sampler, 0);
    int64_t steps = cs_sampler_steps(&feed->sampler);
    cs_feed_start(feed, steps, NULL, (cs_prefetch_list){.range = &run->model.info.data.range});
    int drawn = 0;
    for (int64_t step = 0; step < steps && !cs_run_interrupted(run); step++) {
        int64_t left = cs_sampler_advance(&feed->sampler);
        int count = left > 0 ? cs_feed_take(feed, (int)left, &left, error) : 0;
        if (count > 0)
            cs_runner_forward(runner, feed->inputs, count, CS_EVALUATE);
        bool ok = count >= 0 && draw_pass(run, runner, count, &drawn, error);
        if (!cs_run_confer(run, ok, &(int64_t){0}, error))
            return false;
    }
    return true;
}

bool cs_run_validate(cs_run *run, cs_score *score, cs_error *error) {
    cs_region region = cs_region_begin(run->team->observer, CS_REGION_EVAL_LOOP, 0, NULL);
    cs_runner *runner = run->evaluator.backend ? &run->evaluator : &run->trainer;
    cs_runner_write(runner, CS_SLOT_PARAMETERS, run->model.parameters);
    bool ok = score_samples(run, runner, error);
    cs_prefetcher_stop(run->data.validation.prefetcher);
    cs_runner_take_score(runner, score);
    if (runner == &run->trainer && run->average)
        cs_runner_write(runner, CS_SLOT_PARAMETERS, run->parameters);
    cs_region_end(&region);
    return ok;
}
