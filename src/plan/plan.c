/* The search for a plan. Three choices shape one: the axes along which tiles hold whole signals, which saves
 * a stage its pass; the axis that the ranks split; and the number of workers. Each combination that is tried
 * gets its tiles from tiles.c, its spare memory spent by budget.c, and a time from cost.c, and the shortest
 * time wins.
 *
 * This is a greedy local search, and not an exhaustive one. It makes the shortest one, two, three... axes
 * whole, and then changes one axis of the best at a time. It splits only the few longest axes, and halves the
 * workers for as long as that helps. Where stages read neighbours along different axes, a tile needs the
 * product of their halos, so the search is repeated with a scratch file between them; and likewise after a
 * compressed source that the cache cannot hold, since tiles may have to cut across its chunks. A choice that
 * it misses costs time and never changes a result, since every plan gives the same bits. It does always try
 * the least that can work, which is one worker, with the smallest tiles and nothing whole that need not be.
 */
#include "plan/plan.h"

#include "plan/budget.h"
#include "plan/cost.h"
#include "plan/footprint.h"
#include "plan/tiles.h"

#include <math.h>
#include <string.h>

enum { MOST_SPLITS_TRIED = 4, LEAST_ELEMENTS_A_WORKER = 2048 };

/* Ties go to the earlier candidate, which has the more contiguous parts. */
static const double MARGIN = 0.98;

/* A scratch file also takes room on the disk, which the time does not show. */
static const double GAIN_FOR_SPILLING = 2;

typedef struct {
    hs_plan *best, *trial;
    double cost;
} search;

/* Whether a stage reads neighbours along another axis than the last one before it that reads any. */
static bool changes_halo_axis(const hs_chain *chain, int stage) {
    const hs_traits *traits = chain->stages[stage];
    int before = stage - 1;
    while (before >= 0 && !chain->stages[before]->reach.stride)
        before--;
    return before >= 0 && traits->reach.stride && !traits->gathering.rounds &&
           traits->axes != chain->stages[before]->axes;
}

static void list_passes(hs_plan *plan) {
    const hs_chain *chain = &plan->problem.chain;
    hs_pass next = {.origin = plan->problem.input};
    plan->pass_count = 0;
    if (plan->spills & HS_SPILLS_SOURCE) {
        plan->passes[plan->pass_count++] = (hs_pass){.keep = HS_ON_DISK};
        next.origin = HS_ON_DISK;
    }
    for (next.to = 0; next.to < chain->count; next.to++) {
        bool spills = (plan->spills & HS_SPILLS_BETWEEN_HALOS) && changes_halo_axis(chain, next.to),
             gathers = hs_plan_gathers(plan, next.to);
        if (!spills && !gathers)
            continue;
        hs_pass *pass = &plan->passes[plan->pass_count++];
        *pass = next;
        pass->gathers = gathers;
        if (spills) {
            pass->keep = next.origin = HS_ON_DISK;
            next.from = next.to;
        }
    }
    if (plan->top == chain->count)
        plan->passes[plan->pass_count++] = next;
}

/* Parts must end between the sink's chunks, and had better end between the source's. */
static void split_along(hs_plan *plan, int axis) {
    const hs_problem *problem = &plan->problem;
    int64_t length = hs_chain_shape(&problem->chain, plan->top).size[axis];
    int64_t chunk = problem->source_chunks.size[axis], sink_chunk = hs_sink_chunk(plan, axis);
    bool follows_source = !sink_chunk && chunk && hs_chain_thinning(&problem->chain, plan->top, axis) == 1 &&
                          length / chunk >= 4 * (int64_t)problem->ranks;
    plan->split_axis = axis;
    plan->granule = follows_source ? chunk : hs_max(sink_chunk, 1);
    plan->granule_anchor = follows_source ? problem->source_chunks.anchor[axis] : 0;
    if (hs_has_axis(plan->whole_axes, axis)) {
        plan->granule = hs_max(length, 1);
        plan->granule_anchor = 0;
    }
    int64_t granules = hs_divide_up(length + plan->granule_anchor, plan->granule);
    plan->longest_part = hs_min(hs_divide_up(granules, problem->ranks) * plan->granule, length);
    for (int r = 0; problem->borders && r < problem->ranks; r++)
        plan->longest_part = hs_max(plan->longest_part, hs_plan_own(plan, r, plan->top).count[axis]);
}

/* Returns what a worker then takes. */
static hs_memory tile_all_passes(hs_plan *plan, hs_memory room) {
    for (hs_pass *pass = plan->passes; pass < plan->passes + plan->pass_count; pass++)
        hs_choose_tiles(plan, pass, room);
    return hs_worker_memory(plan);
}

/* One pass may have the largest tile and another the most records, so passes that each fit may not together.
 * The smallest tiles must. */
static void fit_passes_together(hs_plan *plan, hs_memory worker_room) {
    for (hs_memory room = worker_room, need;
         !hs_memory_fits(need = tile_all_passes(plan, room), worker_room);) {
        room.host *= need.host > worker_room.host ? 0.9 : 1;
        room.device *= need.device > worker_room.device ? 0.9 : 1;
    }
}

/* Finishes the plan for its workers, axes and parts, and returns its cost: infinite where it does not fit. */
static double complete(hs_plan *plan) {
    list_passes(plan);
    hs_memory least_worker = tile_all_passes(plan, (hs_memory){0});
    hs_budget_choose_halos(plan, least_worker);
    hs_memory worker_room = hs_memory_add((hs_memory){0}, 1.0 / plan->workers, hs_budget_for_workers(plan));
    if (!hs_memory_fits(least_worker, worker_room))
        return INFINITY;
    fit_passes_together(plan, worker_room);
    hs_budget_spend_rest(plan);
    return hs_plan_cost(plan) * (plan->spills ? GAIN_FOR_SPILLING : 1);
}

/* For a small array, trying many workers would take longer than the job. */
static int most_workers(const hs_problem *problem) {
    int64_t useful = 1 + hs_shape_volume(&problem->chain.source.shape) / LEAST_ELEMENTS_A_WORKER;
    return problem->input == HS_NOWHERE ? problem->workers : (int)hs_min(problem->workers, useful);
}

static void try_worker_counts(search *found) {
    hs_plan *plan = found->trial;
    double earlier = INFINITY;
    for (plan->workers = most_workers(&plan->problem); plan->workers >= 1; plan->workers /= 2) {
        double cost = complete(plan);
        if (cost > earlier)
            return;
        earlier = cost;
        if (cost < MARGIN * found->cost) {
            memcpy(found->best, plan, offsetof(hs_plan, passes) + (size_t)plan->pass_count * sizeof(hs_pass));
            found->cost = cost;
        }
    }
}

/* Of the axes in `among`, which is not empty. */
static int extreme_axis(const hs_shape *shape, hs_axis_set among, bool longest) {
    int chosen = __builtin_ctz(among);
    for (int a = chosen + 1; a < shape->axes; a++)
        if (hs_has_axis(among, a) &&
            (longest ? shape->size[a] > shape->size[chosen] : shape->size[a] <= shape->size[chosen]))
            chosen = a;
    return chosen;
}

static hs_axis_set splits_to_try(const hs_plan *plan, bool has_choice) {
    const hs_problem *problem = &plan->problem;
    if (problem->borders)
        return hs_axis_alone(problem->given_axis);
    const hs_shape *shape = &problem->chain.source.shape;
    hs_axis_set free_axes = hs_all_axes(shape->axes) & ~plan->whole_axes, splits = 0;
    /* Where every axis must be whole, the first rank does all. */
    if (problem->ranks == 1 || (!free_axes && !has_choice))
        return hs_axis_alone(0);
    for (int tried = 0; tried < MOST_SPLITS_TRIED && splits != free_axes; tried++)
        splits |= hs_axis_alone(extreme_axis(shape, free_axes & ~splits, true));
    return splits;
}

static void try_whole_axes(search *found, hs_axis_set required, hs_axis_set chosen) {
    hs_plan *plan = found->trial;
    int last = plan->problem.chain.count - 1;
    plan->whole_axes = required | chosen;
    plan->top = last + 1;
    if (last >= 0 && plan->problem.chain.stages[last]->gathering.is_result && hs_plan_gathers(plan, last))
        plan->top = last;
    hs_axis_set splits = splits_to_try(plan, chosen != 0);
    for (int axis = 0; axis < HS_MAX_AXES; axis++)
        if (hs_has_axis(splits, axis)) {
            split_along(plan, axis);
            try_worker_counts(found);
        }
}

/* Returns the axes that may be whole, and adds those that must be to `required`. */
static hs_axis_set find_candidates(const hs_problem *problem, hs_axis_set *required) {
    const hs_chain *chain = &problem->chain;
    hs_axis_set candidates = 0;
    for (int s = 0; s < chain->count; s++) {
        const hs_traits *stage = chain->stages[s];
        if (s < chain->count - 1 || !stage->gathering.is_result)
            *required |= hs_chain_replaced_axes(chain, s);
        if (stage->gathering.rounds && !stage->gathering.is_never_whole &&
            stage->axes != hs_all_axes(hs_chain_form(chain, s)->shape.axes) &&
            hs_chain_signal_length(chain, s) > 0)
            candidates |= stage->axes;
    }
    return candidates & ~*required & ~(problem->borders ? hs_axis_alone(problem->given_axis) : 0);
}

static void try_axes(search *found) {
    const hs_problem *problem = &found->trial->problem;
    hs_shape shape = hs_chain_shape(&problem->chain, 0);
    hs_axis_set required = 0, candidates = find_candidates(problem, &required);
    try_whole_axes(found, required, 0);
    for (hs_axis_set whole = 0; whole != candidates;) {
        whole |= hs_axis_alone(extreme_axis(&shape, candidates & ~whole, false));
        try_whole_axes(found, required, whole);
    }
    for (int a = 0; a < shape.axes && isfinite(found->cost) && __builtin_popcount(candidates) > 1; a++)
        if (hs_has_axis(candidates, a))
            try_whole_axes(found, required, (found->best->whole_axes & ~required) ^ hs_axis_alone(a));
}

static unsigned useful_spills(const hs_problem *problem) {
    const hs_chain *chain = &problem->chain;
    hs_box source = hs_shape_box(&chain->source.shape);
    bool may_decode_again = problem->input == HS_NOWHERE && problem->is_filtered && chain->count > 0 &&
                            (double)hs_chain_bytes(chain, 0, &source) > problem->cap.host / 2;
    unsigned useful = may_decode_again ? HS_SPILLS_SOURCE : 0;
    for (int s = 0; s < chain->count; s++)
        useful |= changes_halo_axis(chain, s) ? HS_SPILLS_BETWEEN_HALOS : 0;
    return useful;
}

bool hs_plan_make(hs_plan *plan, const hs_problem *problem) {
    hs_plan trial;
    memset(&trial, 0, offsetof(hs_plan, passes));
    trial.problem = *problem;
    search found = {plan, &trial, INFINITY};
    try_axes(&found);
    unsigned useful = problem->may_spill && isfinite(found.cost) ? useful_spills(problem) : 0;
    for (trial.spills = useful; trial.spills; trial.spills = (trial.spills - 1) & useful)
        try_axes(&found);
    return isfinite(found.cost);
}
