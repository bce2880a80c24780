// The two containers that torch.save writes: a pickle, and beside it the storages that its tensors view.
#ifndef CS_IO_TORCH_ARCHIVE_H
#define CS_IO_TORCH_ARCHIVE_H

#include "io/torch/pickle.h"

typedef struct {
    const cs_pickled *key;
    int type;             // its index among the accepted names
    const uint8_t *bytes; // little-endian and not aligned; NULL until it is found
    int64_t count;
    uint8_t *owned;
} cs_torch_storage;

typedef struct {
    const cs_pickled *root;
    cs_torch_storage *storages;
    int storage_count;
    cs_pickle_reader reader;
    struct zip *zip;
    char *folder; // of the zip's members
    uint8_t *pickle;
    size_t unread; // bytes that the zip's members may still take
} cs_torch_archive;

bool cs_torch_has_signature(const uint8_t *bytes, size_t size);

// The bytes must outlive the archive. Closing is safe after a failure.
bool cs_torch_archive_open(cs_torch_archive *archive, const uint8_t *bytes, size_t size, cs_error *error);
void cs_torch_archive_close(cs_torch_archive *archive);

// Whether the object is a call that rebuilds a tensor; then its arguments, else NULL.
const cs_pickled *cs_torch_tensor_arguments(const cs_pickled *object);

// The storage that a persistent id names, with its bytes. NULL if the file lacks it.
const cs_torch_storage *cs_torch_archive_storage(cs_torch_archive *archive, const cs_pickled *id);
float cs_torch_storage_value(const cs_torch_storage *storage, int64_t index);

#endif
