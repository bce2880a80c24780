#include "src/predict/dry_run.h"

#include "core/base/numeric.h"
#include "src/inference/pipeline.h"
#include "src/monitor/estimate.h"
#include "src/predict/writer.h"

enum { MOST_SAMPLES = 5 }; // of a group; the first also pays for planning

static bool pack(void *context, cs_prediction *made, cs_error *error) {
    (void)error;
    made->product = cs_pack_step(context, &made->grid, made->mask, made->probabilities, &made->product_bytes);
    return true;
}

bool cs_predict_dry_run(const cs_outputs *outputs, double started, cs_error *error) {
    const cs_groups *groups = outputs->predictor->groups;
    const cs_world *world = groups->world;
    const int64_t total = outputs->predictor->dataset->count, laps = CS_CEIL_DIV(total, groups->count);
    const int count = (int)CS_MIN(laps, MOST_SAMPLES);
    int64_t samples[MOST_SAMPLES];
    for (int i = 0; i < count; i++)
        samples[i] = (groups->own * laps + i) % total;
    cs_pipeline *pipeline = cs_pipeline_create(
        outputs->predictor, &(cs_pipeline_settings){outputs->settings->probabilities, pack, (void *)outputs});
    cs_pipeline_start(pipeline, samples, count);
    bool ok = true;
    double first_done = 0;
    for (int i = 0; i < count; i++) {
        const cs_prediction *made = cs_pipeline_next(pipeline);
        if (ok && !made->ok)
            *error = made->error;
        ok = ok && made->ok;
        first_done = i ? first_done : cs_now();
    }
    double seconds[] = {first_done - started, (cs_now() - first_done) / CS_MAX(count - 1, 1)};
    cs_allreduce(seconds, CS_COUNT(seconds), MPI_DOUBLE, MPI_MAX, world->comm);
    ok = cs_world_agree(world, ok, error);
    if (ok && world->rank == 0) {
        cs_pipeline_print_plan(pipeline, stdout);
        cs_print_estimate(seconds[0] + (double)(laps - 1) * seconds[1], total, "samples", world->size);
    }
    cs_pipeline_destroy(pipeline);
    return ok;
}
