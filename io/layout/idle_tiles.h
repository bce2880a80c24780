// The memory of tiles is used again, since fresh pages take a third of the time of reading a compressed
// field. Any thread may call it.
#ifndef CS_IO_LAYOUT_IDLE_TILES_H
#define CS_IO_LAYOUT_IDLE_TILES_H

#include "io/format/array.h"

// As good as one of zeros.
cs_tile cs_tile_take(void);
// In the place of cs_tile_free.
void cs_tile_give_back(cs_tile *tile);

#endif
