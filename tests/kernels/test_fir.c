/* Correlation, against one fused multiply-add after another. */
#include "kernels/fir/fir.h"
#include "tests/kernels/rig.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { BOUNDARIES = H5SWEEP_BOUNDARY_WRAP + 1, UNTOUCHED = 12345 };

/* The position, or -1, under each tap of each output in turn: output p begins at p * stride. */
static int64_t *positions_of(const hs_mask_span *span, int64_t taps, int64_t *count) {
    *count = (span->out_length - 1) * span->stride + taps;
    int64_t *positions = must_allocate(*count, sizeof *positions);
    for (int64_t k = 0; k < *count; k++)
        positions[k] = oracle_position(span->boundary, span->out_start * span->stride - taps / 2 + k,
                                       span->signal_length);
    return positions;
}

/* Makes the input the shortest window that holds the positions, which may wrap round the signal's end. */
static void narrow_the_input(hs_mask_span *span, const int64_t *positions, int64_t count) {
    int64_t length = span->signal_length, gap = 0;
    bool *touched = must_allocate(length, sizeof *touched);
    for (int64_t k = 0; k < count; k++)
        if (positions[k] >= 0)
            touched[positions[k]] = true;
    span->in_start = 0;
    span->in_length = length;
    for (int64_t p = 0; p < (span->boundary == H5SWEEP_BOUNDARY_WRAP ? 2 : 1) * length; p++) {
        gap = touched[p % length] ? 0 : gap + 1;
        if (length - gap < span->in_length) {
            span->in_start = (p + 1) % length;
            span->in_length = length - gap;
        }
    }
    free(touched);
}

static void expect(const hs_mask_span *span, const double *x, const double *taps, int64_t tap_count,
                   const int64_t *positions, double *y) {
    for (int64_t o = 0; o < span->outer; o++) {
        for (int64_t p = 0; p < span->out_length; p++) {
            double *sums = y + (o * span->out_pitch + p) * span->inner;
            for (int64_t i = 0; i < span->inner; i++)
                sums[i] = 0;
            for (int64_t k = 0; k < tap_count; k++) {
                int64_t position = positions[p * span->stride + k], row = position - span->in_start;
                int64_t first =
                    (o * span->in_length + row + (row < 0 ? span->signal_length : 0)) * span->inner;
                for (int64_t i = 0; i < span->inner; i++)
                    sums[i] = fma(taps[k], position < 0 ? 0 : x[first + i], sums[i]);
            }
        }
    }
}

static double *input_for(uint64_t *random, h5sweep_type type, const hs_mask_span *span, distribution kind) {
    hs_lines lines = {span->outer, span->in_length, span->inner};
    double *x = make_samples(random, type, lines, kind);
    /* A lone NaN shows exactly which outputs touch it. */
    if (elements_of(lines) > 2000 && span->outer * span->inner > 1)
        x[random_between(random, 0, elements_of(lines) - 1)] = -NAN;
    return x;
}

typedef enum {
    RANDOM_TAPS,
    LOW_PASS,   /* Leaves far less of most signals than goes in. */
    ONES,       /* Their sums of floats often lie halfway between two. */
    DIFFERENCE, /* Makes zeros of constants, and has only two taps that are not 0. */
    TINY_TAPS,
    HUGE_TAPS,
    MASK_KINDS
} mask_kind;

static double tap_of(uint64_t *random, mask_kind kind, int64_t k, int64_t count) {
    double off_centre = (double)k - (double)count / 2 + 0.25;
    switch (kind) {
    case LOW_PASS:
        return sin(0.1 * off_centre) / off_centre * (1 + cos(2 * M_PI * off_centre / (double)count));
    case ONES:
        return 1;
    case DIFFERENCE:
        return (k == 0) - (k == count - 1);
    case TINY_TAPS:
    case HUGE_TAPS:
        return ldexp(random_normal(random), (kind == TINY_TAPS ? -1 : 1) * (int)(100 + count % 7 * 150));
    default:
        return random_between(random, 0, 19) ? random_normal(random) / 4 : 0;
    }
}

static void check_mask(uint64_t *random, hs_queue *queue, h5sweep_type type, hs_mask_span span,
                       int64_t tap_count, mask_kind taps_kind, distribution kind) {
    int64_t count, *positions = positions_of(&span, tap_count, &count);
    if (span.in_length == 0)
        narrow_the_input(&span, positions, count);
    double *taps = must_allocate(tap_count, sizeof *taps);
    for (int64_t k = 0; k < tap_count; k++)
        taps[k] = tap_of(random, taps_kind, k, tap_count);
    double *x = input_for(random, type, &span, kind);
    int64_t outputs = span.outer * span.out_pitch * span.inner;
    double *y = must_allocate(outputs, sizeof *y);
    for (int64_t k = 0; k < outputs; k++)
        y[k] = UNTOUCHED;

    int64_t shifts = random_between(random, 0, 1) ? 0 : random_between(random, 1, 15);
    buffer in = buffer_of_values(type, x, span.outer * span.in_length * span.inner, shifts % 4);
    buffer out = buffer_of_values(type, y, outputs, shifts / 4);
    hs_error error = {0};
    hs_mask *mask = hs_mask_create(taps, tap_count, &error);
    ck_assert_msg(mask, "%s", error.message);
    hs_correlate(queue, type, out.memory, in.memory, &span, mask);
    expect(&span, x, taps, tap_count, positions, y);
    finish(queue);

    char what[256];
    snprintf(what, sizeof what,
             "f%zu %ld x %ld x %ld, rows %ld+%ld to %ld+%ld, %ld taps, stride %ld, boundary %d",
             8 * hs_type_size(type), (long)span.outer, (long)span.signal_length, (long)span.inner,
             (long)span.in_start, (long)span.in_length, (long)span.out_start, (long)span.out_length,
             (long)tap_count, (long)span.stride, span.boundary);
    check_values(type, &out, y, what);
    hs_mask_destroy(mask);
    buffer_release(&in);
    buffer_release(&out);
    free(positions);
    free(taps);
    free(x);
    free(y);
}

static void check_span(uint64_t *random, h5sweep_type type, hs_mask_span span, int64_t tap_count,
                       distribution kind) {
    check_mask(random, rig.queue, type, span, tap_count, RANDOM_TAPS, kind);
}

static hs_mask_span whole_span(hs_lines lines, int64_t stride, h5sweep_boundary boundary) {
    int64_t outputs = hs_divide_up(lines.length, stride);
    return (hs_mask_span){lines.outer, lines.inner, lines.length, 0,      lines.length,
                          0,           outputs,     outputs,      stride, boundary};
}

/* At the start, at the end or anywhere. check_span then narrows the input to match. */
static void keep_some_outputs(uint64_t *random, hs_mask_span *span) {
    int64_t all = span->out_length, edge = random_between(random, 0, 2);
    span->out_length = random_between(random, 1, all);
    int64_t last = all - span->out_length;
    span->out_start = edge == 0 ? 0 : random_between(random, edge == 1 ? last : 0, last);
    span->out_pitch = span->out_length + random_between(random, 0, 3);
    span->in_length = 0;
}

START_TEST(random_spans_match_plain_loops) {
    uint64_t random = 20000 + (uint64_t)_i;
    int64_t taps = random_size(&random, _i % 7 ? 80 : 3000);
    int64_t stride = random_between(&random, 0, 2) ? 1 : random_size(&random, hs_max(taps / 2, 1));
    int64_t room = hs_min(600000 * stride / taps, 30000);
    hs_lines lines = {1, random_size(&random, room), 1};
    if (random_between(&random, 0, 1))
        lines.inner = random_size(&random, hs_min(room / lines.length, 300));
    lines.outer = random_size(&random, hs_min(room / lines.length / lines.inner, 40));

    hs_mask_span span = whole_span(lines, stride, (h5sweep_boundary)(_i % BOUNDARIES));
    if (random_between(&random, 0, 2))
        keep_some_outputs(&random, &span);
    distribution kind = _i % 3 ? NORMAL : (distribution)random_between(&random, 0, MIXED);
    check_span(&random, (h5sweep_type)(_i % 2), span, taps, kind);
}
END_TEST

START_TEST(few_taps_across_wide_rows_match_plain_loops) {
    uint64_t random = 25000 + (uint64_t)_i;
    hs_lines lines = {random_between(&random, 1, 2), random_between(&random, 32, 110),
                      4 * random_between(&random, 60, 100)};
    hs_mask_span span = whole_span(lines, 1, (h5sweep_boundary)(_i % BOUNDARIES));
    if (random_between(&random, 0, 1))
        keep_some_outputs(&random, &span);
    check_span(&random, (h5sweep_type)(_i % 2), span, random_between(&random, 1, 6), NORMAL);
}
END_TEST

/* With that much scratch memory these go through FFTs. The second mask must not find the first's
 * tables. */
START_TEST(long_masks_match_plain_loops) {
    uint64_t random = 27000 + (uint64_t)_i;
    int64_t stride = _i % 4 ? 1 : random_between(&random, 2, 3),
            taps = stride * random_between(&random, 200, 600);
    const hs_lines shapes[] = {{1, 12000, 1}, {5, 2500, 1}, {1, 1500, 8}, {1, 1100, 13}, {2, 2000, 3}};
    hs_lines lines = shapes[random_between(&random, 0, 4)];
    lines.length = stride * (lines.length + random_between(&random, 0, 99));
    hs_mask_span span =
        whole_span(lines, stride, (h5sweep_boundary)random_between(&random, 0, BOUNDARIES - 1));
    hs_queue *queue = open_queue(8 * HS_LEAST_SCRATCH);
    distribution kind = (distribution)(_i / MASK_KINDS);
    check_mask(&random, queue, H5SWEEP_F32, span, taps, (mask_kind)(_i % MASK_KINDS), kind);
    if (random_between(&random, 0, 1))
        keep_some_outputs(&random, &span);
    check_mask(&random, queue, H5SWEEP_F32, span, taps, ONES, NORMAL);
    rig.backend->queue_close(queue);
}
END_TEST

/* A GPU's transforms have one size. These masks nearly fill it, or need two or three partitions. */
START_TEST(masks_of_thousands_of_taps_match_plain_loops) {
    uint64_t random = 28000 + (uint64_t)_i;
    const int64_t tap_counts[] = {2047, 2560, 2561, 4096, 4099};
    const hs_lines shapes[] = {{1, 9000, 1}, {1, 7000, 2}, {1, 2500, 3}, {1, 2100, 5}};
    hs_mask_span span = whole_span(shapes[random_between(&random, 0, 3)], 1,
                                   (h5sweep_boundary)random_between(&random, 0, BOUNDARIES - 1));
    if (_i % 4 == 0)
        keep_some_outputs(&random, &span);
    hs_queue *queue = open_queue(8 * HS_LEAST_SCRATCH);
    check_mask(&random, queue, H5SWEEP_F32, span, tap_counts[random_between(&random, 0, 4)],
               (mask_kind)(_i % MASK_KINDS), (distribution)(_i / 2));
    rig.backend->queue_close(queue);
}
END_TEST

/* The longer a flat mask, the more outputs are in doubt: from a few in a GPU's piece to more than it lists.
 */
START_TEST(flat_masks_of_many_partitions_match_plain_loops) {
    uint64_t random = 28500 + (uint64_t)_i;
    const int64_t tap_counts[] = {8191, 20001, 33001, HS_MAX_TAPS};
    hs_lines lines = {1, rig.scale > 1 ? 17408 + _i % 3 : 300, 1 + _i / 4 % 2};
    hs_mask_span span = whole_span(lines, 1, (h5sweep_boundary)(_i % BOUNDARIES));
    hs_queue *queue = open_queue(16 * HS_LEAST_SCRATCH);
    check_mask(&random, queue, H5SWEEP_F32, span, tap_counts[_i % 4], RANDOM_TAPS, NORMAL);
    rig.backend->queue_close(queue);
}
END_TEST

/* A GPU transposes these columns in several goes, which begin within a row. */
START_TEST(more_columns_than_the_scratch_holds_match_plain_loops) {
    uint64_t random = 29000 + (uint64_t)_i;
    hs_lines lines = {3, rig.scale > 1 ? 45001 : 301, 43};
    hs_mask_span span = whole_span(lines, 1, _i ? H5SWEEP_BOUNDARY_WRAP : H5SWEEP_BOUNDARY_REFLECT);
    span.out_start = _i;
    span.out_length -= 2 * span.out_start;
    hs_queue *queue = open_queue(37 << 20);
    check_mask(&random, queue, H5SWEEP_F32, span, 255, RANDOM_TAPS, NORMAL);
    rig.backend->queue_close(queue);
}
END_TEST

/* Each term between the two spikes is too small to change a sum of 1, so the taps end on a tie that the exact
 * sum lies above. In between, float64 takes the scratch memory that held the mask's tables. */
START_TEST(terms_that_the_taps_lose_stay_lost_in_every_call) {
    enum { MOST_TAPS = 4100, LENGTH = 6000 };
    static double taps[MOST_TAPS], x[LENGTH], y[LENGTH];
    int64_t tap_count = _i % 2 ? MOST_TAPS : 2000, count;
    for (int k = 0; k < tap_count; k++)
        taps[k] = k ? 0x1p-42 : 1;
    taps[tap_count - 1] = ldexp(1 + 0x1p-24, -3 * (_i / 2)) - 1;
    for (int k = 0; k < LENGTH; k++)
        x[k] = k == 100 || k == 100 + tap_count - 1 ? 1 : 0x1.ep-12;
    hs_mask_span span = whole_span((hs_lines){1, LENGTH, 1}, 1, H5SWEEP_BOUNDARY_WRAP);
    int64_t *positions = positions_of(&span, tap_count, &count);
    expect(&span, x, taps, tap_count, positions, y);

    hs_error error = {0};
    hs_mask *mask = hs_mask_create(taps, tap_count, &error);
    hs_queue *queue = open_queue(8 * HS_LEAST_SCRATCH);
    for (int call = 0; call < 4; call++) {
        h5sweep_type type = call == 2 ? H5SWEEP_F64 : H5SWEEP_F32;
        buffer in = buffer_of_values(type, x, LENGTH, 0), out = buffer_of_values(type, NULL, LENGTH, 0);
        hs_correlate(queue, type, out.memory, in.memory, &span, mask);
        finish(queue);
        check_values(type, &out, y, "two spikes");
        buffer_release(&in);
        buffer_release(&out);
    }
    rig.backend->queue_close(queue);
    hs_mask_destroy(mask);
    free(positions);
}
END_TEST

static const struct {
    hs_lines lines;
    int64_t taps, stride;
    bool grows; /* With the rig's scale. */
} large[] = {{{1, 400009, 1}, 4, 1, true},
             {{2, 50021, 1}, 31, 1, true},
             {{1, 20011, 1}, 255, 1, true},
             {{1, 5003, 1}, 2047, 1, true},
             {{1, 300, 1024}, 4, 1, true},
             {{2, 150, 515}, 63, 1, true},
             {{1, 700, 52}, 255, 1, true},
             {{1, 200003, 1}, 201, 10, true},
             {{1, 1500, 200}, 201, 10, true},
             {{1, 60001, 2}, 41, 2, true},
             {{3000, 16, 1}, 5, 1, true},
             {{1, 150, 1}, HS_MAX_TAPS, 1, false},
             {{1, 7, 19}, HS_MAX_TAPS, 1, false},
             {{2, 1, 3}, 65535, 1, false},
             {{1, 150001, 1}, 65521, 3276, false},
             {{1, 30011, 9}, 20001, 1000, false},
             {{1, 140000, 1}, HS_MAX_TAPS, 32768, false},
             {{1, 40000, 1}, 20, 1, false}};

START_TEST(large_arrays_and_masks_match_plain_loops) {
    uint64_t random = 30000 + (uint64_t)_i;
    hs_lines lines = large[_i / 2].lines;
    lines.length *= large[_i / 2].grows ? rig.scale : 1;
    hs_mask_span span = whole_span(lines, large[_i / 2].stride, (h5sweep_boundary)(_i % BOUNDARIES));
    check_span(&random, (h5sweep_type)(_i % 2), span, large[_i / 2].taps, NORMAL);
}
END_TEST

/* Only the window exists, so the signal can be longer than any memory. */
START_TEST(positions_have_64_bits) {
    uint64_t random = 40000 + (uint64_t)_i;
    int64_t stride = 1 + _i / BOUNDARIES % 2 * 2, length = ((int64_t)3 << 40) + 1;
    hs_mask_span span = whole_span((hs_lines){2, length, _i < 2 * BOUNDARIES ? 1 : 40}, stride,
                                   (h5sweep_boundary)(_i % BOUNDARIES));
    span.out_start = span.out_length - 100;
    span.out_length = span.out_pitch = 100;
    span.in_start = length - 400;
    span.in_length = span.boundary == H5SWEEP_BOUNDARY_WRAP ? 410 : 400;
    check_span(&random, (h5sweep_type)(_i % 2), span, 21, NORMAL);
}
END_TEST

void add_fir_tests(TCase *tests) {
    tcase_add_loop_test(tests, random_spans_match_plain_loops, 0, 1200);
    tcase_add_loop_test(tests, few_taps_across_wide_rows_match_plain_loops, 0, 120);
    tcase_add_loop_test(tests, long_masks_match_plain_loops, 0, MASK_KINDS * DISTRIBUTIONS);
    tcase_add_loop_test(tests, masks_of_thousands_of_taps_match_plain_loops, 0, 2 * DISTRIBUTIONS);
    tcase_add_loop_test(tests, flat_masks_of_many_partitions_match_plain_loops, 0, 8);
    tcase_add_loop_test(tests, more_columns_than_the_scratch_holds_match_plain_loops, 0, 2);
    tcase_add_loop_test(tests, terms_that_the_taps_lose_stay_lost_in_every_call, 0, 4);
    tcase_add_loop_test(tests, large_arrays_and_masks_match_plain_loops, 0, 2 * sizeof large / sizeof *large);
    tcase_add_loop_test(tests, positions_have_64_bits, 0, 4 * BOUNDARIES);
}
