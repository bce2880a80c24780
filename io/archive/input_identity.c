#include "io/archive/input_identity.h"

#include "io/file/files.h"
#include "io/layout/contents.h"

#include <errno.h>
#include <stdlib.h>

// The caller frees it; NULL if there is none.
static char *labels_beside(const char *path) {
    char *labels = cs_labels_companion(path);
    if (labels && cs_is_file(labels))
        return labels;
    free(labels);
    return NULL;
}

bool cs_identify_input(const char *path, cs_data_identity *identity, cs_error *error) {
    char *labels = labels_beside(path);
    *identity = (cs_data_identity){0};
    bool ok;
    int attempt = 0;
    do
        ok = cs_file_identify(path, &identity->data, error) &&
             (!labels || cs_file_identify(labels, &identity->labels, error));
    while (!ok && cs_errno_may_pass(errno) && cs_retry_pause(++attempt));
    free(labels);
    return ok;
}

bool cs_input_is_unchanged(const char *path, const cs_data_identity *known) {
    bool same;
    int attempt = 0;
    do {
        errno = 0;
        char *labels = labels_beside(path);
        same = cs_file_is_unchanged(path, &known->data) &&
               (labels ? cs_file_is_unchanged(labels, &known->labels) : !known->labels.checksum);
        free(labels);
    } while (!same && cs_errno_may_pass(errno) && cs_retry_pause(++attempt));
    return same;
}
