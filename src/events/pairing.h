// Choosing pairs one to one.
#ifndef CS_EVENTS_PAIRING_H
#define CS_EVENTS_PAIRING_H

enum { CS_UNPAIRED = -1 };

typedef struct {
    int left, right;
    double cost;
} cs_offer;

// Takes the cheapest offers first, then lets two pairs change partners wherever that lowers their sum. It
// sorts the offers by cost. Returns each left's right, which the caller frees.
int *cs_pair_up(cs_offer *offers, int count, int lefts, int rights);

#endif
