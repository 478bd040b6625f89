/* Values as signed integers of 1, 2 or 4 bytes, in steps of a scale. The least integer marks the missing. */
#ifndef HS_INTEGERS_INTEGERS_H
#define HS_INTEGERS_INTEGERS_H

#include "base/packing.h"
#include "kernels/arith/bits.h"
#include "kernels/kernel.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { HS_FOUND_MISFIT = 1 };

/* The greatest integer is odd, so a quotient half way beyond it would round away from it. */
HS_INLINE bool hs_is_misfit(double quotient, int32_t greatest) {
    return fabs(quotient) >= greatest + 0.5;
}

/* A sum of this size has no bits below 1, and its low word is the integer. */
#define HS_ROUNDING_SHIFT 0x1.8p52

/* Rounds to the nearest, ties to even. What is missing or does not fit becomes the least integer. */
HS_INLINE int32_t hs_nearest_integer(double quotient, int32_t greatest) {
    double fitting = fabs(quotient) < greatest + 0.5 ? quotient : -1.0 - greatest;
    return (int32_t)(uint32_t)hs_bits_of(fitting + HS_ROUNDING_SHIFT);
}

typedef struct {
    int bytes;
    double scale;
    const double *found_scale; /* In device memory. Unless NULL, it takes the place of `scale`. */
} hs_integer_rule;

/* y gets x / scale, and lies apart from x. A value that does not fit sets HS_FOUND_MISFIT in `found`. */
void hs_to_integers(hs_queue *queue, h5sweep_type type, void *y, const void *x, int64_t count,
                    hs_integer_rule rule, uint32_t *found);

/* On the host. */
int64_t hs_count_missing_integers(int bytes, const void *integers, int64_t count);

/* For the back ends. */

typedef struct {
    hs_access access;
    h5sweep_type type;
    void *y;
    const void *x;
    int64_t count;
    hs_integer_rule rule;
    int32_t greatest;
    uint32_t *found;
} hs_to_integers_call;

HS_DECLARE_KERNEL(to_integers);

#ifdef __cplusplus
}
#endif
#endif
