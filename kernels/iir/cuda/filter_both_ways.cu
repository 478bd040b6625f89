/* A thread takes one piece, with a frame in its registers. Long blocks make few threads, which cannot hide
 * the memory's latency for each other, so each loads its next frame before it filters the present one. */
#include "kernels/cuda/launch.cuh"
#include "kernels/iir/cascade.h"
#include "kernels/iir/piece.h"

namespace hs {
namespace {

constexpr int FRAME = HS_IIR_FRAME;

/* Along the last axis each thread writes a line of its own, so a store costs as much as a pack. The first
 * `lead` elements come before a pack's border. */
template <typename T, int Lead = 0> HS_DEVICE void store_in_packs(T *to, const T (&values)[FRAME], int lead) {
    constexpr int SIZE = Pack<T>::SIZE, END = Lead + (FRAME - Lead) / SIZE * SIZE;
    if constexpr (Lead + 1 < SIZE)
        if (lead != Lead)
            return store_in_packs<T, Lead + 1>(to, values, lead);
#pragma unroll
    for (int j = 0; j < FRAME; j++)
        if (j < Lead || j >= END)
            to[j] = values[j];
#pragma unroll
    for (int j = Lead; j < END; j += SIZE) {
        Pack<T> pack;
#pragma unroll
        for (int k = 0; k < SIZE; k++)
            pack.value[k] = values[j + k];
        *(Pack<T> *)(to + j) = pack;
    }
}

template <typename T> struct Filtering {
    const hs_iir &filter;
    hs_iir_piece piece;
    int64_t inner;
    double *kept; /* The forward outputs from row 0 on, `pitch` apart. */
    int64_t pitch;
    double *history; /* WARP apart. */

    HS_DEVICE void rest() const {
        for (int k = 0; k < 2 * (filter.count + 1); k++)
            history[k * WARP] = 0;
    }

    HS_DEVICE void load_input(T (&values)[FRAME], const T *x, int frame) const {
        if (hs_iir_reads_plainly(&piece, frame)) {
            const T *from = x + piece.x + frame * inner;
#pragma unroll
            for (int j = 0; j < FRAME; j++, from = advanced(from, inner))
                values[j] = *from;
            return;
        }
#pragma unroll
        for (int j = 0; j < FRAME; j++)
            values[j] = x[piece.x + hs_iir_source_row(&piece, frame + j) * inner];
    }

    /* Returns the first sample. */
    HS_DEVICE double forwards(const T *x) const {
        double at_first = x[piece.x + piece.first * inner], at_last = x[piece.x + piece.last * inner];
        double first =
            hs_iir_input(&piece, piece.from, x[piece.x + hs_iir_source_row(&piece, piece.from) * inner],
                         at_first, at_last);
        T next[FRAME];
        rest();
        load_input(next, x, hs_iir_frame_of(piece.from));
        for (int frame = hs_iir_frame_of(piece.from); frame < piece.to; frame += FRAME) {
            double rows[FRAME];
#pragma unroll
            for (int j = 0; j < FRAME; j++)
                rows[j] = next[j];
            if (!hs_iir_reads_plainly(&piece, frame)) {
#pragma unroll
                for (int j = 0; j < FRAME; j++)
                    rows[j] = hs_iir_input(&piece, frame + j, rows[j], at_first, at_last);
            }
            if (frame + FRAME < piece.to)
                load_input(next, x, frame + FRAME);
            const double offset = HS_IIR_NO_OFFSET;
            hs_iir_cascade(&filter, {rows, rows, 1, 1, history, WARP, &first, &offset});
            if (frame + FRAME <= piece.out_from)
                continue;
            double *to = kept + frame * pitch;
#pragma unroll
            for (int j = 0; j < FRAME; j++, to = advanced(to, pitch))
                *to = rows[j];
        }
        return first;
    }

    HS_DEVICE void load_kept(double (&values)[FRAME], int frame) const {
        const double *from = kept + frame * pitch;
#pragma unroll
        for (int j = 0; j < FRAME; j++, from = advanced(from, pitch))
            values[j] = *from;
    }

    HS_DEVICE void backwards(T *y, double first_forward) const {
        int top = hs_iir_frame_of(piece.to - 1);
        double first = kept[(piece.to - 1) * pitch], offset = hs_iir_offset(&filter, first_forward, first);
        double next[FRAME];
        rest();
        load_kept(next, top);
#pragma unroll
        for (int j = 0; j < FRAME; j++)
            next[j] = top + j < piece.to ? next[j] : first;
        for (int frame = top; frame + FRAME > piece.out_from; frame -= FRAME) {
            double rows[FRAME];
#pragma unroll
            for (int j = 0; j < FRAME; j++)
                rows[j] = next[j];
            if (frame > piece.out_from)
                load_kept(next, frame - FRAME);
            double *last = rows + FRAME - 1;
            hs_iir_cascade(&filter, {last, last, -1, 1, history, WARP, &first, &offset});
            if (frame >= piece.out_to)
                continue;
            T *to = y + (piece.y + frame * inner), values[FRAME];
#pragma unroll
            for (int j = 0; j < FRAME; j++)
                values[j] = stored<T>(rows[j]);
            if (inner == 1 && frame >= piece.out_from && frame + FRAME <= piece.out_to) {
                store_in_packs(to, values, (int)(-(uintptr_t)to % PACK_BYTES / sizeof(T)));
                continue;
            }
#pragma unroll
            for (int j = 0; j < FRAME; j++, to = advanced(to, inner))
                if (frame + j >= piece.out_from && frame + j < piece.out_to)
                    *to = values[j];
        }
    }
};

/* A block is one warp, so that few pieces still spread over all processors. */
template <typename T>
__global__ __launch_bounds__(WARP) void filter_both_ways_kernel(T *y, const T *x, hs_iir_span span,
                                                                const __grid_constant__ hs_iir filter,
                                                                double *workspace, int64_t rows,
                                                                int64_t first_piece, int64_t pieces) {
    int64_t warps_first = (int64_t)blockIdx.x * WARP, width = min(pieces - warps_first, (int64_t)WARP);
    if (threadIdx.x >= width)
        return;
    Filtering<T> filtering = {
        filter,     hs_iir_piece_of(&span, &filter, first_piece + warps_first + threadIdx.x),
        span.inner, workspace + warps_first * rows + threadIdx.x,
        width,      shared_memory<double>() + threadIdx.x};
    filtering.backwards(y, filtering.forwards(x));
}

} // namespace
} // namespace hs

using namespace hs;

void hs_cuda_filter_both_ways(hs_queue *queue, const void *any_call) {
    const auto &call = *(const hs_filter_both_ways_call *)any_call;
    int64_t rows = hs_iir_block_bytes(&call.filter, call.span.signal_length) / sizeof(double);
    int64_t batch = even_part(call.pieces, call.pieces_at_once);
    with_type(call.type, [&](auto element) {
        using T = decltype(element);
        for (int64_t first = 0; first < call.pieces; first += batch) {
            int64_t pieces = hs_min(batch, call.pieces - first);
            Shape shape = {hs_divide_up(pieces, WARP), WARP, HS_IIR_HISTORY * WARP * sizeof(double)};
            launch(queue, filter_both_ways_kernel<T>, shape, (T *)call.y, (const T *)call.x, call.span,
                   call.filter, call.workspace, rows, first, pieces);
        }
    });
}
