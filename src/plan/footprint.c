#include "plan/footprint.h"

#include "plan/cost.h"

#include <math.h>

/* Beyond any machine, and small enough that sums of a hundred stay within size_t. */
static const double TOO_LARGE = 0x1p56;

/* Kernels that get a whole array go no faster with more, unless their stage asks for it. */
enum { DIRECT_SCRATCH = 16 << 20 };

size_t hs_aligned_bytes(int64_t count, size_t element_bytes) {
    return (size_t)ceil(fmin((double)count * (double)element_bytes, TOO_LARGE) / HS_ALIGNMENT) * HS_ALIGNMENT;
}

hs_memory hs_device_memory(const hs_problem *problem, double bytes, double staged) {
    return (hs_memory){fmax(problem->has_cpu ? bytes : 0, problem->has_gpu ? staged : 0),
                       problem->has_gpu ? bytes : 0};
}

hs_box hs_largest_part(const hs_plan *plan, int level) {
    const hs_chain *chain = &plan->problem.chain;
    hs_shape shape = hs_chain_shape(chain, level);
    hs_box part = hs_shape_box(&shape);
    int axis = plan->split_axis;
    if (hs_has_axis(plan->whole_axes, axis))
        return part;
    /* The last part also takes what the last output leaves over. */
    double count = (double)plan->longest_part;
    for (int s = plan->top - 1; s >= level; s--) {
        const hs_traits *stage = chain->stages[s];
        if (stage->reach.stride > 1 && hs_first_axis(stage) == axis)
            count = count * (double)stage->reach.stride + (double)stage->reach.after;
    }
    if (count < (double)shape.size[axis])
        part.count[axis] = (int64_t)count;
    return part;
}

double hs_halo_elements(const hs_plan *plan, int level, const hs_traits *stage) {
    const hs_chain *chain = &plan->problem.chain;
    int axis = plan->split_axis;
    if (plan->problem.ranks == 1 || hs_has_axis(plan->whole_axes | (stage ? stage->axes : 0), axis))
        return 0;
    hs_box part = hs_largest_part(plan, level), halo = hs_records_of(&part, stage);
    halo.count[axis] = 0;
    if (plan->top < chain->count && hs_first_axis(chain->stages[plan->top]) == axis)
        halo.count[axis] = chain->stages[plan->top]->gathering.overlap;
    for (int s = plan->top - 1; s >= level; s--)
        if (chain->stages[s]->reach.stride && hs_first_axis(chain->stages[s]) == axis) {
            /* Blocks may stick out at both ends of a part. */
            halo.count[axis] += 1 + chain->stages[s]->reach.block;
            halo.count[axis] = hs_chain_widest(chain, s, &halo).count[axis];
        }
    return (double)hs_box_volume(&halo);
}

double hs_entry_bytes(const hs_plan *plan) {
    double bytes = 0;
    for (int s = 0; s < plan->top; s++) {
        const hs_traits *stage = plan->problem.chain.stages[s];
        if (!stage->gathering.rounds || hs_plan_is_whole(plan, s))
            continue;
        hs_box part = hs_largest_part(plan, s), own = hs_records_of(&part, stage);
        bytes += ((double)hs_box_volume(&own) + hs_halo_elements(plan, s, stage)) *
                 (double)stage->gathering.entry_bytes;
    }
    return bytes;
}

int64_t hs_sink_chunk(const hs_plan *plan, int axis) {
    const hs_chain *chain = &plan->problem.chain;
    bool is_replaced = plan->top < chain->count && hs_has_axis(chain->stages[plan->top]->axes, axis);
    return is_replaced ? 0 : plan->problem.sink_chunk[axis];
}

hs_box hs_largest_tile(const hs_plan *plan, const hs_pass *pass) {
    hs_box tile = {.axes = hs_chain_form(&plan->problem.chain, plan->problem.chain.count)->shape.axes};
    for (int a = 0; a < tile.axes; a++)
        tile.count[a] = pass->tiling.size[a];
    return tile;
}

int hs_buffer_of_level(const hs_chain *chain, int level, int to) {
    int buffer = 0;
    for (int s = level; s < to; s++)
        buffer ^= !chain->stages[s]->is_in_place;
    return buffer;
}

static size_t region_bytes(const hs_plan *plan, int level, const hs_box *region) {
    return hs_aligned_bytes(hs_box_volume(region), hs_chain_form(&plan->problem.chain, level)->element_bytes);
}

static void make_room(const hs_plan *plan, hs_pass *pass, int level, const hs_box *region) {
    size_t *buffer = &pass->layout.values[hs_buffer_of_level(&plan->problem.chain, level, pass->to)];
    *buffer = hs_larger_size(*buffer, region_bytes(plan, level, region));
}

/* What one call of stage `s` takes. Returns the spare memory that it needs while it lasts. */
static size_t add_call(const hs_plan *plan, hs_pass *pass, int s, hs_use use, const hs_box *in,
                       const hs_box *out, double scratch_room) {
    const hs_traits *stage = plan->problem.chain.stages[s];
    hs_worker_layout *layout = &pass->layout;
    hs_cost cost = hs_stage_cost(&plan->problem, s, use, in, out, scratch_room);
    pass->tile_work += cost.work;
    layout->workspace = hs_larger_size(layout->workspace, hs_aligned_bytes(1, cost.workspace));
    layout->scratch = hs_larger_size(layout->scratch, cost.scratch);
    hs_box operand = hs_box_collapse(in, ~stage->operand_axes);
    layout->operands += hs_aligned_bytes(hs_box_volume(&operand), stage->operand_bytes);
    if (use == HS_APPLY && stage->gathering.rounds) {
        hs_box entries = hs_records_of(in, stage);
        layout->operands += hs_aligned_bytes(hs_box_volume(&entries), stage->gathering.entry_bytes);
    }
    return hs_box_scatters(in, stage->axes) ? region_bytes(plan, s, in) : 0;
}

/* The cores take the chunks that find no room: their share, and the rare stream that outgrows its chunk. */
static hs_intake_layout lay_out_intake(const hs_plan *plan, const hs_pass *pass) {
    hs_intake_layout layout = {0};
    if (pass->intake != HS_AS_VALUES)
        layout.elements = hs_aligned_bytes(hs_shape_volume(&pass->widest_input), plan->problem.stored_bytes);
    if (pass->intake == HS_AS_CHUNKS) {
        int64_t chunks = (int64_t)ceil((1 - pass->core_share) * hs_most_chunks_touched(plan, pass));
        size_t bytes = hs_aligned_bytes(chunks, hs_deflated_size(plan->problem.chunk_bytes));
        layout.room = (hs_chunk_room){(size_t)chunks, bytes, bytes};
    }
    return layout;
}

static void lay_out(const hs_plan *plan, hs_pass *pass, double scratch_room) {
    const hs_chain *chain = &plan->problem.chain;
    hs_box tile = hs_largest_tile(plan, pass), region = tile;
    size_t spare = 0, entries = 0;
    hs_axis_set wrapped = 0; /* Along these, the region may run past the end. */
    pass->layout = (hs_worker_layout){0};
    pass->tile_work = 0;
    pass->column_records = 0;
    if (pass->gathers) {
        const hs_traits *stage = chain->stages[pass->to];
        hs_box records = hs_records_of(&tile, stage);
        pass->column_records = hs_box_volume(&records);
        entries = hs_aligned_bytes(pass->column_records, stage->gathering.entry_bytes);
        region = hs_chain_gathered(chain, pass->to, &tile);
        spare = add_call(plan, pass, pass->to, HS_GATHER, &region, &tile, scratch_room);
    }
    make_room(plan, pass, pass->to, &region);
    for (int s = pass->to - 1; s >= pass->from; s--) {
        const hs_traits *stage = chain->stages[s];
        hs_box in = hs_chain_widest(chain, s, &region);
        hs_use use = hs_plan_is_whole(plan, s) ? HS_APPLY_WHOLE : HS_APPLY;
        spare = hs_larger_size(spare, add_call(plan, pass, s, use, &in, &region, scratch_room));
        if (hs_uses_positions(stage) && (wrapped & stage->axes))
            spare = hs_larger_size(spare, region_bytes(plan, s, &in) + region_bytes(plan, s + 1, &region));
        wrapped |= stage->reach.boundary == H5SWEEP_BOUNDARY_WRAP ? stage->axes : 0;
        region = in;
        make_room(plan, pass, s, &region);
    }
    pass->widest_input.axes = region.axes;
    for (int a = 0; a < region.axes; a++)
        pass->widest_input.size[a] = region.count[a];
    pass->layout.spare = spare;
    pass->layout.intake = lay_out_intake(plan, pass);

    if (pass->is_direct) {
        pass->layout.values[0] = pass->layout.values[1] = 0;
        pass->layout.scratch = hs_larger_size(pass->layout.scratch, DIRECT_SCRATCH);
        tile.count[plan->split_axis] = pass->rim;
        if (pass->rim) {
            region = hs_chain_widest(chain, pass->from, &tile);
            make_room(plan, pass, pass->from, &region);
        }
    }
    /* A column's entries are made where its tiles were. */
    pass->layout.values[0] = hs_larger_size(pass->layout.values[0], entries);
}

hs_memory hs_column_memory(const hs_plan *plan, const hs_pass *pass) {
    const hs_problem *problem = &plan->problem;
    if (!pass->gathers)
        return (hs_memory){0};
    const hs_gathering *gathering = &problem->chain.stages[pass->to]->gathering;
    double records = (double)pass->column_records;
    double bytes =
        records * (double)((size_t)gathering->record_words * sizeof(int64_t) + gathering->progress_bytes);
    hs_memory memory = hs_device_memory(problem, bytes, bytes);
    memory.host += problem->verify ? records * gathering->plain_words * sizeof(long double) : 0;
    return memory;
}

/* The part of it that has a copy on the host, with a little for what the kernels find. */
static size_t staged_intake_bytes(const hs_intake_layout *layout) {
    return layout->elements == 0
               ? 0
               : HS_ALIGNMENT + layout->elements +
                     hs_aligned_bytes((int64_t)layout->room.chunks, sizeof(hs_deflated_chunk)) +
                     layout->room.stream_bytes;
}

size_t hs_layout_staged_bytes(const hs_worker_layout *layout) {
    return hs_larger_size(hs_layout_tile_bytes(layout), staged_intake_bytes(&layout->intake)) +
           layout->operands;
}

size_t hs_layout_device_bytes(const hs_worker_layout *layout) {
    return layout->values[0] + layout->values[1] + layout->operands + layout->spare + layout->workspace +
           staged_intake_bytes(&layout->intake) + layout->intake.room.inflated_bytes;
}

static hs_worker_sizes sizes_for(const hs_plan *plan, const hs_pass *passes, int count) {
    hs_worker_sizes sizes = {0};
    for (int p = 0; p < count; p++) {
        const hs_worker_layout *layout = &passes[p].layout;
        size_t tile = hs_layout_tile_bytes(layout);
        sizes.on_device = hs_larger_size(sizes.on_device, hs_layout_device_bytes(layout));
        sizes.staged = hs_larger_size(sizes.staged, hs_layout_staged_bytes(layout));
        sizes.scratch = hs_larger_size(sizes.scratch, hs_larger_size(tile / 4, layout->scratch));
        if (plan->problem.verify)
            sizes.checked = hs_larger_size(sizes.checked, 2 * tile);
    }
    sizes.scratch += plan->problem.least_scratch;
    return sizes;
}

static hs_memory worker_memory_for(const hs_plan *plan, const hs_pass *passes, int count) {
    const hs_problem *problem = &plan->problem;
    hs_worker_sizes sizes = sizes_for(plan, passes, count);
    hs_memory column = {0};
    for (int p = 0; p < count; p++)
        column = hs_memory_larger(column, hs_column_memory(plan, &passes[p]));
    hs_memory memory =
        hs_device_memory(problem, (double)(sizes.on_device + sizes.scratch), (double)sizes.staged);
    memory.host += (double)(problem->io_bytes + problem->chunk_bytes + sizes.checked);
    return hs_memory_add(memory, 1, column);
}

hs_worker_sizes hs_worker_sizes_of(const hs_plan *plan) {
    return sizes_for(plan, plan->passes, plan->pass_count);
}

hs_memory hs_worker_memory(const hs_plan *plan) {
    return worker_memory_for(plan, plan->passes, plan->pass_count);
}

hs_memory hs_lay_out_worker(const hs_plan *plan, hs_pass *pass, double scratch_room) {
    lay_out(plan, pass, scratch_room);
    return worker_memory_for(plan, pass, 1);
}
