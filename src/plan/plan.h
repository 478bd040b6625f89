/* Turns a chain into passes, the ranks' parts and tiles that fit the memory caps. A plan depends on its
 * problem alone, so all ranks make the same one, and it says nothing about the bits of the result. */
#ifndef HS_PLAN_PLAN_H
#define HS_PLAN_PLAN_H

#include "base/stored.h"
#include "plan/chain.h"
#include "plan/grid.h"

/* Bytes of one rank. Doubles, because a candidate plan may ask for more than 2^64. */
typedef struct {
    double host, device;
} hs_memory;

typedef enum { HS_NOWHERE, HS_ON_HOST, HS_ON_DEVICE, HS_ON_DISK } hs_place;

/* Zeros describe the reference card, an H100 that one rank has to itself. */
typedef struct {
    double slowness, double_slowness; /* How many times longer it takes for most work, and for doubles. */
    double sharers;
} hs_card;

typedef struct {
    hs_chain chain;
    int ranks;
    int workers;           /* The most threads that a rank can use. */
    int cores;             /* That they share, or 0 for one each. */
    bool has_gpu, has_cpu; /* Whether some rank computes there. */
    hs_card card;
    bool verify;
    bool refuses_missing; /* --nan error, for which the host looks at every tile. */
    bool skips_tiles;     /* As a resumed job does, so that no level can be kept. */
    bool may_spill;       /* A level may go to a scratch file. */
    hs_memory cap;
    double held_bytes;    /* Of the host's cap, what source and sink hold anyway. */
    size_t least_scratch; /* Of a queue. */

    /* Where the first and last level lie, if they are arrays in memory. */
    hs_place input, output;

    /* Where set, rank r holds the input from borders[r] to below borders[r + 1] along `given_axis`.
     * Otherwise each rank can get at all of the input. */
    const int64_t *borders;
    int given_axis;

    /* Of an element as it is stored, where the source can hand those over; or 0. */
    size_t stored_bytes;
    bool is_verbatim; /* They are the values. */
    bool is_deflated; /* It can hand over deflated chunks too. */

    hs_tiling source_chunks; /* Sizes of 0 where there are none. */
    bool is_filtered, is_remote;
    size_t chunk_bytes; /* Of the cache, for one chunk. */

    /* The inputs follow each other along `joined_axis`, with this mean length. */
    int joined_axis;
    double input_length, most_open_inputs; /* The limit is 0 where there is none. */

    int64_t sink_chunk[HS_MAX_AXES]; /* In the axes of the last level; 0 where free. */
    bool is_sink_remote;
    bool has_shard_for_each_part;
    size_t io_bytes; /* What source, sink and sender hold for each worker. */
} hs_problem;

/* What the device gets from the source. It makes values of stored elements, and those of deflated chunks. */
typedef enum { HS_AS_VALUES, HS_AS_ELEMENTS, HS_AS_CHUNKS } hs_intake;

typedef struct {
    size_t elements;
    hs_chunk_room room;
} hs_intake_layout;

/* How a pass divides a worker's memory. Each size is a multiple of HS_ALIGNMENT. */
typedef struct {
    /* A stage that is not in place reads one of these and writes the other. The pass ends in the first. */
    size_t values[2];
    size_t operands;  /* A tile's entries and second operands, for all stages. */
    size_t spare;     /* For the halves of a region that wraps, and for making lines of scattered signals. */
    size_t workspace; /* For any one stage. */
    size_t scratch;   /* What any one stage would like of the queue's. */
    hs_intake_layout intake;
} hs_worker_layout;

enum { HS_ALIGNMENT = 256 };

/* Takes level `from` through the stages up to level `to`, tile by tile. */
typedef struct {
    int from, to;
    hs_place origin; /* Where level `from` is kept or given; nowhere if it is read from the source. */
    hs_intake intake;
    double core_share; /* Of the chunks, what the cores inflate although the card could. */
    bool gathers;      /* For stage `to`. Otherwise level `to` goes to the disk, or is the output. */
    hs_place keep;     /* Where level `to` stays, so that later passes and rounds begin there. */
    hs_tiling tiling;  /* Of level `to`. */

    /* The kernels work on arrays where they lie, so a rank's part is one tile. Only `rim` positions at each
     * end of the split axis are tiles of their own, to be copied together with their halos. */
    bool is_direct;
    int64_t rim;

    hs_worker_layout layout;
    hs_shape widest_input;  /* That a tile reads of level `from`. */
    double tile_work;       /* Of the stages, in nanoseconds. */
    int64_t column_records; /* The most that a gathered tile adds to. */
    int64_t batch_columns;  /* How many columns of such tiles have their records in memory at once. */
    double cost;            /* For comparing plans. */
} hs_pass;

/* Which levels go to the disk. */
typedef enum {
    HS_SPILLS_BETWEEN_HALOS = 1, /* Those where one stage's halos would multiply another's. */
    HS_SPILLS_SOURCE = 2         /* The decoded source, whose chunks many tiles would each decode. */
} hs_spills;

typedef struct {
    hs_problem problem;
    hs_axis_set whole_axes; /* Along these, tiles hold whole signals. */
    unsigned spills;        /* A set of hs_spills. */

    /* Each rank owns a run of level `top` along this axis, in whole granules. That is the last level, unless
     * the last stage gathers its result. */
    int top, split_axis;
    int64_t granule, granule_anchor, longest_part;

    int workers;
    size_t cache_bytes;
    bool exchanges_source_halos; /* Otherwise each rank reads its own. */
    hs_memory peak;
    int pass_count;
    hs_pass passes[HS_MAX_PASSES];
} hs_plan;

static inline bool hs_reads_source(const hs_pass *pass) {
    return pass->origin == HS_NOWHERE;
}

static inline bool hs_card_can_decode(const hs_problem *problem) {
    return !problem->has_cpu && problem->stored_bytes > 0 && (problem->is_deflated || !problem->is_verbatim);
}

/* False where nothing fits the caps. A stage whose result feeds another gets whole signals in each tile. */
bool hs_plan_make(hs_plan *plan, const hs_problem *problem);

/* Whether a stage that needs whole signals finds them in each tile, and so has no pass of its own. */
bool hs_plan_is_whole(const hs_plan *plan, int stage);

/* Whether a stage needs whole signals, and does not find them there. */
bool hs_plan_gathers(const hs_plan *plan, int stage);

/* Whether the signals of a stage that gathers run through several ranks. */
bool hs_plan_is_shared(const hs_plan *plan, int stage);

/* Whether each rank gets just its own part of an output array, where it has just its own of the input. */
bool hs_chain_keeps_parts(const hs_chain *chain);

/* Where a border between two parts of the input lies at a later level. */
int64_t hs_chain_border(const hs_chain *chain, int level, int axis, int64_t border);

/* A rank's part of a level, and the region of it that the rank's share of the result is computed from. */
hs_box hs_plan_own(const hs_plan *plan, int rank, int level);
hs_box hs_plan_needed(const hs_plan *plan, int rank, int level);

/* A pass's tiles within a rank's part of level `to`. Under a rim, some may be empty. */
int64_t hs_pass_tile_count(const hs_pass *pass, const hs_grid *grid);
hs_box hs_pass_tile(const hs_plan *plan, const hs_pass *pass, const hs_grid *grid, int64_t number);

#endif
