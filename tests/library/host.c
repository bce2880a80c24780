// Usage: host BACKEND MODEL OTHER-MODEL DAMAGED-MODEL. The library leaves the process that it runs in as it
// was.
#include "tests/infra/unit_test.h"
#include "tests/library/scene.h"

#include <dirent.h>
#include <dlfcn.h>
#include <fenv.h>
#include <hdf5.h>
#include <locale.h>
#include <omp.h>
#include <pthread.h>
#include <signal.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *models[2], *damaged, *options[] = {"--backend", NULL, "--threads", "2", NULL};
static result expected[2]; // of each model, with its number as the seed

static void use_library(void) {
    static result found;
    assert_int_equal(run_model(damaged, options, 0, &found), CLIMSEG_FAILED);
    assert_int_equal(run_model(models[0], options, 0, &found), CLIMSEG_OK);
    assert_true(same_result(&found, &expected[0], strcmp(options[1], "cuda") == 0));
}

static int hdf5_errors;

static herr_t count_error(hid_t stack, void *count) {
    (void)stack;
    return ++*(int *)count;
}

static int count_descriptors(void) {
    int count = 0;
    DIR *folder = opendir("/proc/self/fd");
    while (folder && readdir(folder))
        count++;
    assert_int_equal(folder ? closedir(folder) : -1, 0);
    return count;
}

// It comes first, as it also sees what loading the library has done.
static void the_process_is_left_alone(void **state) {
    (void)state;
    struct sigaction before[NSIG] = {0};
    for (int number = 1; number < SIGRTMIN; number++)
        sigaction(number, NULL, &before[number]);
    H5Eset_auto2(H5E_DEFAULT, count_error, &hdf5_errors);
    const size_t buffer = __fbufsize(stdout);

    for (int i = 0; i < 2; i++)
        assert_int_equal(run_model(models[i], options, i, &expected[i]), CLIMSEG_OK);
    assert_memory_not_equal(&expected[0], &expected[1], sizeof(result));
    const int descriptors = count_descriptors();
    use_library();

    assert_int_equal(count_descriptors(), descriptors);
    for (int number = 1; number < SIGRTMIN; number++) {
        struct sigaction after = {0};
        sigaction(number, NULL, &after);
        assert_true(after.sa_handler == before[number].sa_handler);
    }
    for (char **entry = environ; *entry; entry++)
        assert_null(strstr(*entry, "HDF5_"));
    assert_int_equal(__fbufsize(stdout), buffer);
    int started;
    MPI_Initialized(&started);
    assert_false(started);
    assert_int_equal(hdf5_errors, 0);
    assert_int_equal(H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_ALL), 0);
    assert_true(H5Fopen("no such file", H5F_ACC_RDONLY, H5P_DEFAULT) < 0);
    assert_int_equal(hdf5_errors, 1);
}

static void thread_count_traps_and_rounding_are_the_hosts(void **state) {
    (void)state;
    omp_set_num_threads(3);
    int traps = 0, changed = 0;
#pragma omp parallel
    {
        feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);
        fesetround(FE_UPWARD);
#pragma omp single
        traps = fegetexcept(); // most Arm processors have none
    }
    static scene weather;
    static result found;
    fesetround(FE_TONEAREST);
    make_scene(&weather, 0);
    fesetround(FE_UPWARD);
    climseg_model *model;
    assert_int_equal(climseg_open(&model, (const char *[]){models[0], NULL}, options, NULL, NULL),
                     CLIMSEG_OK);
    assert_int_equal(bind_and_predict(model, &weather, &found), CLIMSEG_OK);
    climseg_close(model);
    assert_int_equal(omp_get_max_threads(), 3);
#pragma omp parallel reduction(+ : changed)
    {
        changed += fegetexcept() != traps || fegetround() != FE_UPWARD;
        fesetenv(FE_DFL_ENV);
    }
    assert_int_equal(changed, 0);
    assert_memory_equal(&found, &expected[0], sizeof found);
}

static void a_decimal_comma_changes_nothing(void **state) {
    (void)state;
    if (!setlocale(LC_NUMERIC, "de_DE"))
        skip();
    use_library();
    assert_string_equal(localeconv()->decimal_point, ",");
    setlocale(LC_NUMERIC, "C");
}

static void the_cuda_context_is_the_hosts(void **state) {
    (void)state;
    void *driver = dlopen("libcuda.so.1", RTLD_NOW), *current;
    assert_non_null(driver);
    int (*get)(void **) = dlsym(driver, "cuCtxGetCurrent"), (*set)(void *) = dlsym(driver, "cuCtxSetCurrent"),
                    (*retain)(void **, int) = dlsym(driver, "cuDevicePrimaryCtxRetain");
    void *contexts[2] = {NULL};
    assert_int_equal(retain(&contexts[1], 1), 0);
    for (int i = 0; i < 2; i++) {
        assert_int_equal(set(contexts[i]), 0);
        use_library();
        assert_int_equal(get(&current), 0);
        assert_ptr_equal(current, contexts[i]);
    }
}

static void *count_wrong_runs(void *own) {
    const int which = *(int *)own;
    int wrong = 0;
    for (int round = 0; round < 12; round++) {
        result found;
        wrong += run_model(models[which], options, which, &found) != CLIMSEG_OK ||
                 !same_result(&found, &expected[which], false);
        // Each thread has its own last error.
        wrong += run_model(which ? damaged : "absent.h5", options, 0, &found) != CLIMSEG_FAILED ||
                 !strstr(climseg_error(), which ? damaged : "absent.h5");
    }
    *(int *)own = wrong;
    return NULL;
}

static void two_threads_use_two_models(void **state) {
    (void)state;
    pthread_t threads[2];
    int own[2] = {0, 1};
    for (int i = 0; i < 2; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, count_wrong_runs, &own[i]), 0);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    assert_int_equal(own[0] + own[1], 0);
}

int main(int argc, char **argv) {
    // It fails if somebody has called it before.
    if (argc != 5 || H5dont_atexit() < 0)
        return 2;
    options[1] = argv[1];
    models[0] = argv[2];
    models[1] = argv[3];
    damaged = argv[4];
    const struct CMUnitTest on_cpu[] = {cmocka_unit_test(the_process_is_left_alone),
                                        cmocka_unit_test(thread_count_traps_and_rounding_are_the_hosts),
                                        cmocka_unit_test(a_decimal_comma_changes_nothing),
                                        cmocka_unit_test(two_threads_use_two_models)};
    const struct CMUnitTest on_gpu[] = {cmocka_unit_test(the_process_is_left_alone),
                                        cmocka_unit_test(the_cuda_context_is_the_hosts)};
    return strcmp(argv[1], "cuda") == 0 ? cmocka_run_group_tests(on_gpu, NULL, NULL)
                                        : cmocka_run_group_tests(on_cpu, NULL, NULL);
}
