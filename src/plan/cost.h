/* A rough model of time, good for ranking plans and for choosing between CPU and GPU. */
#ifndef HS_PLAN_COST_H
#define HS_PLAN_COST_H

#include "plan/plan.h"

/* One call of a stage, which takes a box like `in` to one like `out`. */
hs_cost hs_stage_cost(const hs_problem *problem, int stage, hs_use use, const hs_box *in, const hs_box *out,
                      double scratch_room);

/* Of a chunk's size, what its stream is taken to have. */
#define HS_USUAL_DEFLATED_SHARE 0.6

/* Of an element as a worker hands it to the device. */
static inline double hs_sent_element_bytes(const hs_problem *problem, const hs_pass *pass) {
    return (double)(pass->intake == HS_AS_VALUES ? hs_chain_form(&problem->chain, pass->from)->element_bytes
                                                 : problem->stored_bytes);
}

/* How many of the source's chunks a tile of this pass reads from, on average. */
double hs_chunks_touched(const hs_plan *plan, const hs_pass *pass);

/* The same for a tile that lies as badly as it can. */
double hs_most_chunks_touched(const hs_plan *plan, const hs_pass *pass);

/* Nanoseconds on the slowest rank, if each worker can cache `spare_bytes` more than one chunk. */
double hs_pass_cost(const hs_plan *plan, const hs_pass *pass, double spare_bytes);

/* Of the passes as they were last tiled, and of keeping levels between them. */
double hs_plan_cost(const hs_plan *plan);

/* The same with what no plan can change, which matters only between devices. */
double hs_plan_duration(const hs_plan *plan);

#endif
