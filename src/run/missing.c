#include "run/missing.h"

#include "base/runs.h"
#include "kernels/integers/integers.h"
#include "kernels/sums/sums.h"
#include "plan/overlap.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static bool refuses_missing(const hs_execution *run) {
    return run->plan->problem.refuses_missing;
}

static bool counts_input(const hs_execution *run) {
    return run->work->may_be_missing && (run->stage_count > 0 || refuses_missing(run));
}

/* Where the first stage counts them anyway, the input need not be looked at. */
static bool records_tell(const hs_execution *run) {
    return run->pass->to == 0 && run->pass->gathers && run->stages->stage->missing.record_word &&
           !refuses_missing(run);
}

static bool results_tell(const hs_execution *run) {
    return run->stage_count == 1 && run->plan->pass_count == 1 && !run->pass->gathers &&
           run->stages->stage->missing.result_field && !refuses_missing(run);
}

bool hs_missing_looks_at_input(const hs_execution *run) {
    return hs_is_first_reading(run) && counts_input(run) && !records_tell(run) && !results_tell(run);
}

bool hs_missing_count_array(const hs_walk *walk, void *staging, const hs_box *own) {
    if (!hs_missing_looks_at_input(walk->run))
        return true;
    size_t bytes = hs_chain_bytes(&walk->run->plan->problem.chain, 0, &walk->region);
    hs_buffer loaded = {walk->region, hs_worker_fetch(walk->self, walk->values, staging, bytes, walk->error)};
    return loaded.data && hs_missing_count_input(walk->run, &loaded, own, walk->error);
}

bool hs_missing_count_input(hs_execution *run, const hs_buffer *loaded, const hs_box *own, hs_error *error) {
    if (!hs_missing_looks_at_input(run))
        return true;
    int64_t missing = 0;
    hs_overlap overlap;
    hs_overlap_begin(&overlap, &run->origin.shape, &loaded->box, own);
    for (hs_piece piece; hs_overlap_next(&overlap, &piece);) {
        hs_runs runs = hs_runs_of(&piece.copy, piece.from_offset, piece.to_offset);
        do
            missing += hs_count_missing(
                run->plan->problem.chain.source.type,
                (const char *)loaded->data + (size_t)runs.from * run->origin.element_size, runs.length);
        while (hs_runs_next(&runs));
    }
    return hs_missing_add_input(run, missing, error);
}

bool hs_missing_add_input(hs_execution *run, int64_t missing, hs_error *error) {
    atomic_fetch_add(&run->missing_input, missing);
    return !(missing && refuses_missing(run)) ||
           hs_fail(
               error, H5SWEEP_ERROR_VALUES,
               "the input has missing (NaN) values, which --nan error refuses; --nan skip leaves them out");
}

static int64_t missing_in_records(const hs_stage *stage, const int64_t *records, int64_t count) {
    int64_t missing = 0;
    for (int64_t i = 0; i < count; i++)
        missing += records[i * stage->traits.gathering.record_words + stage->missing.record_word];
    return missing;
}

void hs_missing_count_records(hs_execution *run, const int64_t *records, int64_t count) {
    if (hs_is_first_reading(run) && records_tell(run))
        run->missing_input += missing_in_records(run->stages->stage, records, count);
}

void hs_missing_look_at_signals(hs_execution *run, const int64_t *records, int64_t count) {
    hs_running_stage *running = &run->stages[run->pass->to];
    if (run->round == 0 && running->stage->missing.record_word)
        running->gathered_missing |= missing_in_records(running->stage, records, count) > 0;
}

/* The last stage has gathered no missing value and makes none, so its output need not be looked at. */
static bool is_output_complete(const hs_execution *run, int last) {
    const hs_running_stage *running = &run->stages[last];
    return hs_plan_gathers(run->plan, last) && running->stage->missing.record_word &&
           !running->stage->missing.made && !running->gathered_missing && !run->work->is_resumed;
}

/* A sink's values can be missing only if the input's can, or if a stage makes them so. */
static bool counts_output(const hs_execution *run) {
    const hs_problem *problem = &run->plan->problem;
    bool may_be_missing = run->work->may_be_missing && run->stage_count > 0;
    for (int s = 0; s < run->stage_count; s++)
        may_be_missing |= run->all_stages[s].stage->missing.made != NULL;
    return may_be_missing && problem->output == HS_NOWHERE &&
           hs_chain_form(&problem->chain, problem->chain.count)->holds_values;
}

static bool may_hand_on_missing(const hs_execution *run, int stage) {
    const hs_running_stage *running = &run->stages[stage];
    if (!refuses_missing(run) || !running->stage->missing.made)
        return false;
    /* Packing is part of the output, and no step. */
    const hs_running_stage *last = &run->all_stages[run->stage_count - 1];
    return running->stage->step != last[-last->stage->traits.out.is_packed].stage->step;
}

void hs_missing_count_output(hs_execution *run, const hs_buffer *box) {
    int last = run->plan->problem.chain.count - 1;
    const hs_form *form = hs_chain_form(&run->plan->problem.chain, last + 1);
    int64_t count = hs_box_volume(&box->box), missing = 0;
    if (results_tell(run)) {
        const double *fields = (const double *)box->data + run->stages->stage->missing.result_field;
        for (int64_t i = 0; i < count; i++)
            missing += (int64_t)fields[(size_t)i * form->element_bytes / sizeof *fields];
        atomic_fetch_add(&run->missing_input, missing);
    } else if (counts_output(run) && !is_output_complete(run, last)) {
        missing = form->is_packed ? hs_count_missing_integers((int)form->element_bytes, box->data, count)
                                  : hs_count_missing(form->type, box->data, count);
        atomic_fetch_add(&run->missing_output, missing);
    } else if (!run->is_last && may_hand_on_missing(run, last) &&
               hs_count_missing(form->type, box->data, count)) {
        run->stages[last].made_missing = true;
    }
}

bool hs_missing_look_at_stage(const hs_walk *walk, int stage) {
    const hs_execution *run = walk->run;
    bool was_seen = run->round > 0 || (run->pass > run->plan->passes && stage < run->pass[-1].to);
    if (was_seen || !may_hand_on_missing(run, stage))
        return true;
    const hs_chain *chain = &run->plan->problem.chain;
    const void *values = hs_worker_fetch(walk->self, walk->values, walk->self->values[0].host,
                                         hs_chain_bytes(chain, stage + 1, &walk->region), walk->error);
    if (values && hs_count_missing(chain->stages[stage]->out.type, values, hs_box_volume(&walk->region)))
        run->stages[stage].made_missing = true;
    return values != NULL;
}

void hs_missing_refuse_made(const hs_execution *run, int stage, hs_error *error) {
    const hs_running_stage *running = &run->stages[stage];
    if (running->made_missing)
        hs_error_set(error, H5SWEEP_ERROR_VALUES,
                     "%s makes missing (NaN) values %s, which --nan error refuses in the next step",
                     running->stage->name, running->stage->missing.made);
}

static int64_t total_of(const hs_execution *run, int64_t of_rank) {
    hs_comm_combine(run->engine->comm, HS_SUM, &of_rank, 1);
    return of_rank;
}

void hs_missing_note_input(hs_execution *run) {
    int64_t missing = counts_input(run) ? total_of(run, run->missing_input) : 0;
    run->missing_input = missing;
    char consequences[512] = "";
    for (int s = 0; s < run->stage_count; s++) {
        const char *consequence = run->all_stages[s].stage->missing.consequence;
        size_t used = strlen(consequences);
        if (consequence && !strstr(consequences, consequence) &&
            used + strlen(consequence) + 2 < sizeof consequences)
            snprintf(consequences + used, sizeof consequences - used, "; %s", consequence);
    }
    if (missing && run->engine->comm->ranks.rank == 0)
        hs_note(run->work->notes, H5SWEEP_NOTE, "%" PRId64 " of %" PRId64 " values %s missing (NaN)%s",
                missing, hs_shape_volume(&run->plan->problem.chain.source.shape), missing == 1 ? "is" : "are",
                consequences);
}

void hs_missing_note_output(hs_execution *run) {
    const hs_chain *chain = &run->plan->problem.chain;
    int64_t missing = counts_output(run) ? total_of(run, run->missing_output) : 0;
    if (missing > run->missing_input && run->engine->comm->ranks.rank == 0)
        hs_note(run->work->notes, H5SWEEP_NOTE,
                "the output has more missing values than the input: %" PRId64 " of its %" PRId64, missing,
                hs_shape_volume(&hs_chain_form(chain, chain->count)->shape));
}
