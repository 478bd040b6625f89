#include "io/input/conventions.h"

#include "io/h5/attributes.h"
#include "io/h5/scales.h"
#include "io/input/decode/gain.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LIST_SIZE = 512 };

enum { NWB = 1, ODIM = 2 };

typedef struct {
    const char *name;
    double neutral; /* The value that changes nothing. */
    int physical;   /* The conventions under which --physical applies it. */
} unapplied;

/* From NWB, NeXus, ODIM, HDF-EOS and ocean-colour products. */
static const unapplied attributes[] = {
    {"conversion", 1, NWB}, {"scaling_factor", 1, 0}, {"gain", 1, ODIM},         {"ScaleFactor", 1, 0},
    {"Slope", 1, 0},        {"slope", 1, 0},          {"offset", 0, NWB | ODIM}, {"Offset", 0, 0},
    {"Intercept", 0, 0},    {"intercept", 0, 0},      {"nodata", NAN, ODIM},     {"undetect", NAN, ODIM},
    {"FillValue", NAN, 0},  {"MissingValue", NAN, 0}, {"fill_value", NAN, 0},
};

static void list_if_set(hid_t object, const unapplied *attribute, char list[LIST_SIZE]) {
    double value = 0;
    size_t used = strlen(list);
    if (object >= 0 && hs_h5_number_attribute(object, attribute->name, &value) &&
        value != attribute->neutral && !isnan(value))
        snprintf(list + used, LIST_SIZE - used, "%s%s", used ? ", " : "", attribute->name);
}

static void note_attributes(hid_t dataset, const char *name, bool is_physical, hs_notes *notes) {
    char others[LIST_SIZE] = "", gains[LIST_SIZE] = "";
    const bool is_nwb = hs_has_nwb_gain(dataset);
    const hs_odim odim = hs_odim_open(dataset);
    for (const unapplied *at = attributes; at < attributes + sizeof attributes / sizeof *attributes; at++) {
        list_if_set(dataset, at, is_nwb && at->physical & NWB ? gains : others);
        if (!is_nwb && at->physical & ODIM)
            list_if_set(hs_odim_holder(odim, at->name), at, gains);
    }
    hs_odim_close(odim);
    if (hs_has_channel_conversion(dataset))
        snprintf(gains + strlen(gains), LIST_SIZE - strlen(gains), "%schannel_conversion",
                 *gains ? ", " : "");
    if (*others)
        hs_note(notes, H5SWEEP_NOTE,
                "%s has attributes outside the CF conventions, which are not applied: %s", name, others);
    if (*gains && !is_physical)
        hs_note(notes, H5SWEEP_NOTE,
                "%s is read as stored; these of %s are not applied without --physical: %s", name,
                is_nwb ? "NWB" : "ODIM", gains);
}

bool hs_is_matlab_empty(hid_t dataset) {
    double flag = 0;
    return hs_h5_number_attribute(dataset, "MATLAB_empty", &flag) && flag != 0;
}

bool hs_is_matlab_text(hid_t dataset) {
    return hs_h5_attribute_is(dataset, "MATLAB_class", "char");
}

static void note_matlab(hid_t dataset, const char *name, hs_notes *notes) {
    if (hs_is_matlab_empty(dataset))
        hs_note(notes, H5SWEEP_NOTE, "%s is an empty MATLAB array", name);
    else if (hs_is_matlab_text(dataset))
        hs_note(notes, H5SWEEP_WARNING, "%s is MATLAB text (char); its values are character codes", name);
    else if (hs_h5_has_attribute(dataset, "MATLAB_class"))
        hs_note(notes, H5SWEEP_NOTE, "the axes of %s are in the reverse of MATLAB's order", name);
}

void hs_note_conventions(hid_t dataset, const char *name, bool is_physical, hs_notes *notes) {
    note_attributes(dataset, name, is_physical, notes);
    if (hs_h5_is_bare_dimension(dataset))
        hs_note(notes, H5SWEEP_WARNING,
                "%s is a netCDF dimension without coordinates; its values mean nothing", name);
    note_matlab(dataset, name, notes);
}
