/* The outputs that the FFT of by_fft.cu leaves in doubt. */
#ifndef HS_FIR_CUDA_DOUBTS_CUH
#define HS_FIR_CUDA_DOUBTS_CUH

#include "kernels/fir/cuda/pieces.cuh"

namespace hs {

HS_DEVICE double warp_sum(double x) {
#pragma unroll
    for (int apart = 1; apart < WARP; apart *= 2)
        x += __shfl_xor_sync(ALL_LANES, x, apart);
    return x;
}

/* Whether all doubles within `slack` of the estimate round to *result. */
HS_DEVICE bool certify(double estimate, double slack, float *result) {
    *result = (float)(estimate - slack);
    return __float_as_uint(*result) == __float_as_uint((float)(estimate + slack));
}

/* A doubt's closer estimate, by one warp. Each lane sums a run of taps. The chain's partial sums are then
 * those within a run plus all that comes before it, and both ways round only such sums. */
HS_DEVICE void estimate_closely(const FftJob &job, FftBlock &block, int doubt) {
    int lane = threadIdx.x % WARP, first = lane * job.lane_taps;
    int count = min(job.lane_taps, job.whole.taps - first);
    const float *x = block.inputs[block.doubts[doubt].piece] + block.doubts[doubt].output + first;
    const double *taps = job.tables->lane_taps + lane;
    double run = 0, within = 0;
#pragma unroll 8
    for (int k = 0; k < count; k++) {
        run = fma(__ldg(taps + k * WARP), (double)x[k], run);
        within += fabs(run);
    }
    double through = run;
#pragma unroll
    for (int apart = 1; apart < WARP; apart *= 2) {
        double lower = __shfl_up_sync(ALL_LANES, through, apart);
        through += lane >= apart ? lower : 0;
    }
    /* A run's sum goes through five roundings there. */
    double bound = warp_sum(2 * within + 5 * fabs(run) + job.lane_taps * fabs(through - run) + fabs(through));
    if (lane == WARP - 1) {
        block.sums[doubt] = through;
        block.partial_sums[doubt] = bound;
    }
}

HS_DEVICE void stage_inputs(const FftJob &job, FftBlock &block) {
    float2 x[RADIX];
    read_points(x, job, block, 0);
    __syncthreads();
#pragma unroll
    for (int j = 0, k = threadIdx.x; j < RADIX; j++, k += BLOCK_THREADS) {
        block.inputs[0][k] = x[j].x;
        block.inputs[1][k] = x[j].y;
    }
    __syncthreads();
}

/* For a mask of one partition. */
static __device__ __noinline__ void settle_doubts(const FftJob &job, FftBlock &block) {
    constexpr double UNDERFLOWS = 0x1p-900;
    /* Left in `job`, these would be read again for each tap. */
    const double *taps = job.taps;
    int tap_count = job.whole.taps;
    stage_inputs(job, block);
    for (int doubt = threadIdx.x / WARP; doubt < block.doubt_count; doubt += WARPS)
        estimate_closely(job, block, doubt);
    __syncthreads();
    for (int number = threadIdx.x; number < block.doubt_count; number += BLOCK_THREADS) {
        Doubt doubt = block.doubts[number];
        float result;
        if (!certify(block.sums[number], UNIT * block.partial_sums[number] + UNDERFLOWS, &result)) {
            const float *x = block.inputs[doubt.piece] + doubt.output;
            double sum = 0;
#pragma unroll 32
            for (int k = 0; k < tap_count; k++)
                sum = fma(__ldg(taps + k), (double)x[k], sum);
            result = stored<float>(sum);
        }
        block.pieces[doubt.piece].y[doubt.output * job.whole.span.inner] = result;
    }
}

/* As in dense.cu, each thread moves a ring of registers along the inputs. */
HS_DEVICE void apply_partition(double (&sums)[RADIX], const double *x, const double *taps, int count) {
    double ring[RADIX];
#pragma unroll
    for (int j = 0; j + 1 < RADIX; j++)
        ring[j] = x[j];
    auto apply = [&](int turn, double tap) {
        ring[(turn + RADIX - 1) % RADIX] = x[padded(turn + RADIX - 1)];
#pragma unroll
        for (int j = 0; j < RADIX; j++)
            sums[j] = fma(tap, ring[(turn + j) % RADIX], sums[j]);
    };
#pragma unroll 1
    for (; count >= RADIX; count -= RADIX, taps += RADIX, x += padded(RADIX))
#pragma unroll
        for (int turn = 0; turn < RADIX; turn++)
            apply(turn, __ldg(taps + turn));
#pragma unroll
    for (int turn = 0; turn + 1 < RADIX; turn++)
        if (turn < count)
            apply(turn, __ldg(taps + turn));
}

static __device__ __noinline__ void apply_all_taps(const FftJob &job, FftBlock &block, int p) {
    int first = threadIdx.x * RADIX, outputs = block.pieces[p].outputs;
    double sums[RADIX] = {};
    for (int partition = 0; partition < job.partitions; partition++) {
        float2 x[RADIX];
        read_points(x, job, block, partition);
        __syncthreads();
#pragma unroll
        for (int j = 0; j < RADIX; j++)
            block.points[padded(threadIdx.x + j * BLOCK_THREADS)] = p ? x[j].y : x[j].x;
        __syncthreads();
        if (first < outputs)
            apply_partition(sums, block.points + padded(first), job.taps + partition * job.partition_taps,
                            job.taps_in(partition));
    }
#pragma unroll
    for (int j = 0; j < RADIX; j++)
        if (first + j < outputs)
            block.pieces[p].y[(first + j) * job.whole.span.inner] = stored<float>(sums[j]);
}

} // namespace hs
#endif
