// What a training step of each network asks of a GPU stays within 3% of what release 055eb90 planned.
#include "core/networks/network.h"
#include "gpu/plan/plan.h"
#include "tests/infra/unit_test.h"

#include <stdio.h>

static void launches_and_bytes_are_bounded(void **state) {
    (void)state;
    const struct {
        int kind, preset, launches, mebibytes;
    } released[] = {{0, 0, 419, 1487}, {0, 1, 192, 1970}, {0, 2, 157, 609}, {1, 0, 141, 2044}};
    for (int i = 0; i < CS_COUNT(released); i++) {
        const cs_network network = cs_preset_of(released[i].kind, released[i].preset).network;
        const cs_backend_settings settings = {.dtype = CS_BFLOAT16, .batch = 1, .training = true};
        cs_graph graph;
        cs_plan plan;
        cs_error error;
        assert_true(cs_graph_build(&graph, &network, 768, 1152, &error));
        assert_true(cs_plan_make(&plan, &graph, &settings, 132, &error));
        int launches = 0;
        for (int step = plan.first_step[CS_PHASE_FORWARD]; step < plan.first_step[CS_PHASE_UPDATE + 1];
             step++)
            launches +=
                plan.steps[step].kind == CS_STEP_KERNEL || plan.steps[step].kind == CS_STEP_CONVOLUTION;
        printf("%s %s: %d launches, %zu MiB\n", cs_network_names[network.kind],
               cs_preset_names[released[i].preset], launches, plan.bytes >> 20);
        assert_in_range(launches, 1, released[i].launches * 103 / 100);
        assert_in_range(plan.bytes >> 20, 1, released[i].mebibytes * 103 / 100);
        cs_plan_free(&plan);
        cs_graph_free(&graph);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(launches_and_bytes_are_bounded)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
