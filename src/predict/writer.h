// Writes steps to their mask files on a thread of its own, so that a slow disk holds nobody up.
#ifndef CS_PREDICT_WRITER_H
#define CS_PREDICT_WRITER_H

#include "src/predict/outputs.h"

// One step as it is written and sent between ranks: its compressed chunks, then with --tiff its plain mask.
// The caller frees it. `probabilities` may be NULL. Any thread.
void *cs_pack_step(const cs_outputs *outputs, const cs_grid *grid, const uint8_t *mask,
                   const float *probabilities, size_t *bytes);

typedef struct cs_mask_writer cs_mask_writer;

// Borrows `outputs`, and shows the observer signs of life. NULL on failure.
cs_mask_writer *cs_mask_writer_create(const cs_outputs *outputs, cs_observer *observer, cs_error *error);

// Takes over a packed step. A file's steps come in order from the first that is not done, and only that needs
// `grid`. Fails if an earlier step has, after which nothing more is written.
bool cs_mask_writer_put(cs_mask_writer *self, int64_t sample, const cs_grid *grid, void *packed, size_t bytes,
                        cs_error *error);

// Writes what it has been given, and frees the writer. Of a file that then lacks steps only the resume log
// stays, if the job is `stopping` or the log holds much work. Takes NULL.
bool cs_mask_writer_close(cs_mask_writer *self, bool stopping, cs_error *error);

#endif
