// The config.json of a ClimateNet folder.
#ifndef CS_IO_MODEL_CLIMATENET_CONFIG_H
#define CS_IO_MODEL_CLIMATENET_CONFIG_H

#include "io/sample/survey.h"

typedef struct {
    cs_data_profile data;
    int labels;                   // the network's outputs
    int class_of[CS_MAX_CLASSES]; // climseg's class for each of them
} cs_climatenet_config;

// The error does not name the file.
bool cs_climatenet_config_read(cs_climatenet_config *config, const char *path, cs_error *error);

#endif
