#include "src/train/fingerprint.h"

#include "core/base/numeric.h"
#include "core/base/text_stream.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define STATS_LINE "the range from stats"

// Not among them: the run's length, and how the work is spread over ranks, back ends and precisions.
static const char *const shaping_options[] = {"channels",
                                              "label-id",
                                              "labels",
                                              "start",
                                              "end",
                                              "split-mode",
                                              "normalize",
                                              "missing",
                                              "freeze",
                                              "network",
                                              "stem",
                                              "blocks",
                                              "growth",
                                              "filter-sz",
                                              "window",
                                              "classes",
                                              "use-batchnorm",
                                              "periodic",
                                              "dropout",
                                              "loss",
                                              "optimizer",
                                              "lr",
                                              "larc-mode",
                                              "weight-decay",
                                              "clip-norm",
                                              "lr-schedule",
                                              "lr-warmup",
                                              "lr-decay-steps",
                                              "lr-decay-rate",
                                              "lr-milestones",
                                              "decay-vectors",
                                              "watch-iou",
                                              "lr-power",
                                              "lr-final",
                                              "average-weights",
                                              "average-every",
                                              "augment",
                                              "warp",
                                              "ripple",
                                              "shear",
                                              "gain",
                                              "noise",
                                              "crop",
                                              "steps-per-epoch",
                                              "seed",
                                              "gradient-lag"};

typedef struct {
    const char *text; // NULL where there is no such line
    int length;
} span;

static const char *next_line(const char *line) {
    line += strcspn(line, "\n");
    return *line ? line + 1 : line;
}

static span value_of(const char *lines, const char *name, size_t name_length) {
    for (const char *line = lines; *line; line = next_line(line))
        if (strncmp(line, name, name_length) == 0 && line[name_length] == ':') {
            const char *value = line + name_length + 1 + (line[name_length + 1] == ' ');
            int length = (int)strcspn(value, "\n");
            return length > 0 ? (span){value, length} : (span){"not set", 7};
        }
    return (span){0};
}

static bool differ(span a, span b) {
    return a.text && b.text && (a.length != b.length || memcmp(a.text, b.text, (size_t)a.length) != 0);
}

char *cs_fingerprint(const cs_train_settings *settings, const cs_options *options, int64_t training_samples,
                     const cs_grid *regridded, const cs_normalization *stats) {
    cs_text_stream text;
    FILE *out = cs_text_stream_open(&text);
    char *yaml = cs_options_yaml(options);
    for (int i = 0; i < CS_COUNT(shaping_options); i++) {
        span value = value_of(yaml, shaping_options[i], strlen(shaping_options[i]));
        // The checkpoint holds an inherited range, and the first release called that fixed.
        if (settings->normalize == CS_NORMALIZE_MODEL && strcmp(shaping_options[i], "normalize") == 0)
            continue;
        fprintf(out, "%s: %.*s\n", shaping_options[i], value.length, value.text ? value.text : "");
    }
    free(yaml);
    fprintf(out, "the number of training samples: %" PRId64 "\n", training_samples);
    if (regridded->height)
        fprintf(out, "the grid from spacing: %d x %d\n", regridded->height, regridded->width);
    else
        fputs("the grid from spacing: that of the samples\n", out);
    if (settings->loss == CS_LOSS_WEIGHTED) {
        cs_loss loss = cs_train_loss(settings);
        fputs("the loss weights from frequencies and class-weights:", out);
        for (int c = 0; c < settings->network.classes; c++)
            fprintf(out, " %.6g", loss.class_weights[c]);
        fputc('\n', out);
    }
    if (stats) {
        fputs(STATS_LINE ":", out);
        for (int channel = 0; channel < stats->channels; channel++)
            fprintf(out, " %.6g..%.6g", stats->min[channel], stats->max[channel]);
        fputc('\n', out);
    }
    return cs_text_stream_close(&text);
}

char *cs_fingerprint_differences(const char *before, const char *now) {
    cs_text_stream text;
    FILE *out = cs_text_stream_open(&text);
    int found = 0;
    for (const char *line = now; *line; line = next_line(line)) {
        size_t length = strcspn(line, ":\n");
        span old = value_of(before, line, length), new = value_of(line, line, length);
        if (differ(old, new))
            fprintf(out, "%s%.*s was %.*s and is now %.*s", found++ ? ", " : "", (int)length, line,
                    CS_MIN(old.length, 300), old.text, CS_MIN(new.length, 300), new.text);
    }
    char *differences = cs_text_stream_close(&text);
    if (found)
        return differences;
    free(differences);
    return NULL;
}

cs_missing_rule cs_fingerprint_missing_rule(const char *fingerprint) {
    const char *nearest = cs_missing_rule_names[CS_MISSING_NEAREST];
    span rule = value_of(fingerprint, "missing", strlen("missing"));
    return rule.text && !differ(rule, (span){nearest, (int)strlen(nearest)}) ? CS_MISSING_NEAREST
                                                                             : CS_MISSING_MIN;
}

static bool line_differs(const char *before, const char *now, const char *name) {
    return differ(value_of(before, name, strlen(name)), value_of(now, name, strlen(name)));
}

bool cs_fingerprint_differs(const char *before, const char *now, cs_fingerprint_aspect aspect) {
    if (aspect == CS_FINGERPRINT_OPTIMIZER)
        return line_differs(before, now, "optimizer");
    return line_differs(before, now, "channels") || line_differs(before, now, STATS_LINE);
}
