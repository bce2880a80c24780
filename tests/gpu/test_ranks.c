// The GPU back end over all ranks of the job, as whole samples and as bands, against the reference back end
// on one rank with unsplit samples. Prints a line a case, with how its data travelled.
#include "core/net/exchange.h"
#include "core/networks/network.h"
#include "cpu/reference/reference.h"
#include "gpu/cuda_backend.h"
#include "tests/engine/random_graph.h"
#include "tests/gpu/training.h"

#include <string.h>

static bool check(const cs_world *world, const char *name, const training_case *plan, cs_error *error) {
    training_outcome tested = training_run(cs_cuda_backend_create, plan, world);
    float sum = 0;
    for (int i = 0; i < (plan->definition ? (int)plan->definition->trainable_floats : 64); i++)
        sum += tested.parameters[i];
    float extremes[] = {sum, -sum};
    cs_allreduce(extremes, 2, MPI_FLOAT, MPI_MAX, world->comm);
    bool ok = extremes[0] == -extremes[1] || cs_fail(error, "%s: the ranks' parameters differ", name);
    if (ok && world->rank == 0) {
        training_outcome expected = training_run(cs_reference_backend_create, plan, NULL);
        cs_deviation worst = training_compare(plan, &tested, &expected);
        printf("%-36s %d parts, error %.1e; %s\n", name, plan->parts, worst.error, tested.description);
        ok = worst.error <= (plan->settings.dtype == CS_FLOAT32 ? 1e-4 : 2e-2) ||
             cs_fail(error, "%s: %s is off by %.1e", name, worst.where, worst.error);
        training_free(&expected);
    }
    training_free(&tested);
    return cs_world_agree(world, ok, error);
}

// With fusion, that bucket is complete only after the last block's backward pass.
static training_case with_a_bucket_for_the_head(void) {
    training_case plan = training_tiramisu();
    plan.width = 7;
    plan.parts = 1;
    plan.network.levels = 2;
    plan.network.blocks[0] = 3;
    plan.network.growth = 4;
    for (plan.network.stem = 1; plan.network.stem < 100; plan.network.stem++) {
        cs_graph graph;
        cs_error error;
        size_t ends[16];
        if (!cs_graph_build(&graph, &plan.network, plan.height, plan.width, &error))
            cs_abort(&error);
        cs_plan_buckets(&graph, ends);
        const bool found = ends[0] == graph.ops[graph.op_count - 1].gradient_end;
        cs_graph_free(&graph);
        if (found)
            return plan;
    }
    cs_abort(&(cs_error){.message = "no stem gives the head a bucket of its own"});
}

static bool check_split(const cs_world *world, int parts, cs_error *error) {
    training_case tiramisu = training_tiramisu(), unet = training_unet();
    tiramisu.parts = unet.parts = parts;
    tiramisu.network.growth = 14; // enough parameters for several buckets
    tiramisu.width = unet.width = 7;
    training_case periodic = tiramisu, half = tiramisu, overflowing;
    periodic.network.periodic = unet.network.periodic = true;
    periodic.network.filter_size = 5;
    periodic.network.growth = 6;
    periodic.settings.gradient_lag = 1;
    periodic.restart_after = 1;
    // Batch normalisation is per group, so only one group equals one rank.
    periodic.network.batchnorm = unet.network.batchnorm = parts == world->size;
    half.settings.dtype = CS_FLOAT16;
    half.settings.gradient_lag = 1;
    overflowing = half;
    overflowing.loss_scale = 0x1p40;
    overflowing.steps = 2;
    // Tall bands, one sample a pass: the interior is then convolved while the halo travels.
    training_case tall = periodic;
    tall.height = 43;
    tall.width = 3;
    tall.samples = tall.steps = 1;
    tall.restart_after = tall.settings.gradient_lag = 0;
    training_case tall_half = tall;
    tall_half.network.filter_size = 3;
    tall_half.network.periodic = tall_half.network.batchnorm = false;
    tall_half.settings.dtype = CS_FLOAT16;
    const training_case riding = with_a_bucket_for_the_head();
    return (parts > 1 || check(world, "a bucket for the head", &riding, error)) &&
           (parts == 1 || (check(world, "tall, periodic, 5 x 5", &tall, error) &&
                           check(world, "tall, float16", &tall_half, error))) &&
           check(world, "Tiramisu", &tiramisu, error) &&
           check(world, "periodic, 5 x 5, lagged, resumed", &periodic, error) &&
           check(world, "U-Net, periodic", &unet, error) && check(world, "float16, lagged", &half, error) &&
           (parts > 1 || check(world, "float16, overflowing", &overflowing, error));
}

static bool check_random_graphs(const cs_world *world, cs_error *error) {
    bool ok = true;
    for (int seed = 0; ok && seed < 30; seed++) {
        random_graph drawn = draw_graph(100 * world->size + seed, world->size);
        training_case plan = training_tiramisu();
        plan.definition = &drawn.definition;
        plan.height = drawn.height;
        plan.width = drawn.width;
        plan.parts = world->size;
        plan.samples = 1 + seed % 2;
        plan.steps = 2;
        ok = check(world, cs_name_of("random graph %d", seed).text, &plan, error);
        cs_definition_free(&drawn.definition);
    }
    return ok;
}

int main(void) {
    cs_world world;
    cs_error error;
    bool ok = cs_world_start(&world, &error);
    for (int parts = 1; ok && parts <= world.size; parts++)
        ok = world.size % parts || check_split(&world, parts, &error);
    return cs_world_finish(&world, ok && check_random_graphs(&world, &error), &error);
}
