/* The work that can be timed on the card, and how each result is checked against the CPU back end. */
#ifndef HS_BENCH_WORKS_H
#define HS_BENCH_WORKS_H

#include "kernels/fir/fir.h"

/* The same bytes on the card and on the host. */
typedef struct {
    void *card, *host;
} mirrored;

typedef struct {
    hs_queue *gpu, *cpu;
    mirrored x, y, scalings;
    void *line, *expected; /* On the host, and each large enough for a line. */
    mirrored workspace;
    size_t workspace_bytes;
    uint32_t *found; /* On the card. */

    h5sweep_type type;
    hs_lines lines;
    int64_t taps, stride;
    hs_mask *mask;
} trial;

typedef struct {
    const char *name;
    void (*run)(const void *trial);
    /* Once `run` has finished. It fetches what it needs of y. */
    bool (*is_right)(const trial *trial);
    size_t (*bytes_per_signal)(const trial *trial); /* Of y, or NULL where that is no larger than x. */
} work;

/* For the works' checks. `fetch` downloads the beginning of y. `signals_agree` calls `agrees` for the first
 * signal, the last and some between, each with its input in t->line. */
bool fetch(const trial *t, size_t bytes);
bool signals_agree(const trial *t, bool (*agrees)(const trial *t, int64_t signal));
bool output_is_expected(const trial *t, int64_t signal, int64_t length);

/* Recursive filters, trends, tapers and spectra, ended by one with no name. */
extern const work signal_works[];
extern const work inflate_work;

/* NULL for an unknown name. */
const work *work_named(const char *name);

static inline hs_lines one_line(const trial *t) {
    return (hs_lines){1, t->lines.length, 1};
}

static inline int64_t trial_signals(const trial *t) {
    return t->lines.outer * t->lines.inner;
}

static inline int64_t trial_elements(const trial *t) {
    return trial_signals(t) * t->lines.length;
}

static inline size_t trial_bytes(const trial *t) {
    return (size_t)trial_elements(t) * hs_type_size(t->type);
}

#endif
