/* What the correlation kernels share: a launch's work, and a block's tile of it.
 *
 * Taps travel as kernel parameters. Those are constant memory that belongs to one launch, so any number of
 * masks and queues can be live. A longer mask goes in segments, and the sums wait in scratch memory. */
#ifndef HS_FIR_CUDA_MASKING_CUH
#define HS_FIR_CUDA_MASKING_CUH

#include "kernels/cuda/launch.cuh"
#include "kernels/fir/boundary.h"

namespace hs {

/* Parameters may take 4 KiB, and 32 KiB from CUDA 12.1. A launch copies them all, used or not. */
constexpr int SHORT_SEGMENT = 256;
constexpr int LONG_SEGMENT = CUDART_VERSION >= 12010 ? 4032 : 448;

template <int Capacity> struct Taps { double value[Capacity]; };

/* One segment of a mask, applied to the first `columns` of a span. */
struct Segment {
    void *y;
    const void *x;
    hs_mask_span span;
    int64_t plain_start, plain_end; /* The positions that are held in order, and need no boundary rule. */
    int64_t columns;
    int taps;
    int64_t reach; /* From an output's position to that of the segment's first tap. */
    /* The sums so far, and where to leave them instead of in y: outer x out_length x columns, or NULL. */
    const double *sums_in;
    double *sums_out;
};

/* A block is `width` columns by `depth` threads along the line by `lines`. */
struct Tiling {
    int width, depth, lines;
    int outputs; /* Along the line. */
    unsigned column_tiles, row_tiles;
    int chunk;    /* Taps applied before the tile is refilled. */
    int elements; /* In the tile, for each line. */
    int64_t lead; /* From an element of x to that which a later block will want in its place, or 0. */

    /* Short lines share a block. The tile's size is left for the kernel's launcher. */
    Tiling(const Segment &segment, int threads, int widest, int outputs_per_thread, int most_lines)
        : chunk(), elements(), lead() {
        width = segment.columns < 2 * widest ? even_part(segment.columns, widest) : widest;
        depth = hs_min(threads / width, hs_divide_up(segment.span.out_length, outputs_per_thread));
        lines = hs_min(hs_min(threads / (width * depth), most_lines), segment.span.outer);
        outputs = depth * outputs_per_thread;
        column_tiles = hs_divide_up(segment.columns, width);
        row_tiles = hs_divide_up(segment.span.out_length, outputs);
    }

    Shape shape(const Segment &segment, size_t element_bytes) const {
        return {hs_divide_up(segment.span.outer, lines) * row_tiles * column_tiles, dim3(width, depth, lines),
                lines * elements * element_bytes};
    }
};

/* Calls work(taps) with the segment in the smallest parameter that holds it. */
template <typename Work> void with_taps(const double *first, int count, Work work) {
    auto pass_in = [&](auto taps) {
        memcpy(taps.value, first, count * sizeof *first);
        work(taps);
    };
    if (count <= SHORT_SEGMENT)
        pass_in(Taps<SHORT_SEGMENT>());
    else
        pass_in(Taps<LONG_SEGMENT>());
}

/* Not inlined, for its 64-bit divisions. */
static __device__ __noinline__ int64_t row_beyond(const hs_mask_span &span, int64_t position) {
    int64_t row = hs_span_row(&span, position);
    return row < span.in_length ? row : HS_OUTSIDE;
}

/* Goes on with the sums of neighbouring outputs, whose inputs lie `step` apart. A ring of registers moves
 * along those, so one read feeds a multiply-add for each output. The ring turns once in as many taps as there
 * are outputs, so unrolling that many keeps every index constant. A lone sum needs reads far ahead of it. */
template <int Outputs, typename T>
HS_DEVICE void apply_taps(double (&sums)[Outputs], const T *x, int step, const double *taps, int count) {
    double ring[Outputs];
#pragma unroll
    for (int j = 0; j < Outputs - 1; j++, x += step)
        ring[j] = *x;
    auto apply = [&](int turn, double tap) {
        ring[(turn + Outputs - 1) % Outputs] = *x;
        x += step;
#pragma unroll
        for (int j = 0; j < Outputs; j++)
            sums[j] = fma(tap, ring[(turn + j) % Outputs], sums[j]);
    };
    int done = 0;
#pragma unroll(Outputs == 1 ? 32 : 1)
    for (; done + Outputs <= count; done += Outputs)
#pragma unroll
        for (int turn = 0; turn < Outputs; turn++)
            apply(turn, taps[done + turn]);
#pragma unroll
    for (int turn = 0; turn < Outputs - 1; turn++) {
        if (done + turn == count)
            return;
        apply(turn, taps[done + turn]);
    }
}

/* A thread's line and column, within its block's outputs. A Width other than 0 promises a full block of
 * that width with one line, and 1 also promises an `inner` of 1. */
template <typename T, int Width = 0> struct Strand {
    const Segment &segment;
    int64_t line, column, first_output;
    int outputs; /* 0 for a thread beyond the last line or column. */

    HS_DEVICE Strand(const Segment &work, const Tiling &tiling) : segment(work) {
        unsigned column_tiles = Width == 1 ? 1 : tiling.column_tiles, tile_row = blockIdx.x / column_tiles;
        line = tile_row / tiling.row_tiles;
        line = Width ? line : line * tiling.lines + threadIdx.z;
        column = (int64_t)(blockIdx.x % column_tiles) * width() + block_column();
        first_output = (int64_t)(tile_row % tiling.row_tiles) * tiling.outputs;
        bool exists = (Width || line < segment.span.outer) && (Width == 1 || column < segment.columns);
        outputs = exists ? min(segment.span.out_length - first_output, (int64_t)tiling.outputs) : 0;
    }

    HS_DEVICE int width() const {
        return Width ? Width : blockDim.x;
    }

    HS_DEVICE int depth() const {
        return Width ? BLOCK_THREADS / max(Width, 1) : blockDim.y;
    }

    HS_DEVICE int block_column() const {
        return Width == 1 ? 0 : threadIdx.x;
    }

    HS_DEVICE int64_t inner() const {
        return Width == 1 ? 1 : segment.span.inner;
    }

    template <typename Element> HS_DEVICE Element *below(Element *element, int rows) const {
        return Width == 1 ? element + rows : advanced(element, rows * inner());
    }

    /* Of what a tap of the segment finds for the block's first output. */
    HS_DEVICE int64_t position(int tap) const {
        return (segment.span.out_start + first_output) * (Width ? 1 : segment.span.stride) + segment.reach +
               tap;
    }

    HS_DEVICE const T *input(int64_t row) const {
        return (const T *)segment.x + (line * segment.span.in_length + row) * inner() + column;
    }

    HS_DEVICE T value_beyond(int64_t position) const {
        int64_t row = row_beyond(segment.span, position);
        return row == HS_OUTSIDE ? T() : *input(row);
    }

    HS_DEVICE T *output(int k) const {
        return (T *)segment.y + (line * segment.span.out_pitch + first_output + k) * inner() + column;
    }

    HS_DEVICE int64_t sum_index(int k) const {
        return (line * segment.span.out_length + first_output + k) * segment.columns + column;
    }

    HS_DEVICE double sum_so_far(int k) const {
        return segment.sums_in && k < outputs ? segment.sums_in[sum_index(k)] : 0;
    }
};

bool suits_stencil(h5sweep_type type, const Segment &segment);
void correlate_stencil(hs_queue *queue, h5sweep_type type, const Segment &segment, const double *taps);
void correlate_dense(hs_queue *queue, h5sweep_type type, const Segment &segment, const double *taps);
void correlate_strided(hs_queue *queue, h5sweep_type type, const Segment &segment, const double *taps);

/* Some of the signals of an array of outer x pitch x inner floats, and the same as lines. */
struct Transposition {
    float *columns, *lines;
    int64_t pitch, inner;
    int64_t first, signals, rows;
};

void transpose(hs_queue *queue, const Transposition &job, bool to_lines);

/* All of a mask, on float32 with a stride of 1. */
void correlate_by_fft(hs_queue *queue, const Segment &whole, const hs_mask *mask);

} // namespace hs
#endif
