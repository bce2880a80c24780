// The models of a job, whose probabilities are averaged, and the data as each of them reads it.
#ifndef CS_INFERENCE_PREDICTOR_H
#define CS_INFERENCE_PREDICTOR_H

#include "io/model/model.h"
#include "io/sample/dataset.h"
#include "src/inference/groups.h"
#include "src/inference/inference.h"

typedef struct {
    cs_model model;
    int dataset; // an index into the predictor's
} cs_member;

typedef struct {
    const cs_inference *settings; // borrowed
    const cs_groups *groups;      // borrowed
    cs_member *members;           // one a model
    int member_count, classes;
    cs_dataset **datasets; // one for each distinct list of channels and window; all list the same samples
    int dataset_count;
    cs_dataset *dataset; // the first
    cs_dataset *widest;  // the first of those with the longest window
} cs_predictor;

// Reads the models. Like cs_predictor_open it is collective over the world, with one outcome.
// cs_predictor_close is safe after a failure, and on a zeroed predictor.
bool cs_predictor_load(cs_predictor *predictor, const cs_inference *settings, const cs_groups *groups,
                       cs_error *error);
// Opens the data with each model's channels in place of those of `options`. Arrays in memory are each
// rank's own, and opening them is not collective.
bool cs_predictor_open(cs_predictor *predictor, const cs_selection *selection, cs_dataset_options options,
                       cs_error *error);
// After either it can be opened again. The second is for data that has been released already.
void cs_predictor_close_data(cs_predictor *predictor);
void cs_predictor_forget_data(cs_predictor *predictor);
void cs_predictor_close(cs_predictor *predictor);

// The models' identities, and their paths, parted by spaces. The caller frees both.
char *cs_predictor_identity(const cs_predictor *predictor);
char *cs_predictor_paths(const cs_predictor *predictor);

#endif
