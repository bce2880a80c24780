#include "core/base/memory.h"
#include "core/base/random.h"
#include "io/file/files.h"
#include "io/model/checkpoint.h"
#include "tests/infra/unit_test.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

typedef struct {
    char folder[32];
    char *path; // in it
    char *stored_model, *stored_checkpoint;
} files;

static int set_up(void **state) {
    files *self = *state = cs_alloc(1, sizeof *self);
    const char *source = getenv("CLIMSEG_SOURCE");
    strcpy(self->folder, "model-test.XXXXXX");
    if (!source || !mkdtemp(self->folder))
        return 1;
    self->path = cs_path_join(self->folder, "file.h5");
    self->stored_model = cs_path_join(source, "tests/train/version1/model.h5");
    self->stored_checkpoint = cs_path_join(source, "tests/train/version1/checkpoint.h5");
    return 0;
}

static int tear_down(void **state) {
    files *self = *state;
    unlink(self->path);
    int status = rmdir(self->folder);
    free(self->path);
    free(self->stored_model);
    free(self->stored_checkpoint);
    free(self);
    return status;
}

static void version_1_is_read(void **state) {
    const files *self = *state;
    cs_error error;
    cs_model model;
    const char *const paths[] = {self->stored_model, self->stored_checkpoint};
    for (int i = 0; i < 2; i++) {
        assert_true(cs_model_read(&model, paths[i], &error));
        assert_string_equal(model.info.identity, "e6287d43e59df6d1");
        assert_string_equal(model.info.data.channels.names[1], "latitude");
        assert_true(model.info.network.batchnorm && model.info.network.dropout == 0.2);
        assert_true(model.info.data.lat_spacing == 9 && model.info.data.range.min[1] == -90);
        assert_true(model.info.split.samples == 9 && model.info.steps == 5);
        cs_model_free(&model);
    }
}

static void a_checkpoint_comes_back_as_it_was_written(void **state) {
    const files *self = *state;
    cs_error error;
    cs_checkpoint written, read;
    assert_true(cs_checkpoint_read(&written, self->stored_checkpoint, &error));
    written.position =
        (cs_position){1, 2, 3, 4, 5, 6, 7, 0.8, 9.5, 1e-3, {(int64_t)1 << 40, 11, 0.5, 12, 13}, 1};
    written.model.info.split =
        (cs_model_split){.mode = CS_SPLIT_CHRONOLOGICAL, .max_files = 14, .samples = 15};
    written.model.info.label_id = 1;
    written.model.info.network.periodic = true;
    assert_true(cs_checkpoint_write(&written, self->path, &error));
    assert_true(cs_checkpoint_read(&read, self->path, &error));

    assert_memory_equal(&read.position, &written.position, sizeof read.position);
    assert_memory_equal(&read.score, &written.score, sizeof read.score);
    assert_string_equal(read.model.info.identity, written.model.info.identity);
    assert_true(read.model.info.split.mode == CS_SPLIT_CHRONOLOGICAL &&
                read.model.info.split.max_files == 14);
    assert_true(read.model.info.label_id == 1 && read.model.info.network.periodic);
    assert_string_equal(read.settings, written.settings);
    assert_string_equal(read.metrics, written.metrics);
    assert_int_equal(read.ranks, 2);
    assert_memory_equal(read.rank_state, written.rank_state, 2 * read.rank_values * sizeof(double));
    for (int kind = 0; kind < CS_STATE_KINDS; kind++)
        assert_memory_equal(read.state[kind], written.state[kind],
                            read.model.definition.trainable_floats * sizeof(float));
    cs_checkpoint_free(&read);
    cs_checkpoint_free(&written);
}

static void write_bytes(const char *path, const uint8_t *bytes, size_t size) {
    FILE *out = fopen(path, "wb");
    assert_non_null(out);
    assert_int_equal(fwrite(bytes, 1, size, out), size);
    assert_int_equal(fclose(out), 0);
}

static void any_flipped_bit_or_cut_is_found(void **state) {
    const files *self = *state;
    enum { CAPACITY = 1 << 18, TAIL = 30 };
    uint8_t *bytes = cs_alloc(CAPACITY, 1);
    FILE *in = fopen(self->stored_checkpoint, "rb");
    assert_non_null(in);
    int64_t size = (int64_t)fread(bytes, 1, CAPACITY, in);
    fclose(in);
    cs_random random = {.key = 4};
    for (int trial = 0; trial < 200; trial++) {
        int64_t place = trial < TAIL ? size - 1 - trial : cs_random_below(&random, size);
        uint8_t bit = (uint8_t)(1 << cs_random_below(&random, 8));
        bytes[place] ^= bit;
        write_bytes(self->path, bytes, (size_t)(trial >= TAIL && trial % 4 == 0 ? place : size));
        bytes[place] ^= bit;
        cs_checkpoint read;
        cs_error error;
        assert_false(cs_checkpoint_read(&read, self->path, &error));
        assert_non_null(strstr(error.message, self->path));
        assert_non_null(strstr(error.message, "damaged"));
        cs_checkpoint_free(&read);
    }
    free(bytes);
}

static void wrong_metadata_is_named(void **state) {
    const files *self = *state;
    const struct {
        const char *attribute;
        double value;
        const char *expected;
    } cases[] = {{"format", 1, "not a climseg model"},
                 {"format_version", 3, "newer climseg"},
                 {"classes", 2.5, "attribute classes"},
                 {"input_channels", 1e9, "attribute input_channels"},
                 {"input_channels", 3, "/channels/names"},
                 {"filter_size", 2, "network cannot be built"},
                 {"dropout", NAN, "attribute dropout"},
                 {"stem", 16000, "shape"},
                 {"blocks", 64, "shape"},
                 {"grid", 5, "attribute grid"}};
    cs_error error;
    cs_model sound, read;
    assert_true(cs_model_read(&sound, self->stored_model, &error));
    for (int i = 0; i < CS_COUNT(cases); i++) {
        hid_t file = cs_hdf5_create_in_memory(&error);
        assert_true(cs_model_write_into(&sound, file) && H5Adelete(file, "format_version") >= 0);
        assert_true(cs_hdf5_write_attribute(file, ".", "format_version", H5T_NATIVE_INT, 1, &(int){1}));
        assert_true(H5Adelete(file, cases[i].attribute) >= 0);
        assert_true(
            cs_hdf5_write_attribute(file, ".", cases[i].attribute, H5T_NATIVE_DOUBLE, 1, &cases[i].value));
        assert_false(cs_model_read_from(&read, file, &error));
        if (!strstr(error.message, cases[i].expected) || error.status != CS_EXIT_FAILED)
            fail_msg("%s = %g gives: %s", cases[i].attribute, cases[i].value, error.message);
        cs_hdf5_close(file);
    }
    cs_model_free(&sound);
}

static void a_wrong_graph_is_named(void **state) {
    const files *self = *state;
    // The nodes are the input, the stem's convolution, its normalisation, its ReLU and so on.
    const struct {
        const char *list;
        int entry;
        double value;
        const char *expected;
    } cases[] = {{"inputs", 0, 1, "does not come before it"},
                 {"inputs", 2, 1e9, "/graph/inputs"},
                 {"inputs", 2, 1, "the logits do not depend on it"},
                 {"input_count", 1, 1e6, "/graph/input_count"},
                 {"attributes/channels", 0, 3, "attributes say 2"},
                 {"attributes/channels", 1, 1e9, "its limit is 16384"},
                 {"attributes/channels", 1, 16000, "shape"},
                 {"attributes/row_kernel", 1, 2.5, "row_kernel"},
                 {"attributes/groups", 1, 3, "groups"},
                 {"attributes/epsilon", 2, NAN, "epsilon"},
                 {"attributes/novel", 1, 1, "newer climseg"}};
    cs_error error;
    cs_model sound, read;
    assert_true(cs_model_read(&sound, self->stored_model, &error));
    for (int i = 0; i < CS_COUNT(cases); i++) {
        hid_t file = cs_hdf5_create_in_memory(&error);
        const cs_name path = cs_name_of("/graph/%s", cases[i].list);
        const int64_t count =
            strcmp(cases[i].list, "inputs") ? sound.definition.node_count : sound.definition.input_count;
        double values[64] = {0};
        assert_true(count <= CS_COUNT(values) && cs_model_write_into(&sound, file));
        if (cs_hdf5_read(file, path.text, H5T_NATIVE_DOUBLE, count, values))
            assert_true(H5Ldelete(file, path.text, H5P_DEFAULT) >= 0);
        values[cases[i].entry] = cases[i].value;
        assert_true(cs_hdf5_write(file, path.text, H5T_NATIVE_DOUBLE, 1, &count, values));
        assert_false(cs_model_read_from(&read, file, &error));
        if (!strstr(error.message, cases[i].expected) || error.status != CS_EXIT_FAILED)
            fail_msg("%s = %g gives: %s", cases[i].list, cases[i].value, error.message);
        cs_hdf5_close(file);
    }
    cs_model_free(&sound);
}

static void a_hollow_dataset_is_refused_before_it_is_allocated(void **state) {
    const files *self = *state;
    const char *const objects[] = {"/training/metrics", "/training/rank_state"};
    const hsize_t shapes[2][2] = {{1 << 26}, {1 << 12, 1 << 12}};
    cs_error error;
    cs_checkpoint sound, read;
    assert_true(cs_checkpoint_read(&sound, self->stored_checkpoint, &error));
    for (int i = 0; i < CS_COUNT(objects); i++) {
        hid_t file = cs_hdf5_create_in_memory(&error), space = H5Screate_simple(i + 1, shapes[i], NULL);
        assert_true(cs_checkpoint_write_into(&sound, file) && H5Ldelete(file, objects[i], H5P_DEFAULT) >= 0);
        hid_t hollow =
            H5Dcreate2(file, objects[i], H5T_NATIVE_UINT8, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
        assert_true(hollow >= 0 && cs_hdf5_close(hollow) && cs_hdf5_close(space));
        assert_false(cs_checkpoint_read_from(&read, file, &error));
        assert_non_null(strstr(error.message, cs_path_name(objects[i])));
        cs_checkpoint_free(&read);
        cs_hdf5_close(file);
    }
    cs_checkpoint_free(&sound);
}

// The fuzzer aborts where it finds a fault.
static void random_edits_are_refused_or_harmless(void **state) {
    (void)state;
    cs_random random = {.key = 5};
    for (size_t trial = 0; trial < 600; trial++) {
        uint8_t edits[12];
        for (size_t i = 0; i < sizeof edits; i++)
            edits[i] = (uint8_t)cs_random_bits(&random);
        assert_int_equal(LLVMFuzzerTestOneInput(edits, trial % sizeof edits), 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(version_1_is_read),
                                       cmocka_unit_test(a_checkpoint_comes_back_as_it_was_written),
                                       cmocka_unit_test(any_flipped_bit_or_cut_is_found),
                                       cmocka_unit_test(wrong_metadata_is_named),
                                       cmocka_unit_test(a_wrong_graph_is_named),
                                       cmocka_unit_test(a_hollow_dataset_is_refused_before_it_is_allocated),
                                       cmocka_unit_test(random_edits_are_refused_or_harmless)};
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
