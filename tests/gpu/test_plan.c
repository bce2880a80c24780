// What a training step asks of a GPU, beside what release 055eb90 planned.
#include "core/networks/network.h"
#include "gpu/plan/plan.h"
#include "tests/infra/unit_test.h"

#include <stdio.h>

typedef struct {
    cs_traffic traffic;
    size_t mebibytes;
} demand;

static demand demand_of(int kind, int preset) {
    const cs_network network = cs_preset_of(kind, preset).network;
    const cs_backend_settings settings = {.dtype = CS_BFLOAT16, .batch = 1, .training = true};
    cs_graph graph;
    cs_plan plan;
    cs_error error;
    assert_true(cs_graph_build(&graph, &network, 768, 1152, &error));
    assert_true(cs_plan_make(&plan, &graph, &settings, 132, &error));
    const demand found = {cs_plan_traffic(&plan), plan.bytes >> 20};
    printf("%s %s: %d launches, %.3f GB, %zu MiB\n", cs_network_names[network.kind], cs_preset_names[preset],
           found.traffic.launches, found.traffic.bytes / 1e9, found.mebibytes);
    cs_plan_free(&plan);
    cs_graph_free(&graph);
    return found;
}

static void no_network_needs_3_percent_more(void **state) {
    (void)state;
    const struct {
        int kind, preset, launches, mebibytes;
    } released[] = {{0, 0, 419, 1487}, {0, 1, 192, 1970}, {0, 2, 157, 609}, {1, 0, 141, 2044}};
    for (int i = 0; i < CS_COUNT(released); i++) {
        const demand now = demand_of(released[i].kind, released[i].preset);
        assert_in_range(now.traffic.launches, 1, released[i].launches * 103 / 100);
        assert_in_range(now.mebibytes, 1, released[i].mebibytes * 103 / 100);
    }
}

static void deep_needs_a_quarter_fewer_launches_and_bytes(void **state) {
    (void)state;
    const cs_traffic now = demand_of(0, 0).traffic;
    assert_in_range(now.launches, 1, 419 * 3 / 4);
    assert_in_range((size_t)(now.bytes / 1e6), 1, 9702 * 3 / 4);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(no_network_needs_3_percent_more),
                                       cmocka_unit_test(deep_needs_a_quarter_fewer_launches_and_bytes)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
