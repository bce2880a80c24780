#include "src/train/output_folder.h"

#include "core/base/numeric.h"
#include "core/base/text_stream.h"
#include "io/file/files.h"
#include "io/file/identity.h"
#include "io/file/overwrite.h"
#include "io/model/checkpoint_folder.h"
#include "src/options/stop.h"
#include "src/train/fingerprint.h"

#include <dirent.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

static const char *const NAMES[] = {"model.h5",    "best.h5",          "params.yaml",
                                    "metrics.csv", "training_log.txt", "Timeliner_output.json"};

bool cs_output_folder_uses(const cs_train_settings *settings, const char *path) {
    char *folder = cs_path_folder(path);
    bool uses = false;
    for (int i = 0; i < CS_COUNT(NAMES); i++)
        uses |= strcmp(cs_path_name(path), NAMES[i]) == 0 && cs_same_file(folder, settings->output);
    free(folder);
    return uses;
}

bool cs_output_folder_claim(const cs_job *job, const cs_train_settings *settings, cs_error *error) {
    return cs_claim_names(job->claims, settings->output, NAMES, CS_COUNT(NAMES), "output", error);
}

typedef struct {
    const cs_train_settings *settings;
    const char *fingerprint;
    char *last_model, *best_model;
    char *options, *earlier_options; // as YAML; "" if the folder has none
} output_folder;

static char *read_text(const char *path) {
    cs_text_stream text;
    FILE *out = cs_text_stream_open(&text), *in = cs_holds_content(path) ? fopen(path, "re") : NULL;
    for (int letter; in && (letter = fgetc(in)) != EOF;)
        fputc(letter, out);
    if (in)
        fclose(in);
    return cs_text_stream_close(&text);
}

// `start` is "\nNAME:".
static bool option_is_as_before(const output_folder *self, const char *start) {
    const char *now = strstr(self->options, start), *before = strstr(self->earlier_options, start);
    return now && before && strncmp(now, before, strcspn(now + 1, "\n") + 2) == 0;
}

static bool repeats_earlier_run(const output_folder *self) {
    char *differences = cs_fingerprint_differences(self->earlier_options, self->fingerprint);
    const bool same = !differences && option_is_as_before(self, "\ndatadir:") &&
                      option_is_as_before(self, "\ndatadir-train:") &&
                      option_is_as_before(self, "\ninit-weights:");
    free(differences);
    return same;
}

// Whether the folder has this checkpoint or a copy of it.
static bool holds_checkpoint(const char *folder, const char *checkpoint) {
    char *namesake = cs_path_join(folder, cs_path_name(checkpoint));
    cs_file_identity given, found;
    cs_error ignored;
    const bool holds = cs_file_identify(checkpoint, &given, &ignored) &&
                       cs_file_identify(namesake, &found, &ignored) && given.size == found.size &&
                       given.checksum == found.checksum;
    free(namesake);
    return holds;
}

static bool has_checkpoints(const char *folder) {
    char *newest;
    cs_checkpoint_folder_newest(folder, &newest, &(cs_error){0});
    const bool found = newest != NULL;
    free(newest);
    return found;
}

static bool is_own_checkpoint(const output_folder *self, const char *checkpoint) {
    const cs_train_settings *settings = self->settings;
    char *usual = cs_path_join(settings->output, "checkpoint");
    const bool own = holds_checkpoint(usual, checkpoint) ||
                     (settings->checkpoint_folder && holds_checkpoint(settings->checkpoint_folder, checkpoint)
                          ? option_is_as_before(self, "\nchkpt-dir:") || !has_checkpoints(usual)
                          : option_is_as_before(self, "\nchkpt:"));
    free(usual);
    return own;
}

// The model that is not this run's to replace, or NULL. A run that is killed before its first checkpoint may
// have written best.h5, but never model.h5.
static const char *find_foreign_model(const output_folder *self, const char *checkpoint) {
    if (checkpoint && is_own_checkpoint(self, checkpoint))
        return NULL;
    const bool starts_from_best =
        self->settings->init_weights && cs_same_file(self->settings->init_weights, self->best_model);
    if (cs_holds_content(self->last_model) && !starts_from_best)
        return self->last_model;
    const bool repeats = !starts_from_best && (cs_requeued() || repeats_earlier_run(self));
    return cs_holds_content(self->best_model) && !repeats ? self->best_model : NULL;
}

static void remove_earlier_results(const cs_train_settings *settings) {
    static const char *const PATTERNS[] = {"model.h5", "best.h5", "Timeliner_output.json",
                                           "test_*_epoch*_estep*_rank*.png"};
    DIR *listing = opendir(settings->output);
    for (const struct dirent *entry; listing && (entry = readdir(listing));)
        for (int i = 0; i < CS_COUNT(PATTERNS); i++) {
            if (fnmatch(PATTERNS[i], entry->d_name, 0) != 0)
                continue;
            char *path = cs_path_join(settings->output, entry->d_name);
            // Until the first checkpoint, a rerun needs its starting weights.
            if (!settings->init_weights || !cs_same_file(path, settings->init_weights))
                cs_remove_output(path);
            free(path);
        }
    if (listing)
        closedir(listing);
}

bool cs_output_folder_adopt(const cs_job *job, const cs_train_settings *settings, const char *fingerprint,
                            const char *checkpoint, cs_error *error) {
    char *path = cs_path_join(settings->output, "params.yaml");
    output_folder self = {settings,
                          fingerprint,
                          cs_path_join(settings->output, "model.h5"),
                          cs_path_join(settings->output, "best.h5"),
                          cs_options_yaml(job->options),
                          read_text(path)};
    const char *foreign = find_foreign_model(&self, checkpoint);
    bool ok = !foreign || settings->overwrite ||
              cs_refuse_to_replace(foreign,
                                   settings->init_weights && cs_same_file(foreign, settings->init_weights)
                                       ? "is the model that this run starts from"
                                       : "is the model of another run",
                                   error);
    if (ok && (foreign || !checkpoint))
        remove_earlier_results(settings);
    ok = ok && cs_replace_file(path, self.options, strlen(self.options), error);
    free(self.last_model);
    free(self.best_model);
    free(self.options);
    free(self.earlier_options);
    free(path);
    return ok;
}
