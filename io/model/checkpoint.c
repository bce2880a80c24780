#include "io/model/checkpoint.h"

#include "core/base/memory.h"
#include "core/base/numeric.h"
#include "io/model/checksum.h"
#include "io/model/parameters.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { CHECKPOINT_VERSION = 1 };

static const char *const state_groups[CS_STATE_KINDS] = {"/optimizer/weights", "/optimizer/first_moment",
                                                         "/optimizer/second_moment",
                                                         "/optimizer/lagged_gradient"};

// The attributes of /training. None is negative.
static const struct {
    const char *name;
    size_t offset;
    bool real; // a double, not an int64_t
} numbers[] = {
#define NUMBER(name, field)                                                                                  \
    {                                                                                                        \
        name, offsetof(cs_checkpoint, field),                                                                \
            _Generic(((cs_checkpoint *)0)->field, double                                                     \
                     : true, int64_t                                                                         \
                     : false)                                                                                \
    }
    NUMBER("step", position.step),
    NUMBER("epochs", position.epochs),
    NUMBER("epoch_steps", position.epoch_steps),
    NUMBER("epoch_samples", position.epoch_samples),
    NUMBER("global_batch", position.global_batch),
    NUMBER("averaged", position.averaged),
    NUMBER("best_epoch", position.best_epoch),
    NUMBER("best_iou", position.best_iou),
    NUMBER("seconds", position.seconds),
    NUMBER("epoch_seconds", position.epoch_seconds),
    NUMBER("updates", position.optimizer.updates),
    NUMBER("skipped_updates", position.optimizer.skipped),
    NUMBER("loss_scale", position.optimizer.loss_scale),
    NUMBER("loss_scaled", position.loss_scaled),
    NUMBER("clean_updates", position.optimizer.clean_updates),
    NUMBER("lagged_samples", position.optimizer.lagged_samples),
    NUMBER("scored_samples", score.samples),
    NUMBER("partitions", partitions),
#undef NUMBER
};

static bool write_text(hid_t file, const char *object, const char *text) {
    int64_t length = (int64_t)strlen(text);
    return cs_hdf5_write(file, object, H5T_NATIVE_UINT8, 1, &length, text);
}

static bool write_position(hid_t file, const cs_checkpoint *checkpoint) {
    bool ok = cs_hdf5_write_attribute(file, "/training", "checkpoint_version", H5T_NATIVE_INT, 1,
                                      &(int){CHECKPOINT_VERSION});
    for (int i = 0; ok && i < CS_COUNT(numbers); i++)
        ok = cs_hdf5_write_attribute(file, "/training", numbers[i].name,
                                     numbers[i].real ? H5T_NATIVE_DOUBLE : H5T_NATIVE_INT64, 1,
                                     (const char *)checkpoint + numbers[i].offset);
    int classes = checkpoint->model.info.network.classes;
    int64_t confusion[CS_MAX_CLASSES * CS_MAX_CLASSES];
    for (int cell = 0; cell < classes * classes; cell++)
        confusion[cell] = checkpoint->score.confusion[cell / classes][cell % classes];
    return ok &&
           cs_hdf5_write_attribute(file, "/training", "loss_sum", H5T_NATIVE_DOUBLE, 1,
                                   &checkpoint->score.loss_sum) &&
           cs_hdf5_write(file, "/training/confusion", H5T_NATIVE_INT64, 2, (int64_t[]){classes, classes},
                         confusion) &&
           write_text(file, "/training/settings", checkpoint->settings) &&
           write_text(file, "/training/metrics", checkpoint->metrics) &&
           (checkpoint->ranks == 0 ||
            cs_hdf5_write(file, "/training/rank_state", H5T_NATIVE_DOUBLE, 2,
                          (int64_t[]){checkpoint->ranks, checkpoint->rank_values}, checkpoint->rank_state));
}

bool cs_checkpoint_write_into(const cs_checkpoint *checkpoint, hid_t file) {
    bool ok = cs_model_write_into(&checkpoint->model, file) && write_position(file, checkpoint);
    for (int kind = 0; ok && kind < CS_STATE_KINDS; kind++)
        ok = !checkpoint->state[kind] ||
             cs_parameters_write(file, state_groups[kind], &checkpoint->model.definition,
                                 CS_TRAINABLE_PARAMETERS, checkpoint->state[kind]);
    return ok;
}

bool cs_checkpoint_write(const cs_checkpoint *checkpoint, const char *path, cs_error *error) {
    hid_t file = cs_hdf5_create_in_memory(error);
    return file >= 0 && cs_save_with_checksum(file, cs_checkpoint_write_into(checkpoint, file), path, error);
}

static bool unusable(const char *what, cs_error *error) {
    return cs_fail(error, "its %s in /training is missing or out of range; use another checkpoint", what);
}

static bool read_number(hid_t file, const char *name, double *value) {
    return cs_hdf5_read_attribute(file, "/training", name, H5T_NATIVE_DOUBLE, 1, value) == 1 &&
           isfinite(*value);
}

static bool read_numbers(hid_t file, cs_checkpoint *checkpoint, cs_error *error) {
    double value;
    if (!read_number(file, "checkpoint_version", &value))
        return cs_fail(error, "it is a model, not a checkpoint; give it to --init-weights");
    if (value != CHECKPOINT_VERSION)
        return cs_fail(error, "it has checkpoint version %g, but this climseg reads %d; use a newer climseg",
                       value, CHECKPOINT_VERSION);
    for (int i = 0; i < CS_COUNT(numbers); i++) {
        if (!read_number(file, numbers[i].name, &value) || value < 0 || value > 0x1p53)
            return unusable(numbers[i].name, error);
        void *field = (char *)checkpoint + numbers[i].offset;
        if (numbers[i].real)
            *(double *)field = value;
        else
            *(int64_t *)field = (int64_t)value;
    }
    if (checkpoint->position.optimizer.loss_scale == 0)
        return unusable("loss_scale", error);
    return read_number(file, "loss_sum", &checkpoint->score.loss_sum) || unusable("loss_sum", error);
}

static bool read_confusion(hid_t file, cs_checkpoint *checkpoint, cs_error *error) {
    int classes = checkpoint->model.info.network.classes;
    int64_t confusion[CS_MAX_CLASSES * CS_MAX_CLASSES];
    bool ok = cs_hdf5_read(file, "/training/confusion", H5T_NATIVE_INT64, classes * classes, confusion);
    for (int cell = 0; ok && cell < classes * classes; cell++) {
        checkpoint->score.confusion[cell / classes][cell % classes] = confusion[cell];
        ok = confusion[cell] >= 0 && confusion[cell] <= (int64_t)1 << 53;
    }
    return ok || unusable("confusion", error);
}

// A checkpoint is not compressed, so a dataset that claims more than the whole file has is hollow.
static bool file_holds(hid_t file, double bytes) {
    hsize_t size = 0;
    cs_hdf5_lock();
    bool known = H5Fget_filesize(file, &size) >= 0;
    cs_hdf5_unlock();
    return known && bytes <= (double)size;
}

static bool read_text(hid_t file, const char *object, char **text, cs_error *error) {
    int64_t shape[CS_HDF5_MAX_RANK];
    if (cs_hdf5_shape(file, object, shape) != 1 || !file_holds(file, (double)shape[0]))
        return unusable(strrchr(object, '/') + 1, error);
    *text = cs_alloc((size_t)shape[0] + 1, 1);
    return cs_hdf5_read(file, object, H5T_NATIVE_UINT8, shape[0], *text) ||
           unusable(strrchr(object, '/') + 1, error);
}

static bool read_rank_state(hid_t file, cs_checkpoint *checkpoint, cs_error *error) {
    const char *object = "/training/rank_state";
    if (!cs_hdf5_exists(file, object))
        return true;
    int64_t shape[CS_HDF5_MAX_RANK];
    if (cs_hdf5_shape(file, object, shape) != 2 ||
        !file_holds(file, (double)shape[0] * (double)shape[1] * sizeof(double)))
        return unusable("rank_state", error);
    int64_t count = shape[0] * shape[1];
    checkpoint->ranks = shape[0];
    checkpoint->rank_values = shape[1];
    checkpoint->rank_state = cs_alloc((size_t)count, sizeof(double));
    return cs_hdf5_read(file, object, H5T_NATIVE_DOUBLE, count, checkpoint->rank_state) ||
           unusable("rank_state", error);
}

bool cs_checkpoint_read_from(cs_checkpoint *checkpoint, hid_t file, cs_error *error) {
    memset(checkpoint, 0, sizeof *checkpoint);
    bool ok = cs_model_read_from(&checkpoint->model, file, error) && read_numbers(file, checkpoint, error) &&
              read_confusion(file, checkpoint, error) &&
              read_text(file, "/training/settings", &checkpoint->settings, error) &&
              read_text(file, "/training/metrics", &checkpoint->metrics, error) &&
              read_rank_state(file, checkpoint, error);
    for (int kind = 0; ok && kind < CS_STATE_KINDS; kind++)
        if (cs_hdf5_exists(file, state_groups[kind])) {
            checkpoint->state[kind] = cs_parameters_read(
                file, state_groups[kind], &checkpoint->model.definition, CS_TRAINABLE_PARAMETERS, error);
            ok = checkpoint->state[kind] != NULL;
        }
    return ok;
}

bool cs_checkpoint_read(cs_checkpoint *checkpoint, const char *path, cs_error *error) {
    memset(checkpoint, 0, sizeof *checkpoint);
    hid_t file = cs_open_checked(path, true, error);
    if (file < 0)
        return false;
    bool ok = cs_checkpoint_read_from(checkpoint, file, error);
    cs_hdf5_close(file);
    if (!ok)
        cs_error_prefix(error, "%s", path);
    return ok;
}

void cs_checkpoint_free(cs_checkpoint *checkpoint) {
    cs_model_free(&checkpoint->model);
    for (int kind = 0; kind < CS_STATE_KINDS; kind++)
        free(checkpoint->state[kind]);
    free(checkpoint->settings);
    free(checkpoint->metrics);
    free(checkpoint->rank_state);
    memset(checkpoint, 0, sizeof *checkpoint);
}
