#include "src/report/training_curves.h"

#include "core/base/memory.h"
#include "core/networks/network.h"
#include "io/file/files.h"
#include "io/output/chart.h"
#include "io/output/classes.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_LINE = 8192, MOST_EPOCHS = 1 << 20 };

char *cs_training_curves_beside(const char *model_path) {
    char *folder = cs_path_folder(model_path);
    bool checkpoint = strcmp(cs_path_name(folder), "checkpoint") == 0;
    char *path = cs_path_join(folder, checkpoint ? "../metrics.csv" : "metrics.csv");
    free(folder);
    if (cs_is_file(path))
        return path;
    free(path);
    return NULL;
}

static const double *column(const cs_training_curves *curves, const char *name) {
    for (int i = 0; i < curves->columns; i++)
        if (strcasecmp(curves->names[i], name) == 0)
            return curves->values[i];
    return NULL;
}

static void add_epoch(cs_training_curves *curves, char *line) {
    for (int i = 0; i < curves->columns; i++) {
        char *field = strsep(&line, ","), *end = field;
        double value = field ? strtod(field, &end) : NAN;
        curves->values[i] = cs_resize(curves->values[i], curves->epochs + 1, sizeof value);
        curves->values[i][curves->epochs] = end != field ? value : NAN;
    }
    curves->epochs++;
}

bool cs_training_curves_read(cs_training_curves *curves, const char *path, cs_error *error) {
    *curves = (cs_training_curves){0};
    FILE *in = fopen(path, "r");
    if (!in)
        return cs_fail(error, "%s: %s; give --metrics the metrics.csv of a training run", path,
                       strerror(errno));
    char line[LONGEST_LINE], *rest = fgets(line, sizeof line, in);
    if (rest && strncmp(rest, "\xEF\xBB\xBF", 3) == 0)
        rest += 3;
    bool has_epochs = false;
    while (rest && curves->columns < CS_CURVE_COLUMNS) {
        char *name = strsep(&rest, ",");
        name[strcspn(name, "\r\n")] = '\0';
        has_epochs = has_epochs || strcmp(name, "epoch") == 0;
        curves->names[curves->columns++] = cs_copy_text(name);
    }
    while (has_epochs && curves->epochs < MOST_EPOCHS && fgets(line, sizeof line, in))
        add_epoch(curves, line);
    fclose(in);
    return has_epochs ||
           cs_fail(error, "%s has no column `epoch`; give --metrics the metrics.csv of a training run", path);
}

void cs_training_curves_free(cs_training_curves *curves) {
    for (int i = 0; i < curves->columns; i++) {
        free(curves->names[i]);
        free(curves->values[i]);
    }
    *curves = (cs_training_curves){0};
}

typedef struct {
    cs_series series[2 * CS_MAX_CLASSES];
    char names[2 * CS_MAX_CLASSES][32];
    int count;
} lines;

// Adds the columns validation_QUANTITY and train_QUANTITY, where they have numbers.
static void add_lines(lines *chart, const cs_training_curves *curves, const char *quantity,
                      const char *prefix, const char *colour) {
    for (int training = 0; training < 2; training++) {
        char name[64];
        snprintf(name, sizeof name, "%s_%s", training ? "train" : "validation", quantity);
        const double *values = column(curves, name);
        bool known = false;
        for (int i = 0; values && i < curves->epochs; i++)
            known = known || isfinite(values[i]);
        if (!known)
            continue;
        snprintf(chart->names[chart->count], sizeof chart->names[0], "%s%s%s", prefix, prefix[0] ? " " : "",
                 training ? "training" : "validation");
        chart->series[chart->count] =
            (cs_series){chart->names[chart->count], colour, training, curves->epochs,
                        column(curves, "epoch"),    values, NULL};
        chart->count++;
    }
}

void cs_training_curves_draw(FILE *out, const cs_training_curves *curves, int classes) {
    const cs_chart_axis epochs = {.label = "Epoch", .whole = true};
    lines loss = {0}, iou = {0};
    add_lines(&loss, curves, "loss", "", "#2b65aa");
    cs_chart_lines(out, "Loss", epochs, (cs_chart_axis){.label = "Loss"}, loss.series, loss.count);
    for (int class_id = 1; class_id < classes; class_id++) {
        char quantity[32];
        snprintf(quantity, sizeof quantity, "iou_%s", cs_class_name(class_id));
        add_lines(&iou, curves, quantity, cs_class_name(class_id), cs_class_colour(class_id));
    }
    cs_chart_lines(out, "IoU", epochs, (cs_chart_axis){.label = "IoU"}, iou.series, iou.count);
}
