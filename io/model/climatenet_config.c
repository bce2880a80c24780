#include "io/model/climatenet_config.h"

#include "core/base/memory.h"
#include "core/base/names.h"
#include "core/base/numeric.h"

#include <ctype.h>
#include <errno.h>
#include <jansson.h>
#include <string.h>
#include <sys/stat.h>

enum { LIMIT_MIB = 1, KNOWN_CLASSES = 3 };

// Without their spaces and punctuation.
static const char *const LABELS[KNOWN_CLASSES] = {"background bg none other nothing",
                                                  "tropicalcyclone tropicalcyclones tc tcs",
                                                  "atmosphericriver atmosphericrivers ar ars"};

static bool read_field(cs_data_profile *data, const char *name, const json_t *statistics, cs_error *error) {
    const int k = data->channels.count;
    for (const char *letter = name; *letter; letter++)
        if (iscntrl((unsigned char)*letter))
            return cs_fail(error, "the name of its field %d holds a control character; correct it", k + 1);
    if (!cs_channels_add(&data->channels, name, error))
        return cs_fail(error, "its field %d has no usable name, or is one too many; the limit is %d fields",
                       k + 1, CS_MAX_CHANNELS);
    const json_t *mean = json_object_get(statistics, "mean"), *deviation = json_object_get(statistics, "std");
    data->range.min[k] = (float)json_number_value(mean);
    data->range.max[k] = (float)(json_number_value(mean) + json_number_value(deviation));
    if (!json_is_number(mean) || !isfinite(data->range.max[k] - data->range.min[k]) ||
        !(data->range.max[k] > data->range.min[k]))
        return cs_fail(error, "its field %s needs the numbers \"mean\" and \"std\", the second above 0",
                       name);
    snprintf(data->units[k], sizeof data->units[k], "%s", cs_units_of(data->channels.names[k]));
    data->range.channels++;
    return true;
}

// The order of the keys is that of the channels.
static bool read_fields(cs_data_profile *data, json_t *fields, cs_error *error) {
    if (json_object_size(fields) == 0)
        return cs_fail(
            error, "it has no \"fields\" with their mean and std; use the file that came with the weights");
    data->range.standard = true;
    const char *name;
    json_t *statistics;
    json_object_foreach(fields, name, statistics) {
        if (!read_field(data, name, statistics, error))
            return false;
    }
    return true;
}

static int class_named(const char *label) {
    char plain[CS_CHANNEL_NAME_SIZE] = {0};
    for (size_t length = 0; *label && length < sizeof plain - 1; label++)
        if (isalnum((unsigned char)*label))
            plain[length++] = *label;
    int class_id = KNOWN_CLASSES - 1;
    while (class_id != CS_NONE && !cs_word_in_list(plain, LABELS[class_id]))
        class_id--;
    return class_id;
}

// Other things than the two kinds of storm become the classes from 3 up.
static bool read_labels(cs_climatenet_config *config, const json_t *labels, cs_error *error) {
    enum { MOST_LABELS = CS_MAX_CLASSES - KNOWN_CLASSES + 1 };
    if (json_array_size(labels) < 2 || json_array_size(labels) > MOST_LABELS)
        return cs_fail(error, "its \"labels\" must list the names of 2 to %d classes", MOST_LABELS);
    config->labels = (int)json_array_size(labels);
    bool seen[CS_MAX_CLASSES + 1] = {0};
    for (int i = 0, others = 0; i < config->labels; i++) {
        const char *label = json_string_value(json_array_get(labels, i));
        const int known = label ? class_named(label) : CS_NONE;
        config->class_of[i] = known == CS_NONE ? KNOWN_CLASSES + others++ : known;
        if (!label || seen[config->class_of[i]])
            return cs_fail(error, "its label %d is no name, or names a class again; correct \"labels\"",
                           i + 1);
        seen[config->class_of[i]] = true;
    }
    return seen[0] || cs_fail(error, "none of its \"labels\" is Background; name that class so");
}

static json_t *load(const char *path, cs_error *error) {
    struct stat status;
    if (stat(path, &status) != 0) {
        cs_error_set(error, CS_EXIT_FAILED, "%s; a ClimateNet folder needs it beside weights.pth",
                     strerror(errno));
        return NULL;
    }
    if (!S_ISREG(status.st_mode) || status.st_size > LIMIT_MIB << 20) {
        cs_error_set(error, CS_EXIT_FAILED, "it is not a file of at most %d MiB", LIMIT_MIB);
        return NULL;
    }
    FILE *in = fopen(path, "r");
    if (!in) {
        cs_error_set(error, CS_EXIT_FAILED, "cannot open it: %s", strerror(errno));
        return NULL;
    }
    // Editors on Windows begin a file with a byte order mark.
    char mark[3];
    if (fread(mark, 1, sizeof mark, in) != sizeof mark || memcmp(mark, "\xEF\xBB\xBF", sizeof mark) != 0)
        rewind(in);
    json_error_t fault;
    json_t *root = json_loadf(in, JSON_REJECT_DUPLICATES | JSON_DECODE_INT_AS_REAL, &fault);
    fclose(in);
    if (!root)
        cs_error_set(error, CS_EXIT_FAILED, "line %d is not JSON in UTF-8: %.*s", fault.line,
                     (int)strcspn(fault.text, "\n\r"), fault.text);
    return root;
}

static void release_json(void *root, size_t size) {
    (void)size;
    json_decref(root);
}

bool cs_climatenet_config_read(cs_climatenet_config *config, const char *path, cs_error *error) {
    memset(config, 0, sizeof *config);
    json_t *root = load(path, error);
    cs_hold(release_json, root, 0);
    const char *architecture = json_string_value(json_object_get(root, "architecture"));
    const bool ok = root &&
                    (!architecture || cs_same_name(architecture, "cgnet") ||
                     cs_fail(error, "its \"architecture\" is not cgnet; export other networks as ONNX")) &&
                    read_fields(&config->data, json_object_get(root, "fields"), error) &&
                    read_labels(config, json_object_get(root, "labels"), error);
    cs_let_go(root);
    json_decref(root);
    return ok;
}
