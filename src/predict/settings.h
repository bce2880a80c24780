// The values of climseg-predict's options.
#ifndef CS_PREDICT_SETTINGS_H
#define CS_PREDICT_SETTINGS_H

#include "src/inference/inference.h"
#include "src/monitor/supervisor.h"

typedef struct {
    cs_inference inference;
    cs_time_limits limits;
    cs_text_list datadir;
    cs_archive_settings archive;
    const char *output, *coastlines;
    bool probabilities, png, tiff, overwrite, skip_bad_files, dry_run;
} cs_predict_settings;

#endif
