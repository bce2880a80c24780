// HDF5's compression filters, as the reader's codecs. The lock is held.
#ifndef CS_IO_FORMAT_HDF5_FILTERS_H
#define CS_IO_FORMAT_HDF5_FILTERS_H

#include "io/format/codec.h"

#include <hdf5.h>

// CS_CODEC_NONE for any other filter. The codec need not have been built.
cs_codec cs_codec_of_filter(H5Z_filter_t filter);
// Lends HDF5 the codecs that it lacks, for what only the library can read.
void cs_hdf5_lend_codecs(void);

#endif
