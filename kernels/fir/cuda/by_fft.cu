/* Applying a long mask to float32 through FFTs, with the very bits of applying it tap by tap.
 *
 * cpu/correlate_by_fft.c explains how an estimate is certified. Here a block takes two pieces, as the two
 * parts of one complex signal. A mask too long for one transform is cut into partitions, whose products are
 * added before the inverse. A chain of taps keeps a whole block waiting, so an output in doubt first gets a
 * closer estimate from a warp, and only what that leaves in doubt gets its taps. Where doubts abound,
 * or a piece holds an infinity, the block applies all taps. With several partitions it leaves all that to
 * marked.cu. */
#include "kernels/fir/cuda/doubts.cuh"

extern "C" {
#include "base/rounded_math.h"
}

#include <pthread.h>

namespace hs {
namespace {

__global__ void __launch_bounds__(BLOCK_THREADS) mask_tables_kernel(const __grid_constant__ FftJob job) {
    __shared__ double shared[PADDED_POINTS];
    const double *taps = job.taps + blockIdx.x * job.partition_taps;
    int count = job.taps_in(blockIdx.x);
    for (int k = threadIdx.x; job.partitions == 1 && k < count; k += BLOCK_THREADS)
        job.lane_taps[k % job.taps_a_lane * WARP + k / job.taps_a_lane] = taps[k];
    Points z;
#pragma unroll
    for (int j = 0, k = threadIdx.x; j < RADIX; j++, k += BLOCK_THREADS)
        z[j] = {k < count ? taps[k] : 0, 0};
    transform(z, *job.twiddles, shared);
#pragma unroll
    for (int j = 0; j < RADIX; j++)
        job.spectra[blockIdx.x][threadIdx.x + j * BLOCK_THREADS] = {z[j].x / POINTS, -z[j].y / POINTS};
}

/* Bit 2 j + p stands for the thread's point j of piece p. From the inputs that are NaN, this finds the
 * outputs that have one under `taps` taps. Collective. */
__device__ __noinline__ unsigned spoiled_by(unsigned missing, int taps, FftBlock &block) {
    constexpr int WORDS = POINTS / WARP;
    for (int bit = 0; bit < 2 * RADIX; bit++) {
        unsigned word = __ballot_sync(ALL_LANES, missing >> bit & 1);
        if (threadIdx.x % WARP == 0)
            block.missing[bit % 2][bit / 2 * BLOCK_WARPS + threadIdx.x / WARP] = word;
    }
    __syncthreads();
    unsigned before = 0, spoiled = 0;
    for (int word = 0; word < threadIdx.x % WORDS; word++)
        before += __popc(block.missing[threadIdx.x / WORDS][word]);
    block.missing_before[threadIdx.x / WORDS][threadIdx.x % WORDS] = before;
    __syncthreads();
    for (int bit = 0; bit < 2 * RADIX; bit++) {
        auto count_through = [&](unsigned k) {
            return block.missing_before[bit % 2][k / WARP] +
                   __popc(block.missing[bit % 2][k / WARP] << (WARP - 1 - k % WARP));
        };
        int first = threadIdx.x + bit / 2 * BLOCK_THREADS;
        spoiled |= (unsigned)(count_through(min(first + taps, POINTS) - 1) > count_through(first)) << bit;
    }
    return spoiled | missing;
}

/* Makes zeros of NaN, and returns the outputs that it spoils. Collective. */
HS_DEVICE unsigned drop_missing(float2 (&x)[RADIX], int taps, FftBlock &block) {
    bool has_missing = false;
#pragma unroll
    for (int j = 0; j < RADIX; j++)
        has_missing |= isnan(x[j].x) | isnan(x[j].y);
    if (!__syncthreads_or(has_missing))
        return 0;
    unsigned missing = 0;
#pragma unroll
    for (int j = 0; j < RADIX; j++) {
        missing |= (isnan(x[j].x) | 2U * isnan(x[j].y)) << 2 * j;
        x[j] = {isnan(x[j].x) ? 0 : x[j].x, isnan(x[j].y) ? 0 : x[j].y};
    }
    return spoiled_by(missing, taps, block);
}

/* Writes every output, and marks and returns those in doubt. The first piece's estimates are the imaginary
 * parts. */
HS_DEVICE unsigned round_outputs(const Points &z, double error, unsigned spoiled, const FftJob &job,
                                 FftBlock &block) {
    int64_t inner = job.whole.span.inner, step = BLOCK_THREADS * inner;
    float *to[2] = {block.pieces[0].y + threadIdx.x * inner, block.pieces[1].y + threadIdx.x * inner};
    int outputs[2] = {block.pieces[0].outputs, block.pieces[1].outputs};
    bool is_paired = are_paired(to[0], to[1], inner);
    unsigned doubts = 0;
#pragma unroll
    for (int j = 0, k = threadIdx.x; j < RADIX; j++, k += BLOCK_THREADS) {
        if (k >= max(outputs[0], outputs[1]))
            break;
        float y[2];
#pragma unroll
        for (int p = 0; p < 2; p++) {
            /* Adding zero keeps pieces of zeros from being in doubt between -0 and +0. */
            double estimate = (p ? z[j].x : z[j].y) + 0.0;
            bool is_certain = certify(estimate, fma(fabs(estimate), job.of_output, error), &y[p]);
            y[p] = is_certain ? y[p] : hs_float_of(MARK_BITS);
            y[p] = spoiled >> (2 * j + p) & 1 ? hs_float_of(HS_FLOAT_NAN_BITS) : y[p];
            doubts |= (unsigned)(!is_certain && k < outputs[p]) << (2 * j + p);
            if (!is_paired && k < outputs[p])
                to[p][j * step] = y[p];
        }
        if (is_paired)
            *(float2 *)(to[0] + j * step) = {y[0], y[1]};
    }
    return doubts & ~spoiled;
}

/* The sum over partitions takes as many registers again. */
template <bool IsPartitioned>
__global__ void __launch_bounds__(BLOCK_THREADS, IsPartitioned ? 1 : 2)
    fft_mask_kernel(const __grid_constant__ FftJob job) {
    __shared__ FftBlock block;
    if (threadIdx.x < 2)
        block.pieces[threadIdx.x] = piece_at(job, 2 * blockIdx.x + threadIdx.x);
    if (threadIdx.x == 0)
        block.doubt_count = 0;
    __syncthreads();
    Points sum = {};
    double squares = 0;
    unsigned spoiled = 0;
    for (int partition = 0; partition < (IsPartitioned ? job.partitions : 1); partition++) {
        float2 x[RADIX];
        read_points(x, job, block, partition);
        spoiled |= drop_missing(x, job.taps_in(partition), block);
        Points z;
#pragma unroll
        for (int j = 0; j < RADIX; j++) {
            z[j] = {x[j].x, x[j].y};
            squares = fma(z[j].x, z[j].x, fma(z[j].y, z[j].y, squares));
        }
        double of_warp = warp_sum(squares);
        if (threadIdx.x % WARP == 0)
            block.squares[threadIdx.x / WARP] = of_warp;
        transform(z, *job.twiddles, block.points);
        const double2 *spectrum = job.spectra[partition] + threadIdx.x;
#pragma unroll
        for (int j = 0; j < RADIX; j++) {
            double2 product = times(z[j], __ldg(spectrum + j * BLOCK_THREADS));
            sum[j] = IsPartitioned ? double2{sum[j].x + product.y, sum[j].y + product.x}
                                   : double2{product.y, product.x};
        }
    }
    transform(sum, *job.twiddles, block.points);
    squares = 0;
#pragma unroll
    for (int warp = 0; warp < BLOCK_WARPS; warp++)
        squares += block.squares[warp];
    double error = job.of_norm * sqrt(squares);
    if (IsPartitioned) {
        /* Without a bound, no estimate is certain; but one that is NaN would seem so. */
#pragma unroll
        for (int j = 0; j < RADIX; j++)
            sum[j] = isfinite(error) ? sum[j] : double2{};
        round_outputs(sum, isfinite(error) ? error : INFINITY, spoiled, job, block);
        return;
    }
    if (isfinite(error))
        list_doubts(round_outputs(sum, error, spoiled, job, block), block);
    __syncthreads();
    if (!isfinite(error) || block.doubt_count > MOST_DOUBTS)
        apply_all_taps(job, block);
    else if (block.doubt_count > 0)
        settle_doubts(job, block);
}

Twiddles host_twiddles;

template <int Roots> void fill_powers(double2 (&powers)[STORED_POWERS][Roots]) {
    double sines[Roots], cosines[Roots];
    for (int entry = 0; entry < STORED_POWERS; entry++) {
        hs_rounded_sin_cos_table({2.0 * stored_power(entry), RADIX * Roots}, 0, Roots, sines, cosines);
        for (int root = 0; root < Roots; root++)
            powers[entry][root] = {cosines[root], -sines[root]};
    }
}

/* The tables stay in scratch memory until another kernel takes it. */
bool find_tables(hs_queue *queue, FftJob *job, const hs_mask *mask) {
    auto *self = (hs_gpu_queue *)queue;
    bool are_there = self->table_owner == mask->serial;
    if (!(job->twiddles = (Twiddles *)hs_gpu_scratch(queue)))
        return false;
    job->spectra = (Spectrum *)(job->twiddles + 1);
    job->taps = (double *)(job->spectra + job->partitions);
    job->lane_taps = job->taps + mask->count;
    if (!are_there) {
        static pthread_once_t once = PTHREAD_ONCE_INIT;
        pthread_once(&once, [] {
            fill_powers(host_twiddles.second_pass);
            fill_powers(host_twiddles.third_pass);
        });
        hs_gpu_transfer(queue, job->twiddles, &host_twiddles, sizeof host_twiddles);
        hs_gpu_transfer(queue, job->taps, mask->taps, mask->count * sizeof *mask->taps);
        launch(queue, mask_tables_kernel, {job->partitions, BLOCK_THREADS, 0}, *job);
    }
    self->table_owner = self->failure == cudaSuccess ? mask->serial : 0;
    return true;
}

void apply_where_they_lie(hs_queue *queue, FftJob job) {
    job.pieces = job.whole.span.outer * job.cuts * job.whole.span.inner;
    launch(queue, job.partitions > 1 ? fft_mask_kernel<true> : fft_mask_kernel<false>,
           {hs_divide_up(job.pieces, 2), BLOCK_THREADS, 0}, job);
    if (job.partitions > 1)
        settle_marked(queue, job);
}

void apply_transposed(hs_queue *queue, FftJob job, float *room, int64_t most_signals) {
    const Segment whole = job.whole;
    const hs_mask_span &span = whole.span;
    float *x = room, *y = room + most_signals * span.in_length;
    job.whole.x = x;
    job.whole.y = y;
    job.whole.span.inner = 1;
    job.whole.span.out_pitch = span.out_length;
    for (int64_t first = 0; first < span.outer * span.inner; first += most_signals) {
        int64_t signals = job.whole.span.outer = hs_min(most_signals, span.outer * span.inner - first);
        transpose(queue, {(float *)whole.x, x, span.in_length, span.inner, first, signals, span.in_length},
                  true);
        apply_where_they_lie(queue, job);
        transpose(queue, {(float *)whole.y, y, span.out_pitch, span.inner, first, signals, span.out_length},
                  false);
    }
}

} // namespace

/* By Cauchy and Schwarz, the norm of all partitions' inputs bounds the errors of both the FFT and the chain.
 * The least norm stands in for whatever underflows. */
void correlate_by_fft(hs_queue *queue, const Segment &whole, const hs_mask *mask) {
    constexpr double LEAST_NORM = 0x1p-400;
    const hs_mask_span &span = whole.span;
    FftJob job = {};
    job.whole = whole;
    job.whole.taps = mask->count;
    job.whole.reach = -(mask->count / 2);
    job.partitions = hs_gpu_partitions(mask->count);
    job.partition_taps = hs_divide_up(mask->count, job.partitions);
    job.taps_a_lane = hs_divide_up(job.partition_taps, WARP) | 1;
    job.outputs = hs_fft_outputs(POINTS, job.partition_taps, 1);
    job.cuts = hs_divide_up(span.out_length, job.outputs);
    job.of_norm = UNIT * ((FFT_ERROR_FACTOR + job.partitions) * mask->norm + mask->spread + LEAST_NORM);
    job.of_output = UNIT * (mask->count + 1);
    if (!find_tables(queue, &job, mask))
        return;
    int64_t table_bytes = hs_gpu_table_bytes(mask->count);
    int64_t transposed = hs_gpu_transposed_signals({span.outer, span.out_length, span.inner}, span.in_length,
                                                   scratch_bytes(queue) - table_bytes);
    if (transposed)
        apply_transposed(queue, job, (float *)((char *)job.twiddles + table_bytes), transposed);
    else
        apply_where_they_lie(queue, job);
}

} // namespace hs
