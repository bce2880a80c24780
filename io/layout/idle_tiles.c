#include "io/layout/idle_tiles.h"

#include "core/base/memory.h"

#include <pthread.h>

enum { MOST_TILES = 32, MOST_BYTES = 32 << 20 }; // of each

typedef struct {
    pthread_mutex_t mutex;
    int count;
    cs_tile tiles[MOST_TILES];
} idle_tiles;

static idle_tiles *find_idle(void) {
    static idle_tiles shared = {.mutex = PTHREAD_MUTEX_INITIALIZER};
    return cs_private_copy(&shared, sizeof shared);
}

cs_tile cs_tile_take(void) {
    idle_tiles *idle = find_idle();
    pthread_mutex_lock(&idle->mutex);
    cs_tile tile = idle->count ? idle->tiles[--idle->count] : (cs_tile){0};
    pthread_mutex_unlock(&idle->mutex);
    tile.bytes_read = 0;
    tile.kept_key = 0;
    return tile;
}

void cs_tile_give_back(cs_tile *tile) {
    idle_tiles *idle = find_idle();
    pthread_mutex_lock(&idle->mutex);
    if (idle->count < MOST_TILES && tile->values_capacity + tile->spare_capacity <= MOST_BYTES) {
        idle->tiles[idle->count++] = *tile;
        *tile = (cs_tile){0};
    }
    pthread_mutex_unlock(&idle->mutex);
    cs_tile_free(tile);
}
