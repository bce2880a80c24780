// Whatever the type, layout, chunks, filters and format version, the reader gives what H5Dread does.
#include "tests/infra/unit_test.h"

#include "core/base/memory.h"
#include "core/base/random.h"
#include "io/format/hdf5_array.h"
#include "io/layout/plane.h"

#include <stdlib.h>
#include <unistd.h>

enum { CASES = 1500, RANK = 4, MOST = 9, VALUES = MOST * MOST * MOST * MOST };
enum { STEP, CHANNEL, LAT, LON };

typedef struct {
    cs_random random;
    char path[64];
    hsize_t shape[RANK];
    int axis[RANK]; // of STEP, CHANNEL, LAT and LON
    double expected[VALUES];
} trial;

static int below(trial *self, int bound) {
    return (int)cs_random_below(&self->random, bound);
}

static hid_t draw_type(trial *self) {
    const hid_t standards[] = {H5T_STD_I8LE,  H5T_STD_U8LE,  H5T_STD_I16LE, H5T_STD_U16LE,  H5T_STD_I32LE,
                               H5T_STD_U32LE, H5T_STD_I64LE, H5T_STD_U64LE, H5T_IEEE_F32LE, H5T_IEEE_F64LE};
    int choice = below(self, CS_COUNT(standards) + 2);
    hid_t type = choice < CS_COUNT(standards) ? H5Tcopy(standards[choice]) : cs_hdf5_float16_type();
    H5Tset_order(type, below(self, 2) ? H5T_ORDER_LE : H5T_ORDER_BE);
    if (below(self, 6))
        return type;
    // Types that look like the usual ones in size and class.
    if (H5Tget_class(type) == H5T_FLOAT) {
        H5Tset_ebias(type, H5Tget_ebias(type) - 1);
    } else if (H5Tget_size(type) > 1) {
        H5Tset_precision(type, 8 * H5Tget_size(type) - 5); // HDF5 2 refuses one that is mostly unused
        H5Tset_offset(type, 3);
    }
    return type;
}

static void draw_filters(trial *self, hid_t creation) {
    if (below(self, 2))
        H5Pset_shuffle(creation);
    if (below(self, 2))
        H5Pset_deflate(creation, 1);
    int extra = below(self, 12);
    if (extra == 0)
        H5Pset_fletcher32(creation);
    if (extra == 1)
        H5Pset_shuffle(creation);
    if (extra == 2)
        H5Pset_deflate(creation, 1);
    if (below(self, 6) == 0)
        H5Pset_chunk_opts(creation, H5D_CHUNK_DONT_FILTER_PARTIAL_CHUNKS);
}

static hid_t draw_storage(trial *self, hsize_t most[RANK]) {
    hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
    int layout = below(self, 10);
    hsize_t chunk[RANK];
    for (int axis = 0; axis < RANK; axis++) {
        int growth = layout > 2 ? below(self, 6) : 2;
        most[axis] = growth == 0 ? H5S_UNLIMITED : self->shape[axis] + (growth == 1 ? 5 : 0);
        chunk[axis] = 1 + below(self, (int)self->shape[axis] + (growth < 2 ? 2 : 0));
    }
    if (layout == 0)
        H5Pset_layout(creation, H5D_COMPACT);
    if (layout > 2) {
        H5Pset_chunk(creation, RANK, chunk);
        draw_filters(self, creation);
    }
    if (below(self, 4) == 0)
        H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY);
    H5Pset_fill_time(creation, H5D_FILL_TIME_ALLOC);
    if (below(self, 2))
        H5Pset_fill_value(creation, H5T_NATIVE_INT, &(int){101});
    return creation;
}

static hid_t draw_file(trial *self) {
    hid_t creation = H5Pcreate(H5P_FILE_CREATE), access = H5Pcreate(H5P_FILE_ACCESS);
    if (below(self, 6) == 0)
        H5Pset_userblock(creation, 1024);
    const H5F_libver_t versions[] = {H5F_LIBVER_EARLIEST, H5F_LIBVER_V18, H5F_LIBVER_V110, H5F_LIBVER_LATEST};
    H5Pset_libver_bounds(access, versions[below(self, CS_COUNT(versions))], H5F_LIBVER_LATEST);
    hid_t file = H5Fcreate(self->path, H5F_ACC_TRUNC, creation, access);
    cs_hdf5_close(creation);
    cs_hdf5_close(access);
    return file;
}

// Some are written only in part.
static void write_dataset(trial *self) {
    hsize_t most[RANK], written[RANK];
    bool whole = below(self, 4);
    for (int axis = 0; axis < RANK; axis++) {
        self->shape[axis] = 1 + below(self, MOST);
        written[axis] = whole ? self->shape[axis] : (hsize_t)1 + below(self, (int)self->shape[axis]);
        int other = below(self, axis + 1);
        self->axis[axis] = self->axis[other];
        self->axis[other] = axis;
    }
    for (int i = 0; i < VALUES; i++)
        self->expected[i] = below(self, 100);
    hid_t ids[] = {0, draw_type(self), draw_storage(self, most), H5Screate_simple(RANK, written, NULL), 0, 0};
    hid_t file = ids[5] = draw_file(self), space = ids[4] = H5Screate_simple(RANK, self->shape, most);
    hid_t dataset = ids[0] = H5Dcreate2(file, "x", ids[1], space, H5P_DEFAULT, ids[2], H5P_DEFAULT);
    H5Sselect_hyperslab(space, H5S_SELECT_SET, (hsize_t[RANK]){0}, NULL, written, NULL);
    assert_true(H5Dwrite(dataset, H5T_NATIVE_DOUBLE, ids[3], space, H5P_DEFAULT, self->expected) >= 0);
    for (int i = 0; i < CS_COUNT(ids); i++)
        assert_true(cs_hdf5_close(ids[i]));
}

static double expected_at(const trial *self, const int place[RANK]) {
    int64_t at[RANK], index = 0;
    for (int role = 0; role < RANK; role++)
        at[self->axis[role]] = place[role];
    for (int axis = 0; axis < RANK; axis++)
        index = index * (int64_t)self->shape[axis] + at[axis];
    return self->expected[index];
}

// Reads a band of two channels.
static void compare_step(trial *self, const cs_array *array, cs_plane_band band, int step) {
    int width = band.grid->width, channels[2];
    float fields[2][MOST * MOST];
    cs_plane_target targets[2];
    cs_decoded met = CS_NOTHING_DECODED;
    for (int k = 0; k < 2; k++) {
        targets[k] = (cs_plane_target){.plane = cs_plane_of(array, self->axis[LAT], self->axis[LON]),
                                       .fields = fields[k],
                                       .met = &met,
                                       .scaling = cs_scaling_of(NULL, 0)};
        targets[k].plane.step_axis = self->axis[STEP];
        targets[k].plane.at[self->axis[STEP]] = step;
        targets[k].plane.at[self->axis[CHANNEL]] = channels[k] =
            below(self, (int)self->shape[self->axis[CHANNEL]]);
    }
    cs_error error = {0};
    if (!cs_planes_read(targets, 2, &band, &error))
        fail_msg("case %d: %s", (int)self->random.key, error.message);
    for (int k = 0; k < 2; k++)
        for (int i = 0; i < band.rows * width; i++)
            if (fields[k][i] !=
                expected_at(self, (int[]){step, channels[k], band.first_row + i / width, i % width}))
                fail_msg("case %d: step %d differs from H5Dread", (int)self->random.key, step);
}

static cs_storage compare_dataset(trial *self) {
    cs_store store;
    cs_array array;
    cs_error error;
    assert_true(cs_store_open(&store, self->path, &error));
    store.hdf5 = cs_hdf5_open(self->path, &error);
    assert_true(cs_array_open_hdf5(&array, &store, "x", &error));
    assert_true(H5Dread(array.dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, self->expected) >=
                0);
    cs_grid grid = cs_grid_global((int)self->shape[self->axis[LAT]], (int)self->shape[self->axis[LON]]);
    // From no cache, through one that holds a few steps of a chunk, to one that holds all.
    size_t limit = (size_t)1 << below(self, 18);
    cs_plane_band band = {.grid = &grid, .cache = limit > 16 ? cs_chunk_cache_create(limit) : NULL};
    cs_plane plane = cs_plane_of(&array, self->axis[LAT], self->axis[LON]);
    plane.step_axis = self->axis[STEP];
    if (band.cache)
        band.kept_share = cs_chunk_cache_prepare(band.cache, 2 * cs_plane_cache_bytes(&plane));
    int steps = (int)self->shape[self->axis[STEP]];
    for (int read = 0; read < steps + 3; read++) {
        band.first_row = below(self, 2) * below(self, grid.height);
        band.rows = grid.height - band.first_row - below(self, 2) * below(self, grid.height - band.first_row);
        compare_step(self, &array, band, read < steps ? read : below(self, steps));
    }
    cs_storage storage = array.storage;
    cs_chunk_cache_destroy(band.cache);
    cs_grid_free(&grid);
    cs_array_close(&array);
    cs_store_close(&store);
    return storage;
}

static void random_datasets_read_as_the_library_reads_them(void **state) {
    (void)state;
    trial *self = cs_alloc(1, sizeof *self);
    snprintf(self->path, sizeof self->path, "test_fast_path.%d.h5", (int)getpid());
    int taken[CS_THROUGH_NETCDF] = {0};
    for (int seed = 0; seed < CASES; seed++) {
        self->random = (cs_random){.key = (uint64_t)seed};
        write_dataset(self);
        taken[compare_dataset(self)]++;
    }
    unlink(self->path);
    free(self);
    for (int storage = 0; storage < CS_COUNT(taken); storage++)
        assert_true(taken[storage] > CASES / 10);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(random_datasets_read_as_the_library_reads_them)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
