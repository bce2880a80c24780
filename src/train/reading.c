#include "src/train/reading.h"

#include "core/base/numeric.h"
#include "core/net/lower.h"
#include "core/net/partition.h"
#include "src/train/banner.h"
#include "src/train/output_folder.h"

#include <inttypes.h>

typedef struct {
    const cs_session *session;
    cs_train_data data;
    cs_journal journal;
    cs_normalization range;
    int64_t step;
    double samples; // this rank's
} reading;

static bool prepare(reading *self, cs_error *error) {
    const cs_train_settings *settings = self->session->settings;
    const cs_placement *placement = &self->session->placement;
    char origin[CS_ORIGIN_SIZE];
    cs_region region = cs_region_begin(placement->observer, CS_REGION_READ_DATA, 0, NULL);
    bool ok = cs_train_data_open(&self->data, settings, placement, error) &&
              cs_train_data_survey_labels(&self->data, self->session->settings, false, error) &&
              cs_train_data_find_range(&self->data, settings, &self->range, origin, error);
    cs_region_end(&region);
    if (!ok)
        return false;
    cs_graph graph = {0};
    ok = cs_lower(&graph, &settings->definition, self->data.augmentation.crop_height,
                  self->data.augmentation.crop_width, error) &&
         cs_graph_partition(&graph, placement->band.rank, placement->band.size, error) &&
         cs_train_data_connect(&self->data, settings, graph.tensors[graph.input].first_own_row,
                               graph.tensors[graph.input].own_rows, NULL, error);
    cs_graph_free(&graph);
    if (!cs_world_agree(placement->world, ok, error))
        return false;
    cs_banner_print(&self->journal, settings, placement->world->size, NULL, &self->data);
    cs_journal_say(&self->journal, "Normalization: from %s\n", origin);
    return true;
}

static bool read_step(reading *self, int64_t *samples, cs_error *error) {
    const cs_placement *placement = &self->session->placement;
    cs_feed *feed = &self->data.training;
    cs_region region = cs_region_begin(placement->observer, CS_REGION_STEP, ++self->step, NULL);
    int count = 0;
    for (int64_t left = cs_sampler_advance(&feed->sampler); left > 0 && count >= 0;) {
        count = cs_feed_take(feed, 1, &left, error);
        *samples += count > 0;
    }
    cs_region_end(&region);
    return count >= 0;
}

static bool read_epoch(reading *self, int64_t epoch, cs_error *error) {
    const cs_train_settings *settings = self->session->settings;
    const cs_placement *placement = &self->session->placement;
    cs_feed *feed = &self->data.training;
    cs_sampler_seek(&feed->sampler, 0);
    int64_t steps = cs_sampler_steps(&feed->sampler), samples = 0;
    if (settings->steps_per_epoch > 0)
        steps = CS_MIN(steps, settings->steps_per_epoch);
    steps = CS_MIN(steps, settings->last_step - self->step);

    double started = cs_now();
    feed->bytes = 0;
    cs_train_data_start_epoch(&self->data, settings, epoch, steps, &self->range);
    bool ok = true;
    for (int64_t step = 0; ok && step < steps; step++) {
        ok = read_step(self, &samples, error);
        cs_progress_update(&self->journal.progress, self->step, NULL);
    }
    self->range = feed->range;
    self->samples += (double)samples / placement->band.size;
    if (!cs_world_agree(placement->world, ok, error))
        return false;

    int64_t sums[2] = {placement->band.rank == 0 ? samples : 0, feed->bytes};
    cs_allreduce(sums, 2, MPI_INT64_T, MPI_SUM, placement->world->comm);
    double seconds = cs_now() - started;
    cs_journal_say(&self->journal,
                   "COMPLETED: reading for epoch %" PRId64 " (of %" PRId64 ") is %" PRId64
                   " samples, %#.6g samples/s, %#.6g MB/s, time %#.6g s\n",
                   epoch, settings->epochs, sums[0], (double)sums[0] / seconds,
                   (double)sums[1] / 1e6 / seconds, seconds);
    return true;
}

static bool read_epochs(reading *self, cs_error *error) {
    const cs_train_settings *settings = self->session->settings;
    cs_observer *observer = self->session->placement.observer;
    int64_t each = cs_sampler_steps(&self->data.training.sampler);
    int64_t total =
        settings->epochs * (settings->steps_per_epoch ? CS_MIN(each, settings->steps_per_epoch) : each);
    total = CS_MIN(total, settings->last_step);
    self->journal.progress = cs_progress_start(self->journal.speaks, "Reading", 0, total);
    cs_region loop = cs_region_begin(observer, CS_REGION_TRAINING_LOOP, 0, NULL);
    bool ok = true;
    for (int64_t epoch = 1; ok && self->step < total; epoch++) {
        cs_region region = cs_region_begin(observer, CS_REGION_EPOCH, epoch, NULL);
        ok = read_epoch(self, epoch, error);
        cs_region_end(&region);
    }
    cs_region_end(&loop);
    return ok;
}

// Only the timing log and the trace are written, so the output of a real run is safe from this.
bool cs_read_without_training(const cs_session *session, cs_error *error) {
    const cs_world *world = session->job->world;
    const char *output = session->settings->output;
    reading self = {.session = session, .journal.speaks = world->rank == 0};
    bool ok = cs_world_agree(
                  world, world->rank != 0 || cs_output_folder_claim(session->job, session->settings, error),
                  error) &&
              prepare(&self, error) && cs_monitor_open(session->monitor, output, true, error) &&
              read_epochs(&self, error) &&
              cs_session_summarise(session, &self.journal, &(cs_work_done){.samples = self.samples}, error);
    if (ok) {
        cs_dataset_report_missing(self.data.training.dataset);
        cs_feed_say_skipped(&self.data.training, &self.journal);
    }
    cs_train_data_close(&self.data);
    cs_journal_close(&self.journal);
    return ok;
}
