/* The outputs that the FFT of by_fft.cu leaves in doubt, under a mask of one partition. */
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

/* Bit 2 j + p of `doubts` stands for the thread's output j of piece p. All are counted, even where the list
 * is full. */
HS_DEVICE void list_doubts(unsigned doubts, FftBlock &block) {
    int number = doubts ? atomicAdd(&block.doubt_count, __popc(doubts)) : 0;
    for (; doubts && number < MOST_DOUBTS; doubts &= doubts - 1) {
        int bit = __ffs(doubts) - 1;
        block.doubts[number++] = {(short)(bit % 2), (short)(threadIdx.x + bit / 2 * BLOCK_THREADS)};
    }
}

/* A doubt's closer estimate, by one warp. Each lane sums a run of taps. The chain's partial sums are then
 * those within a run plus all that comes before it, and both ways round only such sums. */
HS_DEVICE void estimate_closely(const FftJob &job, FftBlock &block, int doubt) {
    int lane = threadIdx.x % WARP, first = lane * job.taps_a_lane;
    int count = min(job.taps_a_lane, job.whole.taps - first);
    const float *x = block.inputs[block.doubts[doubt].piece] + block.doubts[doubt].output + first;
    const double *taps = job.lane_taps + lane;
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
    double bound =
        warp_sum(2 * within + 5 * fabs(run) + job.taps_a_lane * fabs(through - run) + fabs(through));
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

static __device__ __noinline__ void settle_doubts(const FftJob &job, FftBlock &block) {
    constexpr double UNDERFLOWS = 0x1p-900;
    /* Left in `job`, these would be read again for each tap. */
    const double *taps = job.taps;
    int tap_count = job.whole.taps;
    stage_inputs(job, block);
    for (int doubt = threadIdx.x / WARP; doubt < block.doubt_count; doubt += BLOCK_WARPS)
        estimate_closely(job, block, doubt);
    __syncthreads();
    for (int number = threadIdx.x; number < block.doubt_count; number += BLOCK_THREADS) {
        Doubt doubt = block.doubts[number];
        float result;
        if (!certify(block.sums[number], UNIT * block.partial_sums[number] + UNDERFLOWS, &result)) {
            double sum[1] = {};
            apply_taps(sum, block.inputs[doubt.piece] + doubt.output, 1, taps, tap_count);
            result = stored<float>(sum[0]);
        }
        block.pieces[doubt.piece].y[doubt.output * job.whole.span.inner] = result;
    }
}

static __device__ __noinline__ void apply_all_taps(const FftJob &job, FftBlock &block) {
    static_assert(RUN_OUTPUTS * BLOCK_THREADS >= POINTS, "the threads must cover a piece");
    int first = threadIdx.x * RUN_OUTPUTS;
    stage_inputs(job, block);
#pragma unroll 1
    for (int p = 0; p < 2; p++) {
        if (first >= block.pieces[p].outputs)
            continue;
        double sums[RUN_OUTPUTS] = {};
        apply_taps(sums, block.inputs[p] + first, 1, job.taps, job.whole.taps);
        write_run(job.whole, block.pieces[p], first, sums);
    }
}

} // namespace hs
#endif
