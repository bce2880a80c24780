#include "io/sample/mask_folder.h"

#include "core/base/memory.h"
#include "io/output/mask_origin.h"
#include "io/sample/matching.h"

#include <stdlib.h>

bool cs_claim_masks(cs_claims *claims, const cs_dataset *dataset, const char *output, cs_error *error) {
    char **names = cs_alloc(dataset->file_count, sizeof(char *));
    for (int64_t file = 0; file < dataset->file_count; file++)
        names[file] = cs_format("%s" CS_MASK_SUFFIX, dataset->files[file].stem);
    const bool ok =
        cs_check_distinct_stems(dataset, error) &&
        cs_claim_names(claims, output, (const char *const *)names, dataset->file_count, "output", error);
    for (int64_t file = 0; file < dataset->file_count; file++)
        free(names[file]);
    free((void *)names);
    return ok;
}

// The caller frees it; NULL if the file names none.
static char *model_of(const cs_dataset *masks, int64_t file) {
    if (!cs_is_mask_name(masks->files[file].name))
        return NULL;
    char *path = cs_dataset_path(masks, file);
    cs_mask_origin origin = cs_mask_origin_read(path);
    const char *identity = cs_mask_origin_get(&origin, "model_identity");
    char *copy = identity ? cs_copy_text(identity) : NULL;
    cs_mask_origin_free(&origin);
    free(path);
    return copy;
}

char *cs_model_of_masks(const cs_dataset *masks, const bool *used) {
    uint64_t *keys = cs_alloc(masks->file_count, sizeof *keys);
    for (int64_t file = masks->rank; file < masks->file_count; file += masks->ranks) {
        char *identity = !used || used[file] ? model_of(masks, file) : NULL;
        keys[file] = identity ? cs_name_key(identity) : 0;
        free(identity);
    }
    cs_allreduce(keys, masks->file_count, MPI_UINT64_T, MPI_SUM, masks->comm);
    int64_t first = -1, other = -1;
    for (int64_t file = 0; file < masks->file_count && other < 0; file++) {
        if (used && !used[file])
            continue;
        first = first < 0 ? file : first;
        other = keys[file] != keys[first] ? file : -1;
    }
    free(keys);
    if (masks->rank > 0 || first < 0)
        return NULL;
    if (other < 0)
        return model_of(masks, first);
    cs_warn("%s: %s and %s do not come from the same model, so the results are those of a mixture; give each "
            "model a folder of its own",
            masks->folder, masks->files[first].name, masks->files[other].name);
    return NULL;
}
