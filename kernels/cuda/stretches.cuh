/* Shares lines among warps, for kernels that need each element's signal and position. A warp takes a stretch
 * of rows from `width` neighbouring signals. Where those are fewer than its threads, several threads take
 * turns at the rows of each, so that the warp's loads stay side by side. */
#ifndef HS_CUDA_STRETCHES_CUH
#define HS_CUDA_STRETCHES_CUH

#include "kernels/cuda/launch.cuh"

namespace hs {

constexpr int STRETCH_BATCH = 16; /* Elements that a thread loads before it uses any. */

/* A thread's elements are the rows `turn`, turn + turns, and so on, of its stretch. */
struct Stretch {
    int64_t signal;
    int64_t row, element; /* Where the stretch begins, in its line and in the array. */
    int rows;             /* The same for the whole warp, and 0 for a warp that is not needed. */
    int turn;
    bool has_signal;
};

struct Stretches {
    hs_lines lines;
    int64_t first_signal, signals, groups; /* A group is a warp's signals. */
    int log2_width, turns, rows;

    /* For some of the signals. A thread gets up to `batches`, but fewer where that keeps the card busy. */
    Stretches(const hs_queue *queue, hs_lines all, int64_t first, int64_t count, int batches)
        : lines(all), first_signal(first), signals(count) {
        int log2_turns = (int)hs_min(log2_up(WARP) - log2_up(hs_min(lines.inner, WARP)),
                                     log2_up(hs_divide_up(lines.length, STRETCH_BATCH)));
        log2_width = log2_up(WARP) - log2_turns;
        turns = 1 << log2_turns;
        groups = hs_divide_up(signals, 1 << log2_width);
        int64_t busy = signals * lines.length / (STRETCH_BATCH * 4 * BLOCK_THREADS * processors(queue));
        rows = turns * STRETCH_BATCH * (int)hs_max(hs_min(busy, batches), 1);
    }

    Shape shape() const {
        return {hs_divide_up(groups * hs_divide_up(lines.length, rows), BLOCK_WARPS), BLOCK_THREADS, 0};
    }

    HS_DEVICE Stretch mine() const {
        int64_t warp = (int64_t)blockIdx.x * BLOCK_WARPS + threadIdx.x / WARP;
        int lane = threadIdx.x % WARP;
        int64_t index = (warp % groups << log2_width) + (lane & ((1 << log2_width) - 1));
        int64_t signal = first_signal + min(index, signals - 1), row = warp / groups * rows;
        return {signal,
                row,
                (signal / lines.inner * lines.length + row) * lines.inner + signal % lines.inner,
                clamped(lines.length - row, 0, rows),
                lane >> log2_width,
                index < signals};
    }

    /* The thread's batch that begins with the stretch's row `first`. Rows beyond the stretch are NaN. */
    template <typename T>
    HS_DEVICE void load(T (&values)[STRETCH_BATCH], const T *x, const Stretch &s, int first) const {
        const T *from = x + s.element + (first + s.turn) * lines.inner;
        int left = s.has_signal ? s.rows - first - s.turn : 0;
#pragma unroll
        for (int j = 0; j < STRETCH_BATCH; j++, from = advanced(from, turns * lines.inner))
            values[j] = j * turns < left ? *from : (T)hs_nan();
    }

    /* Stores map(position, element) for the thread's elements, where row 0 of the lines is at `start`. */
    template <typename T, typename Map>
    HS_DEVICE void map(T *y, const T *x, const Stretch &s, int64_t start, Map function) const {
        for (int first = 0; s.has_signal && first < s.rows; first += turns * STRETCH_BATCH) {
            T values[STRETCH_BATCH];
            load(values, x, s, first);
            T *to = y + s.element + (first + s.turn) * lines.inner;
            double position = (double)(start + s.row + first + s.turn), step = turns;
#pragma unroll
            for (int j = 0; j < STRETCH_BATCH; j++, to = advanced(to, turns * lines.inner), position += step)
                if (j * turns < s.rows - first - s.turn)
                    *to = stored<T>(function(position, values[j]));
        }
    }
};

} // namespace hs
#endif
