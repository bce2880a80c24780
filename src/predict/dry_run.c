#include "src/predict/dry_run.h"

#include "core/base/numeric.h"
#include "src/inference/pipeline.h"
#include "src/monitor/estimate.h"
#include "src/predict/writer.h"

enum { MOST_SAMPLES = 256 }; // of a group in one run

static bool pack(void *context, cs_prediction *made, cs_error *error) {
    (void)error;
    made->product = cs_pack_step(context, &made->grid, made->mask, made->probabilities, &made->product_bytes);
    return true;
}

// The pipeline works ahead of what it returns, so only a whole run can be timed. Gives the slowest rank's
// seconds.
static bool time_run(cs_pipeline *pipeline, const cs_predictor *predictor, int count, double *seconds,
                     cs_error *error) {
    const cs_groups *groups = predictor->groups;
    const int64_t total = predictor->dataset->count, laps = CS_CEIL_DIV(total, groups->count);
    int64_t samples[MOST_SAMPLES];
    for (int i = 0; i < count; i++)
        samples[i] = (groups->own * laps + i) % total;
    const double begun = cs_now();
    cs_pipeline_start(pipeline, samples, count);
    bool ok = true;
    for (int i = 0; i < count; i++) {
        const cs_prediction *made = cs_pipeline_next(pipeline);
        if (ok && !made->ok)
            *error = made->error;
        ok = ok && made->ok;
    }
    *seconds = cs_now() - begun;
    cs_allreduce(seconds, 1, MPI_DOUBLE, MPI_MAX, groups->world->comm);
    return cs_world_agree(groups->world, ok, error);
}

bool cs_predict_dry_run(const cs_outputs *outputs, double started, cs_error *error) {
    const cs_predictor *predictor = outputs->predictor;
    const cs_world *world = predictor->groups->world;
    const int64_t total = predictor->dataset->count, laps = CS_CEIL_DIV(total, predictor->groups->count);
    const int most = (int)CS_MIN(laps, MOST_SAMPLES);
    cs_pipeline *pipeline = cs_pipeline_create(
        predictor, &(cs_pipeline_settings){outputs->settings->probabilities, pack, (void *)outputs});
    int count = 1;
    double seconds;
    bool ok = time_run(pipeline, predictor, count, &seconds, error);
    const double with_planning = cs_now() - started;
    // Short runs spend too much of their time on filling the pipeline.
    while (ok && count < most && (count == 1 || seconds < 1)) {
        count = CS_MIN(4 * count, most);
        ok = time_run(pipeline, predictor, count, &seconds, error);
    }
    if (ok && world->rank == 0) {
        cs_pipeline_print_plan(pipeline, stdout);
        cs_print_estimate(with_planning + (double)(laps - 1) * seconds / count, total, "samples",
                          world->size);
    }
    cs_pipeline_destroy(pipeline);
    return ok;
}
