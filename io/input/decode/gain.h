/* What NWB and ODIM multiply stored values by, and add to them, to make physical ones. */
#ifndef HS_IO_INPUT_DECODE_GAIN_H
#define HS_IO_INPUT_DECODE_GAIN_H

#include "io/input/decode/convert.h"

/* Most gains become part of the rules. One that differs between channels, or comes on top of CF packing, is
 * left for hs_gain_apply. Starts zeroed. */
typedef struct {
    bool is_given;
    double *scales; /* To free(). NULL where the rules do all. */
    int axis;       /* That they follow; negative where there is just one. */
    int64_t count;
    double offset;
} hs_gain;

/* Adds to the dataset's CF rules. Call it between hs_h5_enter and hs_h5_leave. */
bool hs_gain_read(hid_t dataset, const hs_encoding *encoding, const hs_shape *shape, hs_rules *rules,
                  hs_gain *gain, hs_error *error);

/* Call these, and those for ODIM, between hs_h5_enter and hs_h5_leave too. */
bool hs_has_nwb_gain(hid_t dataset);
bool hs_has_channel_conversion(hid_t dataset);

/* ODIM's groups `what`, beside a dataset and one level up. Negative where there is none. */
typedef struct {
    hid_t own, above;
} hs_odim;

hs_odim hs_odim_open(hid_t dataset);
void hs_odim_close(hs_odim odim);

/* The nearer one that has the attribute, or negative. */
hid_t hs_odim_holder(hs_odim odim, const char *attribute);

/* Changes the target's values in place. */
void hs_gain_apply(const hs_gain *gain, const hs_subset *subset, const hs_target *target);

#endif
