// Dividing a dataset into training, test and validation samples.
#ifndef CS_IO_SAMPLE_SPLIT_H
#define CS_IO_SAMPLE_SPLIT_H

#include "io/sample/dataset.h"

// Each list of names follows its enum and ends with NULL.
typedef enum { CS_SPLIT_RANDOM, CS_SPLIT_CHRONOLOGICAL } cs_split_mode;
extern const char *const cs_split_mode_names[];

typedef enum { CS_SET_ALL, CS_SET_TRAIN, CS_SET_VALIDATION, CS_SET_TEST } cs_set;
extern const char *const cs_set_names[];

typedef struct {
    int64_t count;
    int64_t *samples; // indices into the dataset, rising; released with free()
} cs_subset;

// It may be empty, and has no repeated samples. Not collective. In a folder from `climseg-data stage`,
// samples keep the sets that they have in the folder they came from.
cs_subset cs_dataset_subset(const cs_dataset *dataset, cs_split_mode mode, cs_set set);

// Fills `order` with NumPy's RandomState(seed).permutation(count).
void cs_numpy_permutation(uint32_t seed, int64_t count, int64_t *order);

#endif
