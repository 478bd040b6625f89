/* Whether a device applies a mask tap by tap or through FFTs, and what that takes. The planner, the choice of
 * device and the kernel all go by this. */
#ifndef HS_FIR_MASK_WAY_H
#define HS_FIR_MASK_WAY_H

#include "base/box.h"
#include "base/values.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A CPU transforms so many pieces of signals together, with so much memory for each of their points. */
enum { HS_FFT_PIECES = 8, HS_FFT_POINT_BYTES = 128 };

/* A GPU has one size of transform. It cuts a longer mask into partitions, each with tables of its own. */
enum { HS_GPU_FFT_SIZE = 4096, HS_GPU_PARTITION_TAPS = 2560, HS_GPU_PARTITION_BYTES = 80 << 10 };

typedef struct {
    int64_t fft_size; /* A power of two, or 0 for tap by tap. */
    size_t room;      /* The memory that it works in. */
    double cost;      /* In multiply-adds of that device. */
} hs_mask_way;

/* For the outputs in `lines`, within `most_room` bytes. */
hs_mask_way hs_cheapest_mask_way(h5sweep_type type, hs_lines lines, int64_t taps, int64_t stride,
                                 double most_room);

hs_mask_way hs_cheapest_gpu_mask_way(h5sweep_type type, hs_lines lines, int64_t taps, int64_t stride,
                                     double most_room);

/* Of several partitions, each fills at most half a transform, which makes the fewest transforms. */
static inline int64_t hs_gpu_partitions(int64_t taps) {
    return taps <= HS_GPU_PARTITION_TAPS ? 1 : hs_divide_up(taps, HS_GPU_FFT_SIZE / 2);
}

static inline int64_t hs_gpu_table_bytes(int64_t taps) {
    return (hs_gpu_partitions(taps) + 1) * HS_GPU_PARTITION_BYTES;
}

/* A transform reads a column of wide rows badly. So a GPU copies so many signals at a time into lines of
 * their own, within `room` bytes for their inputs and outputs; or 0, where that would not pay. */
int64_t hs_gpu_transposed_signals(hs_lines outputs, int64_t in_length, double room);

/* How many outputs one transform gives. */
static inline int64_t hs_fft_outputs(int64_t fft_size, int64_t taps, int64_t stride) {
    return (fft_size - taps) / stride + 1;
}

#ifdef __cplusplus
}
#endif
#endif
