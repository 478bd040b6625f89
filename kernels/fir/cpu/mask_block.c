#include "kernels/fir/cpu/mask_block.h"

#define UNROLLED _Pragma("GCC unroll 8")

/* Up to here, the steps in which only some rows work would cost more than sharing the loads saves. */
enum { FEW_TAPS = 9 };

typedef struct {
    vec sum[BLOCK_ROWS][BLOCK_VECTORS];
} block;

SPECIALIZED void block_start(block *b, const block_shape *shape, const double *sums, bool fresh) {
    UNROLLED
    for (int r = 0; r < BLOCK_ROWS; r++, sums += shape->row_pitch) {
        UNROLLED
        for (int c = 0; c < BLOCK_VECTORS; c++)
            b->sum[r][c] = fresh ? vec_all(0) : vec_load(sums + c * shape->column_pitch);
    }
}

SPECIALIZED void block_store(const block *b, const block_shape *shape, double *sums) {
    UNROLLED
    for (int r = 0; r < BLOCK_ROWS; r++, sums += shape->row_pitch) {
        UNROLLED
        for (int c = 0; c < BLOCK_VECTORS; c++)
            vec_store(sums + c * shape->column_pitch, b->sum[r][c]);
    }
}

/* All rows apply the same tap at once, each to inputs of its own. */
SPECIALIZED void apply_in_step(block *b, const block_shape *shape, const double *inputs) {
    for (int64_t k = 0; k < shape->mask->count; k++, inputs += shape->input_step) {
        vec tap = vec_all(shape->mask->taps[k]);
        const double *row = inputs;
        UNROLLED
        for (int r = 0; r < BLOCK_ROWS; r++, row += shape->skew * shape->input_step) {
            UNROLLED
            for (int c = 0; c < BLOCK_VECTORS; c++)
                b->sum[r][c] = vec_fma(tap, vec_load(row + c * shape->column_pitch), b->sum[r][c]);
        }
    }
}

typedef struct {
    int64_t step, end;
    const double *inputs;
} cursor;

/* Goes on for as long as just the rows from `low` to `high` have a tap. Padding the mask with zeros instead
 * would spread a NaN to outputs that do not touch it. */
SPECIALIZED void apply_to_rows(block *b, const block_shape *shape, cursor *at, int low, int high) {
    int64_t end = hs_min(at->end, low * shape->skew + shape->mask->count);
    if (high + 1 < BLOCK_ROWS)
        end = hs_min(end, (high + 1) * shape->skew);
    if (at->step < high * shape->skew)
        return;
    for (; at->step < end; at->step++, at->inputs += shape->input_step) {
        /* The empty asm keeps the compiler from passing taps between rows in registers. With AVX-512, a
         * broadcast from a register competes with the multiply-adds, and one from memory does not. */
        const double *taps = shape->mask->taps + at->step;
        __asm__("" : "+r"(taps));
        vec x[BLOCK_VECTORS];
        UNROLLED
        for (int c = 0; c < BLOCK_VECTORS; c++)
            x[c] = vec_load(at->inputs + c * shape->column_pitch);
        UNROLLED
        for (int r = low; r <= high; r++) {
            vec tap = vec_all(taps[-r * shape->skew]);
            UNROLLED
            for (int c = 0; c < BLOCK_VECTORS; c++)
                b->sum[r][c] = vec_fma(tap, x[c], b->sum[r][c]);
        }
    }
}

SPECIALIZED void apply_skewed(block *b, const block_shape *shape, cursor at) {
    UNROLLED
    for (int low = 0; low < BLOCK_ROWS; low++) {
        UNROLLED
        for (int high = 0; high < BLOCK_ROWS; high++)
            if (high >= low)
                apply_to_rows(b, shape, &at, low, high);
    }
}

SPECIALIZED void mask_blocks(block_shape shape, double *sums, cursor at, int64_t blocks,
                             int64_t block_pitch) {
    block b;
    if (shape.mask->count <= FEW_TAPS && at.step == 0 && at.end == block_steps(&shape)) {
        for (int64_t k = 0; k < blocks; k++, sums += block_pitch, at.inputs += block_pitch) {
            block_start(&b, &shape, sums, true);
            apply_in_step(&b, &shape, at.inputs);
            block_store(&b, &shape, sums);
        }
        return;
    }
    for (int64_t k = 0; k < blocks; k++, sums += block_pitch, at.inputs += block_pitch) {
        block_start(&b, &shape, sums, at.step == 0);
        apply_skewed(&b, &shape, at);
        block_store(&b, &shape, sums);
    }
}

void ISA(mask_blocks)(const block_shape *shape, double *sums, const double *inputs, int64_t first,
                      int64_t end, int64_t blocks, int64_t block_pitch) {
    cursor at = {first, end, inputs};
    /* Known distances spare the loop its address registers. */
    if (shape->input_step == 1)
        mask_blocks((block_shape){shape->mask, LANES, 1, LANES, BLOCK_ROWS * LANES}, sums, at, blocks,
                    block_pitch);
    else if (shape->skew == 1)
        mask_blocks((block_shape){shape->mask, 1, shape->input_step, shape->row_pitch, LANES}, sums, at,
                    blocks, block_pitch);
    else
        mask_blocks((block_shape){shape->mask, shape->skew, shape->input_step, shape->row_pitch, LANES}, sums,
                    at, blocks, block_pitch);
}
