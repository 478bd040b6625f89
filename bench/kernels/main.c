/* Usage: bench_kernels MIB
 *
 * Times the CUDA back end on arrays of up to MIB MiB. It prints the card's name, and then answers each line
 *
 *     WORK f32|f64 DATA OUTER LENGTH INNER TAPS STRIDE
 *
 * of its input with "right" or "wrong" and the seconds of each run. DATA is a kind of values or a file.
 * table.py drives it. */
#include "base/memory.h"
#include "bench/kernels/works.h"
#include "kernels/bench/yardsticks.h"
#include "kernels/fir/fir.h"
#include "kernels/rescale/rescale.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { RUNS = 15, FIELDS = 8, MOST_SCALINGS = 1 << 16, NO_GPU = 77 };

typedef struct {
    trial trial;
    size_t bytes;
    int filled_with; /* What x holds, as hs_data_kind and type in one number, or -1. */
    hs_error error;
} bench;

static const hs_backend *backend_of(const bench *b) {
    return b->trial.gpu->device->backend;
}

static bool allocate(bench *b, mirrored *array, size_t bytes) {
    hs_device *device = b->trial.gpu->device;
    array->card = backend_of(b)->allocate(device, bytes, &b->error);
    array->host = backend_of(b)->allocate_staging(device, bytes, &b->error);
    return !hs_failed(&b->error);
}

/* What it takes is held until the program ends. */
static bool set_up(bench *b, hs_device *gpu) {
    trial *t = &b->trial;
    hs_device *cpu = hs_cpu_open(false, &b->error);
    size_t scratch = HS_LEAST_SCRATCH + b->bytes / 4; /* As the engine gives a tile. */
    t->gpu = gpu->backend->queue_open(gpu, scratch, &b->error);
    t->cpu = cpu ? cpu->backend->queue_open(cpu, scratch, &b->error) : NULL;
    t->found = gpu->backend->allocate(gpu, sizeof *t->found, &b->error);
    t->line = hs_alloc_buffer(b->bytes, &b->error);
    t->expected = hs_alloc_buffer(b->bytes, &b->error);
    t->workspace_bytes = 4 * b->bytes;
    t->workspace.card = gpu->backend->allocate(gpu, t->workspace_bytes, &b->error);
    t->workspace.host = hs_alloc_buffer(t->workspace_bytes, &b->error);
    if (hs_failed(&b->error) || !allocate(b, &t->x, b->bytes) || !allocate(b, &t->y, b->bytes) ||
        !allocate(b, &t->scalings, MOST_SCALINGS * sizeof(hs_scaling)))
        return false;
    for (int k = 0; k < MOST_SCALINGS; k++)
        ((hs_scaling *)t->scalings.host)[k] = (hs_scaling){0, 1.7 + k};
    backend_of(b)->upload(t->gpu, t->scalings.card, t->scalings.host, MOST_SCALINGS * sizeof(hs_scaling));
    return true;
}

static int data_named(const char *name) {
    static const char *const names[HS_DATA_KINDS] = {"normal", "sine", "lognormal", "gaps", "spikes", "wide"};
    for (int kind = 0; kind < HS_DATA_KINDS; kind++)
        if (strcmp(names[kind], name) == 0)
            return kind;
    return -1;
}

static void fill(bench *b, hs_data_kind kind) {
    const trial *t = &b->trial;
    int wanted = (int)kind + HS_DATA_KINDS * (int)t->type;
    if (b->filled_with == wanted)
        return;
    hs_yardstick_fill(t->gpu, t->type, t->x.card, (int64_t)(b->bytes / hs_type_size(t->type)), kind);
    backend_of(b)->download(t->gpu, t->x.host, t->x.card, b->bytes);
    b->filled_with = wanted;
}

static bool fill_from_file(bench *b, const char *path) {
    const trial *t = &b->trial;
    FILE *file = fopen(path, "rbe");
    if (!file)
        return false;
    backend_of(b)->upload(t->gpu, t->x.card, t->x.host, fread(t->x.host, 1, b->bytes, file));
    b->filled_with = -1;
    return fclose(file) == 0;
}

static bool make_mask(bench *b) {
    static double taps[HS_MAX_TAPS];
    trial *t = &b->trial;
    for (int k = 0; k < t->taps; k++)
        taps[k] = cos(k) / (double)t->taps;
    hs_mask_destroy(t->mask);
    t->mask = hs_mask_create(taps, t->taps, &b->error);
    return t->mask != NULL;
}

static bool fits(const bench *b, const work *chosen) {
    const trial *t = &b->trial;
    double signals = (double)t->lines.outer * (double)t->lines.inner;
    double per_signal = fmax((double)t->lines.length * (double)hs_type_size(t->type),
                             chosen->bytes_per_signal ? (double)chosen->bytes_per_signal(t) : 0);
    return t->lines.outer > 0 && t->lines.length > 0 && t->lines.inner > 0 && t->stride > 0 && t->taps > 0 &&
           t->taps <= HS_MAX_TAPS && signals * per_signal <= (double)b->bytes &&
           (signals <= MOST_SCALINGS || strcmp(chosen->name, "divide") != 0);
}

/* Sets the trial up for a line of input. */
static const work *prepare(bench *b, char *request) {
    const char *field[FIELDS];
    for (int k = 0; k < FIELDS; k++) {
        field[k] = strtok(k == 0 ? request : NULL, " \n");
        field[k] = field[k] ? field[k] : "";
    }
    trial *t = &b->trial;
    int64_t *numbers[] = {&t->lines.outer, &t->lines.length, &t->lines.inner, &t->taps, &t->stride};
    for (int k = 3; k < FIELDS; k++)
        *numbers[k - 3] = strtoll(field[k], NULL, 10);
    t->type = strcmp(field[1], "f64") == 0 ? H5SWEEP_F64 : H5SWEEP_F32;
    const work *chosen = work_named(field[0]);
    int kind = data_named(field[2]);
    if (!chosen || !fits(b, chosen) || (kind < 0 && !fill_from_file(b, field[2]))) {
        hs_error_set(&b->error, H5SWEEP_ERROR_USAGE, "the request for '%s' is malformed or too large",
                     field[0]);
        return NULL;
    }
    if (kind >= 0)
        fill(b, (hs_data_kind)kind);
    /* An earlier result must not pass for this one. */
    backend_of(b)->zero(t->gpu, t->y.card, b->bytes);
    return make_mask(b) ? chosen : NULL;
}

static bool answer(bench *b, char *request) {
    const work *chosen = prepare(b, request);
    if (!chosen)
        return false;
    double seconds[RUNS];
    hs_yardstick_time(b->trial.gpu, chosen->run, &b->trial, RUNS, seconds);
    if (!backend_of(b)->wait(b->trial.gpu, &b->error))
        return false;
    printf("%s", chosen->is_right(&b->trial) ? "right" : "wrong");
    for (int run = 0; run < RUNS; run++)
        printf(" %.6g", seconds[run]);
    printf("\n");
    return true;
}

int main(int argc, char **argv) {
    static bench b = {.filled_with = -1};
    long mib = argc == 2 ? strtol(argv[1], NULL, 10) : 0;
    if (mib <= 0) {
        fprintf(stderr, "usage: bench_kernels MIB <requests; bench/kernels/table.py runs it\n");
        return 2;
    }
    b.bytes = (size_t)mib << 20;
    setvbuf(stdout, NULL, _IOLBF, 0);
    hs_device *gpu = hs_gpu_open(0, &b.error);
    bool ok = gpu && set_up(&b, gpu);
    if (ok)
        printf("%s\n", gpu->name);
    for (char request[256]; ok && fgets(request, sizeof request, stdin);)
        ok = answer(&b, request);
    if (!ok)
        fprintf(stderr, "bench_kernels: %s\n", b.error.message);
    return ok ? 0 : gpu ? 1 : NO_GPU;
}
