// All that some work has taken and not yet given back, so that it can be dropped at any point without a leak.
#ifndef CS_CORE_BASE_LEDGER_H
#define CS_CORE_BASE_LEDGER_H

#include <stdbool.h>
#include <stddef.h>

// Gives back something that free() cannot, such as a file or another library's object.
typedef void cs_release(void *object, size_t size);

enum { CS_PRIVATE_COPIES = 8 };

// It starts as zeros.
typedef struct {
    void **blocks; // a hash table of those that free() releases
    size_t block_count, block_room;
    struct cs_resource {
        cs_release *release;
        void *object;
        size_t size;
    } * resources;
    size_t resource_count, resource_room;
    struct {
        const void *shared;
        void *own;
    } copies[CS_PRIVATE_COPIES]; // see cs_private_copy
} cs_ledger;

// Both are false if the ledger itself cannot grow.
bool cs_ledger_add_block(cs_ledger *ledger, void *block);
bool cs_ledger_add_resource(cs_ledger *ledger, struct cs_resource resource);
// Both ignore what the ledger does not have.
void cs_ledger_remove_block(cs_ledger *ledger, const void *block);
void cs_ledger_remove_resource(cs_ledger *ledger, const void *object);

// Releases the resources, the newest first, and then the blocks. What they free must reach the two calls
// above.
void cs_ledger_release(cs_ledger *ledger);
// Empties it and releases nothing.
void cs_ledger_forget(cs_ledger *ledger);

#endif
