#include "io/input/probe.h"

#include "base/cancel.h"
#include "base/memory.h"
#include "io/h5/inputs.h"
#include "io/h5/paths.h"
#include "io/h5/scales.h"
#include "io/input/axes/agreement.h"
#include "io/input/axes/select.h"
#include "io/input/choose.h"
#include "io/input/conventions.h"
#include "io/input/request.h"
#include "io/text/path.h"
#include "io/text/spelling.h"

#include <stdlib.h>
#include <string.h>

/* Strings one after another, each with its NUL. */
typedef struct {
    char *bytes;
    size_t used, capacity;
} strings;

static bool append(strings *list, const char *text, hs_error *error) {
    size_t size = strlen(text) + 1;
    if (list->used + size > list->capacity) {
        char *grown = hs_resize(list->bytes, list->used + size, 2, error);
        if (!grown)
            return false;
        list->bytes = grown;
        list->capacity = 2 * (list->used + size);
    }
    memcpy(list->bytes + list->used, text, size);
    list->used += size;
    return true;
}

/* What all inputs together decide. */
typedef struct {
    hs_dataset_needs needs;
    bool is_wide, may_be_missing, has_missing_rule, is_heavy, has_gain;
    int64_t most_open; /* 0 before the first input. */
    bool is_remote;
    bool has_input;
    hs_element_type stored;
} summary;

typedef struct {
    const hs_source_request *request;
    const hs_ranks *ranks;
    hs_dataset_pool *pool;
    hs_probe *probe;
    hs_source_facts *facts;
    hs_notes *notes;
    hs_error *error;

    summary mine;
    const char *input;       /* That is being looked at. */
    hid_t first_dataset;     /* On rank 0, until its coordinates are known. */
    hs_agreement *agreement; /* NULL for a lone input. */
    strings other_files, dataset_names;
    hs_h5_file_listener listener;
} prober;

static bool add_file(void *context, const char *path, hs_error *error) {
    prober *state = context;
    return strcmp(path, state->input) == 0 || append(&state->other_files, path, error);
}

static hid_t open_dataset(hid_t file, const char *path, const char *name, const hs_h5_file_listener *listener,
                          hs_error *error) {
    hid_t id = hs_h5_open_dataset(file, name, listener, error);
    if (id < 0)
        hs_error_prefix(error, "%s", path);
    return id;
}

/* Lists the dataset's name, and then each axis's name and two aliases. */
static bool read_first(prober *state, strings *names) {
    const char *path = state->request->paths[0];
    hs_error *error = state->error;
    const hid_t file = hs_h5_open_input(state->facts, 0, error);
    char *name = file >= 0 ? hs_choose_dataset(file, path, state->request, error) : NULL;
    hid_t id = state->first_dataset =
        name && append(names, name, error) ? open_dataset(file, path, name, NULL, error) : H5I_INVALID_HID;
    hs_dataset *dataset =
        id >= 0 ? hs_pool_adopt(state->pool, path, name, state->probe->meaning, id, error) : NULL;
    if (dataset) {
        state->facts->shape = dataset->padded_shape;
        hs_pool_release(state->pool, dataset);
    }
    hs_statements found = {0};
    if (dataset)
        hs_statements_find(&found, id, &state->facts->shape, error);
    for (int a = 0; !hs_failed(error) && a < state->facts->shape.axes; a++) {
        char *axis_name = hs_h5_axis_name(id, a, error);
        append(names, axis_name ? axis_name : "", error);
        free(axis_name);
        hid_t scale = hs_h5_open_scale(id, a, 0);
        char *scale_path = scale >= 0 ? hs_h5_object_path(scale, error) : NULL;
        append(names, scale_path ? hs_base_name(scale_path) : "", error);
        free(scale_path);
        hs_h5_drop(scale);
        append(names, found.alias[a] ? found.alias[a] : "", error);
    }
    hs_statements_free(&found);
    hs_h5_drop(file);
    free(name);
    return !hs_failed(error);
}

/* The first input sets the dataset's name, its shape and the names of its axes. */
static bool share_first(prober *state) {
    const hs_ranks *ranks = state->ranks;
    hs_source_facts *facts = state->facts;
    strings names = {0};
    if (ranks->rank == 0) {
        hs_h5_enter();
        read_first(state, &names);
        hs_h5_leave();
    }
    size_t bytes = 0;
    const char *name = state->probe->names =
        ranks->concatenate(ranks, names.bytes, names.used, &bytes, state->error);
    free(names.bytes);
    if (!name)
        return false;
    ranks->broadcast(ranks, &facts->shape, sizeof facts->shape, 0);
    facts->dataset = name;
    for (int a = 0; a < facts->shape.axes; a++) {
        name += strlen(name) + 1;
        facts->axis_name[a] = *name ? name : NULL;
        for (int alias = 0; alias < 2; alias++)
            if (*(name += strlen(name) + 1))
                hs_source_add_alias(facts, a, name);
    }
    return hs_coordinates_find(&state->probe->coordinates, state->request, state->first_dataset, ranks, facts,
                               state->error) &&
           hs_find_concat_axis(state->request, facts, state->error);
}

static bool check_shape(const prober *state, const hs_shape *shape) {
    const hs_source_facts *facts = state->facts;
    bool agrees = shape->axes == facts->shape.axes;
    for (int a = 0; agrees && a < shape->axes; a++)
        agrees = a == facts->concat_axis || shape->size[a] == facts->shape.size[a];
    return agrees ||
           hs_fail(
               state->error, H5SWEEP_ERROR_INPUT,
               "its shape is %s, but %s in %s; inputs may differ only along axis %d, which --concat chooses",
               hs_spell_shape(shape->axes, shape->size).text,
               hs_spell_shape(facts->shape.axes, facts->shape.size).text, state->request->paths[0],
               facts->concat_axis);
}

static void merge(summary *all, const summary *more) {
    hs_merge_needs(&all->needs, &more->needs);
    if (!all->has_input)
        all->stored = more->stored;
    else if (more->has_input && !hs_element_types_agree(&all->stored, &more->stored))
        all->stored.size = 0;
    all->has_input |= more->has_input;
    all->is_wide |= more->is_wide;
    all->may_be_missing |= more->may_be_missing;
    all->has_missing_rule |= more->has_missing_rule;
    all->is_heavy |= more->is_heavy;
    all->has_gain |= more->has_gain;
    all->is_remote |= more->is_remote;
    if (all->most_open == 0 || (more->most_open > 0 && more->most_open < all->most_open))
        all->most_open = more->most_open;
}

static bool examine(prober *state, size_t input, hid_t id, hs_dataset *dataset, hs_part *part) {
    const hs_source_facts *facts = state->facts;
    if (!check_shape(state, &dataset->padded_shape) ||
        !hs_dataset_probe(dataset, state->pool, 0, state->error))
        return false;
    if (dataset->rules.has_oddity)
        hs_rules_read(id, facts->dataset, &dataset->encoding, &(hs_rules){0}, state->notes, state->error);
    if (!state->request->raw)
        hs_note_conventions(id, facts->dataset, state->request->physical, state->notes);
    summary found = {dataset->needs,
                     hs_working_type(&dataset->encoding, &dataset->rules) == H5SWEEP_F64,
                     hs_may_be_missing(&dataset->encoding, &dataset->rules),
                     dataset->rules.has_missing_rule,
                     dataset->is_heavy,
                     dataset->gain.is_given,
                     hs_max(hs_pool_capacity(state->pool, dataset->kept_bytes), 1),
                     false,
                     true,
                     hs_dataset_element_type(dataset)};
    for (int a = 0; a < dataset->shape.axes; a++)
        found.needs.chunk[a] = hs_min(found.needs.chunk[a], dataset->shape.size[a]);
    if (hs_shape_volume(&dataset->shape) == 0)
        found.needs = (hs_dataset_needs){0};
    merge(&state->mine, &found);
    part->length = dataset->shape.axes ? dataset->padded_shape.size[facts->concat_axis] : 1;
    if (state->agreement)
        hs_agreement_check(state->agreement, input, id, &dataset->padded_shape, part);
    return !hs_failed(state->error);
}

/* To free(). */
static char *name_in(prober *state, hid_t file, const char *path) {
    if (!hs_has_wildcard(state->request->dataset))
        return hs_copy_text(state->facts->dataset, state->error);
    char *name = hs_choose_dataset(file, path, state->request, state->error);
    if (name && append(&state->dataset_names, name, state->error))
        return name;
    free(name);
    return NULL;
}

static bool probe_input(prober *state, size_t input, hs_part *part) {
    const char *path = state->request->paths[input];
    if (!hs_check_still_wanted(state->request->cancelled, state->error))
        return false;
    /* Asking is dear on a cluster, and the files of a folder mostly lie together. */
    if (!state->mine.is_remote && (!state->input || !hs_paths_share_folder(state->input, path)))
        state->mine.is_remote = hs_is_remote(path);
    state->input = path;
    hs_h5_enter();
    hid_t file = hs_h5_open_input(state->facts, input, state->error);
    char *name = file >= 0 ? name_in(state, file, path) : NULL;
    hid_t id = name ? open_dataset(file, path, name, &state->listener, state->error) : H5I_INVALID_HID;
    hs_dataset *dataset =
        id >= 0 ? hs_pool_adopt(state->pool, path, name, state->probe->meaning, id, state->error) : NULL;
    if (dataset && !examine(state, input, id, dataset, part))
        hs_error_prefix(state->error, "%s: %s", path, name);
    if (dataset)
        hs_pool_release(state->pool, dataset);
    free(name);
    hs_h5_drop(id);
    hs_h5_drop(file);
    hs_h5_leave();
    return !hs_failed(state->error);
}

/* Every input's part, to free(). Ranks take inputs in order, so that the first fault is the one reported. */
static hs_part *probe_share(prober *state) {
    const hs_ranks *ranks = state->ranks;
    const size_t inputs = state->request->path_count, rank_count = (size_t)ranks->size,
                 rank = (size_t)ranks->rank;
    const size_t first = (inputs * rank + rank_count - 1) / rank_count,
                 count = (inputs * (rank + 1) + rank_count - 1) / rank_count - first;
    if (inputs > 1)
        state->agreement = hs_agreement_create(state->request, state->facts, state->error);
    hs_part *mine = hs_failed(state->error) ? NULL : hs_alloc(count, sizeof *mine, state->error);
    for (size_t i = 0; mine && i < count; i++)
        if (!probe_input(state, first + i, &mine[i]))
            break;
    size_t bytes = 0;
    hs_part *all = ranks->concatenate(ranks, mine, count * sizeof *mine, &bytes, state->error);
    free(mine);
    if (!all || !state->agreement || hs_agreement_judge(state->agreement, ranks, state->notes))
        return all;
    free(all);
    return NULL;
}

static bool share_summaries(prober *state) {
    size_t bytes = 0;
    summary *each = state->ranks->concatenate(state->ranks, &state->mine, sizeof state->mine, &bytes,
                                              state->error),
            all = {0};
    if (!each)
        return false;
    for (size_t rank = 0; rank < bytes / sizeof *each; rank++)
        merge(&all, &each[rank]);
    free(each);
    state->probe->needs = all.needs;
    state->probe->needs.uses_many_files |= all.is_heavy && state->request->path_count > 1;
    state->facts->type = all.is_wide ? H5SWEEP_F64 : H5SWEEP_F32;
    if (state->request->physical && !all.has_gain)
        hs_note(state->notes, H5SWEEP_NOTE, "--physical changes nothing, since %s has no gain of NWB or ODIM",
                state->facts->dataset);
    state->facts->is_remote = all.is_remote;
    state->facts->most_open_inputs = all.most_open;
    state->facts->stored = all.stored;
    state->facts->may_be_missing = all.may_be_missing;
    state->facts->has_missing_rule = all.has_missing_rule;
    return true;
}

static bool share_dataset_names(prober *state) {
    if (!hs_has_wildcard(state->request->dataset))
        return true;
    hs_probe *probe = state->probe;
    const strings *mine = &state->dataset_names;
    size_t bytes = 0;
    const char *name = probe->dataset_names =
        state->ranks->concatenate(state->ranks, mine->bytes, mine->used, &bytes, state->error);
    if (name)
        probe->datasets = hs_alloc(state->request->path_count, sizeof *probe->datasets, state->error);
    for (size_t i = 0; name && probe->datasets && i < state->request->path_count;
         i++, name += strlen(name) + 1)
        probe->datasets[i] = name;
    state->facts->input_datasets = probe->datasets;
    return state->ranks->agree(state->ranks, state->error);
}

static int compare_paths(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static bool share_files(prober *state) {
    const strings *mine = &state->other_files;
    size_t bytes = 0, count = state->request->path_count;
    const char *names = state->probe->file_names =
        state->ranks->concatenate(state->ranks, mine->bytes, mine->used, &bytes, state->error);
    if (!names)
        return false;
    for (size_t at = 0; at < bytes; at++)
        count += names[at] == '\0';
    const char **files = state->probe->files = hs_alloc(count, sizeof *files, state->error);
    if (!files)
        return false;
    count = state->request->path_count;
    memcpy(files, state->request->paths, count * sizeof *files);
    for (size_t at = 0; at < bytes; at += strlen(names + at) + 1)
        files[count++] = names + at;
    qsort(files, count, sizeof *files, compare_paths);
    state->facts->files = files;
    for (size_t i = 0; i < count; i++)
        if (i == 0 || strcmp(files[i], files[state->facts->file_count - 1]) != 0)
            files[state->facts->file_count++] = files[i];
    return true;
}

static bool join(prober *state, const hs_part *parts) {
    hs_source_facts *facts = state->facts;
    const size_t inputs = state->request->path_count;
    int64_t *start = state->probe->input_start = hs_alloc(inputs + 1, sizeof *start, state->error);
    if (!start)
        return false;
    double across = 1;
    for (int a = 0; a < facts->shape.axes; a++)
        across *= a == facts->concat_axis ? 1 : (double)hs_max(facts->shape.size[a], 1);
    for (size_t i = 0; i < inputs; i++) {
        start[i + 1] = start[i] + parts[i].length;
        if (across * (double)start[i + 1] >= HS_MOST_ELEMENTS)
            return hs_fail(state->error, H5SWEEP_ERROR_INPUT, "the joined inputs have 2^59 elements or more");
    }
    facts->input_start = start;
    if (facts->shape.axes > 0)
        facts->shape.size[facts->concat_axis] = start[inputs];
    return hs_apply_request(state->request, facts, state->notes, state->error);
}

static bool select_by_coordinates(prober *state, const hs_part *parts) {
    hs_source_coordinates *coordinates = &state->probe->coordinates;
    if (state->facts->input_count > 1)
        hs_coordinates_join(coordinates, parts, state->facts, state->ranks->rank == 0 ? state->notes : NULL);
    if (!hs_apply_selects(state->request, coordinates, state->ranks, state->facts, state->notes,
                          state->error))
        return false;
    hs_coordinates_settle(coordinates, state->facts);
    return true;
}

bool hs_probe_inputs(const hs_source_request *request, const hs_ranks *ranks, hs_dataset_pool *pool,
                     hs_probe *probe, hs_source_facts *facts, hs_notes *notes, hs_error *error) {
    prober state = {.request = request,
                    .ranks = ranks,
                    .pool = pool,
                    .probe = probe,
                    .facts = facts,
                    .notes = notes,
                    .first_dataset = H5I_INVALID_HID,
                    .error = error};
    probe->meaning = request->raw ? HS_AS_RAW : request->physical ? HS_AS_PHYSICAL : HS_AS_UNPACKED;
    state.listener = (hs_h5_file_listener){add_file, &state};
    hs_pool_listen(pool, &state.listener);
    bool is_begun = share_first(&state);
    hs_h5_enter();
    hs_h5_drop(state.first_dataset);
    hs_h5_leave();
    hs_part *parts = is_begun ? probe_share(&state) : NULL;
    hs_agreement_destroy(state.agreement);
    hs_pool_listen(pool, NULL);
    if (parts && share_summaries(&state) && share_dataset_names(&state) && share_files(&state))
        join(&state, parts);
    if (ranks->agree(ranks, error) && parts)
        select_by_coordinates(&state, parts);
    free(parts);
    free(state.other_files.bytes);
    free(state.dataset_names.bytes);
    return ranks->agree(ranks, error);
}

void hs_probe_free(hs_probe *probe) {
    hs_coordinates_free(&probe->coordinates);
    free(probe->names);
    free(probe->file_names);
    free(probe->input_start);
    free(probe->files);
    free(probe->dataset_names);
    free(probe->datasets);
}
