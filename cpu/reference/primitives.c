#include "cpu/reference/primitives.h"

typedef struct {
    const cs_host *host;
    const cs_primitive *primitive;
    int sample, row, column, channel;
} element;

static float operand_at(element at, int operand, int row, int column) {
    const cs_operand_row values =
        cs_host_operand_row(at.host, &at.primitive->operands[operand], at.sample, row);
    return values.data[column * values.pixel_step + (values.channels > 1 ? at.channel : 0)];
}

static float apply(element at) {
    float operands[CS_FUNCTION_OPERANDS];
    for (int i = 0; i < CS_FUNCTION_OPERANDS; i++)
        operands[i] = operand_at(at, i, at.row, at.column);
    return cs_apply(at.primitive->function, operands[0], operands[1], operands[2], operands[3]);
}

static float copy_channel(element at) {
    at.channel += at.primitive->first_channel;
    for (int i = 0; i < at.primitive->operand_count && at.channel >= 0; i++) {
        const int channels = at.host->graph->tensors[at.primitive->operands[i].index].channels;
        if (at.channel < channels)
            return operand_at(at, i, at.row, at.column);
        at.channel -= channels;
    }
    return 0;
}

// Moves to the first largest value of an operand under the window of the element's pixel.
static element first_maximum(element at, int operand, const int *tables) {
    const cs_tap_table *all = at.host->graph->tap_tables;
    const cs_tap *row_end, *rows = cs_taps_of(&all[tables[CS_ROWS]], at.row, &row_end);
    const cs_tap *column_end, *columns = cs_taps_of(&all[tables[CS_COLUMNS]], at.column, &column_end);
    at.row = rows->index;
    at.column = columns->index;
    for (const cs_tap *row = rows; row < row_end; row++)
        for (const cs_tap *column = columns; column < column_end; column++) {
            const float value = operand_at(at, operand, row->index, column->index);
            if (value > operand_at(at, operand, at.row, at.column) || isnan(value)) {
                at.row = row->index;
                at.column = column->index;
            }
        }
    return at;
}

static float sum_taps(element at) {
    const cs_primitive *primitive = at.primitive;
    const cs_graph *graph = at.host->graph;
    const cs_tap *row_end, *rows = cs_taps_of(&graph->tap_tables[primitive->taps[CS_ROWS]], at.row, &row_end);
    const cs_tap *column_end,
        *columns = cs_taps_of(&graph->tap_tables[primitive->taps[CS_COLUMNS]], at.column, &column_end);
    double sum = 0;
    for (const cs_tap *row = rows; row < row_end; row++) {
        if (primitive->backward && !cs_owns_row(&graph->tensors[primitive->operands[0].index], row->index))
            continue;
        for (const cs_tap *column = columns; column < column_end; column++) {
            double weight = (double)row->weight * column->weight;
            if (primitive->kind == CS_WINDOW_MAXIMUM_GRADIENT) {
                const element pooled = {at.host, primitive, at.sample, row->index, column->index, at.channel};
                const element winner = first_maximum(pooled, 1, primitive->windows);
                weight = winner.row == at.row && winner.column == at.column;
            }
            sum += weight * operand_at(at, 0, row->index, column->index);
        }
    }
    return (float)sum;
}

static float compute(element at) {
    switch (at.primitive->kind) {
    case CS_POINTWISE:
    case CS_SUM_PIXELS:
    case CS_SUM_CHANNELS:
        return apply(at);
    case CS_COPY_CHANNELS:
        return copy_channel(at);
    case CS_RESAMPLE:
    case CS_WINDOW_MAXIMUM_GRADIENT:
        return sum_taps(at);
    case CS_WINDOW_MAXIMUM:
        at = first_maximum(at, 0, at.primitive->taps);
        return operand_at(at, 0, at.row, at.column);
    }
    return NAN;
}

void cs_reference_row(const cs_host *host, const cs_primitive *primitive, int sample, int row,
                      float *values) {
    const cs_image shape = cs_host_shape(host, cs_primitive_domain(primitive));
    for (int column = 0; column < shape.width; column++)
        for (int c = 0; c < shape.stride; c++)
            *values++ = c < shape.channels ? compute((element){host, primitive, sample, row, column, c}) : 0;
}
