// Which simulation a file comes from, as far as its name and attributes say.
#ifndef CS_IO_LAYOUT_RUN_H
#define CS_IO_LAYOUT_RUN_H

#include <stdbool.h>
#include <stdint.h>

struct cs_header;

// Keys that stand for names, 0 where there is none. Of int64_t alone, so that MPI can carry it.
typedef struct {
    int64_t model, member;
    int64_t experiment; // odd for a historical one, which the scenarios continue
    int64_t table;      // CMIP's, which tells means from instants; each variable has its own
} cs_model_run;

// From a name like prw_6hrPlevPt_MODEL_historical_r1i1p1f1_gn_1990.nc, or a folder like r1i1p1f1.
cs_model_run cs_run_from_path(const char *path);
// Fills what is still unknown from the attributes of CMIP, CORDEX and CESM, or the number of a member.
void cs_run_from_header(const struct cs_header *header, cs_model_run *run);

// "models", "ensemble members" or "experiments" if they are known to differ in that; else NULL.
const char *cs_runs_differ(const cs_model_run *a, const cs_model_run *b);
// Whether they differ at most as a historical experiment and a scenario do.
bool cs_run_may_continue(const cs_model_run *a, const cs_model_run *b);

#endif
