// TensorBoard event files. One rank writes them, with steps that never decrease.
#ifndef CS_IO_LOGS_TENSORBOARD_H
#define CS_IO_LOGS_TENSORBOARD_H

#include "core/base/error.h"

#include <stddef.h>
#include <stdint.h>

typedef struct cs_tensorboard cs_tensorboard;

// Starts a new event file in `folder`, which it makes. Events that earlier runs wrote after `last_step` (the
// checkpoint's global step; 0 in a fresh run) are removed, so none is doubled. NULL on failure.
cs_tensorboard *cs_tensorboard_open(const char *folder, int64_t last_step, cs_error *error);

// Each event is handed to the system before the call returns.
bool cs_tensorboard_scalar(cs_tensorboard *board, const char *tag, int64_t step, double value,
                           cs_error *error);
// Copies in a PNG file.
bool cs_tensorboard_image(cs_tensorboard *board, const char *tag, int64_t step, const char *png_path,
                          cs_error *error);

// NULL is allowed.
void cs_tensorboard_close(cs_tensorboard *board);

#endif
