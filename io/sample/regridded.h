// Samples on the grid that the network sees, which is the dataset's `regridded` if it has one.
#ifndef CS_IO_SAMPLE_REGRIDDED_H
#define CS_IO_SAMPLE_REGRIDDED_H

#include "io/sample/dataset.h"

static inline int cs_served_height(const cs_dataset *dataset, const cs_data_file *file) {
    return dataset->regridded.height ? dataset->regridded.height : file->height;
}

static inline int cs_served_width(const cs_dataset *dataset, const cs_data_file *file) {
    return dataset->regridded.height ? dataset->regridded.width : file->width;
}

// cs_dataset_read_filled on that grid. Fields are interpolated, and labels are the nearest ones.
bool cs_dataset_read_served(cs_dataset *dataset, int64_t sample, cs_request *request, cs_error *error);

#endif
