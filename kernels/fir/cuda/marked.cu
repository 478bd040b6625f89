/* The outputs that a mask of several partitions leaves in doubt. Their taps take so long that a block of the
 * FFT, which fills a processor, would spend most of its time waiting for one. So it only marks them. Here a
 * smaller block takes a much longer piece of one signal, and slides its inputs through shared memory. Each
 * thread applies the taps for one mark, or where marks abound, for a run of outputs. */
#include "kernels/fir/cuda/pieces.cuh"

namespace hs {
namespace {

constexpr int THREADS = 128, MOST_OUTPUTS = 4 * THREADS * RUN_OUTPUTS;
constexpr int READS_IN_FLIGHT = 8, TAPS_AT_ONCE = READS_IN_FLIGHT * THREADS;
constexpr int OUTPUTS_A_MARK = 10; /* With more marks than that, all taps are cheaper. */

struct MarkedBlock {
    /* From what the next tap finds for the first output. A thread fills every THREADS-th of them. */
    float inputs[MOST_OUTPUTS + TAPS_AT_ONCE];
    double taps[TAPS_AT_ONCE];
    int mark_count;
    short marks[MOST_OUTPUTS / OUTPUTS_A_MARK];
};

HS_DEVICE void list_marks(const FftJob &job, const FftPiece &piece, MarkedBlock &block) {
    for (int first = threadIdx.x; first < piece.outputs; first += READS_IN_FLIGHT * THREADS) {
        unsigned marks = 0;
#pragma unroll
        for (int j = 0, k = first; j < READS_IN_FLIGHT; j++, k += THREADS)
            marks |= (__float_as_uint(k < piece.outputs ? piece.y[k * job.whole.span.inner] : 0) == MARK_BITS)
                     << j;
        int number = marks ? atomicAdd(&block.mark_count, __popc(marks)) : 0;
        for (; marks && number < MOST_OUTPUTS / OUTPUTS_A_MARK; marks &= marks - 1)
            block.marks[number++] = first + (__ffs(marks) - 1) * THREADS;
    }
}

/* TAPS_AT_ONCE inputs, from the one under the first output's tap number `tap`. */
HS_DEVICE void read_inputs(float *to, const FftJob &job, const FftPiece &piece, int tap) {
    int64_t rows[READS_IN_FLIGHT];
#pragma unroll
    for (int j = 0; j < READS_IN_FLIGHT; j++)
        rows[j] = row_at(job.whole, piece.position + tap + j * THREADS + threadIdx.x);
#pragma unroll
    for (int j = 0; j < READS_IN_FLIGHT; j++)
        to[j * THREADS + threadIdx.x] = input_in(job.whole, piece, rows[j]);
}

/* The thread's outputs from `first` on, if the piece has any there. Collective. */
template <int Outputs>
HS_DEVICE void settle(const FftJob &job, const FftPiece &piece, MarkedBlock &block, int first) {
    double sums[Outputs] = {};
    for (int k = 0; k < MOST_OUTPUTS; k += TAPS_AT_ONCE)
        read_inputs(block.inputs + k, job, piece, k);
    for (int done = 0; done < job.whole.taps; done += TAPS_AT_ONCE) {
        int count = min(TAPS_AT_ONCE, job.whole.taps - done);
#pragma unroll
        for (int j = 0, k = threadIdx.x; j < READS_IN_FLIGHT; j++, k += THREADS)
            block.taps[k] = __ldg(job.taps + done + min(k, count - 1));
        read_inputs(block.inputs + MOST_OUTPUTS, job, piece, done + MOST_OUTPUTS);
        __syncthreads();
        if (first < piece.outputs)
            apply_taps(sums, block.inputs + first, 1, block.taps, count);
        __syncthreads();
#pragma unroll
        for (int k = 0; k < MOST_OUTPUTS; k += THREADS)
            block.inputs[k + threadIdx.x] = block.inputs[k + TAPS_AT_ONCE + threadIdx.x];
    }
    write_run(job.whole, piece, first, sums);
}

__global__ void __launch_bounds__(THREADS, 4) marked_kernel(const __grid_constant__ FftJob job) {
    __shared__ MarkedBlock block;
    FftPiece piece = piece_at(job, blockIdx.x);
    if (threadIdx.x == 0)
        block.mark_count = 0;
    __syncthreads();
    list_marks(job, piece, block);
    __syncthreads();
    if (block.mark_count > piece.outputs / OUTPUTS_A_MARK) {
        for (int done = 0; done < piece.outputs; done += THREADS * RUN_OUTPUTS)
            settle<RUN_OUTPUTS>(job, piece, block, done + threadIdx.x * RUN_OUTPUTS);
        return;
    }
    for (int done = 0; done < block.mark_count; done += THREADS) {
        int number = done + threadIdx.x;
        settle<1>(job, piece, block, number < block.mark_count ? block.marks[number] : piece.outputs);
    }
}

} // namespace

void settle_marked(hs_queue *queue, FftJob job) {
    const hs_mask_span &span = job.whole.span;
    job.cuts = hs_divide_up(span.out_length, MOST_OUTPUTS);
    job.outputs = hs_divide_up(span.out_length, job.cuts);
    job.pieces = span.outer * job.cuts * span.inner;
    launch(queue, marked_kernel, {job.pieces, THREADS, 0}, job);
}

} // namespace hs
