#include "core/base/ledger.h"

#include "core/base/random.h"

#include <stdlib.h>
#include <string.h>

enum { FIRST_ROOM = 64 };

static size_t home_of(const cs_ledger *ledger, const void *block) {
    return cs_random_key((uintptr_t)block, 0) & (ledger->block_room - 1);
}

// Where the block is, or the empty place that it would take.
static size_t place_of(const cs_ledger *ledger, const void *block) {
    size_t place = home_of(ledger, block);
    while (ledger->blocks[place] && ledger->blocks[place] != block)
        place = (place + 1) & (ledger->block_room - 1);
    return place;
}

static bool grow_table(cs_ledger *ledger) {
    const size_t old_room = ledger->block_room, room = old_room ? 2 * old_room : FIRST_ROOM;
    void **old = ledger->blocks, **blocks = calloc(room, sizeof *blocks);
    if (!blocks)
        return false;
    ledger->blocks = blocks;
    ledger->block_room = room;
    for (size_t i = 0; i < old_room; i++)
        if (old[i])
            blocks[place_of(ledger, old[i])] = old[i];
    free((void *)old);
    return true;
}

bool cs_ledger_add_block(cs_ledger *ledger, void *block) {
    if (2 * ledger->block_count >= ledger->block_room && !grow_table(ledger))
        return false;
    void **place = &ledger->blocks[place_of(ledger, block)];
    ledger->block_count += !*place;
    *place = block;
    return true;
}

void cs_ledger_remove_block(cs_ledger *ledger, const void *block) {
    if (!block || !ledger->block_room)
        return;
    const size_t mask = ledger->block_room - 1;
    size_t hole = place_of(ledger, block);
    if (!ledger->blocks[hole])
        return;
    // Entries that were pushed past the hole move back, or a search would stop short of them.
    for (size_t next = (hole + 1) & mask; ledger->blocks[next]; next = (next + 1) & mask) {
        if (((next - home_of(ledger, ledger->blocks[next])) & mask) >= ((next - hole) & mask)) {
            ledger->blocks[hole] = ledger->blocks[next];
            hole = next;
        }
    }
    ledger->blocks[hole] = NULL;
    ledger->block_count--;
}

bool cs_ledger_add_resource(cs_ledger *ledger, struct cs_resource resource) {
    if (ledger->resource_count == ledger->resource_room) {
        const size_t room = ledger->resource_room + FIRST_ROOM;
        struct cs_resource *moved = realloc(ledger->resources, room * sizeof resource);
        if (!moved)
            return false;
        ledger->resources = moved;
        ledger->resource_room = room;
    }
    ledger->resources[ledger->resource_count++] = resource;
    return true;
}

void cs_ledger_remove_resource(cs_ledger *ledger, const void *object) {
    for (size_t i = ledger->resource_count; i-- > 0;) {
        struct cs_resource *own = &ledger->resources[i];
        if (own->object == object) {
            memmove(own, own + 1, (--ledger->resource_count - i) * sizeof *own);
            return;
        }
    }
}

void cs_ledger_release(cs_ledger *ledger) {
    while (ledger->resource_count) {
        const struct cs_resource last = ledger->resources[--ledger->resource_count];
        last.release(last.object, last.size);
    }
    const cs_ledger old = *ledger;
    *ledger = (cs_ledger){0};
    for (size_t i = 0; i < old.block_room; i++)
        free(old.blocks[i]);
    free((void *)old.blocks);
    free(old.resources);
}

void cs_ledger_forget(cs_ledger *ledger) {
    const cs_ledger old = *ledger;
    *ledger = (cs_ledger){0};
    free((void *)old.blocks);
    free(old.resources);
}
