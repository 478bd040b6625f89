/* The work of by_fft.cu, and how a block finds and reads its two pieces of it. */
#ifndef HS_FIR_CUDA_PIECES_CUH
#define HS_FIR_CUDA_PIECES_CUH

#include "kernels/fir/cuda/fft.cuh"
#include "kernels/fir/cuda/masking.cuh"

namespace hs {

constexpr int MOST_DOUBTS = 2 * BLOCK_THREADS; /* In a block. With more, all taps are about as cheap. */
/* For each thread that applies all taps. Odd, so that the threads read different banks. */
constexpr int RUN_OUTPUTS = 17;
constexpr unsigned ALL_LANES = ~0U;

/* A rounding. The margin covers errors of errors, and the roundings of the bounds themselves. */
constexpr double UNIT = 1.01 * 0x1p-53;

/* An output in doubt, for marked.cu. No result is this NaN. */
constexpr uint32_t MARK_BITS = HS_FLOAT_NAN_BITS | 1;

using Spectrum = double2[POINTS];

static_assert(sizeof(Spectrum) + POINTS / 2 * sizeof(double) <= HS_GPU_PARTITION_BYTES &&
                  sizeof(Twiddles) + 2 * (HS_GPU_PARTITION_TAPS + WARP) * sizeof(double) <=
                      HS_GPU_PARTITION_BYTES,
              "the room must hold the tables");

struct FftJob {
    Segment whole;
    int partitions, partition_taps;
    int taps_a_lane; /* Odd, so that the lanes read different banks. */
    int outputs;     /* Of a full piece. */
    unsigned cuts, pieces;
    double of_norm, of_output; /* An estimate is within of_norm |inputs| + of_output |estimate|. */
    Twiddles *twiddles;
    Spectrum *spectra; /* One for each partition. */
    double *taps;
    double *lane_taps; /* Of a single partition. A lane's taps are consecutive ones, and lie WARP apart. */

    HS_DEVICE int taps_in(int partition) const {
        return min(partition_taps, whole.taps - partition * partition_taps);
    }
};

struct FftPiece {
    const float *x;   /* The signal's row 0. */
    float *y;         /* The first output. */
    int64_t position; /* Under that output's first tap. */
    int outputs;
};

struct Doubt {
    short piece, output;
};

struct FftBlock {
    union {
        double points[PADDED_POINTS];
        float inputs[2][POINTS]; /* The last run of outputs reads a little beyond them. */
    };
    FftPiece pieces[2];
    double squares[BLOCK_WARPS];
    /* A bit for each input that is NaN, and how many come before each word. */
    unsigned missing[2][POINTS / WARP], missing_before[2][POINTS / WARP];
    int doubt_count;
    Doubt doubts[MOST_DOUBTS];
    double sums[MOST_DOUBTS], partial_sums[MOST_DOUBTS]; /* The second adds up their magnitudes. */
};

/* Pieces are numbered across the signals that lie side by side, then along them, then through the rest. One
 * beyond the last repeats it, without outputs. */
HS_DEVICE FftPiece piece_at(const FftJob &job, unsigned number) {
    const hs_mask_span &span = job.whole.span;
    unsigned present = min(number, job.pieces - 1), inner = span.inner;
    unsigned column = present % inner, cut = present / inner;
    int64_t line = cut / job.cuts, row = (int64_t)(cut % job.cuts) * job.outputs;
    return {(const float *)job.whole.x + line * span.in_length * inner + column,
            (float *)job.whole.y + (line * span.out_pitch + row) * inner + column,
            span.out_start + row + job.whole.reach,
            number == present ? clamped(span.out_length - row, 0, job.outputs) : 0};
}

/* Whether each row of the two can be moved as one. */
HS_DEVICE bool are_paired(const float *first, const float *second, int64_t inner) {
    return second == first + 1 && inner % 2 == 0 && (uintptr_t)first % sizeof(float2) == 0;
}

HS_DEVICE int64_t row_at(const Segment &whole, int64_t position) {
    bool is_plain = position >= whole.plain_start && position < whole.plain_end;
    return is_plain ? position - whole.span.in_start : row_beyond(whole.span, position);
}

HS_DEVICE float input_in(const Segment &whole, const FftPiece &piece, int64_t row) {
    return row == HS_OUTSIDE ? 0 : __ldg(piece.x + row * whole.span.inner);
}

/* Writes the outputs from `first` on, as far as the piece has them. */
template <int Outputs>
HS_DEVICE void write_run(const Segment &whole, const FftPiece &piece, int first,
                         const double (&sums)[Outputs]) {
#pragma unroll
    for (int j = 0; j < Outputs; j++)
        if (first + j < piece.outputs)
            piece.y[(first + j) * whole.span.inner] = stored<float>(sums[j]);
}

/* Puts what a partition's taps find into block.inputs, at any place in the signals. */
static __device__ __noinline__ void stage_at_edge(const FftJob &job, FftBlock &block, int partition) {
    const Segment &whole = job.whole;
    for (int p = 0; p < 2; p++) {
        FftPiece piece = block.pieces[p];
#pragma unroll 4
        for (int k = threadIdx.x; k < POINTS; k += BLOCK_THREADS) {
            int64_t position = piece.position + partition * job.partition_taps + k;
            bool is_touched = k < piece.outputs + job.taps_in(partition) - 1;
            block.inputs[p][k] = is_touched ? input_in(whole, piece, row_at(whole, position)) : 0;
        }
    }
}

/* The thread's points for a partition. Collective, and it may overwrite block.inputs. */
HS_DEVICE void read_points(float2 (&x)[RADIX], const FftJob &job, FftBlock &block, int partition) {
    const Segment &whole = job.whole;
    int64_t inner = whole.span.inner, step = BLOCK_THREADS * inner;
    const float *from[2];
    bool is_plain = true;
#pragma unroll
    for (int p = 0; p < 2; p++) {
        int64_t position = block.pieces[p].position + partition * job.partition_taps;
        is_plain &= position >= whole.plain_start && position + POINTS <= whole.plain_end;
        from[p] = block.pieces[p].x + (position - whole.span.in_start + threadIdx.x) * inner;
    }
    if (!is_plain) {
        __syncthreads();
        stage_at_edge(job, block, partition);
#pragma unroll
        for (int j = 0, k = threadIdx.x; j < RADIX; j++, k += BLOCK_THREADS)
            x[j] = {block.inputs[0][k], block.inputs[1][k]};
    } else if (are_paired(from[0], from[1], inner)) {
#pragma unroll
        for (int j = 0; j < RADIX; j++)
            x[j] = __ldg((const float2 *)(from[0] + j * step));
    } else {
#pragma unroll
        for (int j = 0; j < RADIX; j++)
            x[j] = {__ldg(from[0] + j * step), __ldg(from[1] + j * step)};
    }
}

/* marked.cu */
void settle_marked(hs_queue *queue, FftJob job);

} // namespace hs
#endif
