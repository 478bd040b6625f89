/* The outputs that a mask of several partitions leaves in doubt. Their chains of taps are so long that a
 * block of the FFT, which fills a processor, would spend most of its time waiting for one. So it only marks
 * them. Here a warp collects the marks of a stretch of outputs, and each lane follows the chain of one. */
#include "kernels/fir/cuda/pieces.cuh"

namespace hs {
namespace {

constexpr int STRETCH = 16 << 10, SCANS_IN_FLIGHT = 8;

__device__ const float outside = 0;

struct Chain {
    const float *x; /* The signal's row 0. */
    float *y;
    int64_t position; /* Under the first tap. */
};

struct Chains {
    Chain chain[WARP];
    const float *starts[WARP]; /* The first input, of chains that meet no end of the signal. */
    double taps[WARP];
    float inputs[WARP][WARP + 1];
};

/* The lanes read each chain's next inputs side by side, a round ahead, and pass them on through shared
 * memory. `input` gives the address for a chain and a tap. */
template <typename Input>
HS_DEVICE double follow(Chains &shared, const double *taps, int tap_count, Input input) {
    int lane = threadIdx.x;
    float x[WARP];
    double tap, sum = 0;
    auto read = [&](int first) {
        int k = min(first + lane, tap_count - 1);
        const float *from[WARP];
        tap = __ldg(taps + k);
#pragma unroll
        for (int c = 0; c < WARP; c++)
            from[c] = input(c, k);
#pragma unroll
        for (int c = 0; c < WARP; c++)
            x[c] = __ldg(from[c]);
    };
    read(0);
    for (int first = 0; first < tap_count; first += WARP) {
        __syncwarp();
        shared.taps[lane] = tap;
#pragma unroll
        for (int c = 0; c < WARP; c++)
            shared.inputs[c][lane] = x[c];
        __syncwarp();
        read(first + WARP);
#pragma unroll
        for (int k = 0; k < WARP; k++) {
            double next = fma(shared.taps[k], (double)shared.inputs[lane][k], sum);
            sum = first + k < tap_count ? next : sum;
        }
    }
    return sum;
}

/* Lanes beyond `count` repeat the first chain. */
HS_DEVICE void settle_chains(const FftJob &job, Chains &shared, int count) {
    const Segment &whole = job.whole;
    int64_t inner = whole.span.inner;
    __syncwarp();
    Chain mine = shared.chain[threadIdx.x < count ? threadIdx.x : 0];
    __syncwarp();
    shared.chain[threadIdx.x] = mine;
    shared.starts[threadIdx.x] = mine.x + (mine.position - whole.span.in_start) * inner;
    __syncwarp();
    bool is_plain = mine.position >= whole.plain_start && mine.position + whole.taps <= whole.plain_end;
    auto plain_input = [&](int c, int tap) { return shared.starts[c] + tap * inner; };
    auto any_input = [&](int c, int tap) {
        int64_t row = hs_span_row(&whole.span, shared.chain[c].position + tap);
        return row == HS_OUTSIDE || row >= whole.span.in_length ? &outside : shared.chain[c].x + row * inner;
    };
    double sum = __all_sync(ALL_LANES, is_plain) ? follow(shared, job.taps, whole.taps, plain_input)
                                                 : follow(shared, job.taps, whole.taps, any_input);
    if (threadIdx.x < count)
        *mine.y = stored<float>(sum);
    __syncwarp();
}

/* A warp's search through some outputs. */
struct Scan {
    const float *y;
    int64_t unread, end;
    unsigned marks = 0; /* The lane's, among the last outputs that were read. */

    /* `end` when there is none left. */
    HS_DEVICE int64_t next_mark() {
        constexpr int AT_ONCE = SCANS_IN_FLIGHT * WARP;
        unsigned lanes;
        while (!(lanes = __ballot_sync(ALL_LANES, marks))) {
            if (unread >= end)
                return end;
#pragma unroll
            for (int j = 0; j < SCANS_IN_FLIGHT; j++) {
                int64_t at = unread + j * WARP + threadIdx.x;
                marks |= (unsigned)(__float_as_uint(at < end ? y[at] : 0) == MARK_BITS) << j;
            }
            unread += AT_ONCE;
        }
        int lane = __ffs(lanes) - 1, j = __ffs(__shfl_sync(ALL_LANES, marks, lane)) - 1;
        marks &= threadIdx.x == lane ? marks - 1 : marks;
        return unread - AT_ONCE + j * WARP + lane;
    }
};

__global__ void __launch_bounds__(WARP)
    marked_kernel(const __grid_constant__ FftJob job, unsigned stretches) {
    __shared__ Chains shared;
    const hs_mask_span &span = job.whole.span;
    int64_t line = blockIdx.x / stretches, start = (int64_t)(blockIdx.x % stretches) * STRETCH;
    int64_t end = min(start + STRETCH, span.out_length * span.inner);
    const float *x = (const float *)job.whole.x + line * span.in_length * span.inner;
    float *y = (float *)job.whole.y + line * span.out_pitch * span.inner;
    Scan scan = {y, start, end};
    for (int count = WARP; count == WARP;) {
        for (count = 0; count < WARP; count++) {
            int64_t at = scan.next_mark();
            if (at == end)
                break;
            if (threadIdx.x == 0)
                shared.chain[count] = {x + at % span.inner, y + at,
                                       span.out_start + at / span.inner + job.whole.reach};
        }
        if (count > 0)
            settle_chains(job, shared, count);
    }
}

} // namespace

void settle_marked(hs_queue *queue, const FftJob &job) {
    const hs_mask_span &span = job.whole.span;
    int64_t stretches = hs_divide_up(span.out_length * span.inner, STRETCH);
    launch(queue, marked_kernel, {span.outer * stretches, WARP, 0}, job, stretches);
}

} // namespace hs
