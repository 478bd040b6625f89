/* Small allocations outlive their job, since making and freeing them takes longer than a kernel on a GiB.
 * One is handed out again only at its own size. Any other request first frees the spare ones, so they never
 * add to what a job holds. They belong to a context, and vanish with it. */
#include "kernels/cuda/gpu.h"

#include <pthread.h>
#include <stdlib.h>

enum { MOST_TRACKED = 16, MOST_TRACKED_BYTES = 32 << 20 };

typedef struct {
    void *address; /* NULL in an empty place. */
    size_t bytes;
    const hs_gpu_allocator *allocator;
    int card;
    unsigned long long context_id;
    bool is_spare;
} allocation;

static allocation tracked[MOST_TRACKED];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static bool belongs(const allocation *one, const hs_gpu *gpu, const hs_gpu_allocator *allocator) {
    return one->address && one->context_id == gpu->context_id && one->allocator == allocator;
}

/* With the lock held, as for the next. */
static void free_spares(const hs_gpu *gpu, const hs_gpu_allocator *allocator) {
    for (allocation *one = tracked; one < tracked + MOST_TRACKED; one++) {
        if (one->is_spare && belongs(one, gpu, allocator))
            allocator->release(gpu, one->address);
        else if (one->is_spare && one->card == gpu->index && one->context_id != gpu->context_id)
            free(one->allocator->is_on_host ? one->address : NULL);
        else
            continue;
        *one = (allocation){0};
    }
}

static void track(allocation made) {
    allocation *place = NULL;
    size_t bytes = made.bytes;
    for (allocation *one = tracked; one < tracked + MOST_TRACKED; one++) {
        bytes += one->card == made.card ? one->bytes : 0;
        place = one->address ? place : one;
    }
    if (place && made.context_id && bytes <= MOST_TRACKED_BYTES)
        *place = made;
}

void *hs_gpu_take(const hs_gpu *gpu, const hs_gpu_allocator *allocator, size_t bytes, cudaError_t *status) {
    void *address = NULL;
    *status = cudaSuccess;
    pthread_mutex_lock(&lock);
    for (allocation *one = tracked; !address && one < tracked + MOST_TRACKED; one++)
        if (one->is_spare && one->bytes == bytes && belongs(one, gpu, allocator)) {
            one->is_spare = false;
            address = one->address;
        }
    if (!address)
        free_spares(gpu, allocator);
    pthread_mutex_unlock(&lock);
    if (address)
        return address;
    if ((*status = allocator->allocate(gpu, &address, bytes)) != cudaSuccess)
        return NULL;
    pthread_mutex_lock(&lock);
    track((allocation){address, bytes, allocator, gpu->index, gpu->context_id, false});
    pthread_mutex_unlock(&lock);
    return address;
}

void hs_gpu_give_back(const hs_gpu *gpu, const hs_gpu_allocator *allocator, void *address) {
    if (!address)
        return;
    bool is_kept = false;
    pthread_mutex_lock(&lock);
    for (allocation *one = tracked; one < tracked + MOST_TRACKED; one++)
        if (one->address == address && belongs(one, gpu, allocator))
            is_kept = one->is_spare = true;
    pthread_mutex_unlock(&lock);
    if (!is_kept)
        allocator->release(gpu, address);
}
