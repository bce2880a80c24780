// The ledger's table against a plain list, under random additions and removals.
#include "core/base/ledger.h"
#include "core/base/random.h"
#include "tests/infra/unit_test.h"

enum { PLACES = 700 };

static void holds_what_was_added_and_not_removed(void **state) {
    (void)state;
    static char memory[PLACES];
    bool held[PLACES] = {0};
    cs_ledger ledger = {0};
    for (uint64_t turn = 0; turn < 20000; turn++) {
        const uint64_t key = cs_random_key(19, turn), place = key % PLACES;
        held[place] = (key >> 32) % 100 < (turn / 2000 % 2 ? 20U : 80U);
        if (held[place])
            assert_true(cs_ledger_add_block(&ledger, &memory[place]));
        else
            cs_ledger_remove_block(&ledger, &memory[place]);
        if (turn % 50)
            continue;
        int entries[PLACES] = {0};
        size_t count = 0;
        for (size_t i = 0; i < ledger.block_room; i++)
            if (ledger.blocks[i])
                entries[(char *)ledger.blocks[i] - memory]++;
        for (int i = 0; i < PLACES; count += held[i++])
            assert_int_equal(entries[i], held[i]);
        assert_int_equal(ledger.block_count, count);
    }
    cs_ledger_forget(&ledger);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(holds_what_was_added_and_not_removed)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
