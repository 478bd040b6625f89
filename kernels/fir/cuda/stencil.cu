/* Correlation with very few taps across wide rows. A thread takes 16 bytes of a few rows, and the first cache
 * serves those that it shares with the next, so there is no tile to fill and no barrier. */
#include "kernels/fir/cuda/masking.cuh"

namespace hs {
namespace {

constexpr int MOST_TAPS = 5;
constexpr int OUTPUTS = 4; /* Rows for each thread. */
constexpr int DEPTH = BLOCK_WARPS;

/* A strand counts its columns in packs. */
template <typename T>
HS_DEVICE void load_rows(Pack<T> (&rows)[OUTPUTS + MOST_TAPS - 1], const Strand<Pack<T>, WARP> &strand) {
    int first = threadIdx.y * OUTPUTS, count = min(strand.outputs - first, OUTPUTS) + strand.segment.taps - 1;
    int64_t position = strand.position(first);
    if (position >= strand.segment.plain_start && position + count <= strand.segment.plain_end) {
        const Pack<T> *from = strand.input(position - strand.segment.span.in_start);
#pragma unroll
        for (int j = 0; j < OUTPUTS + MOST_TAPS - 1; j++, from = strand.below(from, 1))
            rows[j] = j < count ? *from : Pack<T>();
    } else {
#pragma unroll
        for (int j = 0; j < OUTPUTS + MOST_TAPS - 1; j++)
            rows[j] = j < count ? strand.value_beyond(position + j) : Pack<T>();
    }
}

template <typename T>
__global__ void __launch_bounds__(BLOCK_THREADS, 4)
    stencil_kernel(const __grid_constant__ Segment segment, const __grid_constant__ Tiling tiling,
                   const __grid_constant__ Taps<MOST_TAPS> taps) {
    Strand<Pack<T>, WARP> strand(segment, tiling);
    int first = threadIdx.y * OUTPUTS;
    if (first >= strand.outputs)
        return;
    Pack<T> rows[OUTPUTS + MOST_TAPS - 1];
    load_rows(rows, strand);
#pragma unroll
    for (int column = 0; column < Pack<T>::SIZE; column++) {
        double sums[OUTPUTS] = {};
#pragma unroll
        for (int k = 0; k < MOST_TAPS && k < segment.taps; k++)
#pragma unroll
            for (int j = 0; j < OUTPUTS; j++)
                sums[j] = fma(taps.value[k], (double)rows[j + k].value[column], sums[j]);
#pragma unroll
        for (int j = 0; j < OUTPUTS; j++)
            rows[j].value[column] = stored<T>(sums[j]);
    }
    Pack<T> *to = strand.output(first);
#pragma unroll
    for (int j = 0; j < OUTPUTS; j++, to = strand.below(to, 1))
        if (j < strand.outputs - first)
            *to = rows[j];
}

} // namespace

bool suits_stencil(h5sweep_type type, const Segment &segment) {
    int64_t row_bytes = segment.span.inner * hs_type_size(type);
    return segment.taps <= MOST_TAPS && !segment.sums_in && segment.span.stride == 1 &&
           row_bytes >= 2 * WARP * PACK_BYTES && segment.span.out_length >= DEPTH * OUTPUTS &&
           ((uintptr_t)segment.x | (uintptr_t)segment.y | row_bytes) % PACK_BYTES == 0;
}

void correlate_stencil(hs_queue *queue, h5sweep_type type, const Segment &segment, const double *first_tap) {
    Taps<MOST_TAPS> taps = {};
    memcpy(taps.value, first_tap, segment.taps * sizeof *first_tap);
    with_type(type, [&](auto element) {
        using T = decltype(element);
        Segment packed = segment;
        packed.columns = packed.span.inner = segment.span.inner / Pack<T>::SIZE;
        Tiling tiling(packed, BLOCK_THREADS, WARP, OUTPUTS, 1);
        launch(queue, stencil_kernel<T>, tiling.shape(packed, 0), packed, tiling, taps);
    });
}

} // namespace hs
