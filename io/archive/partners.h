// Finding the parts of a sample in other files than the one that leads it, and never in another run's.
#ifndef CS_IO_ARCHIVE_PARTNERS_H
#define CS_IO_ARCHIVE_PARTNERS_H

#include "io/archive/recipe.h"
#include "io/archive/timetable.h"

// A step of one of the archive's files.
typedef struct {
    int file, step; // file -1: none
} cs_piece;

// A sample's parts are the recipe's fields, and then the labels.
bool cs_file_holds(const cs_data_archive *archive, const cs_recipe *recipe, int64_t file, int part);
// For messages.
const char *cs_part_name(const cs_recipe *recipe, int part);

// The files that hold one part and do not lead.
typedef struct {
    int part;
    int64_t file_count;
    int *files; // by their stems: all that hold labels, or those of a field that are static
    cs_timetable steps;
} cs_partners;

cs_partners cs_partners_of(const cs_data_archive *archive, const cs_recipe *recipe, const bool *leads,
                           int part);
void cs_partners_free(cs_partners *partners);

// The same step of the only file with the lead's name, as X.mask.nc is for X.nc, unless their times differ.
cs_piece cs_partner_by_name(const cs_data_archive *archive, const cs_partners *partners, cs_piece lead);

// Sets pieces[part] if some file has it for the lead's time, preferring those of the pieces before it. Fails
// if two are equally good, or all are of another run.
bool cs_partner_by_time(const cs_data_archive *archive, const cs_recipe *recipe, const cs_partners *partners,
                        cs_piece lead, cs_piece *pieces, cs_error *error);

// Both return false, with the advice how to choose.
bool cs_fail_as_ambiguous(const cs_data_archive *archive, int a, int b, const char *what, cs_time time,
                          cs_error *error);
bool cs_fail_as_mixed(const cs_data_archive *archive, int a, int b, const char *difference, cs_error *error);

#endif
