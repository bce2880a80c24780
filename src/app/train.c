// climseg-train: its options.
#include "src/train/modes.h"

#include <math.h>

#define FIELD(field) CS_FIELD(cs_train_settings, field)
#define ABOVE_ZERO CS_RANGE(0, INFINITY), .exclusive_minimum = true
#define FROM_ZERO CS_RANGE(0, INFINITY)
#define COUNT_FROM(least) CS_RANGE(least, 1e15)

static const cs_option data_options[] = {
    {"datadir", FIELD(datadir), .value_name = "DIR...",
     .help = "Samples to split into 80% for training, 10% for testing and 10% for validation."},
    {"datadir-train", FIELD(datadir_train), .value_name = "DIR...", .help = "The training set, instead."},
    {"datadir-validation", FIELD(datadir_validation), .value_name = "DIR...",
     .help = "The validation set that goes with --datadir-train."},
    {"channels", FIELD(channel_list), .value_name = "NAME...",
     .help = "The inputs: CAM5 indices, variable names, u@850, U850=u, or latitude and abs_latitude from the "
             "grid. "
             "The preset has a default."},
    {"trn-sz", FIELD(max_files), .fallback = "0", COUNT_FROM(-1),
     .help = "Keep only this many of the sorted files; 0 or -1 keeps all."},
    {"split-mode", FIELD(split_mode), .choices = cs_split_mode_names, .fallback = "random",
     .help = "How --datadir is split. A chronological split never parts the samples of one date, and is the "
             "default for unet3d."},
    {"fs", FIELD(file_system), .choices = cs_file_system_names, .fallback = "global",
     .help = "Whether all ranks see the same files, or each node has its own."},
    {"label-id", FIELD(label_id), .fallback = "0", CS_RANGE(0, 1023),
     .help = "Which of a file's label sets."},
    {"stats", FIELD(stats), .value_name = "FILE",
     .help = "The channels' minima and maxima. Otherwise they come from a stats.h5 beside the data, or else "
             "from the training samples."},
    {"normalize", FIELD(normalize), .choices = cs_normalize_names, .fallback = "fixed",
     .help =
         "Minima and maxima are found before step 1 (fixed) or widen with each sample read (running). With "
         "standard, CGNet's default, means and deviations are used, and with model the values of "
         "--init-weights."},
    {"spacing", FIELD(spacing), .value_name = "LAT LON", .count = 2, CS_RANGE(0, 360),
     .help = "Regrid the samples to about these steps in degrees; 0 0 keeps their own. A network that is "
             "taken from "
             "--init-weights keeps its spacing."},
    {"missing", FIELD(missing), .choices = cs_missing_rule_names, .fallback = "nearest",
     .help = "What the network sees of a missing value: one filled in from around it, or the channel's "
             "minimum. A resumed run keeps its own."},
    {"skip-bad-files", FIELD(skip_bad_files), .help = "Go on past damaged samples, and list them."},
    {"cache", FIELD(cache), .help = "Keep the samples that a rank has read in memory, as far as they fit."},
    {"read-threads", FIELD(read_threads), .fallback = "0", CS_RANGE(0, 256),
     .help = "Threads of each rank that read, inflate, normalise and augment. With 0 their number follows "
             "from the cores."},
    {0}};

static const cs_option network_options[] = {
    {"network", FIELD(network_kind), .choices = cs_network_names, .fallback = "tiramisu",
     .help = "The kind of network; custom is the graph of an imported --init-weights."},
    {"preset", FIELD(preset), .choices = cs_preset_names, .fallback = "deep",
     .help = "Defaults for --channels, --stem, --blocks, --growth and --filter-sz."},
    {"stem", FIELD(network.stem), .help = "Channels of the first layer."},
    {"blocks", FIELD(blocks), .help = "Layers on each level, from the finest grid to the coarsest."},
    {"growth", FIELD(network.growth), .help = "Channels that each layer of a dense block adds."},
    {"filter-sz", FIELD(network.filter_size), .help = "The side of a filter, an odd number."},
    {"window", FIELD(network.window), .value_name = "STEPS", CS_RANGE(3, CS_MAX_WINDOW),
     .help = "The time steps that unet3d sees, with the sample in the middle: an odd number, by default 5."},
    {"classes", FIELD(network.classes), .fallback = "3", CS_RANGE(2, CS_MAX_CLASSES),
     .help = "Classes in the labels, with the background."},
    {"use-batchnorm", FIELD(network.batchnorm), .help = "Normalise each layer's output over a rank's batch."},
    {"periodic", FIELD(network.periodic), .help = "Let convolutions wrap around in longitude."},
    {"dropout", FIELD(network.dropout), .fallback = "0.2", CS_RANGE(0, 1), .exclusive_maximum = true,
     .help = "The share of each layer's outputs that training drops."},
    {"freeze", FIELD(freeze), .value_name = "PATTERN...",
     .help = "Leave the layers with these names as they start, such as stem 'down*'."},
    {0}};

static const cs_option objective_options[] = {
    {"loss", FIELD(loss), .choices = cs_loss_names, .fallback = "weighted", .help = "What is minimised."},
    {"frequencies", FIELD(frequency_list), .value_name = "F...",
     .help =
         "The classes' shares, for the weighted loss, or auto to count them. The default is 0.982 0.00071 "
         "0.017 for three classes, and otherwise auto."},
    {"class-weights", FIELD(class_weighting), .choices = cs_class_weighting_names, .fallback = "inverse",
     .help = "Whether a class weighs 1/f, 1/sqrt(f), or f^(-1/8) as in MLPerf DeepCAM."},
    {"optimizer", FIELD(optimizer_name), .value_name = "NAME", .fallback = "LARC-Adam",
     .help = "SGD, Momentum, RMSProp, Adam, AdamW or LAMB, each with or without the prefix LARC-."},
    {"larc-mode", FIELD(optimizer.larc_mode), .choices = cs_larc_mode_names, .fallback = "clip",
     .help = "How LARC applies a tensor's trust ratio."},
    {"weight-decay", FIELD(optimizer.weight_decay), .fallback = "0", FROM_ZERO,
     .help = "Pulls filters towards 0."},
    {"decay-vectors", FIELD(optimizer.decays_vectors),
     .help = "Let --weight-decay pull biases and the scales of batch normalisation too."},
    {"clip-norm", FIELD(optimizer.clip_norm), .fallback = "0", FROM_ZERO,
     .help = "The largest norm of the whole gradient; 0 does not clip."},
    {"average-weights", FIELD(average_decay), .value_name = "DECAY", .fallback = "0", CS_RANGE(0, 1),
     .exclusive_maximum = true,
     .help = "Validate and save a moving average of the weights, with this decay a step, such as 0.99."},
    {"average-every", FIELD(average_every), .fallback = "1", COUNT_FROM(1),
     .help = "Steps between updates of that average."},
    {0}};

static const cs_option rate_options[] = {
    {"lr", FIELD(schedule.rate), .fallback = "1e-4", FROM_ZERO, .help = "The learning rate."},
    {"lr-schedule", FIELD(schedule.kind), .choices = cs_schedule_names, .fallback = "constant",
     .help = "How the rate falls after the warm-up."},
    {"lr-warmup", FIELD(schedule.warmup), .value_name = "STEPS", .fallback = "0", COUNT_FROM(0),
     .help = "Steps in which the rate rises evenly to --lr."},
    {"lr-decay-steps", FIELD(schedule.decay_steps), .value_name = "STEPS", .fallback = "0", COUNT_FROM(0),
     .help =
         "The length of the polynomial or cosine fall, or the period of the step or exponential one. With "
         "0 it is the rest of the run, or a third of that."},
    {"lr-milestones", FIELD(schedule.milestones), .value_name = "STEP...", CS_RANGE(1, 2e9),
     .help = "The steps, counted after the warm-up, at which the multistep schedule falls."},
    {"lr-decay-rate", FIELD(schedule.decay_rate), .fallback = "0.1", CS_RANGE(0, 1),
     .exclusive_minimum = true,
     .help = "The factor for each period of the step and exponential schedules, and for each milestone."},
    {"lr-power", FIELD(schedule.power), .fallback = "1", ABOVE_ZERO, .help = "The polynomial's power."},
    {"lr-final", FIELD(schedule.final), .value_name = "FRACTION", .fallback = "0", CS_RANGE(0, 1),
     .help = "The fraction of --lr at which the fall ends."},
    {0}};

static const cs_option augmentation_options[] = {
    {"augment", FIELD(augment_list), .value_name = "KIND...", .fallback = "none",
     .help = "Any of roll (in longitude) and mirror (north to south, with the sign of meridional winds "
             "changed), or none."},
    {"warp", FIELD(warp), .value_name = "H W", .count = 2, CS_RANGE(0, CS_MAX_GRID_SIDE),
     .help = "Bend fields and labels smoothly, moving points by up to so many rows and columns."},
    {"ripple", FIELD(ripple), .fallback = "0", CS_RANGE(0, CS_MAX_GRID_SIDE),
     .help = "Add bends a third as long as those of --warp, of up to so many rows and columns."},
    {"shear", FIELD(shear), .fallback = "0", CS_RANGE(0, CS_MAX_GRID_SIDE),
     .help =
         "Slide the rows east or west: the middle one not at all, the outermost by up to so many columns."},
    {"gain", FIELD(gain), .fallback = "0", CS_RANGE(0, 1),
     .help = "Multiply each normalised input by a smooth random factor within 1 - X and 1 + X."},
    {"noise", FIELD(noise), .fallback = "0", CS_RANGE(0, 10),
     .help = "The standard deviation of noise added to the normalised inputs."},
    {"crop", FIELD(crop), .value_name = "H W", .count = 2, CS_RANGE(1, CS_MAX_GRID_SIDE),
     .help = "Train on random parts of this size. Validation sees whole samples."},
    {0}};

static const cs_option length_options[] = {
    {"epochs", FIELD(epochs), .fallback = "150", CS_RANGE(0, 1e9), .help = "Passes over the training set."},
    {"steps", FIELD(steps), COUNT_FROM(0),
     .help = "Checkpoint and stop at this global step. With --benchmark, the timed steps (10)."},
    {"steps-per-epoch", FIELD(steps_per_epoch), COUNT_FROM(1), .help = "End each epoch after so many steps."},
    {"batch", FIELD(batch), .fallback = "1", CS_RANGE(1, 65536), .help = "Samples of each rank in a step."},
    {"accumulate", FIELD(accumulate), .fallback = "1", CS_RANGE(1, 65536),
     .help = "Batches whose gradients make one step."},
    {"seed", FIELD(seed), .fallback = "0", .help = "Decides first weights, order, dropout and augmentation."},
    {"patience", FIELD(patience), .value_name = "EPOCHS", COUNT_FROM(0),
     .help = "End when the validation IoU has not risen for so long."},
    {"target-iou", FIELD(target_iou), CS_RANGE(0, 1), .help = "End when the validation IoU reaches this."},
    {"watch-iou", FIELD(watched_iou), .choices = cs_iou_kind_names, .fallback = "pooled",
     .help = "The validation IoU that decides best.h5, --patience and --target-iou: that of all pixels "
             "together, or the mean of each sample's, as in MLPerf DeepCAM."},
    {"max-time", FIELD(max_time), .unit = CS_UNIT_SECONDS,
     .help = "Checkpoint and exit with status 75 before the program has run this long."},
    {0}};

static const cs_option compute_options[] = {
    {"backend", FIELD(backend), .choices = cs_backend_names, .fallback = "auto",
     .help = "What computes. With auto it is a GPU if there is one."},
    {"dtype", FIELD(dtype), .choices = cs_dtype_names, .fallback = "auto",
     .help = "The precision. With auto it is float32 on a CPU, and bfloat16 or else float16 on a GPU."},
    {"spatial-partitions", FIELD(partitions), .fallback = "1", CS_RANGE(1, CS_MAX_GRID_SIDE),
     .help = "Ranks that share each sample, as bands of latitude."},
    {"gradient-lag", FIELD(gradient_lag), .fallback = "0", CS_RANGE(0, 1),
     .help = "With 1, apply each step's gradient one step late."},
    {"deterministic", FIELD(deterministic),
     .help = "On a GPU, give the same bits in every run, as a CPU always does; float32 then avoids TF32."},
    {"no-graphs", FIELD(no_graphs),
     .help = "On a GPU, launch kernels one by one, so a profiler sees layers."},
    {0}};

static const cs_option file_options[] = {
    {"output", FIELD(output), .value_name = "DIR", .fallback = "output",
     .help = "The folder for models, logs and pictures."},
    {"overwrite", FIELD(overwrite), .unsaved = true,
     .help = "Replace another run's models in --output, or a file that --json or --mlperf-log names."},
    {"log-every", FIELD(log_every), .value_name = "STEPS", .fallback = "10", COUNT_FROM(1),
     .help = "How often the training loss is reported."},
    {"images", FIELD(images), .fallback = "4", CS_RANGE(0, 1e6),
     .help = "Validation samples to draw in each epoch."},
    {"per-rank-output", FIELD(per_rank_output), .help = "Add each rank's own figures and pictures."},
    {"mlperf-log", FIELD(mlperf_log), .value_name = "FILE",
     .help = "Also record the run in the format of MLPerf HPC's DeepCAM benchmark."},
    {"chkpt-dir", FIELD(checkpoint_folder), .value_name = "DIR",
     .help = "The folder for checkpoints, instead of OUTPUT/checkpoint."},
    {"chkpt-every", FIELD(checkpoint_epochs), .value_name = "EPOCHS", .fallback = "2", COUNT_FROM(0),
     .help = "How often a checkpoint is written, besides at the end; 0 for never."},
    {"chkpt-every-steps", FIELD(checkpoint_steps), .value_name = "STEPS", COUNT_FROM(0),
     .help = "Also write one at each multiple of this step."},
    {"chkpt-every-minutes", FIELD(checkpoint_minutes), .value_name = "MINUTES", FROM_ZERO,
     .help = "Also write one when the last is this old."},
    {"chkpt-keep", FIELD(checkpoint_keep), .fallback = "10", CS_RANGE(0, 1e9),
     .help = "How many of the newest checkpoints stay; 0 keeps all."},
    {"chkpt", FIELD(checkpoint), .value_name = "FILE",
     .help = "Resume from this checkpoint, instead of the newest in --chkpt-dir."},
    {"resume", FIELD(resume), .choices = cs_resume_names, .fallback = "auto",
     .help = "With force, resume in spite of other settings. With never, fail if there is a checkpoint."},
    {"init-weights", FIELD(init_weights), .value_name = "FILE",
     .help =
         "Where there is no checkpoint, start from the tensors of this model that fit. Unless options give a "
         "network's size, the model also decides the network, channels, spacing and normalisation."},
    {0}};

static const cs_option mode_options[] = {
    {"dry-run", FIELD(dry_run), .unsaved = true,
     .help = "Print the plan and its memory, which needs no data. With data, also estimate the time from a "
             "few steps."},
    {"fit-memory", FIELD(fit_memory), .unit = CS_UNIT_BYTES, .unsaved = true,
     .help = "With --dry-run, find the smallest --spatial-partitions that needs no more than this a rank."},
    {"benchmark", FIELD(benchmark), .unsaved = true,
     .help = "Time prediction and training on random samples."},
    {"grid", FIELD(grid), .value_name = "H W", .count = 2, CS_RANGE(1, CS_MAX_GRID_SIDE), .unsaved = true,
     .help = "The grid for --benchmark and --dry-run, instead of 768 x 1152. With --self-check, whole steps "
             "of the network are checked on it."},
    {"warmup-steps", FIELD(warmup_steps), .fallback = "2", CS_RANGE(0, 1e6), .unsaved = true,
     .help = "Steps of --benchmark that are not timed. For the learning rate, see --lr-warmup."},
    {"json", FIELD(json), .value_name = "FILE", .unsaved = true,
     .help = "Where --benchmark saves its results."},
    {"self-check", FIELD(self_check), .unsaved = true,
     .help = "Compare the chosen back end with the reference, operation by operation."},
    {"disable-training", FIELD(disable_training), .unsaved = true,
     .help = "Only read the training samples, epoch by epoch, and say how fast that went."},
    {0}};

static const cs_option_group groups[] = {
    {"Data", data_options, 0},
    CS_ARCHIVE_GROUP(cs_train_settings, archive, cs_labelled_archive_options),
    {"Network", network_options, 0},
    {"Loss and optimiser", objective_options, 0},
    {"Learning rate", rate_options, 0},
    {"Augmentation", augmentation_options, 0},
    {"Length of the run", length_options, 0},
    {"Computing", compute_options, 0},
    {"Output and checkpoints", file_options, 0},
    {"Watching", cs_monitor_options, offsetof(cs_train_settings, monitor)},
    {"Instead of training", mode_options, 0},
    {0}};

static const cs_command program = {
    .name = "climseg-train",
    .summary = "train a network that finds tropical cyclones and atmospheric rivers",
    .description =
        "Trains on labelled HDF5 or NetCDF samples, alone or on any number of MPI ranks, and validates after "
        "each epoch. The same command resumes from the newest checkpoint, also on another number of "
        "ranks.\n\n"
        "SIGTERM, SIGUSR1 and --max-time make it checkpoint at the next step and exit with status 75.",
    .examples = "mpiexec -n 2 climseg-train --datadir data --preset small --epochs 20\n"
                "climseg-train --config output/params.yaml --output second --seed 1\n"
                "climseg-train --benchmark --preset wide --grid 384 576 --json speed.json\n"
                "climseg-train --dry-run --grid 4320 8640 --fit-memory 64G",
    .groups = groups,
    .settings_size = sizeof(cs_train_settings),
    .run = cs_train_main};

int main(int argc, char **argv) {
    return cs_main(&program, argc, argv);
}
