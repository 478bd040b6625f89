/* All that the planner knows of a stage: plain data, which a step fills in. Zeros describe a stage that takes
 * each element by itself. */
#ifndef HS_PLAN_TRAITS_H
#define HS_PLAN_TRAITS_H

#include "base/box.h"
#include "base/values.h"

/* A step may become two stages, and the input and output may each need one of their own. */
enum { HS_MAX_STEPS = 32, HS_MAX_STAGES = 2 * HS_MAX_STEPS + 4, HS_MAX_PASSES = HS_MAX_STAGES + 2 };

/* A level as the engine sees it. A level with fewer axes than a later one gets more of length 1. */
typedef struct {
    hs_shape shape;
    size_t element_bytes;
    bool holds_values; /* And not stored bytes or the rows of a table. */
    h5sweep_type type;
    bool is_packed; /* The values are integers of `element_bytes`; see hs_packing. */
} hs_form;

/* For a stage that looks at neighbours along its one axis. Output o reads the inputs from o * stride - before
 * to o * stride + after, with after >= stride - 1. The last output also reads all that is left. */
typedef struct {
    int64_t stride; /* 0 where the stage looks at no neighbours. */
    int64_t before, after;
    h5sweep_boundary boundary;

    /* Above 0, an output reads all that the outputs of its block do. Blocks start at multiples of this. */
    int64_t block;

    /* Where set, output o reads the inputs from starts[o] to below starts[o + 1]. `stride` is then the most
     * that any reads. */
    const int64_t *starts;
} hs_reach;

/* For a stage that must see the whole of each signal. Where a tile holds whole signals, one call does all.
 * Otherwise a pass gathers integer records, which add up in any order, and each record becomes an entry. */
typedef struct {
    int rounds; /* 1 if the data is gathered just once, or else how often it usually is; 0 for other stages.
                 */
    int64_t groups; /* Records for each signal, or 0 for one. More than one need a single axis. */

    /* The first `key_words` of a record combine by their unsigned maximum, and the others by addition. */
    int record_words, key_words;
    size_t progress_bytes; /* What one round leaves to the next, for each record. */
    size_t entry_bytes;
    int64_t overlap; /* Positions after a tile that gathering also reads. Only for a result of one round. */

    bool is_result;      /* The entries are the output, and are not applied to the input. */
    bool is_never_whole; /* There is no call for whole signals. */
    bool
        sets_state; /* `finish` of its one record also leaves something in the state, such as for the sink. */

    /* For --verify: long doubles for each record. The first `plain_keys` combine by their maximum. */
    int plain_words, plain_keys;
} hs_gathering;

typedef enum { HS_APPLY, HS_APPLY_WHOLE, HS_GATHER } hs_use;

typedef struct {
    hs_use use;
    h5sweep_type type;
    hs_lines lines;      /* Of the input. */
    int64_t out_length;  /* Of the output's lines. */
    bool on_gpu;         /* Only the work and the scratch may depend on this. */
    bool has_gpu;        /* Some rank has one. The workspace must then do for both kinds of device. */
    double scratch_room; /* The most that is to be had. */
} hs_cost_query;

typedef struct {
    double work;      /* Nanoseconds of one core or an H100, beyond moving the data. */
    size_t workspace; /* Device memory that the call needs. Fewer or shorter lines never need more. */
    size_t scratch;   /* Of the queue, which only makes kernels faster. */
} hs_cost;

typedef struct {
    hs_form out;
    hs_axis_set axes; /* A signal runs along these. With several but not all, a stage is in place or makes a
                         result. */
    hs_reach reach;
    hs_gathering gathering;
    bool is_in_place; /* The output may take the input's memory. */

    /* A second operand has one element for each position along `operand_axes`. */
    size_t operand_bytes;
    hs_axis_set operand_axes;

    /* A pure function of its arguments; or NULL where moving the data is all. */
    hs_cost (*cost)(const void *state, const hs_cost_query *query);
    const void *state;

    /* Where the least memory of the stage is large: how to need less, for the error that says so; or NULL. */
    const char *way_out;
} hs_traits;

/* The first of a stage's axes, which is the only one where it has a reach or groups. */
static inline int hs_first_axis(const hs_traits *stage) {
    return stage->axes ? __builtin_ctz(stage->axes) : HS_NO_AXIS;
}

/* Only a stage with one axis is told where along it a tile lies. */
static inline bool hs_uses_positions(const hs_traits *stage) {
    return __builtin_popcount(stage->axes) == 1;
}

static inline int64_t hs_group_count(const hs_traits *stage) {
    return hs_max(stage->gathering.groups, 1);
}

#endif
