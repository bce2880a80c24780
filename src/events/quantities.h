// The extremes and totals of fields that a user asks for within each event.
#ifndef CS_EVENTS_QUANTITIES_H
#define CS_EVENTS_QUANTITIES_H

#include "io/sample/dataset.h"
#include "src/options/options.h"

enum { CS_MAX_QUANTITIES = 24, CS_COLUMN_SIZE = 1024 };

typedef enum { CS_MINIMUM, CS_MAXIMUM, CS_TOTAL, CS_REDUCTIONS } cs_reduction;

typedef struct {
    cs_reduction reduction;
    int channel, second_channel; // with a second (else -1), the value is the length of the vector of the two
    bool is_rate;                // it is a total of a sum over time, which is taken by the second
    // With the units. A total is over area in a step's column, and over area and time in an event's.
    char step_column[CS_COLUMN_SIZE], event_column[CS_COLUMN_SIZE];
} cs_storm_quantity;

typedef struct {
    int count;
    cs_storm_quantity list[CS_MAX_QUANTITIES];
    cs_channels channels; // all that they read
} cs_quantities;

// `names` has a list for each reduction, of FIELD or FIELD:FIELD.
bool cs_quantities_parse(cs_quantities *quantities, const cs_text_list names[CS_REDUCTIONS], cs_error *error);
void cs_quantities_name_columns(cs_quantities *quantities, const cs_dataset *fields);

// Divides such totals of one step by the seconds that their channels are summed over.
void cs_quantities_to_rates(const cs_quantities *quantities, const double *summed_seconds, double *values);

// At one pixel of `fields` (channels, pixels).
double cs_quantity_value(const cs_storm_quantity *quantity, const float *fields, size_t pixels, size_t pixel);

// Takes `value` into `so_far`, passing over NaN in either. `weight` counts only in a total.
double cs_quantity_combine(const cs_storm_quantity *quantity, double so_far, double value, double weight);

#endif
