#include "src/events/pairing.h"

#include "core/base/memory.h"

#include <stdlib.h>
#include <string.h>

static int compare_partners(const void *first, const void *second) {
    const cs_offer *a = first, *b = second;
    return a->left != b->left ? a->left - b->left : a->right - b->right;
}

static int compare_costs(const void *first, const void *second) {
    const cs_offer *a = first, *b = second;
    return a->cost != b->cost ? (a->cost > b->cost) - (a->cost < b->cost) : compare_partners(a, b);
}

int *cs_pair_up(cs_offer *offers, int count, int lefts, int rights) {
    const cs_offer **of_left = cs_alloc((size_t)lefts + rights, sizeof(cs_offer *)),
                   **of_right = of_left + lefts;
    cs_offer *by_partners = cs_alloc(count, sizeof *offers);
    if (count) {
        qsort(memcpy(by_partners, offers, count * sizeof *offers), count, sizeof *offers, compare_partners);
        qsort(offers, count, sizeof *offers, compare_costs);
    }
    for (const cs_offer *offer = offers; offer < offers + count; offer++)
        if (!of_left[offer->left] && !of_right[offer->right])
            of_left[offer->left] = of_right[offer->right] = offer;
    for (bool changed = true; changed;) {
        changed = false;
        for (const cs_offer *offer = offers; offer < offers + count; offer++) {
            const cs_offer *a = of_left[offer->left], *b = of_right[offer->right];
            const cs_offer *other = !a || !b || a == b
                                        ? NULL
                                        : bsearch(&(cs_offer){b->left, a->right, 0}, by_partners, count,
                                                  sizeof *offers, compare_partners);
            if (!other || !(offer->cost + other->cost < a->cost + b->cost))
                continue;
            of_left[offer->left] = of_right[offer->right] = offer;
            of_left[other->left] = of_right[other->right] = other;
            changed = true;
        }
    }
    int *partners = cs_alloc(lefts, sizeof *partners);
    for (int left = 0; left < lefts; left++)
        partners[left] = of_left[left] ? of_left[left]->right : CS_UNPAIRED;
    free(by_partners);
    free((void *)of_left);
    return partners;
}
