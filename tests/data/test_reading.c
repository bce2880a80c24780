// The prefetcher's hooks, the warnings about unlike data, and a file system that fails for a while.
#include "tests/infra/unit_test.h"

#include "core/base/memory.h"
#include "data-tools/chain_copy.h"
#include "io/file/files.h"
#include "io/file/hdf5.h"
#include "io/sample/prefetch.h"
#include "io/sample/survey.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { STEPS = 6, HEIGHT = 4, WIDTH = 5, PIXELS = HEIGHT * WIDTH };

// The libraries' calls come here too. A countdown that reaches 1 spoils that call.
static atomic_int reads_until_failure, reads_until_corruption;

ssize_t pread(int descriptor, void *buffer, size_t bytes, off_t offset) {
    if (reads_until_failure > 0 && reads_until_failure-- == 1) {
        errno = ESTALE;
        return -1;
    }
    ssize_t count = syscall(SYS_pread64, descriptor, buffer, bytes, offset);
    if (count > 0 && reads_until_corruption > 0 && reads_until_corruption-- == 1)
        *(char *)buffer ^= 1;
    return count;
}

typedef struct {
    char folder[64], *merged, *single, *copy;
    cs_channels channels;
} fixture;

// A value is 100 times its step, plus its pixel's number.
static int write_files(void **state) {
    fixture *files = *state = cs_alloc(1, sizeof *files);
    snprintf(files->folder, sizeof files->folder, "test_reading.XXXXXX");
    assert_non_null(mkdtemp(files->folder));
    files->merged = cs_path_join(files->folder, "merged.h5");
    files->single = cs_path_join(files->folder, "single.h5");
    files->copy = cs_path_join(files->folder, "copy.h5");
    cs_channels_from_indices(&files->channels, (int[]){0}, 1);
    float values[STEPS][PIXELS];
    for (int step = 0; step < STEPS; step++)
        for (int pixel = 0; pixel < PIXELS; pixel++)
            values[step][pixel] = (float)(100 * step + pixel);
    const int64_t shape[] = {STEPS, 1, HEIGHT, WIDTH};
    for (int single = 0; single < 2; single++) {
        hid_t file = cs_hdf5_create_in_memory(&(cs_error){0});
        bool ok =
            cs_hdf5_write(file, "/climate/data", H5T_NATIVE_FLOAT, 4 - single, shape + single, values) &&
            cs_hdf5_write(file, "/climate/channels", H5T_NATIVE_INT, 1, &(int64_t){1}, &(int){0});
        assert_true(cs_hdf5_save(file, ok, single ? files->single : files->merged, &(cs_error){0}));
    }
    return 0;
}

static int remove_files(void **state) {
    fixture *files = *state;
    char *paths[] = {files->merged, files->single, files->copy};
    for (int i = 0; i < 3; i++) {
        unlink(paths[i]);
        free(paths[i]);
    }
    int status = rmdir(files->folder);
    free(files);
    return status;
}

static cs_dataset *open_file(const fixture *files, const char *path) {
    cs_error error = {0};
    cs_dataset *dataset =
        cs_dataset_open(CS_ONE_PATH(path), &(cs_dataset_options){.channels = &files->channels}, NULL, &error);
    assert_string_equal(dataset ? "" : error.message, "");
    return dataset;
}

static void choose_last_row(void *context, cs_item *item) {
    (void)context;
    item->first_row = item->height - 1;
    item->rows = 1;
}

static void negate(void *context, cs_item *item, float *scratch) {
    (void)context;
    scratch[0] = -item->fields[0];
    item->fields[0] = scratch[0];
}

static void add_position(void *context, cs_item *item, float *scratch) {
    (void)context, (void)scratch;
    item->fields[0] += (float)item->position;
}

static void hooks_run_in_order_and_leave_the_cache_alone(void **state) {
    const fixture *files = *state;
    cs_dataset *dataset = open_file(files, files->merged);
    cs_prefetcher *prefetcher = cs_prefetcher_create(
        dataset, &(cs_prefetch_settings){.threads = 3, .held = 2, .cache = true}, &(cs_error){0});
    cs_normalization range = {.channels = 1, .min = {0}, .max = {2}};
    const int64_t order[] = {5, 2, 2, 0, 4, 1, 3, 5};
    cs_prefetch_list list = {order, 8, &range, .hooks = {choose_last_row, negate, add_position, NULL}};
    for (int round = 0; round < 50; round++) {
        cs_prefetcher_start(prefetcher, &list);
        // Some rounds are dropped part of the way.
        for (int position = 0; position < 2 * (round % 5); position += 2) {
            const cs_item *items[2];
            items[0] = cs_prefetcher_next(prefetcher);
            items[1] = cs_prefetcher_next(prefetcher);
            for (int i = 0; i < 2; i++)
                assert_true(items[i]->ok &&
                            items[i]->fields[0] ==
                                -(100.0 * (double)order[position + i] + 15) / 2 + position + i);
            cs_prefetcher_release(prefetcher, 0);
        }
        if (round % 5 == 4)
            assert_null(cs_prefetcher_next(prefetcher));
    }
    cs_prefetcher_destroy(prefetcher);
    cs_dataset_close(dataset);
}

static void unlike_data_draws_warnings(void **state) {
    const fixture *files = *state;
    cs_dataset *dataset = open_file(files, files->single);
    cs_data_profile model;
    cs_dataset_profile(dataset, &(cs_normalization){.channels = 1, .min = {1}, .max = {15}}, &model);
    assert_int_equal(cs_warn_if_unlike(dataset, &model, false), 0);
    model.lon_spacing /= 4;
    assert_int_equal(cs_warn_if_unlike(dataset, &model, false), 1);
    assert_int_equal(cs_warn_if_unlike(dataset, &model, true), 0);
    model.range.max[0] = 2;
    assert_int_equal(cs_warn_if_unlike(dataset, &model, true), 1);
    model.range.max[0] = 20000;
    assert_int_equal(cs_warn_if_unlike(dataset, &model, true), 1);
    model.range.max[0] = 15;
    snprintf(model.units[0], sizeof model.units[0], "K");
    assert_int_equal(cs_warn_if_unlike(dataset, &model, true), 1);
    cs_dataset_close(dataset);
}

// Whichever read fails: ours or HDF5's, while the file is opened or read.
static void a_passing_error_is_retried(void **state) {
    const fixture *files = *state;
    int tried = 0;
    do {
        reads_until_failure = ++tried;
        cs_dataset *dataset = open_file(files, files->single);
        float values[PIXELS];
        assert_true(cs_dataset_read(dataset, 0, &(cs_request){.fields = values}, &(cs_error){0}));
        assert_true(values[PIXELS - 1] == PIXELS - 1);
        assert_string_equal(dataset->units[0], "kg/m2");
        cs_dataset_close(dataset);
    } while (reads_until_failure == 0);
    reads_until_failure = 0;
    assert_true(tried > 3);
}

static void expect_change(cs_dataset *dataset) {
    float values[PIXELS];
    cs_error error;
    assert_false(cs_dataset_read(dataset, 1, &(cs_request){.fields = values}, &error));
    assert_non_null(strstr(error.message, "merged.h5: it has changed"));
    cs_dataset_close(dataset);
}

// Whether it is open by then or not. The size stays, and the time moves by a nanosecond or not at all.
static void an_input_that_changes_is_an_error(void **state) {
    const fixture *files = *state;
    for (int is_open = 0; is_open < 2; is_open++) {
        struct timespec times[] = {{.tv_nsec = UTIME_OMIT}, {.tv_sec = 1000}};
        assert_int_equal(utimensat(AT_FDCWD, files->merged, times, 0), 0);
        usleep(20000); // a tick of the clock that stamps files
        cs_dataset *dataset = open_file(files, files->merged);
        float values[PIXELS];
        assert_true(!is_open || cs_dataset_read(dataset, 0, &(cs_request){.fields = values}, &(cs_error){0}));
        hid_t file = H5Fopen(files->merged, H5F_ACC_RDONLY, H5P_DEFAULT),
              data = H5Dopen2(file, "/climate/data", H5P_DEFAULT);
        int descriptor = open(files->merged, O_WRONLY);
        assert_int_equal(pwrite(descriptor, &(float){7.0F + (float)is_open}, 4, (off_t)H5Dget_offset(data)),
                         4);
        cs_hdf5_close(data);
        cs_hdf5_close(file);
        times[1].tv_nsec = is_open;
        assert_int_equal(futimens(descriptor, times), 0);
        close(descriptor);
        expect_change(dataset);
    }
}

static void staging_retries_reads_and_checks_its_copy(void **state) {
    const fixture *files = *state;
    struct stat status;
    assert_int_equal(stat(files->single, &status), 0);
    cs_delivery delivery = {files->single,  files->copy,   status.st_size, 0,
                            MPI_COMM_WORLD, MPI_PROC_NULL, MPI_PROC_NULL};
    bool may_pass;
    cs_error error;
    reads_until_corruption = 2;
    assert_false(cs_deliver(&delivery, &may_pass, &error));
    assert_true(may_pass && strstr(error.message, "checksum") && !cs_is_file(files->copy));
    reads_until_failure = 1;
    assert_true(cs_deliver(&delivery, &may_pass, &error));
    assert_true(reads_until_failure == 0 && cs_is_file(files->copy));
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(hooks_run_in_order_and_leave_the_cache_alone),
                                       cmocka_unit_test(unlike_data_draws_warnings),
                                       cmocka_unit_test(a_passing_error_is_retried),
                                       cmocka_unit_test(staging_retries_reads_and_checks_its_copy),
                                       cmocka_unit_test(an_input_that_changes_is_an_error)};
    cs_world world;
    cs_error error;
    int failures =
        cs_world_start(&world, &error) ? cmocka_run_group_tests(tests, write_files, remove_files) : 1;
    return cs_world_finish(&world, true, &error) || failures;
}
