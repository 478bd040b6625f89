/* Correlation with a stride of 1. A block holds its tile in shared memory, as doubles, and each thread
 * computes neighbouring outputs. */
#include "kernels/fir/cuda/masking.cuh"

namespace hs {
namespace {

constexpr int OUTPUTS = 11; /* For each thread. Odd, so that the threads' rings start in different banks. */
constexpr int WIDEST = 32;
constexpr int MANY_TAPS = 100; /* From here on, narrower and longer tiles repeat fewer rows. */
constexpr int FEW_TAPS = 16;   /* Up to here the memory is the limit. */
constexpr int MOST_LINES = 64;

/* Blocks that share a processor along the last axis. Turing has threads for only four. */
#if __CUDA_ARCH__ == 750
constexpr int ROW_BLOCKS = 4;
#else
constexpr int ROW_BLOCKS = 5;
#endif

/* `tile` is the thread's column. */
template <typename T, int Width>
HS_DEVICE void fill_tile(double *tile, const Strand<T, Width> &strand, int first_tap, int taps) {
    constexpr int AT_ONCE = OUTPUTS + (Width == 1 ? 1 : 4);
    int width = strand.width(), depth = strand.depth(), rows = strand.outputs ? strand.outputs + taps - 1 : 0;
    int64_t position = strand.position(first_tap);
    int start = clamped(strand.segment.plain_start - position, 0, rows);
    int end = clamped(strand.segment.plain_end - position, start, rows);
    const T *from = strand.input(position + start + threadIdx.y - strand.segment.span.in_start);
#pragma unroll 1
    for (int row = start + threadIdx.y; row < end; row += AT_ONCE * depth) {
        T values[AT_ONCE];
#pragma unroll
        for (int j = 0; j < AT_ONCE; j++, from = strand.below(from, depth))
            values[j] = j * depth < end - row ? *from : 0;
#pragma unroll
        for (int j = 0; j < AT_ONCE; j++)
            if (j * depth < end - row)
                tile[(row + j * depth) * width] = values[j];
    }
#pragma unroll 1
    for (int k = threadIdx.y; k < rows - (end - start); k += depth) {
        int row = k < start ? k : k + end - start;
        tile[row * width] = strand.value_beyond(position + row);
    }
}

/* In a narrow tile a thread's outputs are neighbours, so they change hands in shared memory to be written
 * side by side. */
template <typename T, int Width>
HS_DEVICE void write_outputs(const double (&sums)[OUTPUTS], const Strand<T, Width> &strand, T *tile) {
    int width = strand.width(), first = threadIdx.y * OUTPUTS, spacing = 1;
    T values[OUTPUTS];
#pragma unroll
    for (int j = 0; j < OUTPUTS; j++)
        values[j] = stored<T>(sums[j]);
    if (width < WIDEST / 2) {
        __syncthreads();
#pragma unroll
        for (int j = 0; j < OUTPUTS; j++)
            tile[(first + j) * width] = values[j];
        __syncthreads();
        first = threadIdx.y;
        spacing = strand.depth();
#pragma unroll
        for (int j = 0; j < OUTPUTS; j++)
            values[j] = tile[(first + j * spacing) * width];
    }
    T *to = strand.output(first);
#pragma unroll
    for (int j = 0; j < OUTPUTS; j++, to = strand.below(to, spacing))
        if (j * spacing < strand.outputs - first)
            *to = values[j];
}

template <typename T, typename SegmentTaps>
__global__ void __launch_bounds__(BLOCK_THREADS, 4)
    dense_kernel(const __grid_constant__ Segment segment, const __grid_constant__ Tiling tiling,
                 const __grid_constant__ SegmentTaps taps) {
    Strand<T> strand(segment, tiling);
    double *tile = shared_memory<double>() + threadIdx.z * tiling.elements;
    int first = threadIdx.y * OUTPUTS;
    double sums[OUTPUTS] = {};
    if (segment.sums_in)
#pragma unroll
        for (int j = 0; j < OUTPUTS; j++)
            sums[j] = strand.sum_so_far(first + j);
    for (int done = 0; done < segment.taps; done += tiling.chunk) {
        int count = min(tiling.chunk, segment.taps - done);
        if (done > 0)
            __syncthreads();
        fill_tile(tile + threadIdx.x, strand, done, count);
        __syncthreads();
        apply_taps(sums, tile + first * blockDim.x + threadIdx.x, blockDim.x, taps.value + done, count);
    }
    if (!segment.sums_out)
        return write_outputs(sums, strand, (T *)tile + threadIdx.x);
#pragma unroll
    for (int j = 0; j < OUTPUTS; j++)
        if (first + j < strand.outputs)
            segment.sums_out[strand.sum_index(first + j)] = sums[j];
}

/* Starts a later block's tile on its way into the cache, since a block has no loads under way while it
 * computes and writes. Neighbouring threads share each sector. */
template <typename T, int Width> HS_DEVICE void prefetch_tile(const Strand<T, Width> &strand, int64_t lead) {
    constexpr int SHARERS = SECTOR_BYTES / sizeof(T);
    const hs_mask_span &span = strand.segment.span;
    int first = (Width == 1 ? threadIdx.y : threadIdx.x) % SHARERS;
    int64_t row =
        strand.position(strand.segment.taps - 1) - span.in_start + threadIdx.y + first * strand.depth();
    const T *x = (const T *)strand.segment.x, *at = strand.input(row) + lead;
#pragma unroll
    for (int j = 0; j < OUTPUTS; j += SHARERS, at = strand.below(at, SHARERS * strand.depth()))
        if (first + j < OUTPUTS &&
            (uint64_t)(at - x) < (uint64_t)(span.outer * span.in_length * strand.inner()))
            prefetch(at);
}

/* With a short mask the index arithmetic above costs more than the taps. This is the same for a whole mask
 * in one chunk, and a block whose shape the compiler knows. */
template <typename T, int Width>
__global__ void __launch_bounds__(BLOCK_THREADS, Width == 1 ? ROW_BLOCKS : 4)
    short_mask_kernel(const __grid_constant__ Segment segment, const __grid_constant__ Tiling tiling,
                      const __grid_constant__ Taps<SHORT_SEGMENT> taps) {
    Strand<T, Width> strand(segment, tiling);
    double *tile = shared_memory<double>();
    if (tiling.lead)
        prefetch_tile(strand, tiling.lead);
    fill_tile(tile + strand.block_column(), strand, 0, segment.taps);
    __syncthreads();
    double sums[OUTPUTS] = {};
    apply_taps(sums, tile + threadIdx.y * OUTPUTS * Width + strand.block_column(), Width, taps.value,
               segment.taps);
    write_outputs(sums, strand, (T *)tile + strand.block_column());
}

/* How far on in x the tile is that lies about `blocks` later. */
int64_t lead_of(const Segment &segment, const Tiling &tiling, int64_t blocks) {
    int64_t tile_rows = blocks / tiling.column_tiles;
    return tile_rows > 0 ? tile_rows * tiling.outputs * segment.span.inner : blocks * tiling.width;
}

template <typename T>
auto kernel_for(const Segment &segment, const Tiling &tiling, const Taps<SHORT_SEGMENT> &) {
    bool is_plain =
        tiling.width * tiling.depth == BLOCK_THREADS && tiling.chunk == segment.taps && !segment.sums_in;
    if (is_plain && segment.span.inner == 1)
        return short_mask_kernel<T, 1>;
    if (is_plain && tiling.width == WIDEST)
        return short_mask_kernel<T, WIDEST>;
    return dense_kernel<T, Taps<SHORT_SEGMENT>>;
}

template <typename T> auto kernel_for(const Segment &, const Tiling &, const Taps<LONG_SEGMENT> &) {
    return dense_kernel<T, Taps<LONG_SEGMENT>>;
}

} // namespace

void correlate_dense(hs_queue *queue, h5sweep_type type, const Segment &segment, const double *first_tap) {
    Tiling tiling(segment, BLOCK_THREADS, segment.taps < MANY_TAPS ? WIDEST : WIDEST / 2, OUTPUTS,
                  MOST_LINES);
    int most_rows = SHARED_BYTES / sizeof(double) / (tiling.lines * tiling.width);
    tiling.chunk = even_part(segment.taps, most_rows - tiling.outputs);
    tiling.elements = (tiling.outputs + tiling.chunk - 1) * tiling.width;
    if (segment.taps <= FEW_TAPS)
        tiling.lead = lead_of(segment, tiling, processors(queue) / 2);
    with_type(type, [&](auto element) {
        with_taps(first_tap, segment.taps, [&](const auto &taps) {
            launch(queue, kernel_for<decltype(element)>(segment, tiling, taps),
                   tiling.shape(segment, sizeof(double)), segment, tiling, taps);
        });
    });
}

} // namespace hs
