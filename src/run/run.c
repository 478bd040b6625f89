/* One run from end to end: place the ranks, open the sink, plan, run the passes, publish. */
#include "run/run.h"

#include "base/clock.h"
#include "base/memory.h"
#include "io/checkpoint.h"
#include "run/engine.h"
#include "run/placement.h"
#include "run/spill.h"

#include <stdlib.h>

/* The sink may hold this part of the memory cap rather than use a scratch file. */
static const double SINK_SHARE = 0.125;

typedef struct {
    const hs_run_request *request;
    const hs_comm *comm;
    hs_notes *notes;
    hs_run_hooks hooks;
    hs_checkpoint *checkpoint;
    bool is_resumed;
    hs_view view;
    hs_chain chain;
    hs_placement placement;
    hs_schedule schedule;
    hs_engine engine;
} job_run;

static bool agree(const job_run *run, hs_error *error) {
    return run->comm->ranks.agree(&run->comm->ranks, error);
}

static bool open_sink(job_run *run, size_t spare_bytes, hs_error *error) {
    hs_view *view = &run->view;
    const hs_sink_request *output = run->request->output;
    const hs_ranks *ranks = &run->comm->ranks;
    if (view->sink)
        view->sink->close(view->sink);
    view->sink = run->request->is_picture
                     ? hs_picture_open(output, &view->result, ranks, run->notes, error)
                     : hs_sink_open(output, &view->result, spare_bytes, ranks, run->notes, error);
    return view->sink != NULL;
}

/* All that does not depend on the placement or the sink. */
static hs_problem problem_of(const job_run *run) {
    const hs_source_facts *source = &run->view.source->facts;
    const hs_arrays *arrays = &run->request->arrays;
    hs_problem problem = {.chain = run->chain,
                          .ranks = run->comm->ranks.size,
                          .verify = run->request->options.verify,
                          .refuses_missing = run->request->options.refuse_missing,
                          .skips_tiles = run->is_resumed,
                          /* A checkpoint could not keep a scratch file. */
                          .may_spill = !run->checkpoint && arrays->output_place == HS_NOWHERE,
                          .least_scratch = HS_LEAST_SCRATCH,
                          .input = arrays->input_place,
                          .output = arrays->output_place,
                          .borders = arrays->borders,
                          .given_axis = arrays->split_axis,
                          .held_bytes = (double)source->held_bytes,
                          .io_bytes = source->reader_bytes};
    for (int s = 0; s < run->request->stage_count; s++) {
        problem.held_bytes += (double)run->request->stages[s].held_bytes;
        problem.io_bytes += run->request->stages[s].reader_bytes;
    }
    hs_view_describe_chunks(&run->view, &problem);
    return problem;
}

static const char *scratch_beside(const job_run *run) {
    const hs_sink_request *output = run->request->output;
    return output && hs_names_a_file(output) ? output->path : NULL;
}

static bool make_schedule(job_run *run, hs_error *error) {
    const hs_sink_needs *sink = run->view.sink ? &run->view.sink->needs : &(hs_sink_needs){0};
    size_t packet_bytes = run->comm->ranks.size > 1 ? sink->packet_bytes : 0;
    hs_problem problem = problem_of(run);
    problem.workers = run->placement.most_workers;
    problem.cores = run->placement.most_cores;
    problem.has_gpu = run->placement.has_gpu;
    problem.has_cpu = run->placement.has_cpu;
    problem.card = run->placement.slowest_card;
    problem.cap = run->placement.least_cap;
    problem.held_bytes += (double)(sink->held_bytes + packet_bytes);
    problem.io_bytes += sink->writer_bytes + packet_bytes;
    problem.is_sink_remote = sink->is_remote;
    problem.has_shard_for_each_part = sink->movable_shards >= run->comm->ranks.size;
    hs_schedule_make(&run->schedule, &problem, error);
    if (!agree(run, error))
        return false;
    if (hs_spill_has_room(&run->schedule, scratch_beside(run), &run->comm->ranks, run->notes))
        return true;
    problem.may_spill = false;
    hs_schedule_make(&run->schedule, &problem, error);
    return agree(run, error);
}

/* What the sink holds to avoid a scratch file depends on the cap. It gives that up before a cap is refused,
 * so that the size in the refusal is the least that works. */
static bool open_sink_and_plan(job_run *run, hs_error *error) {
    if (run->request->arrays.output_place != HS_NOWHERE)
        return make_schedule(run, error);
    hs_error first_try = {0};
    if (!open_sink(run, (size_t)(SINK_SHARE * run->placement.least_cap.host), error))
        return false;
    return make_schedule(run, &first_try) || (open_sink(run, 0, error) && make_schedule(run, error));
}

static void report_plan(const hs_plan *plan, hs_notes *notes) {
    static const char *const intakes[] = {
        [HS_AS_VALUES] = "", [HS_AS_ELEMENTS] = "; the GPU widens", [HS_AS_CHUNKS] = "; the GPU inflates"};
    int from_memory = 0;
    for (int p = 0; p < plan->pass_count; p++)
        from_memory += plan->passes[p].origin == HS_ON_HOST || plan->passes[p].origin == HS_ON_DEVICE;
    hs_note(notes, H5SWEEP_REPORT,
            "plan: %d pass%s (%d from memory), parts along axis %d, up to %d threads with tiles of %s; "
            "%s of host and %s of GPU memory a rank%s%s%s",
            plan->pass_count, plan->pass_count == 1 ? "" : "es", from_memory, plan->split_axis, plan->workers,
            hs_spell_size((double)hs_layout_tile_bytes(&plan->passes[0].layout)).text,
            hs_spell_size(plan->peak.host).text, hs_spell_size(plan->peak.device).text,
            intakes[plan->passes[0].intake],
            plan->passes[0].core_share > 0 ? ", and the cores take a share" : "",
            plan->spills ? "; with a scratch file" : "");
}

static bool set_up(job_run *run, hs_error *error) {
    const hs_run_request *request = run->request;
    hs_view *view = &run->view;
    hs_problem problem = problem_of(run);
    bool is_placed =
        hs_arrays_fix_device(&request->arrays)
            ? hs_place_at_arrays(&run->placement, &request->options, &request->arrays, run->comm, error)
            : hs_place_rank(&run->placement, &request->options, &problem, run->comm, run->notes, error);
    run->engine.device = run->placement.device;
    if (!is_placed || !open_sink_and_plan(run, error))
        return false;
    int workers = 1;
    for (const hs_plan *plan = run->schedule.segments; plan < run->schedule.segments + run->schedule.count;
         plan++) {
        workers = (int)hs_max(workers, hs_min(run->placement.workers, plan->workers));
        if (request->options.timing && run->comm->ranks.rank == 0)
            report_plan(plan, run->notes);
    }
    if (hs_engine_open(&run->engine, run->comm, run->placement.device, workers, &run->hooks, view->sink,
                       error))
        view->source->start(view->source, workers, run->schedule.segments->cache_bytes, error);
    if (view->sink && view->sink->expect)
        view->sink->expect(view->sink, hs_view_part(view, &run->schedule.segments[run->schedule.count - 1],
                                                    run->comm->ranks.rank));
    hs_check_cancelled(&run->hooks, error);
    return agree(run, error) &&
           (!view->sink || view->sink->start(view->sink, workers, &run->engine.pool.sender, error));
}

static bool publish(job_run *run, hs_error *error) {
    hs_sink *sink = run->view.sink;
    hs_phase_begin(&run->engine.timing, HS_WRITE);
    bool ok = sink->finish(sink, error);
    hs_check_cancelled(&run->hooks, error);
    ok = ok && agree(run, error);
    /* Were it still there after the output, the next attempt would take that for another job's. */
    if (ok && run->checkpoint)
        hs_checkpoint_discard(run->checkpoint);
    ok = ok && sink->publish(sink, error);
    hs_phase_end(&run->engine.timing, HS_WRITE, 0);
    return ok;
}

static bool run_to_the_end(job_run *run, hs_error *error) {
    const hs_run_request *request = run->request;
    if (!set_up(run, error))
        return false;
    hs_notes_deliver(run->notes, &run->comm->ranks, request->hooks.on_note, request->hooks.context);
    run->engine.timing.start_up_seconds = hs_seconds() - request->started;
    hs_work work = {.schedule = &run->schedule,
                    .stages = request->stages,
                    .view = &run->view,
                    .input = request->arrays.input,
                    .output = request->arrays.output,
                    .spill_beside = scratch_beside(run),
                    /* A count would lack what earlier attempts have read. */
                    .may_be_missing = request->source->facts.may_be_missing &&
                                      (!run->is_resumed || request->options.refuse_missing),
                    .checkpoint = run->checkpoint,
                    .is_resumed = run->is_resumed,
                    .cancelled = request->hooks.cancelled,
                    .notes = run->notes};
    if (!hs_engine_run(&run->engine, &work, error) || (run->view.sink && !publish(run, error)))
        return false;
    if (request->options.timing)
        hs_timing_report(&run->engine.timing, run->comm, run->notes);
    return true;
}

bool hs_run(const hs_run_request *request, hs_comm *comm, hs_notes *notes, hs_sink **published,
            hs_error *error) {
    *published = NULL;
    job_run *run = hs_alloc(1, sizeof *run, error);
    if (!comm->ranks.agree(&comm->ranks, error) || !run) {
        free(run);
        return false;
    }
    run->request = request;
    run->comm = comm;
    run->notes = notes;
    run->hooks = request->hooks;
    run->checkpoint = request->output ? request->output->checkpoint : NULL;
    run->is_resumed = hs_checkpoint_is_kept(run->checkpoint);
    if (run->checkpoint)
        run->hooks.cancelled = NULL;
    run->view = (hs_view){
        .source = request->source,
        .signal_length = request->signal_length,
        .result = hs_result_describe(&request->source->facts, request->result, request->signal_length)};
    hs_form source = hs_view_source_form(&run->view);
    run->chain = hs_chain_of(&source, request->stages, request->stage_count);
    run->engine.timing = (hs_timing){
        .is_on = request->options.timing, .lock = PTHREAD_MUTEX_INITIALIZER, .started = request->started};
    bool ok = run_to_the_end(run, error);
    hs_sink *sink = run->view.sink;
    *published = ok ? sink : NULL;
    if (!ok && sink)
        sink->close(sink);
    hs_engine_close(&run->engine);
    hs_placement_unbind(&run->placement);
    hs_schedule_clear(&run->schedule);
    free(run);
    /* No rank may report the failure, and have the launcher end the others, before all have cleaned up. */
    hs_notes_deliver(notes, &comm->ranks, request->hooks.on_note, request->hooks.context);
    return ok;
}
