#include "io/input/decode/rules.h"

#include "io/h5/attributes.h"
#include "io/h5/netcdf.h"

#include <math.h>
#include <stdlib.h>
#include <strings.h>

/* A long double holds every 64-bit integer. */
typedef struct {
    hs_encoding encoding;
    size_t count;
    long double values[HS_MOST_MARKERS];
} numbers;

typedef struct {
    hid_t dataset;
    const char *name;
    const hs_encoding *stored;
    hs_rules *rules;
    hs_notes *notes;
    hs_error *error;
} reading;

static bool ignore(const reading *from, const char *attribute, const char *reason) {
    from->rules->has_oddity = true;
    hs_note(from->notes, H5SWEEP_NOTE, "the %s of %s is ignored: %s", attribute, from->name, reason);
    return false;
}

static bool fail_to_read(const reading *from, const char *name) {
    hs_h5_fail(from->error, H5SWEEP_ERROR_INPUT, "cannot read the attribute %s, which --raw would ignore",
               name);
    return false;
}

/* Damage must not pass for absence, which would change the values without a word. */
static bool is_present(const reading *from, const char *holder, const char *name) {
    htri_t exists = H5Aexists_by_name(from->dataset, holder, name, H5P_DEFAULT);
    return exists < 0 ? fail_to_read(from, name) : exists > 0;
}

static bool read_numbers(const reading *from, const char *name, numbers *held) {
    if (!is_present(from, ".", name))
        return false;
    hid_t attribute = H5Aopen(from->dataset, name, H5P_DEFAULT);
    if (attribute < 0)
        return fail_to_read(from, name);
    hid_t type = H5Aget_type(attribute);
    H5T_class_t kind = H5Tget_class(type);
    hs_error ignored = {0};
    held->count = hs_h5_attribute_length(from->dataset, name);
    bool is_number = (kind == H5T_INTEGER || kind == H5T_FLOAT) && held->count > 0 &&
                     hs_encoding_of(type, &held->encoding, &ignored);
    if (!is_number)
        ignore(from, name, "it is not a number");
    else if (held->count > HS_MOST_MARKERS)
        is_number = hs_fail(from->error, H5SWEEP_ERROR_INPUT,
                            "its %s has %zu values, and the limit is %d; --raw ignores it", name, held->count,
                            HS_MOST_MARKERS);
    else if (H5Aread(attribute, H5T_NATIVE_LDOUBLE, held->values) < 0)
        is_number = fail_to_read(from, name);
    hs_h5_drop(type);
    hs_h5_drop(attribute);
    return is_number;
}

static bool is_signed(const reading *from) {
    return from->stored->is_signed && !from->rules->is_unsigned;
}

static double nearest_stored_float(const hs_encoding *stored, long double value) {
    if (!isfinite(value) || value == 0)
        return (double)value;
    int lowest = 1 - stored->exponent_bias,
        highest = (1 << stored->exponent_bits) - 2 - stored->exponent_bias;
    int unit = (ilogbl(value) > lowest ? ilogbl(value) : lowest) - stored->digits + !stored->has_hidden_bit;
    long double nearest = ldexpl(rintl(ldexpl(value, -unit)), unit);
    return (double)(nearest != 0 && ilogbl(nearest) > highest ? nearest * INFINITY : nearest);
}

/* False where the stored integer type cannot hold it. */
static bool to_stored(const reading *from, const hs_encoding *spelled, long double value,
                      hs_stored_value *stored) {
    if (from->stored->is_float) {
        stored->real = nearest_stored_float(from->stored, value);
        return true;
    }
    long double range = ldexpl(1, from->stored->digits), lowest = is_signed(from) ? -range / 2 : 0;
    if (from->rules->is_unsigned && value < 0 && !spelled->is_float && spelled->size == from->stored->size)
        value += range;
    if (!(value >= lowest && value < lowest + range) || value != floorl(value))
        return false;
    if (is_signed(from))
        stored->whole = (int64_t)value;
    else
        stored->natural = (uint64_t)value;
    return true;
}

/* Returns how many values of the attribute apply: all or none. */
static size_t to_stored_values(const reading *from, const char *name, const numbers *held,
                               hs_stored_value *values) {
    for (size_t i = 0; i < held->count; i++)
        if (!to_stored(from, &held->encoding, held->values[i], &values[i]))
            return ignore(from, name, "the stored integer type cannot hold it");
    from->rules->has_missing_rule = true;
    return held->count;
}

static bool is_nan(const reading *from, hs_stored_value value) {
    return from->stored->is_float && isnan(value.real);
}

static bool is_below(const reading *from, hs_stored_value a, hs_stored_value b) {
    if (from->stored->is_float)
        return a.real < b.real;
    return is_signed(from) ? a.whole < b.whole : a.natural < b.natural;
}

static bool is_marked(const reading *from, hs_stored_value value) {
    for (int m = 0; m < from->rules->marker_count; m++)
        if (from->rules->markers[m].natural == value.natural)
            return true;
    return false;
}

static void add_markers(const reading *from, const char *name, const numbers *held) {
    hs_rules *rules = from->rules;
    hs_stored_value values[HS_MOST_MARKERS];
    for (size_t i = 0, count = to_stored_values(from, name, held, values); i < count; i++) {
        if (is_nan(from, values[i]) || is_marked(from, values[i]))
            continue;
        if (rules->marker_count < HS_MOST_MARKERS)
            rules->markers[rules->marker_count++] = values[i];
        else
            hs_error_set(from->error, H5SWEEP_ERROR_INPUT,
                         "it marks more than %d values as missing; --raw ignores them", HS_MOST_MARKERS);
    }
}

/* The first `lows` values are lower limits, and the rest upper ones. */
static void add_limits(const reading *from, const char *name, size_t lows) {
    hs_rules *rules = from->rules;
    numbers held;
    if (!read_numbers(from, name, &held))
        return;
    if (rules->is_packed && held.encoding.is_float && !from->stored->is_float) {
        ignore(from, name, "it is floating-point, and so not in the units of the packed integers");
        return;
    }
    hs_stored_value values[HS_MOST_MARKERS];
    for (size_t i = 0, count = to_stored_values(from, name, &held, values); i < count; i++) {
        if (is_nan(from, values[i]))
            continue;
        if (i < lows && (!rules->has_low || is_below(from, rules->low, values[i]))) {
            rules->low = values[i];
            rules->has_low = true;
        } else if (i >= lows && (!rules->has_high || is_below(from, values[i], rules->high))) {
            rules->high = values[i];
            rules->has_high = true;
        }
    }
}

static bool netcdf_default_fill(const reading *from, numbers *held) {
    const hs_encoding *stored = from->stored;
    if (stored->form != HS_FORM_NATIVE || stored->size == 1 ||
        !(is_present(from, "/", "_NCProperties") || hs_h5_is_netcdf(from->dataset)))
        return false;
    long double range = ldexpl(1, stored->digits), inset = stored->size == 8 ? 2 : 1;
    held->encoding = *stored;
    held->count = 1;
    held->values[0] = stored->is_float ? 0x1.ep122L : stored->is_signed ? inset - range / 2 : range - inset;
    return true;
}

static void read_packing(const reading *from, const char *name, double *value) {
    numbers held;
    if (!read_numbers(from, name, &held))
        return;
    from->rules->has_oddity |= held.count > 1;
    if (held.count > 1)
        hs_note(from->notes, H5SWEEP_WARNING,
                "the %s of %s has %zu values, and the first is applied to all elements", name, from->name,
                held.count);
    *value = (double)held.values[0];
    from->rules->is_packed = true;
    from->rules->is_packed_in_double |= held.encoding.is_float && held.encoding.size >= 8;
}

static bool is_declared_unsigned(const reading *from) {
    if (from->stored->is_float || !from->stored->is_signed || !is_present(from, ".", "_Unsigned"))
        return false;
    char *text = hs_h5_text_attribute(from->dataset, "_Unsigned", 0, from->error);
    bool is_true = text && strcasecmp(text, "true") == 0;
    if (!is_true && !(text && strcasecmp(text, "false") == 0))
        ignore(from, "_Unsigned", "it is not the text \"true\" or \"false\"");
    free(text);
    return is_true;
}

bool hs_rules_read(hid_t dataset, const char *name, const hs_encoding *encoding, hs_rules *rules,
                   hs_notes *notes, hs_error *error) {
    const reading from = {dataset, name, encoding, rules, notes, error};
    *rules = hs_no_rules;
    rules->is_unsigned = is_declared_unsigned(&from);
    read_packing(&from, "scale_factor", &rules->scale);
    read_packing(&from, "add_offset", &rules->offset);

    numbers held;
    if (read_numbers(&from, "_FillValue", &held) || netcdf_default_fill(&from, &held))
        add_markers(&from, "_FillValue", &held);
    if (read_numbers(&from, "missing_value", &held))
        add_markers(&from, "missing_value", &held);
    add_limits(&from, "valid_range", 1);
    add_limits(&from, "valid_min", HS_MOST_MARKERS);
    add_limits(&from, "valid_max", 0);
    return !hs_failed(error);
}

bool hs_rules_add_markers(hid_t holder, const char *attribute, const hs_encoding *encoding, hs_rules *rules,
                          hs_error *error) {
    const reading from = {holder, "", encoding, rules, NULL, error};
    numbers held;
    if (read_numbers(&from, attribute, &held))
        add_markers(&from, attribute, &held);
    return !hs_failed(error);
}

h5sweep_type hs_working_type(const hs_encoding *encoding, const hs_rules *rules) {
    bool is_narrow = encoding->size <= 2 || (encoding->is_float && encoding->size <= 4 &&
                                             encoding->digits <= 23 && encoding->exponent_bits <= 8);
    return is_narrow && !rules->is_packed_in_double ? H5SWEEP_F32 : H5SWEEP_F64;
}

bool hs_may_be_missing(const hs_encoding *encoding, const hs_rules *rules) {
    return encoding->is_float || rules->has_missing_rule || !isfinite(rules->scale) ||
           !isfinite(rules->offset);
}
