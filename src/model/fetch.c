#include "core/base/memory.h"
#include "io/file/files.h"
#include "io/file/overwrite.h"
#include "src/model/commands.h"
#include "src/model/download.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MIRROR "CLIMSEG_MODEL_MIRROR"
#define REPOSITORY "katiedagon/ML-extremes"
#define COMMIT "48671d4afed10e319ffa5998d08e78d03eb24360"

typedef enum { NCAR_CGNET, NCAR_CGNET_TMQ } model_name;
static const char *const NAMES[] = {"ncar-cgnet", "ncar-cgnet-tmq", NULL};

enum { FILES = 2 };

typedef struct {
    const char *summary, *folder; // the folder is the repository's
    cs_known_file files[FILES];
} published_model;

static const published_model MODELS[] = {
    [NCAR_CGNET] =
        {"CGNet on TMQ, U850, V850 and PSL",
         "trained_models/trained_cgnet.040523",
         {{"weights.pth", 2125860, "e726865483ab36ded3acd0760c029ab9dfa3c477c1192d8bdf9ae4ac0a3e7222"},
          {"config.json", 808, "8e4c1c5d081a26cd171535b671174df18a49d8c7edec58de30320cec5db42fe5"}}},
    [NCAR_CGNET_TMQ] = {
        "CGNet on TMQ alone",
        "trained_models/trained_cgnet.092023_TMQ",
        {{"weights.pth", 2101548, "b56a434a524264395e85e2a65813034314328e00ab143c7d797b3ce6c4e1a115"},
         {"config.json", 497, "ca11bcdc8d10b2008f1718898ef650ad3879d39b001f135a328f788419cbc470"}}}};

typedef struct {
    model_name name;
    const char *output;
    double timeout;
    bool overwrite;
} settings;

static const cs_option OPTIONS[] = {
    {"name", CS_FIELD(settings, name), .choices = NAMES, .value_name = "NAME", .required = true,
     .positional = true, .help = "The model."},
    {"output", CS_FIELD(settings, output), .value_name = "DIR", .required = true, .positional = true,
     .help = "The folder for its files, which --model then takes."},
    {"timeout", CS_FIELD(settings, timeout), .unit = CS_UNIT_SECONDS, .fallback = "10m", CS_RANGE(0.1, 86400),
     .help = "The longest that one file may take."},
    {"overwrite", CS_FIELD(settings, overwrite), .help = "Replace other files of the same names."},
    {0}};

typedef struct {
    const settings *options;
    const published_model *model;
    const char *mirror; // or NULL
    char *paths[FILES];
    bool present[FILES];
    void *contents[FILES]; // of those that are not present
} fetching;

static bool read_mirror(const char **mirror, cs_error *error) {
    const char *url = getenv(MIRROR);
    *mirror = url && *url ? url : NULL;
    return !*mirror || strstr(url, "https://") == url || strstr(url, "http://") == url ||
           strstr(url, "file://") == url ||
           cs_fail_usage(error, MIRROR " is '%.200s'; start it with https://, http:// or file://", url);
}

// A folder that cannot be written may still hold the whole model.
static bool claim_files(const fetching *self, cs_claims *claims, cs_error *error) {
    const char *folder = self->options->output, *names[FILES];
    for (int i = 0; i < FILES; i++)
        names[i] = self->model->files[i].name;
    return (cs_is_folder(folder) && access(folder, W_OK) != 0) ||
           cs_claim_names(claims, folder, names, FILES, "output", error);
}

static bool survey_files(fetching *self, cs_error *error) {
    for (int i = 0; i < FILES; i++) {
        self->present[i] = cs_holds_known_file(self->paths[i], &self->model->files[i]);
        if (!self->present[i] && !self->options->overwrite && cs_holds_content(self->paths[i]))
            return cs_refuse_to_replace(self->paths[i], "is damaged or belongs to another model", error);
    }
    return true;
}

static bool download_file(fetching *self, int i, cs_error *error) {
    const cs_known_file *file = &self->model->files[i];
    char *folder = self->mirror ? cs_path_join(self->mirror, NAMES[self->options->name])
                                : cs_format("https://raw.githubusercontent.com/" REPOSITORY "/" COMMIT "/%s",
                                            self->model->folder);
    char *url = cs_path_join(folder, file->name);
    cs_error cause;
    self->contents[i] = cs_download(url, file, self->options->timeout, &cause);
    free(url);
    free(folder);
    return self->contents[i] || cs_fail(error, "%.3000s; try again, or %s", cause.message,
                                        self->mirror ? "correct " MIRROR : "set " MIRROR " to a mirror");
}

// Nothing changes before all has arrived. Old files go first, so that a kill never leaves one model's weights
// beside another's statistics.
static bool complete_files(fetching *self, cs_error *error) {
    for (int i = 0; i < FILES; i++)
        if (!self->present[i] && !download_file(self, i, error))
            return false;
    for (int i = 0; i < FILES; i++)
        if (!self->present[i])
            cs_remove_output(self->paths[i]);
    for (int i = 0; i < FILES; i++)
        if (!self->present[i] &&
            !cs_replace_file(self->paths[i], self->contents[i], self->model->files[i].bytes, error))
            return false;
    return true;
}

static void print_result(const fetching *self) {
    printf("Model: %s, %s\n", NAMES[self->options->name], self->model->summary);
    for (int i = 0; i < FILES; i++)
        printf("%s: %s (%zu bytes, SHA-256 checked)\n", self->present[i] ? "Already there" : "Downloaded",
               self->paths[i], self->model->files[i].bytes);
    printf("Origin: https://github.com/" REPOSITORY "/tree/" COMMIT "/%s\n", self->model->folder);
    puts("Licence: MIT, Copyright (c) 2022 Katie Dagon. Its text is in that repository; pass it on with any "
         "copy.\n"
         "Credit: the weights are NCAR's. The network is CGNet (Wu et al. 2018), as Kapp-Schwoerer et al. "
         "(2020)\n"
         "        applied it to ClimateNet (Prabhat et al. 2021).");
}

static bool run(void *parsed, const cs_job *job, cs_error *error) {
    const settings *options = parsed;
    if (job->world->rank > 0)
        return true;
    fetching self = {.options = options, .model = &MODELS[options->name]};
    for (int i = 0; i < FILES; i++)
        self.paths[i] = cs_path_join(options->output, self.model->files[i].name);
    const bool had_folder = cs_is_folder(options->output);
    const bool ok = read_mirror(&self.mirror, error) && claim_files(&self, job->claims, error) &&
                    survey_files(&self, error) && complete_files(&self, error);
    if (ok) {
        print_result(&self);
    } else if (!had_folder) {
        cs_claims_release(job->claims);
        rmdir(options->output); // only if it is empty
    }
    for (int i = 0; i < FILES; i++) {
        free(self.paths[i]);
        free(self.contents[i]);
    }
    return ok;
}

const cs_command cs_model_fetch_command = {
    .name = "fetch",
    .summary = "download a published model",
    .description =
        "Downloads NCAR's CGNet from a fixed commit of github.com/" REPOSITORY ", and prints its licence "
        "and credit. ncar-cgnet takes TMQ, U850, V850 and PSL, and ncar-cgnet-tmq takes TMQ alone. Nothing "
        "is written unless every file has its known size and SHA-256. A second run only checks the files.\n\n"
        "If " MIRROR " holds a URL, the files come from URL/NAME/ instead.",
    .examples = "climseg-model fetch ncar-cgnet ncar-cgnet",
    .groups = (const cs_option_group[]){{"Options", OPTIONS, 0}, {0}},
    .settings_size = sizeof(settings),
    .run = run,
};
