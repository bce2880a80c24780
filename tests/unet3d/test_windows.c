// Which steps follow each other, how readers share them, and which of them the network computes.
#include "core/base/memory.h"
#include "core/base/random.h"
#include "core/net/lower.h"
#include "core/networks/architecture.h"
#include "core/networks/network.h"
#include "io/sample/series.h"
#include "io/sample/shared_steps.h"
#include "tests/engine/checks.h"

#include <string.h>

enum { HOUR = 3600, MOST_FILES = 128, MOST_SAMPLES = 256 };

typedef struct {
    cs_data_file files[MOST_FILES];
    cs_name names[MOST_FILES];
    cs_sample samples[MOST_SAMPLES];
    int file_count, count;
} folder;

static void add_file(folder *data, cs_name name, const int *hours, int steps) {
    const int file = data->file_count++;
    data->names[file] = name;
    data->files[file] = (cs_data_file){data->names[file].text, data->count, steps, .height = 4, .width = 8};
    for (int step = 0; step < steps; step++)
        data->samples[data->count++] =
            (cs_sample){file, step, {(int64_t)hours[step] * HOUR, CS_CALENDAR_STANDARD}, .repeated = false};
}

#define ADD(data, name, ...) add_file(data, cs_name_of(name), CS_INPUTS(__VA_ARGS__))

// `after` has each sample's successor, and every link must have its way back unless `one_way`.
static void expect_links(const folder *data, int hours, bool one_way, const int *after, int count) {
    assert_int_equal(count, data->count);
    cs_series series =
        cs_find_series(data->files, data->file_count, data->samples, count, (int64_t)hours * HOUR);
    for (int i = 0; i < count; i++) {
        const cs_step_links links = series.links[i];
        require(links.after == after[i], "%d is followed by %d, not %d", i, (int)links.after, after[i]);
        assert_true(one_way || after[i] == i || series.links[after[i]].before == i);
        assert_true(one_way || links.before == i || after[links.before] == i);
    }
    free(series.links);
}

static void time_orders_files_and_gaps_part_them(void **state) {
    (void)state;
    folder data = {0};
    ADD(&data, "feb.nc", 18, 24, 36, 42);
    ADD(&data, "jan.nc", 12, 6, 0);
    ADD(&data, "other_grid.nc", 48);
    data.files[2].width = 9;
    expect_links(&data, 0, false, CS_INPUTS(1, 1, 3, 3, 0, 4, 5, 7));
}

static void months_follow_each_other(void **state) {
    (void)state;
    folder data = {0};
    ADD(&data, "a.nc", 0, 31 * 24, 59 * 24, 90 * 24, 151 * 24);
    expect_links(&data, 0, false, CS_INPUTS(1, 2, 3, 3, 4));
}

static void a_named_run_never_continues_another(void **state) {
    (void)state;
    folder data = {0};
    ADD(&data, "data-1970-01-01-00-1.h5", 0);
    ADD(&data, "data-1970-01-01-01-1.h5", 3);
    ADD(&data, "data-1970-01-01-02-2.h5", 6);
    expect_links(&data, 0, false, CS_INPUTS(1, 1, 2));
}

static void a_shorter_run_does_not_continue_in_a_longer(void **state) {
    (void)state;
    folder data = {0};
    ADD(&data, "long.nc", 0, 1, 2, 3);
    ADD(&data, "short.nc", 1, 2);
    expect_links(&data, 0, false, CS_INPUTS(1, 2, 3, 3, 5, 5));
}

static void files_that_share_a_step_continue_each_other(void **state) {
    (void)state;
    folder data = {0};
    ADD(&data, "a.nc", 0, 1, 2);
    ADD(&data, "b.nc", 2, 3);
    expect_links(&data, 0, true, CS_INPUTS(1, 2, 4, 4, 4));
}

static void runs_in_one_file_stay_apart(void **state) {
    (void)state;
    folder data = {0};
    ADD(&data, "merged.h5", 0, 0, 3, 3, 6);
    expect_links(&data, 0, false, CS_INPUTS(2, 3, 2, 3, 4));
}

static void the_models_spacing_counts_where_the_data_has_it(void **state) {
    (void)state;
    folder data = {0};
    ADD(&data, "a.nc", 0, 3, 6, 9);
    expect_links(&data, 6, false, CS_INPUTS(2, 3, 2, 3));
    expect_links(&data, 1, false, CS_INPUTS(1, 2, 3, 3));
}

// Runs are cut into files at the same times, and any file but the first may be lost.
static void random_ensembles_are_not_mixed(void **state) {
    (void)state;
    enum { RUNS = 3, STEPS = 24 };
    static const char *const RUN_NAMES[RUNS] = {"r1i1", "r2i1", "r10i2"};
    for (uint64_t seed = 0; seed < 200; seed++) {
        cs_random random = {.key = seed};
        folder data = {0};
        int sample_of[RUNS][STEPS + 1], after[RUNS * STEPS], hours[STEPS];
        memset(sample_of, -1, sizeof sample_of);
        for (int step = 0; step < STEPS; step++)
            hours[step] = 6 * step;
        for (int first = 0, steps; first < STEPS; first += steps) {
            steps = 1 + (int)cs_random_below(&random, CS_MIN(STEPS - first, 5));
            for (int run = 0, turn = (int)cs_random_below(&random, RUNS); run < RUNS; run++) {
                const int own = (run + turn) % RUNS;
                if (first > 0 && cs_random_below(&random, 4) == 0)
                    continue;
                for (int step = 0; step < steps; step++)
                    sample_of[own][first + step] = data.count + step;
                add_file(&data, cs_name_of("tas_%d_%s.nc", first, RUN_NAMES[own]), hours + first, steps);
            }
        }
        for (int run = 0; run < RUNS; run++)
            for (int step = 0; step < STEPS; step++)
                if (sample_of[run][step] >= 0)
                    after[sample_of[run][step]] = sample_of[run][step + (sample_of[run][step + 1] >= 0)];
        expect_links(&data, 6, false, after, data.count);
    }
}

static int reads_with_room(int room) {
    enum { STEPS = 50, WINDOW = 5 };
    cs_shared_steps *shared = cs_shared_steps_create(STEPS, 1, 1, room);
    for (int i = 0; i < (STEPS - WINDOW + 1) * WINDOW; i++)
        cs_shared_steps_expect(shared, i / WINDOW + i % WINDOW);
    int reads = 0;
    for (int i = 0; i < (STEPS - WINDOW + 1) * WINDOW; i++) {
        const int step = i / WINDOW + WINDOW - 1 - i % WINDOW;
        float value = -1;
        const cs_cached band = {0, 1, &value, NULL};
        if (!cs_shared_steps_take(shared, step, &band, 1)) {
            value = (float)step;
            reads++;
            cs_shared_steps_give(shared, step, &band, 1);
        }
        assert_true(value == (float)step);
    }
    cs_shared_steps_destroy(shared);
    return reads;
}

static void steps_in_order_need_room_for_one_window(void **state) {
    (void)state;
    assert_int_equal(reads_with_room(5), 50);
    assert_in_range(reads_with_room(2), 51, 229);
    assert_int_equal(reads_with_room(0), 230);
}

static void only_steps_that_reach_the_head_are_computed(void **state) {
    (void)state;
    const cs_preset preset = cs_preset_of(cs_network_kind("unet3d"), 0);
    cs_graph graph;
    cs_error error;
    must(cs_graph_build(&graph, &preset.network, 768, 1152, &error));
    int filters = 0;
    for (int i = 0; i < graph.op_count; i++)
        filters += graph.ops[i].kind == CS_OP_CONVOLUTION;
    assert_int_equal(filters, 16 * 5 + 3 + 1 + 1); // the last two units, and the head
    cs_graph_free(&graph);
}

static void only_normalisations_of_one_layer_join(void **state) {
    (void)state;
    enum { SOUND, OTHER_WEIGHTS, READS_THE_FIRST, OTHER_SIZE, CASES };
    for (int fault = SOUND; fault < CASES; fault++) {
        cs_builder builder = {0};
        const int input = cs_add_input(&builder, 2),
                  a = cs_add_convolution(&builder, cs_name_of("a"), input, 1, 1, 2);
        const int b = cs_add_convolution(&builder, cs_name_of("b"), input, 1, fault == OTHER_SIZE ? 2 : 1, 2);
        cs_node node = cs_unit_normalisation(cs_name_of("norm"));
        const int first =
            cs_add_node(&builder, "batch_normalisation", cs_name_of("first"), node, CS_INPUTS(a));
        node = cs_unit_normalisation(cs_name_of(fault == OTHER_WEIGHTS ? "other" : "norm"));
        node.joins = true;
        const int second = cs_add_node(&builder, "batch_normalisation", cs_name_of("second"), node,
                                       CS_INPUTS(fault == READS_THE_FIRST ? first : b));
        cs_add_concatenation(&builder, cs_name_of("all"), CS_INPUTS(first, second, b));
        cs_definition definition;
        cs_graph graph;
        cs_error error;
        must(cs_builder_finish(&builder, &definition, &error));
        assert_int_equal(cs_lower(&graph, &definition, 4, 4, &error), fault == SOUND);
        require(fault == SOUND || strstr(error.message, "layer second"), "%s", error.message);
        cs_graph_free(&graph);
        cs_definition_free(&definition);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(time_orders_files_and_gaps_part_them),
        cmocka_unit_test(months_follow_each_other),
        cmocka_unit_test(a_named_run_never_continues_another),
        cmocka_unit_test(a_shorter_run_does_not_continue_in_a_longer),
        cmocka_unit_test(files_that_share_a_step_continue_each_other),
        cmocka_unit_test(runs_in_one_file_stay_apart),
        cmocka_unit_test(the_models_spacing_counts_where_the_data_has_it),
        cmocka_unit_test(random_ensembles_are_not_mixed),
        cmocka_unit_test(steps_in_order_need_room_for_one_window),
        cmocka_unit_test(only_steps_that_reach_the_head_are_computed),
        cmocka_unit_test(only_normalisations_of_one_layer_join),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
