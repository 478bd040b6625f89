#include "bench/kernels/works.h"

#include "kernels/bench/yardsticks.h"
#include "kernels/fir/fir.h"
#include "kernels/histogram/histogram.h"
#include "kernels/order/order.h"
#include "kernels/rescale/rescale.h"
#include "kernels/rolling/rolling.h"

#include <math.h>
#include <string.h>

enum { CHECKED_SIGNALS = 7 };

static const hs_statistics_rule rule = {0, false};

static const hs_backend *backend_of(const hs_queue *queue) {
    return queue->device->backend;
}

bool fetch(const trial *t, size_t bytes) {
    hs_error error = {0};
    backend_of(t->gpu)->download(t->gpu, t->y.host, t->y.card, bytes);
    return backend_of(t->gpu)->wait(t->gpu, &error);
}

/* Copies a signal's line out of an array whose lines have `length` elements. */
static void gather(const trial *t, const void *array, int64_t signal, int64_t length) {
    size_t size = hs_type_size(t->type);
    int64_t inner = t->lines.inner, start = signal / inner * length * inner + signal % inner;
    hs_strided copy = {.axes = 1, .count = {length}, .from_stride = {inner}, .to_stride = {1}};
    hs_strided_copy(t->line, (const char *)array + (size_t)start * size, &copy, size);
}

bool signals_agree(const trial *t, bool (*agrees)(const trial *t, int64_t signal)) {
    int64_t checked = hs_min(CHECKED_SIGNALS, trial_signals(t));
    for (int64_t k = 0; k < checked; k++) {
        int64_t signal = k * (trial_signals(t) - 1) / hs_max(1, checked - 1);
        gather(t, t->x.host, signal, t->lines.length);
        if (!agrees(t, signal))
            return false;
    }
    return true;
}

bool output_is_expected(const trial *t, int64_t signal, int64_t length) {
    gather(t, t->y.host, signal, length);
    return memcmp(t->line, t->expected, (size_t)length * hs_type_size(t->type)) == 0;
}

static bool statistics_are_expected(const trial *t, const hs_statistics *statistics) {
    hs_summarize(t->cpu, t->type, t->line, one_line(t), rule, t->expected);
    return memcmp(t->expected, (const void *)statistics, sizeof *statistics) == 0;
}

static size_t record_bytes(const trial *t) {
    return (size_t)hs_sums_layout_of(t->type, HS_WANT_ALL).words * sizeof(int64_t);
}

static size_t records_bytes(const trial *t) {
    return (size_t)trial_signals(t) * record_bytes(t);
}

static void run_stats(const void *argument) {
    const trial *t = argument;
    backend_of(t->gpu)->zero(t->gpu, t->y.card, records_bytes(t));
    hs_accumulate(t->gpu, t->type, t->x.card, t->lines, HS_WANT_ALL, t->y.card);
}

static bool record_agrees(const trial *t, int64_t signal) {
    const int64_t *record =
        (const int64_t *)t->y.host + signal * hs_sums_layout_of(t->type, HS_WANT_ALL).words;
    hs_statistics statistics = hs_totals_statistics(t->type, HS_WANT_ALL, record, t->lines.length, rule);
    return statistics_are_expected(t, &statistics);
}

static bool stats_are_right(const trial *t) {
    return fetch(t, records_bytes(t)) && signals_agree(t, record_agrees);
}

static size_t summary_bytes(const trial *t) {
    return sizeof(hs_statistics);
}

static void run_summarize(const void *argument) {
    const trial *t = argument;
    hs_summarize(t->gpu, t->type, t->x.card, t->lines, rule, t->y.card);
}

static bool summary_agrees(const trial *t, int64_t signal) {
    return statistics_are_expected(t, (const hs_statistics *)t->y.host + signal);
}

static bool summaries_are_right(const trial *t) {
    return fetch(t, (size_t)trial_signals(t) * sizeof(hs_statistics)) && signals_agree(t, summary_agrees);
}

static void run_rms(const void *argument) {
    const trial *t = argument;
    hs_reduce(t->gpu, t->type, t->y.card, t->x.card, t->lines, H5SWEEP_RMS, rule);
}

static bool rms_agrees(const trial *t, int64_t signal) {
    hs_reduce(t->cpu, t->type, t->expected, t->line, one_line(t), H5SWEEP_RMS, rule);
    return output_is_expected(t, signal, 1);
}

static bool rms_are_right(const trial *t) {
    return fetch(t, (size_t)trial_signals(t) * hs_type_size(t->type)) && signals_agree(t, rms_agrees);
}

/* A request's TAPS is the window. */
static void roll(const trial *t, hs_queue *queue, void *y, const void *x, hs_lines lines, void *workspace) {
    hs_rolling_mean(queue, t->type, y, x, (hs_rolling_span){lines, 0, 0, lines.length},
                    (hs_sliding_window){t->taps, t->taps / 2, 1}, workspace);
}

static void run_rolling(const void *argument) {
    const trial *t = argument;
    roll(t, t->gpu, t->y.card, t->x.card, t->lines, t->workspace.card);
}

static bool rolled_agrees(const trial *t, int64_t signal) {
    roll(t, t->cpu, t->expected, t->line, one_line(t), t->workspace.host);
    return output_is_expected(t, signal, t->lines.length);
}

static bool rolled_are_right(const trial *t) {
    return fetch(t, trial_bytes(t)) && signals_agree(t, rolled_agrees);
}

static void run_divide(const void *argument) {
    const trial *t = argument;
    hs_rescale(t->gpu, t->type, t->y.card, t->x.card, t->lines, HS_DIVIDE_BY_L1, t->scalings.card);
}

static bool quotients_agree(const trial *t, int64_t signal) {
    hs_rescale(t->cpu, t->type, t->expected, t->line, one_line(t), HS_DIVIDE_BY_L1,
               (const hs_scaling *)t->scalings.host + signal);
    return output_is_expected(t, signal, t->lines.length);
}

static bool quotients_are_right(const trial *t) {
    return fetch(t, trial_bytes(t)) && signals_agree(t, quotients_agree);
}

static void rescale_whole(const trial *t, hs_scaling_kind kind) {
    hs_rescale_whole(t->gpu, t->type, t->y.card, t->x.card, t->lines, kind, rule, t->found);
}

static bool rescaled_agrees(const trial *t, int64_t signal, hs_scaling_kind kind) {
    uint32_t found = 0;
    hs_rescale_whole(t->cpu, t->type, t->expected, t->line, one_line(t), kind, rule, &found);
    return output_is_expected(t, signal, t->lines.length);
}

static void run_demean(const void *argument) {
    rescale_whole(argument, HS_SUBTRACT_MEAN);
}

static bool demeaned_agrees(const trial *t, int64_t signal) {
    return rescaled_agrees(t, signal, HS_SUBTRACT_MEAN);
}

static bool demeaned_are_right(const trial *t) {
    return fetch(t, trial_bytes(t)) && signals_agree(t, demeaned_agrees);
}

static void run_standardize(const void *argument) {
    rescale_whole(argument, HS_STANDARDIZE);
}

static bool standardized_agrees(const trial *t, int64_t signal) {
    return rescaled_agrees(t, signal, HS_STANDARDIZE);
}

static bool standardized_are_right(const trial *t) {
    return fetch(t, trial_bytes(t)) && signals_agree(t, standardized_agrees);
}

static void select_medians(const trial *t, hs_queue *queue, void *medians, const void *x, hs_lines lines) {
    static const hs_order_statistics median = {.count = 1, .percentiles = 1, .fractions = {0.5}};
    hs_order_select(queue, t->type, x, lines, &median, (hs_order_results){t->type, medians, 1});
}

static void run_median(const void *argument) {
    const trial *t = argument;
    select_medians(t, t->gpu, t->y.card, t->x.card, t->lines);
}

static bool median_agrees(const trial *t, int64_t signal) {
    select_medians(t, t->cpu, t->expected, t->line, one_line(t));
    return output_is_expected(t, signal, 1);
}

static bool medians_are_right(const trial *t) {
    return fetch(t, (size_t)trial_signals(t) * hs_type_size(t->type)) && signals_agree(t, median_agrees);
}

/* A histogram has as many bins as a mask would have taps. */
static size_t counts_bytes(const trial *t) {
    return (size_t)(t->taps + HS_OTHER_SLOTS) * sizeof(int64_t);
}

static void count_in_bins(const trial *t, hs_queue *queue, void *counts, const void *x, hs_lines lines) {
    backend_of(queue)->zero(queue, counts, (size_t)(lines.outer * lines.inner) * counts_bytes(t));
    hs_histogram(queue, t->type, x, lines, hs_bins_of(-5, 5, (int)t->taps), counts);
}

static void run_histogram(const void *argument) {
    const trial *t = argument;
    count_in_bins(t, t->gpu, t->y.card, t->x.card, t->lines);
}

static bool counts_agree(const trial *t, int64_t signal) {
    count_in_bins(t, t->cpu, t->expected, t->line, one_line(t));
    return memcmp((char *)t->y.host + (size_t)signal * counts_bytes(t), t->expected, counts_bytes(t)) == 0;
}

static bool counts_are_right(const trial *t) {
    return fetch(t, (size_t)trial_signals(t) * counts_bytes(t)) && signals_agree(t, counts_agree);
}

static hs_mask_span span_of(hs_lines lines, int64_t stride) {
    int64_t outputs = hs_divide_up(lines.length, stride);
    return (hs_mask_span){.outer = lines.outer,
                          .inner = lines.inner,
                          .signal_length = lines.length,
                          .in_length = lines.length,
                          .out_length = outputs,
                          .out_pitch = outputs,
                          .stride = stride,
                          .boundary = H5SWEEP_BOUNDARY_ZERO};
}

static void run_correlate(const void *argument) {
    const trial *t = argument;
    hs_mask_span span = span_of(t->lines, t->stride);
    hs_correlate(t->gpu, t->type, t->y.card, t->x.card, &span, t->mask);
}

static bool correlated_agrees(const trial *t, int64_t signal) {
    hs_mask_span span = span_of(one_line(t), t->stride);
    hs_correlate(t->cpu, t->type, t->expected, t->line, &span, t->mask);
    return output_is_expected(t, signal, span.out_length);
}

static bool correlated_are_right(const trial *t) {
    return fetch(t, trial_bytes(t)) && signals_agree(t, correlated_agrees);
}

/* For a contiguous array this is cudaMemcpyAsync. */
static void run_copy(const void *argument) {
    const trial *t = argument;
    hs_strided copy = {.axes = 1, .count = {trial_elements(t)}, .from_stride = {1}, .to_stride = {1}};
    backend_of(t->gpu)->copy(t->gpu, hs_type_size(t->type), t->y.card, t->x.card, &copy);
}

static bool copy_is_right(const trial *t) {
    return fetch(t, trial_bytes(t)) && memcmp(t->y.host, t->x.host, trial_bytes(t)) == 0;
}

static void run_cub(const void *argument) {
    const trial *t = argument;
    hs_yardstick_sum(t->gpu, t->type, t->y.card, t->x.card, trial_elements(t));
}

/* CUB rounds at every step, and a NaN spoils its sum. */
static bool cub_is_right(const trial *t) {
    hs_statistics exact;
    hs_summarize(t->cpu, t->type, t->x.host, (hs_lines){1, trial_elements(t), 1}, rule, &exact);
    if (!fetch(t, hs_type_size(t->type)))
        return false;
    double sum = t->type == H5SWEEP_F32 ? *(const float *)t->y.host : *(const double *)t->y.host;
    if (exact.value[H5SWEEP_MISSING] > 0)
        return isnan(sum);
    return fabs(sum - exact.value[H5SWEEP_SUM]) <= 1e-6 * exact.value[H5SWEEP_L1];
}

const work *work_named(const char *name) {
    static const work works[] = {
        {"stats", run_stats, stats_are_right, record_bytes},
        {"rms", run_rms, rms_are_right, NULL},
        {"rolling", run_rolling, rolled_are_right, NULL},
        {"summarize", run_summarize, summaries_are_right, summary_bytes},
        {"divide", run_divide, quotients_are_right, NULL},
        {"demean", run_demean, demeaned_are_right, NULL},
        {"standardize", run_standardize, standardized_are_right, NULL},
        {"median", run_median, medians_are_right, NULL},
        {"histogram", run_histogram, counts_are_right, counts_bytes},
        {"correlate", run_correlate, correlated_are_right, NULL},
        {"copy", run_copy, copy_is_right, NULL},
        {"cub", run_cub, cub_is_right, NULL},
    };
    for (size_t k = 0; k < sizeof works / sizeof *works; k++)
        if (strcmp(works[k].name, name) == 0)
            return &works[k];
    for (const work *w = signal_works; w->name; w++)
        if (strcmp(w->name, name) == 0)
            return w;
    return strcmp(inflate_work.name, name) == 0 ? &inflate_work : NULL;
}
