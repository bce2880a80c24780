#include "src/train/banner.h"

#include "core/base/launcher.h"
#include "core/base/text_stream.h"

#include <inttypes.h>
#include <stdlib.h>

static void print_network(FILE *out, const cs_train_settings *settings) {
    const cs_network *network = &settings->network;
    fprintf(out, "Batch normalization: %s\nBlocks:", network->batchnorm ? "True" : "False");
    for (int level = 0; level < network->levels; level++)
        fprintf(out, " %d", network->blocks[level]);
    fprintf(out, "\nGrowth rate: %d\nFilter size: %d\nChannels:", network->growth, network->filter_size);
    for (int channel = 0; channel < settings->channels.count; channel++)
        fprintf(out, " %s", settings->channels.names[channel]);
    fputc('\n', out);
}

static void print_objective(FILE *out, const cs_train_settings *settings) {
    cs_loss loss = cs_train_loss(settings);
    fprintf(out, "Loss type: %s\nLoss weights:", cs_loss_names[loss.kind]);
    for (int c = 0; c < settings->network.classes; c++)
        fprintf(out, " %#.6g", loss.kind == CS_LOSS_WEIGHTED ? loss.class_weights[c] : 1);
    fprintf(out, "\nOptimizer type: %s\n", settings->optimizer_name);
}

static void print_graph(FILE *out, const cs_train_settings *settings, int ranks, const cs_graph *graph) {
    const cs_tensor *input = &graph->tensors[graph->input];
    fprintf(out, "Network: %s, %zu parameters\n", cs_network_name(&settings->network),
            graph->trainable_floats);
    size_t frozen = 0;
    for (const cs_parameter *parameter = graph->parameters;
         parameter < graph->parameters + graph->parameter_count; parameter++)
        frozen += parameter->frozen && parameter->trainable ? parameter->count : 0;
    if (frozen)
        fprintf(out, "Frozen: %zu parameters\n", frozen);
    fprintf(out, "Grid: %d x %d\n", input->height, input->width);
    fprintf(out, "Training TFLOP per sample: %.6g\n", cs_graph_flops(graph, true) / 1e12);
    if (graph->parts > 1)
        fprintf(out, "Spatial partitions: %d\n", graph->parts);
    fprintf(out, "Global batch size: %" PRId64 "\n",
            (int64_t)ranks / graph->parts * settings->batch * settings->accumulate);
}

void cs_banner_print(cs_journal *journal, const cs_train_settings *settings, int ranks,
                     const cs_backend *backend, const cs_train_data *data) {
    cs_text_stream text;
    FILE *out = cs_text_stream_open(&text);
    fprintf(out, "Learning Rate: %.9g\nNum workers: %d\nLocal batch size: %d\nPrecision: %s\n",
            settings->schedule.rate, ranks, settings->batch,
            cs_dtype_names[backend ? backend->settings.dtype : CS_FLOAT32]);
    print_network(out, settings);
    print_objective(out, settings);
    fprintf(out, "Num training samples: %" PRId64 "\nNum validation samples: %" PRId64 "\nBackend: %s\n",
            data ? cs_sampler_count(&data->training.sampler) : 0,
            data ? cs_train_data_validation_count(data) : 0,
            backend ? backend->description : "none; training is disabled");
    if (backend)
        print_graph(out, settings, ranks, backend->graph);
    const cs_dataset *dataset = data ? data->datasets[0] : NULL;
    if (dataset && dataset->regridded.height)
        fprintf(out, "Regridding: %d x %d to %d x %d\n", dataset->grid.height, dataset->grid.width,
                data->height, data->width);
    if (dataset)
        fputs(dataset->matches, out);
    if (cs_launcher_is_open_mpi())
        fputs("To stop with a checkpoint, send SIGUSR1 or set --max-time: after SIGTERM or Ctrl-C, "
              "Open MPI's mpiexec kills the ranks before they can write one\n",
              out);
    char *lines = cs_text_stream_close(&text);
    cs_journal_say(journal, "%s", lines);
    free(lines);
}
