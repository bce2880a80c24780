// Chooses among the back ends of this build.
#ifndef CS_ENGINE_SELECT_H
#define CS_ENGINE_SELECT_H

#include "core/net/pixel_backend.h"

// Makes the back end that settings->kind names. `auto` takes a GPU if there is one; a job that was given
// GPUs and cannot use them fails. Pass the outcome through cs_world_agree.
cs_backend_factory cs_backend_create;

// For networks of the kind of this one, which it may outlive. NULL on failure.
cs_pixel_backend *cs_pixel_backend_create(const cs_backend *network, cs_error *error);

#endif
