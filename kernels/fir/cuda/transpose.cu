/* Signals that lie side by side, to and from lines of their own. A block turns a tile over in shared memory,
 * so that both its reading and its writing take whole lines of the cache. */
#include "kernels/fir/cuda/masking.cuh"

namespace hs {
namespace {

constexpr int TILE_ROWS = 128;

template <bool ToLines>
__global__ void __launch_bounds__(BLOCK_THREADS) transpose_kernel(const __grid_constant__ Transposition job) {
    __shared__ float tile[TILE_ROWS][WARP + 1];
    unsigned across = (job.signals + WARP - 1) / WARP;
    int64_t first_signal = (int64_t)(blockIdx.x % across) * WARP;
    int64_t first_row = (int64_t)(blockIdx.x / across) * TILE_ROWS;
    int rows = clamped(job.rows - first_row, 0, TILE_ROWS);
    int signals = clamped(job.signals - first_signal, 0, WARP);
    int lane = threadIdx.x % WARP, warp = threadIdx.x / WARP;

    int64_t signal = job.first + first_signal + lane;
    float *column =
        job.columns + (signal / job.inner * job.pitch + first_row) * job.inner + signal % job.inner;
    auto move_columns = [&] {
#pragma unroll
        for (int j = 0, row = warp; j < TILE_ROWS / BLOCK_WARPS; j++, row += BLOCK_WARPS) {
            if (ToLines)
                tile[row][lane] = lane < signals && row < rows ? __ldg(column + row * job.inner) : 0;
            else if (lane < signals && row < rows)
                column[row * job.inner] = tile[row][lane];
        }
    };
    auto move_lines = [&] {
#pragma unroll
        for (int j = 0, line = warp; j < WARP / BLOCK_WARPS; j++, line += BLOCK_WARPS) {
            float *at = job.lines + (first_signal + line) * job.rows + first_row;
#pragma unroll
            for (int k = 0, row = lane; k < TILE_ROWS / WARP; k++, row += WARP) {
                if (!ToLines)
                    tile[row][line] = line < signals && row < rows ? __ldg(at + row) : 0;
                else if (line < signals && row < rows)
                    at[row] = tile[row][line];
            }
        }
    };
    ToLines ? move_columns() : move_lines();
    __syncthreads();
    ToLines ? move_lines() : move_columns();
}

} // namespace

void transpose(hs_queue *queue, const Transposition &job, bool to_lines) {
    Shape shape = {hs_divide_up(job.signals, WARP) * hs_divide_up(job.rows, TILE_ROWS), BLOCK_THREADS, 0};
    launch(queue, to_lines ? transpose_kernel<true> : transpose_kernel<false>, shape, job);
}

} // namespace hs
