/* For `inflate`, a request's DATA is a file with one zlib stream, and STRIDE is that file's size. Each signal
 * is a chunk that inflates from this stream. */
#include "bench/kernels/works.h"
#include "kernels/decode/decode.h"

#include <string.h>

static size_t chunk_bytes(const trial *t) {
    return (size_t)t->lines.length * hs_type_size(t->type);
}

/* The workspace holds the count of declined chunks, and then the list. */
static void inflate(const trial *t, hs_queue *queue, void *y, const void *x, char *workspace, int64_t count) {
    hs_deflated_chunk *chunks = (hs_deflated_chunk *)t->line;
    for (int64_t c = 0; c < count; c++)
        chunks[c] = (hs_deflated_chunk){.inflated_at = (size_t)c * chunk_bytes(t),
                                        .stream_bytes = (uint32_t)t->stride,
                                        .inflated_bytes = (uint32_t)chunk_bytes(t)};
    hs_chunk_batch batch = {.chunks = (hs_deflated_chunk *)(workspace + sizeof(uint64_t)),
                            .count = count,
                            .streams = x,
                            .inflated = y,
                            .stream_bytes = hs_deflated_size((size_t)t->stride),
                            .inflated_bytes = (size_t)count * chunk_bytes(t)};
    queue->device->backend->upload(queue, (void *)batch.chunks, chunks, (size_t)count * sizeof *chunks);
    hs_inflate(queue, &batch, (uint64_t *)workspace);
}

static void run_inflate(const void *argument) {
    const trial *t = argument;
    inflate(t, t->gpu, t->y.card, t->x.card, t->workspace.card, trial_signals(t));
}

/* The CPU accepts its chunk only with the right Adler-32. */
static bool chunks_are_right(const trial *t) {
    uint64_t *declined = t->workspace.host;
    *declined = 0;
    inflate(t, t->cpu, t->expected, t->x.host, t->workspace.host, 1);
    bool is_right = fetch(t, trial_bytes(t)) && *declined == 0;
    for (size_t at = 0; is_right && at < trial_bytes(t); at += chunk_bytes(t))
        is_right = memcmp((const char *)t->y.host + at, t->expected, chunk_bytes(t)) == 0;
    return is_right;
}

const work inflate_work = {"inflate", run_inflate, chunks_are_right, NULL};
