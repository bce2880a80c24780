// All that a user tells climseg-train. The table in app/train.c fills it, and says what each field means.
#ifndef CS_TRAIN_SETTINGS_H
#define CS_TRAIN_SETTINGS_H

#include "core/net/backend.h"
#include "core/networks/network.h"
#include "io/model/model.h"
#include "src/monitor/monitor.h"
#include "src/options/data_options.h"
#include "src/train/schedule.h"

// Each list of names follows its enum and ends with NULL.
typedef enum { CS_FS_GLOBAL, CS_FS_LOCAL } cs_file_system;
extern const char *const cs_file_system_names[];
typedef enum {
    CS_NORMALIZE_FIXED,
    CS_NORMALIZE_RUNNING,
    CS_NORMALIZE_STANDARD,
    CS_NORMALIZE_MODEL
} cs_normalize_mode;
extern const char *const cs_normalize_names[];
typedef enum { CS_IOU_POOLED, CS_IOU_PER_SAMPLE } cs_iou_kind;
extern const char *const cs_iou_kind_names[];
typedef enum { CS_RESUME_AUTO, CS_RESUME_FORCE, CS_RESUME_NEVER } cs_resume_mode;
extern const char *const cs_resume_names[];

// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): there is only one, so it is ordered by topic
typedef struct {
    cs_text_list datadir, datadir_train, datadir_validation;
    cs_archive_settings archive;
    const char *stats;
    cs_text_list channel_list;
    int64_t max_files;
    cs_split_mode split_mode;
    cs_file_system file_system;
    cs_normalize_mode normalize;
    cs_real_list spacing;
    cs_missing_rule missing;
    int label_id, read_threads;
    bool skip_bad_files, cache;

    unsigned network_kind, preset;
    cs_int_list blocks;
    cs_text_list freeze;
    cs_network network;

    cs_loss_kind loss;
    cs_text_list frequency_list;
    cs_class_weighting class_weighting;
    const char *optimizer_name;
    cs_optimizer optimizer;
    cs_schedule schedule;
    double average_decay;
    int64_t average_every;

    cs_text_list augment_list;
    double gain, noise;
    cs_int_list warp, crop;
    int ripple, shear;

    int64_t epochs, steps, steps_per_epoch, seed, patience;
    int batch, accumulate;
    double target_iou, max_time;
    cs_iou_kind watched_iou;

    cs_backend_kind backend;
    cs_dtype dtype;
    int partitions, gradient_lag;
    bool deterministic, no_graphs;

    const char *output, *checkpoint_folder, *checkpoint, *init_weights;
    cs_resume_mode resume;
    int64_t checkpoint_epochs, checkpoint_steps, log_every;
    double checkpoint_minutes;
    int checkpoint_keep, images;
    bool per_rank_output, overwrite;
    const char *mlperf_log;

    bool benchmark, dry_run, self_check, disable_training;
    cs_int_list grid;
    int warmup_steps;
    const char *json;
    double fit_memory;
    cs_monitor_settings monitor;

    // From cs_choose_network and cs_train_settings_resolve.
    cs_definition definition; // owned
    cs_model_info parent;     // of the model that the run starts from; zeros without one
    cs_channels channels;
    int64_t last_step; // --steps, or INT64_MAX
    bool roll, mirror, count_frequencies;
    double frequencies[CS_MAX_CLASSES];
    char optimizer_text[32];
} cs_train_settings;

// Parses what the table left as text, and checks the whole. It follows cs_choose_network.
bool cs_train_settings_resolve(cs_train_settings *settings, const cs_options *options, cs_error *error);

// The caller frees it.
char *cs_train_checkpoint_folder(const cs_train_settings *settings);

// The loss with its class weights, from the settings' frequencies.
cs_loss cs_train_loss(const cs_train_settings *settings);

// For training on `world`, with no band yet.
cs_backend_settings cs_train_backend_settings(const cs_train_settings *settings, const cs_world *world);

// Without a back end, reading has the cores to itself, as it has beside a GPU.
int cs_train_read_threads(const cs_train_settings *settings, const cs_world *world,
                          const cs_backend *backend);

#endif
