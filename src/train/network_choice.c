#include "src/train/network_choice.h"

#include "core/base/memory.h"
#include "core/base/numeric.h"
#include "io/file/files.h"
#include "io/model/checkpoint_folder.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

// A run that resumes has no more need of its initial model, which may be gone or changed by then.
static bool read_own_checkpoint(const cs_train_settings *self, cs_model *model) {
    if (self->resume == CS_RESUME_NEVER || self->benchmark || self->self_check)
        return false;
    if (self->checkpoint)
        return cs_model_read(model, self->checkpoint, &(cs_error){0});
    char *folder = cs_train_checkpoint_folder(self), *path = NULL;
    const bool ok = cs_checkpoint_folder_newest(folder, &path, &(cs_error){0}) && path &&
                    cs_model_read(model, path, &(cs_error){0});
    free(path);
    free(folder);
    return ok;
}

// A file with nothing but /weights describes no network, and leaves `model` zeros.
static bool read_parent(const cs_train_settings *self, cs_model *model, cs_error *error) {
    const char *path = self->init_weights;
    if (read_own_checkpoint(self, model) || cs_model_read(model, path, error))
        return true;
    memset(model, 0, sizeof *model);
    return !cs_model_is_foreign(path);
}

// Whether the options leave the network to the initial model.
static bool inherits(const cs_train_settings *self, const cs_options *options) {
    const void *sizes[] = {&self->preset, &self->network.stem, &self->blocks, &self->network.growth,
                           &self->network.filter_size};
    for (int i = 0; i < CS_COUNT(sizes); i++)
        if (cs_options_given(options, sizes[i]))
            return false;
    const int kind = self->parent.network.kind;
    return self->parent.network.channels > 0 &&
           (!cs_options_given(options, &self->network_kind) ||
            (kind == CS_NONE ? self->network_kind == CS_CUSTOM_NETWORK
                             : kind == (int)self->network_kind && cs_preset_of(kind, 0).fixed));
}

// A value gives way to the preset where it was not given, or where the command line names a preset or a
// network and the value is only from the configuration file.
static bool preset_decides(const cs_train_settings *self, const cs_options *options, const void *field) {
    cs_option_source preset = cs_options_source(options, &self->preset);
    cs_option_source network = cs_options_source(options, &self->network_kind);
    if (field != &self->channel_list)
        preset = CS_MAX(preset, network);
    return !cs_options_given(options, field) || cs_options_source(options, field) < preset;
}

static bool choose_channels(cs_train_settings *self, const cs_options *options, const cs_channels *usual,
                            cs_error *error) {
    if (preset_decides(self, options, &self->channel_list))
        self->channels = *usual;
    else
        for (int i = 0; i < self->channel_list.count; i++)
            if (!cs_channels_add(&self->channels, self->channel_list.values[i], error))
                return false;
    const int typed = preset_decides(self, options, &self->channel_list) ? 0 : self->channel_list.count;
    self->network.channels = self->channel_list.count = self->channels.count;
    for (int i = 0; i < self->channels.count; i++)
        if (i >= typed || !strchr(self->channel_list.values[i], '='))
            self->channel_list.values[i] = self->channels.names[i];
    return true;
}

static void choose_sizes(cs_train_settings *self, const cs_options *options, const cs_network *usual) {
    cs_network *network = &self->network;
    network->kind = usual->kind;
    if (preset_decides(self, options, &network->stem))
        network->stem = usual->stem;
    if (preset_decides(self, options, &network->growth))
        network->growth = usual->growth;
    if (preset_decides(self, options, &network->filter_size))
        network->filter_size = usual->filter_size;
    if (preset_decides(self, options, &network->window))
        network->window = usual->window;
    if (preset_decides(self, options, &self->blocks)) {
        self->blocks.count = usual->levels;
        memcpy(self->blocks.values, usual->blocks, sizeof usual->blocks);
    }
    network->levels = self->blocks.count;
    memcpy(network->blocks, self->blocks.values, CS_MIN(network->levels, CS_MAX_LEVELS) * sizeof(int));
    if (!cs_options_given(options, &network->classes))
        network->classes = usual->classes;
    if (!cs_options_given(options, &network->batchnorm))
        network->batchnorm = usual->batchnorm;
    if (!cs_options_given(options, &network->periodic))
        network->periodic = usual->periodic;
    if (!cs_options_given(options, &network->dropout))
        network->dropout = usual->dropout;
}

static bool choose_from_preset(cs_train_settings *self, const cs_options *options, cs_error *error) {
    const cs_preset preset = cs_preset_of((int)self->network_kind, (int)self->preset);
    cs_channels channels;
    cs_channels_from_indices(&channels, preset.channel_indices, preset.network.channels);
    choose_sizes(self, options, &preset.network);
    if (preset.standardises && !cs_options_given(options, &self->normalize))
        self->normalize = CS_NORMALIZE_STANDARD;
    return choose_channels(self, options, &channels, error);
}

static bool choose_from_parent(cs_train_settings *self, const cs_options *options, cs_error *error) {
    const cs_model_info *parent = &self->parent;
    self->network_kind = parent->network.kind == CS_NONE ? CS_CUSTOM_NETWORK : (unsigned)parent->network.kind;
    choose_sizes(self, options, &parent->network);
    if (!cs_options_given(options, &self->normalize) && !self->stats)
        self->normalize = CS_NORMALIZE_MODEL;
    if (!cs_options_given(options, &self->spacing))
        self->spacing = (cs_real_list){2, {parent->data.lat_spacing, parent->data.lon_spacing}};
    return choose_channels(self, options, &parent->data.channels, error);
}

static bool define_stored_graph(cs_train_settings *self, const cs_definition *stored, cs_error *error) {
    const cs_network *network = &self->network;
    if (network->stem || network->growth || network->filter_size || network->levels || network->window ||
        network->batchnorm || network->periodic || network->dropout > 0)
        return cs_fail_usage(error,
                             "%s is a stored graph, of which options can change only --channels and "
                             "--classes; leave out the others that shape a network",
                             self->init_weights);
    if (cs_definition_resize(&self->definition, stored, network->channels, network->classes, error))
        return true;
    cs_error_prefix(error, "%s cannot have %d --channels and %d --classes", self->init_weights,
                    network->channels, network->classes);
    error->status = CS_EXIT_USAGE;
    return false;
}

// A pattern names a parameter, a layer, or all that lies below a / or a dot.
static bool is_matched(const char *pattern, const char *name) {
    for (size_t end = strlen(name); end > 0; end--)
        if ((!name[end] || strchr("/.", name[end])) &&
            fnmatch(pattern, cs_name_of("%.*s", (int)end, name).text, 0) == 0)
            return true;
    return false;
}

static bool freeze(cs_train_settings *self, cs_error *error) {
    cs_parameter *first = self->definition.parameters, *end = first + self->definition.parameter_count;
    for (int i = 0; i < self->freeze.count; i++) {
        bool any = false;
        for (cs_parameter *parameter = first; parameter < end; parameter++)
            if (is_matched(self->freeze.values[i], parameter->name))
                any = parameter->frozen = true;
        if (!any)
            return cs_fail_usage(error,
                                 "--freeze: '%s' matches no layer; --dry-run lists them, and a * must be "
                                 "quoted against the shell",
                                 self->freeze.values[i]);
    }
    while (first < end && (first->frozen || !first->trainable))
        first++;
    return first < end ||
           cs_fail_usage(error, "--freeze holds every layer, so nothing would learn; name fewer");
}

static bool choose(cs_train_settings *self, const cs_options *options, cs_model *parent, cs_error *error) {
    const cs_text_list *names = &self->channel_list;
    if (parent->parameters && !cs_channels_are_named(&parent->info.data.channels) &&
        !cs_model_name_channels(parent, self->init_weights, names->values, names->count, error))
        return false;
    self->parent = parent->info;
    const bool custom = self->network_kind == CS_CUSTOM_NETWORK;
    if (custom && (!parent->parameters || parent->info.network.kind != CS_NONE))
        return cs_fail_usage(
            error, "--network custom is the graph of an imported model; give that to --init-weights");
    if (self->normalize == CS_NORMALIZE_MODEL && !parent->parameters)
        return cs_fail_usage(
            error, "--normalize model takes the statistics of a whole model; give one to --init-weights");
    if (!(custom || inherits(self, options) ? choose_from_parent : choose_from_preset)(self, options, error))
        return false;
    return (self->network.kind == CS_NONE ? define_stored_graph(self, &parent->definition, error)
                                          : cs_network_define(&self->definition, &self->network, error)) &&
           freeze(self, error);
}

bool cs_choose_network(cs_train_settings *settings, const cs_job *job, cs_error *error) {
    const cs_world *world = job->world;
    cs_model *parent = cs_alloc(1, sizeof *parent);
    bool ok = cs_world_agree(
        world, world->rank != 0 || !settings->init_weights || read_parent(settings, parent, error), error);
    bool found = parent->parameters != NULL;
    cs_broadcast(&found, sizeof found, 0, world->comm);
    if (found)
        cs_model_broadcast(parent, world);
    ok = ok && cs_world_agree(world, choose(settings, job->options, parent, error), error);
    cs_model_free(parent);
    free(parent);
    return ok;
}
