#include "plan/cost.h"

#include "plan/card.h"
#include "plan/footprint.h"

#include <math.h>

/* Nanoseconds of one core. */
static const double PER_TILE = 20e3, PER_PASS = 100e3, PER_WORKER_STARTED = 40e3, PER_SYSTEM_CALL = 2000,
                    PER_WRITE = 5000, PER_COPIED_RUN = 40;
static const double PER_CHUNK_LOCATED = 3000, PER_INDEX_NODE = 10e3, PER_OPEN = 500e3,
                    PER_REMOTE_READ = 500e3;
static const double PER_BYTE_MOVED = 0.2, PER_BYTE_DECODED = 1.2, PER_BYTE_SENT = 1, PER_BYTE_ALLOCATED = 0.5;
static const double PER_REMOTE_WRITE = 500e3;
static const double PER_BYTE_SPILLED = 0.5; /* Each way. The workers share the disk. */
static const double PER_BYTE_STAGED = 0.3;  /* Into pinned memory, which is in no cache. */
static const double PER_BYTE_PINNED = 0.2;  /* Workers take turns at this. */
static const double PER_ELEMENT = 0.2;
static const double PER_SIGNAL_IN_TILE = 20, PER_SIGNAL_FINISHED = 300;
static const double LONGEST_TILE = 0.5e9;
static const double PER_BYTE_OF_NEW_FILE = 0.06; /* However many workers write it. */

/* The costs leave out arithmetic that is the same in every plan, which only the cores notice. */
static const double CPU_ALLOWANCE = 1.5;

hs_cost hs_stage_cost(const hs_problem *problem, int stage, hs_use use, const hs_box *in, const hs_box *out,
                      double scratch_room) {
    const hs_chain *chain = &problem->chain;
    const hs_traits *traits = chain->stages[stage];
    hs_cost cost = {0};
    if (traits->cost) {
        hs_cost_query query = {.use = use,
                               .type = hs_chain_form(chain, stage)->type,
                               .lines = hs_signal_lines(in, traits->axes),
                               .out_length = hs_signal_lines(out, traits->axes).length,
                               .on_gpu = !problem->has_cpu,
                               .has_gpu = problem->has_gpu,
                               .scratch_room = scratch_room};
        cost = traits->cost(traits->state, &query);
    }
    double moving = (double)hs_box_volume(out) * PER_ELEMENT;
    if (use == HS_GATHER || traits->gathering.is_result) {
        hs_box records = hs_records_of(in, traits);
        moving = (double)hs_chain_bytes(chain, stage, in) * PER_BYTE_MOVED / 2 +
                 (double)hs_box_volume(&records) * PER_SIGNAL_IN_TILE;
    }
    if (hs_box_scatters(in, traits->axes))
        moving += (double)hs_chain_bytes(chain, stage, in) * 2 * PER_BYTE_MOVED;
    cost.work = problem->has_cpu ? cost.work + moving : hs_card_work(&problem->card, cost.work, moving);
    return cost;
}

static double chunks_along(const hs_plan *plan, const hs_pass *pass, int axis, int64_t count) {
    const hs_tiling *chunks = &plan->problem.source_chunks;
    int64_t size = chunks->size[axis], length = plan->problem.chain.source.shape.size[axis];
    int64_t all = hs_max(hs_divide_up(length + chunks->anchor[axis], size), 1);
    bool follows = count == pass->tiling.size[axis] && pass->tiling.anchor[axis] == chunks->anchor[axis] &&
                   (count % size == 0 || size % count == 0);
    if (count >= length)
        return (double)all;
    return fmin(follows ? (double)hs_divide_up(count, size) : (double)(count + size - 1) / (double)size,
                (double)all);
}

static double chunks_under_tile(const hs_plan *plan, const hs_pass *pass) {
    if (!hs_reads_source(pass) || plan->problem.source_chunks.size[0] == 0)
        return 0;
    double chunks = 1;
    for (int a = 0; a < plan->problem.chain.source.shape.axes; a++)
        chunks *= chunks_along(plan, pass, a, pass->widest_input.size[a]);
    return chunks;
}

double hs_chunks_touched(const hs_plan *plan, const hs_pass *pass) {
    return plan->problem.chunk_bytes ? chunks_under_tile(plan, pass) : 0;
}

double hs_most_chunks_touched(const hs_plan *plan, const hs_pass *pass) {
    double chunks = 1;
    for (int a = 0; a < plan->problem.chain.source.shape.axes; a++)
        chunks *= ceil(chunks_along(plan, pass, a, pass->widest_input.size[a]));
    return chunks;
}

/* In how many separate runs a tile lies in a dense array. */
static double runs_of(const hs_box *tile, const int64_t *length) {
    int axis = tile->axes - 1;
    while (axis > 0 && tile->count[axis] >= length[axis])
        axis--;
    return (double)hs_box_lines(tile, axis).outer;
}

static double chunk_runs(const hs_plan *plan, const hs_pass *pass) {
    const hs_shape *shape = &plan->problem.chain.source.shape;
    int axis = shape->axes - 1;
    while (axis > 0 && pass->widest_input.size[axis] >= shape->size[axis])
        axis--;
    double runs = 1;
    for (int a = 0; a < axis; a++)
        runs *= chunks_along(plan, pass, a, pass->widest_input.size[a]);
    return runs;
}

static double per_read(const hs_problem *problem) {
    return problem->is_remote ? PER_REMOTE_READ : PER_SYSTEM_CALL;
}

/* A tile's piece of an unfiltered chunk is fetched run by run or, where that is cheaper, with its gaps. */
static double piece_cost(const hs_plan *plan, const hs_pass *pass, const hs_box *input) {
    const int64_t *chunk = plan->problem.source_chunks.size;
    hs_box piece = *input, span = *input;
    bool has_gaps = false;
    for (int a = 0; a < input->axes; a++) {
        piece.count[a] = hs_min(input->count[a], chunk[a]);
        span.count[a] = has_gaps ? chunk[a] : piece.count[a];
        has_gaps |= piece.count[a] > 1;
    }
    double gaps = (double)(hs_chain_bytes(&plan->problem.chain, pass->from, &span) -
                           hs_chain_bytes(&plan->problem.chain, pass->from, &piece));
    return PER_CHUNK_LOCATED + PER_SYSTEM_CALL +
           fmin((runs_of(&piece, chunk) - 1) * per_read(&plan->problem), gaps * PER_BYTE_MOVED);
}

/* Where a rank has more inputs than stay open, each tile opens those that it touches. One thread at a time
 * does that. */
static double open_cost(const hs_plan *plan, const hs_pass *pass, const hs_box *input) {
    const hs_problem *problem = &plan->problem;
    const int axis = problem->joined_axis;
    if (!hs_reads_source(pass) || problem->most_open_inputs == 0 ||
        (double)hs_largest_part(plan, 0).count[axis] <= problem->most_open_inputs * problem->input_length)
        return 0;
    return (double)input->count[axis] / problem->input_length * PER_OPEN * plan->workers;
}

/* Writing or reading a box of a level in the rank's scratch file. */
static double spill_cost(const hs_plan *plan, int level, const hs_box *box, double per_run) {
    hs_box part = hs_largest_part(plan, level);
    return (double)hs_chain_bytes(&plan->problem.chain, level, box) * PER_BYTE_SPILLED * plan->workers +
           runs_of(box, part.count) * (plan->problem.is_sink_remote ? PER_REMOTE_READ : per_run);
}

static double read_cost(const hs_plan *plan, const hs_pass *pass, const hs_box *part, const hs_box *input,
                        double spare_bytes) {
    const hs_problem *problem = &plan->problem;
    if (pass->origin == HS_ON_DISK)
        return spill_cost(plan, pass->from, input, PER_SYSTEM_CALL);
    hs_shape shape = hs_chain_shape(&problem->chain, pass->from);
    double runs = runs_of(input, shape.size), chunks = chunks_under_tile(plan, pass);
    /* Short runs waste the memory of a card too, which the workers share. */
    if (pass->origin == HS_ON_DEVICE && !problem->has_cpu)
        return runs * PER_COPIED_RUN * plan->workers;
    double moved = (double)hs_box_volume(input) * hs_sent_element_bytes(problem, pass) *
                   (problem->has_cpu ? PER_BYTE_MOVED : PER_BYTE_STAGED);
    moved *= pass->intake == HS_AS_CHUNKS ? pass->core_share : 1;
    if (chunks == 0)
        return moved + runs * (!hs_reads_source(pass) ? PER_COPIED_RUN : per_read(problem));
    /* Chunks that lie side by side share a node of the file's index, and remote ones are read together. */
    moved += chunk_runs(plan, pass) * (problem->is_remote ? PER_REMOTE_READ : PER_INDEX_NODE);
    if (problem->chunk_bytes == 0)
        return moved + chunks * piece_cost(plan, pass, input);
    if (pass->intake == HS_AS_CHUNKS) {
        double per_byte = pass->core_share * PER_BYTE_DECODED +
                          (1 - pass->core_share) * HS_USUAL_DEFLATED_SHARE * PER_BYTE_STAGED;
        return moved + chunks * (PER_SYSTEM_CALL + (double)problem->chunk_bytes * per_byte);
    }

    /* A worker's next tile is its neighbour along the last axis that is cut, and finds shared chunks cached.
     */
    int axis = problem->chain.source.shape.axes - 1;
    while (axis > 0 && pass->tiling.size[axis] >= part->count[axis])
        axis--;
    if ((chunks - 1) * (double)problem->chunk_bytes <= spare_bytes) {
        double step = (double)pass->tiling.size[axis] * hs_chain_thinning(&problem->chain, pass->to, axis);
        double along = chunks_along(plan, pass, axis, input->count[axis]);
        double size = (double)problem->source_chunks.size[axis];
        double fresh = step / fmin(size, (double)hs_max(hs_largest_part(plan, 0).count[axis], 1));
        chunks *= 0.05 + 0.95 * fmin(fresh / along, 1);
    }
    double per_byte = problem->is_filtered ? PER_BYTE_DECODED : PER_BYTE_MOVED;
    return moved + runs * PER_COPIED_RUN +
           chunks * (PER_SYSTEM_CALL + (double)problem->chunk_bytes * per_byte);
}

static double per_written_run(const hs_plan *plan) {
    const hs_problem *problem = &plan->problem;
    if (problem->sink_chunk[0] || problem->output)
        return PER_COPIED_RUN;
    /* The writers of one local file take turns. */
    return problem->is_sink_remote ? PER_REMOTE_WRITE : PER_WRITE * plan->workers;
}

/* Every plan writes the same results, so only their breaking into runs counts, once for each field. The tiles
 * of a column share that. */
static double result_cost(const hs_plan *plan, const hs_pass *pass, const hs_traits *stage,
                          const hs_box *tile) {
    hs_box part = hs_largest_part(plan, pass->to);
    hs_shape shape = hs_chain_shape(&plan->problem.chain, pass->to);
    hs_box whole = hs_shape_box(&shape), signals = hs_box_collapse(tile, stage->axes);
    whole = hs_box_collapse(&whole, stage->axes);
    double share = (double)hs_signal_lines(tile, stage->axes).length /
                   (double)hs_max(hs_signal_lines(&part, stage->axes).length, 1);
    double fields = ceil((double)stage->out.element_bytes / sizeof(double));
    return (runs_of(&signals, whole.count) - 1) * fields * share * per_written_run(plan);
}

static double write_cost(const hs_plan *plan, const hs_pass *pass, const hs_box *tile) {
    const hs_problem *problem = &plan->problem;
    if (pass->keep == HS_ON_DISK)
        return spill_cost(plan, pass->to, tile, PER_WRITE * plan->workers);
    hs_shape shape = hs_chain_shape(&problem->chain, pass->to);
    int last = pass->gathers ? pass->to : pass->to - 1;
    if (last >= 0 && problem->chain.stages[last]->gathering.is_result)
        return result_cost(plan, pass, problem->chain.stages[last], tile);
    if (pass->gathers)
        return 0;
    if (problem->has_shard_for_each_part)
        shape.size[plan->split_axis] = hs_largest_part(plan, pass->to).count[plan->split_axis];
    return (double)hs_chain_bytes(&problem->chain, pass->to, tile) * PER_BYTE_MOVED +
           runs_of(tile, shape.size) * per_written_run(plan);
}

static double finishing_cost(const hs_plan *plan, const hs_pass *pass, const hs_box *part) {
    if (!pass->gathers)
        return 0;
    hs_box records = hs_records_of(part, plan->problem.chain.stages[pass->to]);
    double each = PER_SIGNAL_FINISHED / plan->workers;
    if (plan->problem.ranks > 1 && hs_plan_is_shared(plan, pass->to))
        each += hs_column_memory(plan, pass).host / (double)pass->column_records * PER_BYTE_SENT;
    return (double)hs_box_volume(&records) * each;
}

double hs_pass_cost(const hs_plan *plan, const hs_pass *pass, double spare_bytes) {
    hs_box part = hs_largest_part(plan, pass->to), tile = hs_largest_tile(plan, pass),
           input = hs_shape_box(&pass->widest_input);
    bool on_gpu = !plan->problem.has_cpu;
    hs_card_time card = on_gpu ? hs_card_tile_time(plan, pass) : (hs_card_time){.waited = pass->tile_work};
    double each = PER_TILE + card.waited + read_cost(plan, pass, &part, &input, spare_bytes) +
                  open_cost(plan, pass, &input) + write_cost(plan, pass, &tile);
    double halo = pass->keep == HS_ON_DISK ? hs_halo_elements(plan, pass->to, NULL) : 0;
    double tiles = ((double)hs_box_volume(&part) + halo) / (double)hs_box_volume(&tile);
    /* A job can stop only between tiles. */
    each *= fmax(each / LONGEST_TILE, 1);
    /* The last worker ends half a tile after the average one. */
    double turns = fmax(tiles / plan->workers + 0.5, 1);
    double buffers = (double)(on_gpu ? hs_layout_staged_bytes : hs_layout_device_bytes)(&pass->layout) *
                     PER_BYTE_ALLOCATED;
    if (on_gpu)
        buffers += (double)hs_layout_staged_bytes(&pass->layout) * PER_BYTE_PINNED * plan->workers;
    /* A worker that waits for the card leaves its core to another. */
    double core_busy = on_gpu && plan->problem.cores ? (each - card.waited) / plan->problem.cores : 0;
    int rounds = pass->gathers ? plan->problem.chain.stages[pass->to]->gathering.rounds : 1;
    return buffers + rounds * (PER_PASS + fmax(each * turns, fmax(card.busy, core_busy) * tiles + each / 2) +
                               finishing_cost(plan, pass, &part));
}

double hs_plan_cost(const hs_plan *plan) {
    double cost = 0;
    for (const hs_pass *pass = plan->passes; pass < plan->passes + plan->pass_count; pass++) {
        hs_box part = hs_largest_part(plan, pass->to);
        bool fills_host = pass->keep == HS_ON_HOST || (pass->keep == HS_ON_DEVICE && plan->problem.has_cpu);
        double bytes = fills_host ? (double)hs_chain_bytes(&plan->problem.chain, pass->to, &part) : 0;
        cost += pass->cost + plan->workers * PER_WORKER_STARTED + bytes * PER_BYTE_ALLOCATED / plan->workers;
    }
    return cost;
}

double hs_plan_duration(const hs_plan *plan) {
    const hs_pass *last = &plan->passes[plan->pass_count - 1];
    hs_box part = hs_largest_part(plan, last->to);
    bool fills_file = !last->gathers && plan->problem.output == HS_NOWHERE;
    double filling =
        fills_file ? (double)hs_chain_bytes(&plan->problem.chain, last->to, &part) * PER_BYTE_OF_NEW_FILE : 0;
    double allowance = plan->problem.has_cpu ? CPU_ALLOWANCE : 1;
    return allowance * (hs_plan_cost(plan) - last->cost) + fmax(allowance * last->cost, filling);
}
