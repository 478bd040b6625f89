#include "io/coordinates/statements.h"

#include "base/memory.h"
#include "io/h5/attributes.h"
#include "io/h5/boxes.h"
#include "io/h5/other_files.h"
#include "io/h5/paths.h"
#include "io/h5/scales.h"
#include "io/text/parsing.h"
#include "io/text/path.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* Reads a dataset of one element. */
static bool read_single(hid_t dataset, hid_t type, void *element) {
    hid_t space = H5Dget_space(dataset);
    bool is_single = H5Sget_simple_extent_npoints(space) == 1;
    hs_h5_drop(space);
    return is_single && hs_h5_check_other_files(dataset, NULL, &(hs_error){0}) &&
           H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, element) >= 0;
}

static char *read_dataset_text(hid_t dataset, hs_error *error) {
    hid_t type = H5Dget_type(dataset);
    char *text = NULL, *held = NULL;
    if (H5Tis_variable_str(type) > 0) {
        if (read_single(dataset, type, &held) && held)
            text = hs_copy_text(held, error);
        H5free_memory(held);
    } else if (H5Tget_class(type) == H5T_STRING && (text = hs_alloc(H5Tget_size(type) + 1, 1, error)) &&
               !read_single(dataset, type, text)) {
        free(text);
        text = NULL;
    }
    hs_h5_drop(type);
    return text;
}

static void let_go_of_strings(hs_statement *statement, hs_error *error) {
    statement->exists = statement->object >= 0;
    if (!statement->exists || statement->attribute || H5Iget_type(statement->object) != H5I_DATASET)
        return;
    hid_t type = H5Dget_type(statement->object);
    if (H5Tget_class(type) == H5T_STRING) {
        statement->content = read_dataset_text(statement->object, error);
        hs_h5_drop(statement->object);
        statement->object = H5I_INVALID_HID;
    }
    hs_h5_drop(type);
}

hid_t hs_statement_open(const hs_statements *found, const hs_statement *statement) {
    if (statement->object >= 0)
        return H5Iinc_ref(statement->object) >= 0 ? statement->object : H5I_INVALID_HID;
    if (!statement->exists)
        return H5I_INVALID_HID;
    return statement->path ? H5Oopen(found->dataset, statement->path, H5P_DEFAULT)
                           : hs_h5_open_scale(found->dataset, statement->axis, 0);
}

static void clear(hs_statement *statement) {
    hs_h5_drop(statement->object);
    free(statement->content);
    free(statement->path);
    free(statement->attribute);
}

static char *fill_in(const char *pattern, int length, const char *name, hs_error *error) {
    const char *mark = name ? memmem(pattern, (size_t)length, "%s", 2) : NULL;
    if (!mark)
        return hs_format(error, "%.*s", length, pattern);
    int before = (int)(mark - pattern);
    return hs_format(error, "%.*s%s%.*s", before, pattern, name, length - before - 2, mark + 2);
}

static hs_statement locate(hs_statements *found, const char *place, const char *name) {
    hs_statement at = {.object = H5I_INVALID_HID};
    if (!place)
        return at;
    const char *sign = strchrnul(place, '@');
    /* Most places are attributes that the dataset lacks, and there may be thousands of inputs. */
    if (sign == place && !name && !hs_h5_has_attribute(found->dataset, sign + 1) && !strchr(sign, '*'))
        return at;
    char *object = fill_in(place, (int)(sign - place), name, found->error);
    if (*sign)
        at.attribute = fill_in(sign + 1, (int)strlen(sign + 1), name, found->error);
    if (object && *object)
        at.path = hs_tidy_path(hs_path_beside(found->path, object, found->error), true);
    free(object);
    if (hs_failed(found->error))
        return at;
    bool is_pattern = *sign && sign[strlen(sign) - 1] == '*';
    /* Asking is quicker than a call that fails. */
    if (at.attribute && !is_pattern
            ? H5Aexists_by_name(found->dataset, at.path ? at.path : ".", at.attribute, H5P_DEFAULT) > 0
            : !at.path || H5Lexists(found->dataset, at.path, H5P_DEFAULT) > 0)
        at.object = at.path                           ? H5Oopen(found->dataset, at.path, H5P_DEFAULT)
                    : H5Iinc_ref(found->dataset) >= 0 ? found->dataset
                                                      : H5I_INVALID_HID;
    return at;
}

static void add(hs_statements *found, hs_statement statement) {
    hs_statement *items = hs_resize(found->items, found->count + 1, sizeof *items, found->error);
    if (!items) {
        clear(&statement);
        return;
    }
    let_go_of_strings(&statement, found->error);
    statement.convention = found->convention;
    found->items = items;
    items[found->count++] = statement;
}

static bool fits_axis(const hs_statements *found, const hs_statement *statement) {
    hs_shape shape;
    if (statement->axis < 0 || !hs_h5_read_shape(statement->object, &shape, &(hs_error){0}) ||
        shape.axes != 1)
        return false;
    return statement->role == HS_VALUES || shape.size[0] == found->shape.size[statement->axis];
}

void hs_state(hs_statements *found, hs_entry entry, const char *name) {
    hs_statement statement = locate(found, entry.place, name);
    statement.role = entry.role;
    statement.axis = entry.axis;
    statement.text = entry.text;
    if (entry.role == HS_LIST_ATTRIBUTE && !statement.attribute)
        statement.attribute = hs_copy_text(entry.place + 1, found->error);
    bool is_list = hs_runs_along(&statement) && statement.object >= 0;
    if (is_list && H5Iget_type(statement.object) != H5I_DATASET) {
        clear(&statement);
        return;
    }
    /* It still belongs to the dataset, as NWB's electrodes do to a series with no axis for channels. */
    if (is_list && !fits_axis(found, &statement))
        statement.axis = HS_NO_AXIS;
    /* Absent values show where a list would go. */
    if (statement.object >= 0 || entry.text || entry.role == HS_VALUES)
        add(found, statement);
    else
        clear(&statement);
}

void hs_state_scale(hs_statements *found, int axis, hid_t scale) {
    add(found, (hs_statement){.role = HS_VALUES, .axis = axis, .object = scale});
}

char *hs_text_at(hs_statements *found, const char *place, const char *name) {
    hs_statement statement = locate(found, place, name);
    let_go_of_strings(&statement, found->error);
    char *text = hs_statement_text(&statement, found->error);
    clear(&statement);
    return text;
}

static bool applies(hs_statements *found) {
    const hs_convention *convention = found->convention;
    if (convention->dataset && strcmp(convention->dataset, hs_base_name(found->path)) != 0)
        return false;
    bool is_marked = !convention->marks[0];
    for (size_t m = 0; !is_marked && m < sizeof convention->marks / sizeof *convention->marks; m++) {
        hs_statement mark = locate(found, convention->marks[m], NULL);
        is_marked = mark.object >= 0;
        clear(&mark);
    }
    return is_marked;
}

static bool is_known_as(const hs_known_axis *known, const char *name) {
    for (size_t n = 0; name && n < sizeof known->names / sizeof *known->names && known->names[n]; n++)
        if (strcasecmp(known->names[n], name) == 0)
            return true;
    return false;
}

/* Names decide first. The other axes take their usual number or, where a name has taken that, the next. */
static void place_axes(hs_statements *found, int *placed) {
    const hs_known_axis *known = found->convention->axes;
    hs_axis_set taken = 0;
    for (int k = 0; k < HS_MOST_KNOWN_AXES; k++)
        placed[k] = HS_NO_AXIS;
    for (int a = 0; known[0].names[0] && a < found->shape.axes; a++) {
        char *name = hs_h5_axis_name(found->dataset, a, found->error);
        for (int k = 0; k < HS_MOST_KNOWN_AXES; k++)
            if (placed[k] == HS_NO_AXIS && is_known_as(&known[k], name)) {
                placed[k] = a;
                taken |= hs_axis_alone(a);
            }
        free(name);
    }
    for (int k = 0; k < HS_MOST_KNOWN_AXES && known[k].names[0]; k++) {
        for (int i = 0; placed[k] == HS_NO_AXIS && i < found->shape.axes; i++) {
            int a = (known[k].usual + i) % found->shape.axes;
            placed[k] = hs_has_axis(taken, a) ? HS_NO_AXIS : a;
        }
        if (placed[k] == HS_NO_AXIS)
            continue;
        taken |= hs_axis_alone(placed[k]);
        if (!found->alias[placed[k]])
            found->alias[placed[k]] = hs_copy_text(known[k].names[0], found->error);
    }
}

static void read_table(hs_statements *found) {
    const hs_convention *convention = found->convention;
    int placed[HS_MOST_KNOWN_AXES];
    place_axes(found, placed);
    for (size_t e = 0; e < convention->entry_count; e++) {
        hs_entry entry = convention->entries[e];
        entry.axis = entry.axis < 0 ? entry.axis : placed[entry.axis];
        hs_state(found, entry, NULL);
    }
    if (convention->find)
        convention->find(found);
}

bool hs_statements_find(hs_statements *found, hid_t dataset, const hs_shape *shape, hs_error *error) {
    *found = (hs_statements){.dataset = dataset, .path = hs_h5_object_path(dataset, error), .error = error};
    if (shape)
        found->shape = *shape;
    else
        hs_h5_read_shape(dataset, &found->shape, error);
    for (size_t c = 0; !hs_failed(error) && (found->convention = hs_conventions[c]); c++)
        if (applies(found))
            read_table(found);
    return !hs_failed(error);
}

void hs_statements_free(hs_statements *found) {
    for (size_t s = 0; s < found->count; s++)
        clear(&found->items[s]);
    for (int a = 0; a < HS_MAX_AXES; a++)
        free(found->alias[a]);
    free(found->items);
    free(found->path);
    *found = (hs_statements){0};
}

const hs_statement *hs_statement_for(const hs_statements *found, const hs_convention *convention,
                                     hs_role role, int axis) {
    for (size_t s = 0; s < found->count; s++) {
        const hs_statement *statement = &found->items[s];
        if (statement->role == role && statement->axis == axis && (statement->exists || statement->text) &&
            (!convention || statement->convention == convention))
            return statement;
    }
    return NULL;
}

char *hs_statement_text(const hs_statement *statement, hs_error *error) {
    if (!statement)
        return NULL;
    char *text = statement->attribute && statement->object >= 0
                     ? hs_h5_text_attribute(statement->object, statement->attribute, 0, error)
                     : NULL;
    const char *otherwise = statement->content ? statement->content : statement->text;
    return text || !otherwise ? text : hs_copy_text(otherwise, error);
}

bool hs_statement_number(const hs_statement *statement, long double *number) {
    if (!statement)
        return false;
    char *text = hs_statement_text(statement, &(hs_error){0});
    if (text) {
        double parsed = 0;
        hs_number_form form = hs_parse_number(text, strlen(text), &parsed);
        free(text);
        *number = parsed;
        return form == HS_WHOLE_NUMBER || form == HS_REAL_NUMBER;
    }
    if (!statement->attribute)
        return read_single(statement->object, H5T_NATIVE_LDOUBLE, number);
    hid_t attribute = hs_h5_attribute_length(statement->object, statement->attribute) == 1
                          ? hs_h5_open_attribute(statement->object, statement->attribute)
                          : H5I_INVALID_HID;
    bool is_read = attribute >= 0 && H5Aread(attribute, H5T_NATIVE_LDOUBLE, number) >= 0;
    hs_h5_drop(attribute);
    return is_read;
}
