#include "io/output/mask_pictures.h"

#include "core/base/memory.h"
#include "io/file/files.h"
#include "io/file/overwrite.h"
#include "io/output/picture.h"

#include <stdlib.h>

char *cs_mask_picture_path(const char *folder, const cs_data_file *input, int step) {
    return input->steps > 1 ? cs_format("%s/%s.%05d.png", folder, input->stem, step)
                            : cs_format("%s/%s.png", folder, input->stem);
}

static bool made_with_pictures(const cs_mask_origin *mask) {
    return cs_mask_origin_has(mask, (cs_attribute[]){{"made_with_png", "yes"}, {0}});
}

bool cs_mask_pictures_finished(const char *folder, const cs_data_file *input, const cs_mask_origin *mask) {
    bool finished = made_with_pictures(mask);
    for (int step = 0; finished && step < input->steps; step++) {
        char *path = cs_mask_picture_path(folder, input, step);
        finished = cs_is_file(path);
        free(path);
    }
    return finished;
}

bool cs_mask_pictures_check(const char *folder, const cs_data_file *input, const cs_mask_origin *mask,
                            cs_error *error) {
    bool ok = true;
    for (int step = 0; ok && !made_with_pictures(mask) && step < input->steps; step++) {
        char *path = cs_mask_picture_path(folder, input, step);
        ok = cs_check_text_output(path, CS_PNG_MARKER, "a picture of climseg", error);
        free(path);
    }
    return ok;
}

void cs_mask_pictures_remove(const char *folder, const cs_data_file *input, const char *mask_path) {
    cs_mask_origin mask = cs_mask_origin_read(mask_path);
    for (int step = 0; step < input->steps; step++) {
        char *path = cs_mask_picture_path(folder, input, step);
        if (made_with_pictures(&mask) || cs_file_has_marker(path, CS_PNG_MARKER))
            cs_remove_output(path);
        free(path);
    }
    cs_mask_origin_free(&mask);
}
