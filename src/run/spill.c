#include "run/spill.h"

#include "base/memory.h"
#include "base/runs.h"
#include "plan/overlap.h"

#include <math.h>

typedef struct {
    hs_execution *run;
    hs_box own;
    hs_grid tiles; /* Of the part with its halos. */
} spilling;

/* Between the file and a dense array that holds the walk's region. */
static bool transfer(const hs_walk *walk, const hs_slab *slab, char *values, hs_phase direction) {
    bool ok = true;
    hs_phase_begin(walk->self->timing, direction);
    hs_overlap overlap;
    hs_overlap_begin(&overlap, &slab->shape, &slab->own.box, &walk->region);
    for (hs_piece piece; ok && hs_overlap_next(&overlap, &piece);) {
        hs_runs runs = hs_runs_of(&piece.copy, piece.from_offset, piece.to_offset);
        do {
            char *at = values + (size_t)runs.to * slab->element_size;
            ok = direction == HS_READ ? hs_spool_get(slab->spool, runs.from, runs.length, at, walk->error)
                                      : hs_spool_put(slab->spool, runs.from, runs.length, at, walk->error);
        } while (ok && hs_runs_next(&runs));
    }
    hs_phase_end(walk->self->timing, direction, (size_t)hs_box_volume(&walk->region) * slab->element_size);
    return ok;
}

bool hs_spill_read(const hs_walk *walk, const hs_slab *slab, void *values) {
    return transfer(walk, slab, values, HS_READ);
}

static bool spill_box(const spilling *pass, int worker, const hs_box *box, hs_error *error) {
    const hs_slab *kept = &pass->run->kept;
    hs_box own;
    if (!hs_box_intersect(box, &pass->own, &own))
        own = (hs_box){.axes = box->axes};
    hs_walk walk;
    if (!hs_walk_begin(&walk, pass->run, worker, error) || !hs_walk_compute(&walk, &own, box))
        return false;
    void *values = hs_walk_fetch(&walk, kept);
    return values && transfer(&walk, kept, values, HS_WRITE);
}

/* A halo may wrap, and then so may a tile. */
static bool spill_tile(void *context, int worker, int64_t number, hs_error *error) {
    const spilling *pass = context;
    const hs_shape *shape = &pass->run->kept.shape;
    hs_box whole = hs_shape_box(shape), tile = hs_grid_tile(&pass->tiles, number);
    for (int a = 0; a < tile.axes; a++)
        tile.start[a] %= shape->size[a];
    bool ok = true;
    hs_overlap overlap;
    hs_overlap_begin(&overlap, shape, &whole, &tile);
    for (hs_piece piece; ok && hs_overlap_next(&overlap, &piece);)
        ok = spill_box(pass, worker, &piece.box, error);
    return ok;
}

bool hs_spill(hs_execution *run, hs_error *error) {
    const hs_ranks *ranks = &run->engine->comm->ranks;
    hs_slab *kept = &run->kept;
    *kept = hs_slab_of_level(run, run->pass->to, HS_ON_DISK);
    hs_box needed = hs_plan_needed(run->plan, ranks->rank, run->pass->to);
    spilling pass = {run, kept->own.box, hs_grid_of(&needed, &run->pass->tiling)};
    int64_t count = hs_box_volume(&needed);
    kept->own.box = needed;
    kept->spool = hs_spool_open(count, kept->element_size, count == 0, run->work->spill_beside, error);
    return ranks->agree(ranks, error) &&
           hs_pool_work(&run->engine->pool, spill_tile, &pass, hs_grid_count(&pass.tiles), error);
}

static double spilled_bytes(const hs_plan *plan, int rank) {
    double bytes = 0;
    for (const hs_pass *pass = plan->passes; pass < plan->passes + plan->pass_count; pass++) {
        hs_box needed = hs_plan_needed(plan, rank, pass->to);
        bytes +=
            pass->keep == HS_ON_DISK ? (double)hs_chain_bytes(&plan->problem.chain, pass->to, &needed) : 0;
    }
    return bytes;
}

/* This assumes the worst: that all ranks share one disk, and that the output does not compress. */
bool hs_spill_has_room(const hs_schedule *schedule, const char *beside, const hs_ranks *ranks,
                       hs_notes *notes) {
    bool spills = false;
    double bytes = 0;
    for (const hs_plan *plan = schedule->segments; plan < schedule->segments + schedule->count; plan++) {
        spills |= plan->spills;
        bytes = plan->spills ? fmax(bytes, spilled_bytes(plan, ranks->rank)) : bytes;
    }
    if (!spills)
        return true;
    const hs_chain *last = &schedule->segments[schedule->count - 1].problem.chain;
    hs_box output = hs_shape_box(&hs_chain_form(last, last->count)->shape);
    double all_bytes =
        bytes * ranks->size + (beside ? (double)hs_chain_bytes(last, last->count, &output) : 0);
    hs_error why = {0};
    hs_spool_check_room((int64_t)fmin(bytes, 0x1p62), all_bytes, beside, &why);
    if (ranks->agree(ranks, &why))
        return true;
    if (ranks->rank == 0)
        hs_note(
            notes, H5SWEEP_WARNING,
            "this job would be much faster with more --memory, or with %s of disk for each rank, but it %s",
            hs_spell_size(bytes).text, why.message);
    return false;
}
