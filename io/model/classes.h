// Giving a model from elsewhere the class numbers that every climseg program expects.
#ifndef CS_IO_MODEL_CLASSES_H
#define CS_IO_MODEL_CLASSES_H

#include "io/model/model.h"

// Output i becomes class `class_of[i]`; these differ. The model then has at least the three usual classes,
// and never predicts those that it lacked. Its head must be a convolution without a bias.
bool cs_model_renumber_classes(cs_model *model, const int *class_of, cs_error *error);

#endif
