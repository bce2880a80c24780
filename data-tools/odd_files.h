// Finding the files of a folder that disagree with the others: in grid, variables, times or values.
#ifndef CS_DATA_TOOLS_ODD_FILES_H
#define CS_DATA_TOOLS_ODD_FILES_H

#include "core/base/world.h"
#include "io/archive/listing.h"
#include "io/field/moments.h"
#include "io/layout/source.h"

typedef struct cs_file_portraits cs_file_portraits;

// Borrows the listing. Files are compared within their families (see families.h); in a `tree` those need not
// meet in time.
cs_file_portraits *cs_portraits_create(const cs_listing *listing, bool tree);
void cs_portraits_destroy(cs_file_portraits *self);

// Notes a file's header. One rank does that for each file that can be opened.
void cs_portraits_add_header(cs_file_portraits *self, int64_t file, const cs_source *source);
// Adds the values of each channel in some of its steps.
void cs_portraits_add_values(cs_file_portraits *self, int64_t file, const cs_source *source,
                             const cs_moments *channels);
// Gives rank 0 what all have noted. Collective.
void cs_portraits_share(cs_file_portraits *self, const cs_world *world);

// On rank 0: a line for each way in which the file is odd, without its name; "" for none. The caller frees
// it.
char *cs_portraits_oddities(const cs_file_portraits *self, int64_t file);

#endif
