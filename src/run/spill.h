/* A level that a rank keeps in a scratch file of its own, which holds its part with the halos. */
#ifndef HS_RUN_SPILL_H
#define HS_RUN_SPILL_H

#include "run/tile.h"

/* The pass that makes the level, as `run->kept`. Collective, with one outcome. */
bool hs_spill(hs_execution *run, hs_error *error);

/* Reads the walk's region of such a level into host memory. */
bool hs_spill_read(const hs_walk *walk, const hs_slab *slab, void *values);

/* Collective. Whether the disk has room for what the schedule spills, beside the output. A warning says why
 * not. */
bool hs_spill_has_room(const hs_schedule *schedule, const char *beside, const hs_ranks *ranks,
                       hs_notes *notes);

#endif
