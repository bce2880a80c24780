#include "io/format/formats.h"

#include "io/field/vocabulary.h"
#include "io/file/files.h"
#include "io/format/grib.h"
#include "io/format/netcdf.h"
#include "io/format/zarr.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static const cs_file_format *const FORMATS[] = {&cs_netcdf_format, &cs_zarr_format, &cs_grib_format};

enum { TAR_SIGNATURE_OFFSET = 257 };

// What the file is instead, with the remedy.
static const char *describe_foreign(const cs_store *store) {
    static const struct {
        int offset;
        const char *signature, *advice;
    } KINDS[] = {{0, "PK\3\4", "it is a zip archive; unpack it with unzip"},
                 {0, "\37\213", "it is compressed with gzip; unpack it with gunzip"},
                 {0, "BZh", "it is compressed with bzip2; unpack it with bunzip2"},
                 {0, "\3757zXZ", "it is compressed with xz; unpack it with unxz"},
                 {0, "\50\265\57\375", "it is compressed with Zstandard as a whole; unpack it with unzstd"},
                 {TAR_SIGNATURE_OFFSET, "ustar", "it is a tar archive; unpack it with tar"},
                 {0, "\16\3\23\1", "it is HDF4; convert it with h4tonccf_nc4"},
                 {0, "version https://git-lfs", "it is a Git LFS pointer; fetch the file with git lfs pull"}};
    if (store->is_folder)
        return "it has no zarr.json or .zgroup, so it is no Zarr store; write it again or remove it";
    if (store->size == 0)
        return "the file is empty; copy it again or remove it";
    for (int i = 0; i < CS_COUNT(KINDS); i++)
        if (cs_store_has_signature(store, KINDS[i].offset, KINDS[i].signature))
            return KINDS[i].advice;
    return "it is not an HDF5, NetCDF or GRIB file; copy it again or remove it";
}

const cs_file_format *cs_format_of(const cs_store *store, cs_error *error) {
    if (!store->is_folder && pread(store->descriptor, (char[1]){0}, 1, 0) < 0) {
        cs_error_set(error, CS_EXIT_FAILED, "%s: cannot read it: %s; check the file system", store->path,
                     strerror(errno));
        return NULL;
    }
    // The first file in a tar archive would pass for HDF5 after a user block.
    const bool is_tar =
        cs_store_has_signature(store, TAR_SIGNATURE_OFFSET, "ustar") && !cs_netcdf_is_classic(store);
    for (int i = 0; i < CS_COUNT(FORMATS) && !is_tar; i++)
        if (FORMATS[i]->recognises(store))
            return FORMATS[i];
    cs_error_set(error, CS_EXIT_FAILED, "%s: %s", store->path, describe_foreign(store));
    return NULL;
}

bool cs_looks_like_data(const char *path) {
    cs_store store;
    cs_error ignored;
    const bool found = cs_store_open(&store, path, &ignored) && cs_format_of(&store, &ignored);
    cs_store_close(&store);
    return found;
}

bool cs_name_looks_like_data(const char *name) {
    for (int i = 0; i < CS_COUNT(FORMATS); i++)
        if (cs_word_in_list(cs_path_extension(name), FORMATS[i]->extensions))
            return true;
    return false;
}
