// A network's definition in an open HDF5 file: /graph, with one dataset for each property of the nodes.
#ifndef CS_IO_MODEL_STORED_GRAPH_H
#define CS_IO_MODEL_STORED_GRAPH_H

#include "core/net/definition.h"
#include "io/file/hdf5.h"

bool cs_stored_graph_write(hid_t file, const cs_definition *definition);

// Trusts nothing. The definition is finished, or after a failure empty. The error does not name the file.
bool cs_stored_graph_read(hid_t file, cs_definition *definition, cs_error *error);

#endif
