/* The arithmetic of a recursive filter, for the CPU and the GPU.
 *
 * The steady state of a first sample is never worked out. The filter is linear, so that sample is subtracted
 * from all, the sections start at rest, and a filter that passes constants gets it back at the end. This also
 * keeps a large offset out of the recursion. */
#ifndef HS_IIR_CASCADE_H
#define HS_IIR_CASCADE_H

#include "kernels/arith/real.h"
#include "kernels/iir/iir.h"

enum {
    HS_IIR_HISTORY =
        2 * (HS_MAX_SECTIONS + 1), /* The last two inputs, and each section's last two outputs. */
    HS_IIR_MOST_WAYS = 4
};

/* A thread's frame is in registers. A core's loop is unrolled only so far that its history need not move. */
#ifdef __CUDACC__
#define HS_IIR_OVER_ROWS HS_UNROLLED
#else
#define HS_IIR_OVER_ROWS _Pragma("GCC unroll 4")
#endif

/* What is added to the outputs of the forward direction, which changes none, and of the backward one. */
#define HS_IIR_NO_OFFSET (-0.0)

HS_REAL_INLINE hs_real hs_iir_offset(const hs_iir *filter, hs_real first_forward, hs_real first_backward) {
    return filter->passes_constants ? first_forward + first_backward : hs_real_of(0);
}

/* A frame, for `ways` neighbouring reals at once. Its rows lie `step` apart in the order of filtering, and
 * those of the history `pitch` apart. `to` may be `from`. */
typedef struct {
    hs_real *to;
    const hs_real *from;
    int step, ways;
    hs_real *history;
    int pitch;
    const hs_real *first_sample, *offset; /* One is subtracted from the inputs, one added to the outputs. */
} hs_iir_frame;

/* What is above a section's line. A band-pass section has 1 - 1 / z^2, which takes no multiplication. */
typedef enum { HS_NO_ZEROS, HS_BANDPASS_ZEROS, HS_ANY_ZEROS } hs_zeros;

/* Makes the inputs of section s, from the frame or by the poles of the section before, and applies its zeros.
 * Both look back at the same two values, so a core has registers for enough ways to hide their latency.
 *
 * In silence a section's outputs would decay to subnormal numbers, on which processors are slow, and rounding
 * could hold them there. So outputs that have come close are set to rest at the end of a frame. */
HS_REAL_INLINE void hs_iir_sweep(const hs_iir *filter, int s, bool has_poles, hs_zeros zeros,
                                 hs_iir_frame frame) {
    hs_section before = filter->sections[has_poles ? s - 1 : s];
    hs_section section = filter->sections[zeros == HS_NO_ZEROS ? s - 1 : s];
    hs_real a1 = hs_real_of(-before.a1), a2 = hs_real_of(-before.a2), gain = hs_real_of(filter->gain);
    hs_real b1 = hs_real_of(section.b1), b2 = hs_real_of(section.b2);
    hs_real *history = frame.history + 2 * s * frame.pitch, x1[HS_IIR_MOST_WAYS], x2[HS_IIR_MOST_WAYS];
    HS_UNROLLED
    for (int w = 0; w < frame.ways; w++) {
        x1[w] = history[w];
        x2[w] = history[frame.pitch + w];
    }
    HS_IIR_OVER_ROWS
    for (int row = 0; row < HS_IIR_FRAME; row++) {
        HS_UNROLLED
        for (int w = 0, at = row * frame.step; w < frame.ways; w++, at++) {
            hs_real x = has_poles ? hs_real_fma(a1, x1[w], hs_real_fma(a2, x2[w], frame.to[at]))
                                  : (frame.from[at] - frame.first_sample[w]) * gain;
            frame.to[at] = zeros == HS_NO_ZEROS         ? x + frame.offset[w]
                           : zeros == HS_BANDPASS_ZEROS ? x - x2[w]
                                                        : hs_real_fma(b1, x1[w], hs_real_fma(b2, x2[w], x));
            x2[w] = x1[w];
            x1[w] = x;
        }
    }
    HS_UNROLLED
    for (int w = 0; w < frame.ways; w++) {
        hs_real size = hs_real_abs(x1[w]) + hs_real_abs(x2[w]);
        history[w] = has_poles ? hs_real_zero_below(size, 0x1p-1000, x1[w]) : x1[w];
        history[frame.pitch + w] = has_poles ? hs_real_zero_below(size, 0x1p-1000, x2[w]) : x2[w];
    }
}

HS_REAL_INLINE void hs_iir_sweep_into(const hs_iir *filter, int s, bool has_poles, hs_iir_frame frame) {
    if (filter->sections[s].b1 == 0 && filter->sections[s].b2 == -1)
        hs_iir_sweep(filter, s, has_poles, HS_BANDPASS_ZEROS, frame);
    else
        hs_iir_sweep(filter, s, has_poles, HS_ANY_ZEROS, frame);
}

/* Takes a frame through all sections, in direct form I. */
HS_REAL_INLINE void hs_iir_cascade(const hs_iir *filter, hs_iir_frame frame) {
    hs_iir_sweep_into(filter, 0, false, frame);
    for (int s = 1; s < filter->count; s++)
        hs_iir_sweep_into(filter, s, true, frame);
    hs_iir_sweep(filter, filter->count, true, HS_NO_ZEROS, frame);
}

#endif
