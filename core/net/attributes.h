// The numbers of a cs_node as a table, by which they are checked, stored and read.
#ifndef CS_CORE_NET_ATTRIBUTES_H
#define CS_CORE_NET_ATTRIBUTES_H

#include "core/net/node.h"

typedef struct {
    const char *name;
    size_t offset;
    double limit; // of its size
    bool real;    // a double, not an int
    bool is_signed;
} cs_attribute;

// Ended by one without a name.
extern const cs_attribute cs_attributes[];

bool cs_attribute_admits(const cs_attribute *attribute, double value);
double cs_attribute_get(const cs_attribute *attribute, const cs_node *node);
// For a value that it admits.
void cs_attribute_set(const cs_attribute *attribute, cs_node *node, double value);

#endif
