/* A panel of pieces goes through the filter together, each in a lane, a frame at a time. */
#include "kernels/cpu/device.h"
#include "kernels/cpu/panel.h"
#include "kernels/iir/cascade.h"
#include "kernels/iir/piece.h"

enum { WAYS = (int)PANEL_VECS < (int)HS_IIR_MOST_WAYS ? (int)PANEL_VECS : (int)HS_IIR_MOST_WAYS };

typedef union {
    vec v[PANEL_VECS];
    double lane[PANEL_LANES];
} panel_row;

typedef struct {
    panel_row frame[HS_IIR_FRAME], history[HS_IIR_HISTORY];
    panel_row first_sample, offset; /* Of the present direction. */
    const hs_filter_both_ways_call *call;
    hs_iir_piece pieces[PANEL_LANES];
    hs_iir_piece all, each; /* The rows of any piece, and those of every piece. */
    int64_t x[PANEL_LANES], y[PANEL_LANES];
    int width;
} filtering;

static void set_pieces(filtering *p, int64_t first) {
    const hs_filter_both_ways_call *call = p->call;
    p->all = p->each = hs_iir_piece_of(&call->span, &call->filter, first);
    for (int lane = 0; lane < p->width; lane++) {
        hs_iir_piece piece = p->pieces[lane] = hs_iir_piece_of(&call->span, &call->filter, first + lane);
        p->x[lane] = piece.x;
        p->y[lane] = piece.y;
        p->all.from = (int)hs_min(p->all.from, piece.from);
        p->all.to = (int)hs_max(p->all.to, piece.to);
        p->all.out_from = (int)hs_min(p->all.out_from, piece.out_from);
        p->all.out_to = (int)hs_max(p->all.out_to, piece.out_to);
        p->each.first = (int)hs_max(p->each.first, piece.first);
        p->each.last = (int)hs_min(p->each.last, piece.last);
        p->each.to = (int)hs_min(p->each.to, piece.to);
        p->each.out_from = (int)hs_max(p->each.out_from, piece.out_from);
        p->each.out_to = (int)hs_min(p->each.out_to, piece.out_to);
    }
}

/* The slow way, for any rows of one lane. */
static void read_lane(const filtering *p, int lane, panel_row *rows, int first, int count) {
    hs_iir_piece piece = p->pieces[lane];
    h5sweep_type type = p->call->type;
    const void *x = p->call->x;
    int64_t inner = p->call->span.inner;
    double at_first = load_element(type, x, piece.x + piece.first * inner);
    double at_last = load_element(type, x, piece.x + piece.last * inner);
    for (int row = first; row < first + count; row++)
        rows[row - first].lane[lane] =
            hs_iir_input(&piece, row, load_element(type, x, piece.x + hs_iir_source_row(&piece, row) * inner),
                         at_first, at_last);
}

static void read_frame(filtering *p, int frame) {
    const hs_filter_both_ways_call *call = p->call;
    panel_place place = {call->type, p->x, p->width, call->span.inner};
    if (hs_iir_reads_plainly(&p->each, frame)) {
        ISA(read_panel)((panel){(vec *)p->frame, PANEL_VECS, 1}, call->x, &place, frame, HS_IIR_FRAME);
        return;
    }
    for (int lane = 0; lane < p->width; lane++) {
        if (!hs_iir_reads_plainly(&p->pieces[lane], frame))
            read_lane(p, lane, p->frame, frame, HS_IIR_FRAME);
        else
            for (int row = 0; row < HS_IIR_FRAME; row++)
                p->frame[row].lane[lane] =
                    load_element(call->type, call->x, p->x[lane] + (frame + row) * place.step);
    }
}

static void write_frame(filtering *p, int frame) {
    const hs_filter_both_ways_call *call = p->call;
    panel_place place = {call->type, p->y, p->width, call->span.inner};
    if (frame >= p->each.out_from && frame + HS_IIR_FRAME <= p->each.out_to) {
        ISA(write_panel)
        (call->y, &place, frame, HS_IIR_FRAME, (panel){(vec *)p->frame, PANEL_VECS, 1}, -HS_IIR_FRAME);
        return;
    }
    for (int lane = 0; lane < p->width; lane++) {
        const hs_iir_piece *piece = &p->pieces[lane];
        for (int64_t row = hs_max(frame, piece->out_from); row < hs_min(frame + HS_IIR_FRAME, piece->out_to);
             row++)
            store_element(call->type, call->y, piece->y + row * place.step, p->frame[row - frame].lane[lane]);
    }
}

/* `to` may be `from`. */
SPECIALIZED void filter_frame(filtering *p, panel_row *to, const panel_row *from, bool is_backward) {
    int top = is_backward ? HS_IIR_FRAME - 1 : 0;
    for (int v = 0; v * LANES < p->width; v += WAYS)
        hs_iir_cascade(&p->call->filter,
                       (hs_iir_frame){(vec *)(to + top) + v, (const vec *)(from + top) + v,
                                      is_backward ? -PANEL_VECS : PANEL_VECS, WAYS, (vec *)p->history + v,
                                      PANEL_VECS, p->first_sample.v + v, p->offset.v + v});
}

/* The workspace keeps the forward outputs from row 0 on, with as many in a row as there are pieces. */
static double *kept_row(const filtering *p, int64_t row) {
    return p->call->workspace + row * p->width;
}

/* A full panel's rows are filtered where they are kept. */
static panel_row *kept_panel(const filtering *p, int frame) {
    bool fits = p->width == PANEL_LANES && (uintptr_t)p->call->workspace % sizeof(vec) == 0;
    return fits && frame >= 0 ? (panel_row *)kept_row(p, frame) : NULL;
}

/* Long blocks outgrow the caches, and the work on a frame leaves the hardware no steady stream to follow. */
static void prefetch_kept(const filtering *p, int frame) {
    if (frame < 0 || frame >= p->all.to)
        return;
    for (int k = 0; k < HS_IIR_FRAME * p->width; k += 8)
        __builtin_prefetch(kept_row(p, frame) + k, 0, 2);
}

static void filter_forwards(filtering *p) {
    memset(p->history, 0, sizeof p->history);
    for (int lane = 0; lane < PANEL_LANES; lane++)
        p->offset.lane[lane] = HS_IIR_NO_OFFSET;
    for (int lane = 0; lane < p->width; lane++)
        read_lane(p, lane, &p->first_sample, p->pieces[lane].from, 1);
    for (int frame = hs_iir_frame_of(p->all.from); frame < p->all.to; frame += HS_IIR_FRAME) {
        panel_row *kept = kept_panel(p, frame);
        read_frame(p, frame);
        prefetch_kept(p, frame + HS_IIR_FRAME);
        filter_frame(p, kept ? kept : p->frame, p->frame, false);
        for (int row = 0; !kept && frame >= 0 && row < HS_IIR_FRAME; row++)
            for (int lane = 0; lane < p->width; lane++)
                kept_row(p, frame + row)[lane] = p->frame[row].lane[lane];
    }
}

static void filter_backwards(filtering *p) {
    int top = hs_iir_frame_of(p->all.to - 1);
    panel_row first_forward = p->first_sample;
    memset(p->history, 0, sizeof p->history);
    for (int lane = 0; lane < p->width; lane++) {
        p->first_sample.lane[lane] = kept_row(p, p->pieces[lane].to - 1)[lane];
        for (int row = p->pieces[lane].to; row < top + HS_IIR_FRAME; row++)
            kept_row(p, row)[lane] = p->first_sample.lane[lane];
    }
    for (int v = 0; v < PANEL_VECS; v++)
        p->offset.v[v] = hs_iir_offset(&p->call->filter, first_forward.v[v], p->first_sample.v[v]);

    for (int frame = top; frame + HS_IIR_FRAME > p->all.out_from; frame -= HS_IIR_FRAME) {
        const panel_row *kept = kept_panel(p, frame);
        for (int row = 0; !kept && row < HS_IIR_FRAME; row++)
            for (int lane = 0; lane < p->width; lane++)
                p->frame[row].lane[lane] = kept_row(p, frame + row)[lane];
        prefetch_kept(p, frame - HS_IIR_FRAME);
        filter_frame(p, p->frame, kept ? kept : p->frame, true);
        if (frame < p->all.out_to)
            write_frame(p, frame);
    }
}

void ISA(filter_both_ways)(hs_queue *queue, const void *any_call) {
    const hs_filter_both_ways_call *call = any_call;
    int64_t most = hs_min(call->pieces_at_once, PANEL_LANES);
#ifdef HS_CPU_AVX2
    if (most > PANEL_LANES / 2 && hs_cpu_instructions(queue->device) == HS_AVX512) {
        hs_avx512_filter_both_ways(queue, call);
        return;
    }
#endif
    for (int64_t first = 0; first < call->pieces;) {
        panel_range next = next_panel(first, call->pieces, call->span.inner, most);
        /* Lanes without a piece filter zeros. */
        filtering p = {.call = call, .width = next.width};
        set_pieces(&p, next.first);
        filter_forwards(&p);
        filter_backwards(&p);
        first = next.first + next.width;
    }
}
