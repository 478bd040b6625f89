#include "plan/schedule.h"

#include "base/memory.h"
#include "plan/cost.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Of the host's cap, for one result between two segments. */
static const double RESULT_SHARE = 0.125;

static const double NO_CAP = 0x1p60;

static double level_bytes(const hs_chain *chain, int level) {
    const hs_form *form = hs_chain_form(chain, level);
    return (double)hs_shape_volume(&form->shape) * (double)form->element_bytes;
}

static bool ends_segment(const hs_chain *chain, int stage, double most_bytes) {
    const hs_gathering *gathering = &chain->stages[stage]->gathering;
    if (!gathering->is_result || stage == chain->count - 1)
        return stage == chain->count - 1;
    return level_bytes(chain, stage + 1) <= most_bytes || gathering->is_never_whole ||
           hs_chain_signal_length(chain, stage) == 0;
}

/* The stages from `first` to below `end`. */
static hs_problem segment_of(const hs_problem *whole, int first, int end) {
    hs_problem problem = *whole;
    problem.chain = (hs_chain){.source = *hs_chain_form(&whole->chain, first), .count = end - first};
    for (int s = first; s < end; s++)
        problem.chain.stages[s - first] = whole->chain.stages[s];
    if (first > 0) {
        problem.input = HS_ON_HOST;
        problem.borders = NULL;
        problem.source_chunks = (hs_tiling){0};
        problem.stored_bytes = 0;
        problem.held_bytes += level_bytes(&whole->chain, first);
    }
    if (end < whole->chain.count) {
        problem.output = HS_ON_HOST;
        memset(problem.sink_chunk, 0, sizeof problem.sink_chunk);
        problem.held_bytes += level_bytes(&whole->chain, end);
    }
    return problem;
}

static bool plan_segments(hs_schedule *schedule, const hs_problem *problem, double most_bytes) {
    const hs_chain *chain = &problem->chain;
    int first = 0;
    schedule->count = 0;
    do {
        int end = first;
        while (end < chain->count && !ends_segment(chain, end++, most_bytes)) {
        }
        hs_problem segment = segment_of(problem, first, end);
        /* The source keeps its cache to the end. */
        segment.held_bytes += first ? (double)schedule->segments[0].cache_bytes : 0;
        if (!hs_plan_make(&schedule->segments[schedule->count++], &segment))
            return false;
        first = end;
    } while (first < chain->count);
    return true;
}

static bool fits(hs_schedule *schedule, const hs_problem *problem) {
    return plan_segments(schedule, problem, RESULT_SHARE * problem->cap.host) ||
           plan_segments(schedule, problem, -1);
}

/* Bisects `*cap`, which is one of the problem's, among the sizes that can be spelled. The bounds are fixed,
 * so the answer does not depend on the cap that was refused. */
static hs_size_text least_cap(hs_schedule *schedule, hs_problem *problem, double *cap) {
    double refused = 0, enough = 1024;
    for (*cap = enough; enough < NO_CAP && !fits(schedule, problem); *cap = enough *= 2)
        refused = enough;
    while ((*cap = hs_spelled_bytes((refused + enough) / 2)) < enough)
        *(fits(schedule, problem) ? &enough : &refused) = *cap;
    return hs_spell_size(enough);
}

/* That of the stage which reads the most at once, if it has one. */
static const char *way_out_of(const hs_chain *chain) {
    const char *way_out = NULL;
    int64_t widest = -1;
    for (int s = 0; s < chain->count; s++) {
        const hs_traits *stage = chain->stages[s];
        int64_t width =
            stage->reach.before + stage->reach.after + stage->reach.block + stage->gathering.overlap;
        if (width > widest) {
            widest = width;
            way_out = stage->way_out;
        }
    }
    return way_out;
}

static bool make_room(hs_schedule *schedule, const hs_problem *problem, hs_error *error) {
    size_t most_segments = 1;
    for (int s = 0; s < problem->chain.count - 1; s++)
        most_segments += problem->chain.stages[s]->gathering.is_result;
    hs_schedule_clear(schedule);
    return (schedule->segments = hs_resize(NULL, most_segments, sizeof(hs_plan), error)) != NULL;
}

double hs_estimate_seconds(const hs_problem *problem, hs_error *error) {
    hs_schedule schedule = {0};
    double nanoseconds = make_room(&schedule, problem, error) && fits(&schedule, problem) ? 0 : INFINITY;
    for (int i = 0; isfinite(nanoseconds) && i < schedule.count; i++)
        nanoseconds += hs_plan_duration(&schedule.segments[i]);
    hs_schedule_clear(&schedule);
    return 1e-9 * nanoseconds;
}

bool hs_schedule_make(hs_schedule *schedule, const hs_problem *problem, hs_error *error) {
    if (!make_room(schedule, problem, error))
        return false;
    if (fits(schedule, problem))
        return true;
    const char *way_out = way_out_of(&problem->chain), *joint = way_out ? "; " : "";
    way_out = way_out ? way_out : "";
    hs_problem eased = *problem;
    eased.cap.device = NO_CAP;
    if (!fits(schedule, &eased))
        return hs_fail(error, H5SWEEP_ERROR_MEMORY,
                       "this job cannot be streamed through %s of memory a rank; it needs --memory %s%s%s",
                       hs_spell_size(problem->cap.host).text,
                       least_cap(schedule, &eased, &eased.cap.host).text, joint, way_out);
    return hs_fail(error, H5SWEEP_ERROR_MEMORY,
                   "this job cannot be streamed through %s of GPU memory a rank; given a card with that much "
                   "free, it needs --device-memory %s%s%s",
                   hs_spell_size(problem->cap.device).text,
                   least_cap(schedule, &eased, &eased.cap.device).text, joint, way_out);
}

void hs_schedule_clear(hs_schedule *schedule) {
    free(schedule->segments);
    *schedule = (hs_schedule){0};
}
