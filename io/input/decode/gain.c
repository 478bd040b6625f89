#include "io/input/decode/gain.h"

#include "base/memory.h"
#include "io/h5/attributes.h"
#include "io/h5/boxes.h"
#include "io/h5/filters.h"
#include "io/h5/paths.h"
#include "io/text/path.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    double scale, offset;
    bool is_given, is_double;
} line;

static bool is_double(hid_t type) {
    bool is_wide = H5Tget_class(type) == H5T_FLOAT && H5Tget_size(type) >= sizeof(double);
    hs_h5_drop(type);
    return is_wide;
}

static bool read_term(hid_t holder, const char *name, double *term, line *found, hs_error *error) {
    if (holder < 0 || !hs_h5_has_attribute(holder, name))
        return true;
    if (!hs_h5_number_attribute(holder, name, term) || !isfinite(*term))
        return hs_fail(error, H5SWEEP_ERROR_INPUT,
                       "--physical cannot apply its %s, which is not one finite number", name);
    hid_t attribute = hs_h5_open_attribute(holder, name);
    found->is_given = true;
    found->is_double |= is_double(H5Aget_type(attribute));
    hs_h5_drop(attribute);
    return true;
}

/* Both conventions call the values `data`. Negative for a dataset of another name. */
static hid_t open_group_of_data(hid_t dataset) {
    hs_error ignored = {0};
    char *path = hs_h5_object_path(dataset, &ignored);
    const bool is_data = path && strcmp(hs_base_name(path), "data") == 0;
    free(path);
    return is_data ? hs_h5_open_parent(dataset, &ignored) : H5I_INVALID_HID;
}

/* A call that fails is slow, and this is asked of every input. */
static hid_t open_what(hid_t group) {
    return group >= 0 && H5Lexists(group, "what", H5P_DEFAULT) > 0 ? H5Oopen(group, "what", H5P_DEFAULT)
                                                                   : H5I_INVALID_HID;
}

/* A quality field has a meaning of its own, and inherits nothing. */
hs_odim hs_odim_open(hid_t dataset) {
    hs_error ignored = {0};
    hid_t group = open_group_of_data(dataset);
    char *path = group >= 0 ? hs_h5_object_path(group, &ignored) : NULL;
    bool inherits =
        path && strcmp(path, "/") != 0 && strncmp(hs_base_name(path), "quality", strlen("quality")) != 0;
    hid_t above = inherits ? hs_h5_open_parent(group, &ignored) : H5I_INVALID_HID;
    hs_odim odim = {open_what(group), open_what(above)};
    free(path);
    hs_h5_drop(above);
    hs_h5_drop(group);
    return odim;
}

hid_t hs_odim_holder(hs_odim odim, const char *attribute) {
    if (odim.own >= 0 && hs_h5_has_attribute(odim.own, attribute))
        return odim.own;
    return odim.above >= 0 && hs_h5_has_attribute(odim.above, attribute) ? odim.above : H5I_INVALID_HID;
}

void hs_odim_close(hs_odim odim) {
    hs_h5_drop(odim.own);
    hs_h5_drop(odim.above);
}

static bool read_odim(hid_t dataset, const hs_encoding *encoding, hs_rules *rules, line *found,
                      hs_error *error) {
    static const char *const names[] = {"gain", "offset", "nodata", "undetect"};
    double *const terms[] = {&found->scale, &found->offset, NULL, NULL};
    hs_odim odim = hs_odim_open(dataset);
    for (size_t i = 0; i < sizeof names / sizeof *names && !hs_failed(error); i++) {
        hid_t holder = hs_odim_holder(odim, names[i]);
        found->is_given |= holder >= 0;
        if (terms[i])
            read_term(holder, names[i], terms[i], found, error);
        else if (holder >= 0)
            hs_rules_add_markers(holder, names[i], encoding, rules, error);
    }
    hs_odim_close(odim);
    return !hs_failed(error);
}

static bool read_channel_factors(hid_t factors, const hs_shape *shape, hs_gain *gain, line *found,
                                 hs_error *error) {
    double axis = 1;
    hs_shape own;
    hs_h5_number_attribute(factors, "axis", &axis);
    gain->axis = axis >= 0 && axis < shape->axes ? (int)axis : -1;
    gain->count = gain->axis < 0 ? 1 : shape->size[gain->axis];
    if (!hs_h5_read_shape(factors, &own, error) || hs_shape_volume(&own) != gain->count)
        return hs_fail(error, H5SWEEP_ERROR_INPUT,
                       "--physical cannot apply its channel_conversion, which does not have one value for "
                       "each of the %lld channels",
                       (long long)gain->count);
    if (!(gain->scales = hs_alloc((size_t)gain->count + 1, sizeof *gain->scales, error)))
        return false;
    hs_h5_provide_filters();
    if (H5Dread(factors, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, gain->scales) < 0)
        return hs_h5_fail(error, H5SWEEP_ERROR_INPUT, "cannot read its channel_conversion");
    for (int64_t c = 0; c < gain->count; c++)
        if (!isfinite(gain->scales[c] *= found->scale))
            return hs_fail(
                error, H5SWEEP_ERROR_INPUT,
                "--physical cannot apply its channel_conversion, which is not finite for channel %lld",
                (long long)c);
    found->is_given = true;
    found->is_double |= is_double(H5Dget_type(factors));
    return true;
}

bool hs_has_channel_conversion(hid_t dataset) {
    hid_t group = open_group_of_data(dataset);
    const bool found = group >= 0 && H5Lexists(group, "channel_conversion", H5P_DEFAULT) > 0;
    hs_h5_drop(group);
    return found;
}

/* An `offset` alone says too little, since NeXus adds its own before it multiplies. */
bool hs_has_nwb_gain(hid_t dataset) {
    hid_t group = open_group_of_data(dataset);
    const bool is_series = group >= 0 && hs_h5_has_attribute(group, "neurodata_type");
    hs_h5_drop(group);
    return is_series || hs_h5_has_attribute(dataset, "conversion") || hs_has_channel_conversion(dataset);
}

static bool read_nwb(hid_t dataset, const hs_shape *shape, hs_gain *gain, line *found, hs_error *error) {
    if (!read_term(dataset, "conversion", &found->scale, found, error) ||
        !read_term(dataset, "offset", &found->offset, found, error))
        return false;
    if (!hs_has_channel_conversion(dataset))
        return true;
    hid_t group = open_group_of_data(dataset), factors = H5Dopen2(group, "channel_conversion", H5P_DEFAULT);
    bool is_read = factors >= 0
                       ? read_channel_factors(factors, shape, gain, found, error)
                       : hs_h5_fail(error, H5SWEEP_ERROR_INPUT, "cannot open its channel_conversion");
    hs_h5_drop(factors);
    hs_h5_drop(group);
    return is_read;
}

static bool differ(const double *scales, int64_t count) {
    for (int64_t c = 1; c < count; c++)
        if (scales[c] != scales[0])
            return true;
    return false;
}

bool hs_gain_read(hid_t dataset, const hs_encoding *encoding, const hs_shape *shape, hs_rules *rules,
                  hs_gain *gain, hs_error *error) {
    line found = {.scale = hs_no_rules.scale, .offset = hs_no_rules.offset};
    if (!(hs_has_nwb_gain(dataset) ? read_nwb(dataset, shape, gain, &found, error)
                                   : read_odim(dataset, encoding, rules, &found, error)))
        return false;
    gain->is_given = found.is_given;
    gain->offset = found.offset;
    rules->is_packed_in_double |= found.is_double;
    if (differ(gain->scales, gain->count))
        return true;
    if (gain->count > 0)
        found.scale = gain->scales[0];
    free(gain->scales);
    gain->scales = NULL;
    gain->axis = -1;
    gain->count = 0;
    if (found.scale == 1 && found.offset == 0)
        return true;
    if (!rules->is_packed) {
        rules->is_packed = true;
        rules->scale = found.scale;
        rules->offset = found.offset;
    } else if ((gain->scales = hs_alloc(1, sizeof *gain->scales, error))) {
        gain->scales[gain->count++] = found.scale;
    }
    return !hs_failed(error);
}

/* Along a row, the scales either stay or advance by `scale_step`. */
static void apply_to_row(const hs_target *target, int64_t at, int64_t stride, int64_t count,
                         const double *scales, int64_t scale_step, double offset) {
    if (target->type == H5SWEEP_F32) {
        float *narrow = (float *)target->values + at;
        for (int64_t i = 0; i < count; i++)
            narrow[i * stride] = (float)((double)narrow[i * stride] * scales[i * scale_step] + offset);
    } else {
        double *wide = (double *)target->values + at;
        for (int64_t i = 0; i < count; i++)
            wide[i * stride] = wide[i * stride] * scales[i * scale_step] + offset;
    }
}

void hs_gain_apply(const hs_gain *gain, const hs_subset *subset, const hs_target *target) {
    const hs_box *box = &subset->box;
    if (box->axes == 0) {
        apply_to_row(target, 0, 0, 1, gain->scales, 0, gain->offset);
        return;
    }
    const int last = box->axes - 1, axis = gain->axis;
    int64_t index[HS_MAX_AXES] = {0};
    do {
        int64_t row = 0;
        for (int a = 0; a < last; a++)
            row += index[a] * target->stride[a];
        for (int64_t count = index[last] = 0; index[last] < box->count[last]; index[last] += count) {
            const int64_t position = box->start[last] + index[last];
            const int64_t channel =
                axis < 0 ? 0 : hs_subset_index(subset, axis, box->start[axis] + index[axis]);
            count = axis == last ? hs_subset_run_end(subset, last, position) - position : box->count[last];
            apply_to_row(target, row + index[last] * target->stride[last], target->stride[last], count,
                         gain->scales + channel, axis == last ? subset->along[last].step : 0, gain->offset);
        }
    } while (hs_index_next(last, box->count, index));
}
