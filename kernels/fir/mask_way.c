#include "kernels/fir/mask_way.h"

#include <math.h>

enum { FEWEST_TAPS = 64, SIZES_TRIED = 4 };

/* In multiply-adds, for each point of a piece. Larger transforms also fall out of the caches. */
static const double PER_POINT = 20, PER_DOUBLING = 5;

/* The same for each transform on a GPU, which reads a few columns of wide rows less well. */
static const double GPU_PER_POINT_ALONG = 60, GPU_PER_POINT_ACROSS = 110;
static const double GPU_PER_TRANSPOSED_OUTPUT = 100;
enum { WIDEST_NARROW_ROW = 4 };

/* Signals are transposed in whole cache lines of a row, and enough at a time to keep the card busy. */
enum { SIGNALS_IN_LINE = 32, LEAST_TRANSPOSED_BYTES = 32 << 20, MOST_TRANSPOSED_BYTES = 256 << 20 };

/* A longer mask leaves more outputs in doubt, and each of them costs more. */
static const double GROWTH_PER_PARTITION = 0.04;

hs_mask_way hs_cheapest_mask_way(h5sweep_type type, hs_lines lines, int64_t taps, int64_t stride,
                                 double most_room) {
    double signals = (double)lines.outer * (double)lines.inner;
    hs_mask_way best = {.cost = signals * (double)lines.length * (double)taps};
    /* Only the rounding to float32 can hide an FFT's error. */
    if (type != H5SWEEP_F32 || taps < FEWEST_TAPS)
        return best;
    int first = ilogb((double)taps) + 1;
    for (int doublings = first; doublings < first + SIZES_TRIED; doublings++) {
        int64_t size = INT64_C(1) << doublings;
        double cuts = (double)hs_divide_up(lines.length, hs_fft_outputs(size, taps, stride));
        double pieces = HS_FFT_PIECES * ceil(signals * cuts / HS_FFT_PIECES);
        hs_mask_way way = {size, (size_t)size * HS_FFT_POINT_BYTES,
                           pieces * (double)size * (PER_POINT + PER_DOUBLING * doublings)};
        if (way.cost < best.cost && (double)way.room <= most_room)
            best = way;
    }
    return best;
}

static double transposed_bytes(int64_t signals, int64_t in_length, int64_t out_length) {
    return (double)signals * (double)(in_length + out_length) * sizeof(float);
}

int64_t hs_gpu_transposed_signals(hs_lines outputs, int64_t in_length, double room) {
    if (outputs.inner <= WIDEST_NARROW_ROW)
        return 0;
    int64_t signals =
        (int64_t)(fmin(room, MOST_TRANSPOSED_BYTES) / transposed_bytes(1, in_length, outputs.length));
    if (signals >= outputs.outer * outputs.inner)
        return outputs.outer * outputs.inner;
    signals -= signals % SIGNALS_IN_LINE;
    return transposed_bytes(signals, in_length, outputs.length) >= LEAST_TRANSPOSED_BYTES ? signals : 0;
}

hs_mask_way hs_cheapest_gpu_mask_way(h5sweep_type type, hs_lines lines, int64_t taps, int64_t stride,
                                     double most_room) {
    double signals = (double)lines.outer * (double)lines.inner;
    hs_mask_way by_taps = {.cost = signals * (double)lines.length * (double)taps};
    if (type != H5SWEEP_F32 || taps < FEWEST_TAPS || stride > 1)
        return by_taps;
    int64_t partitions = hs_gpu_partitions(taps);
    int64_t outputs = hs_fft_outputs(HS_GPU_FFT_SIZE, hs_divide_up(taps, partitions), 1);
    double points = signals * (double)hs_divide_up(lines.length, outputs) * HS_GPU_FFT_SIZE;
    double table_bytes = (double)hs_gpu_table_bytes(taps);
    int64_t in_length = lines.length + taps - 1;
    int64_t transposed = hs_gpu_transposed_signals(lines, in_length, most_room - table_bytes);
    double per_point =
        lines.inner > WIDEST_NARROW_ROW && !transposed ? GPU_PER_POINT_ACROSS : GPU_PER_POINT_ALONG;
    per_point *= 1 + GROWTH_PER_PARTITION * (double)(partitions - 1);
    hs_mask_way by_fft = {HS_GPU_FFT_SIZE,
                          (size_t)(table_bytes + transposed_bytes(transposed, in_length, lines.length)),
                          points * (double)(partitions + 1) * per_point};
    by_fft.cost += transposed ? signals * (double)lines.length * GPU_PER_TRANSPOSED_OUTPUT : 0;
    return by_fft.cost < by_taps.cost && (double)by_fft.room <= most_room ? by_fft : by_taps;
}
