/* A queue is a stream with its scratch memory and its first failure. */
#include "base/memory.h"
#include "kernels/cuda/gpu.h"

#include <stdlib.h>

static bool create_stream(hs_gpu_queue *self, hs_error *error) {
    hs_gpu_enter(self->base.device);
    cudaError_t status = cudaStreamCreateWithFlags(&self->stream, cudaStreamNonBlocking);
    if (status == cudaSuccess)
        status = cudaEventCreateWithFlags(&self->drained, cudaEventBlockingSync | cudaEventDisableTiming);
    hs_gpu_leave();
    return hs_gpu_check(status, "create a stream", error);
}

hs_queue *hs_gpu_queue_open(hs_device *device, size_t scratch_bytes, hs_error *error) {
    hs_gpu_queue *self = hs_alloc(1, sizeof *self, error);
    if (!self)
        return NULL;
    self->base.device = device;
    self->scratch_bytes = scratch_bytes;
    __atomic_add_fetch(&((hs_gpu *)device)->open_queues, 1, __ATOMIC_RELAXED);
    if (create_stream(self, error))
        return &self->base;
    hs_gpu_queue_close(&self->base);
    return NULL;
}

void hs_gpu_queue_close(hs_queue *queue) {
    hs_gpu_queue *self = (hs_gpu_queue *)queue;
    if (!self)
        return;
    hs_gpu_enter(queue->device);
    if (self->stream) {
        cudaStreamSynchronize(self->stream);
        cudaStreamDestroy(self->stream);
    }
    if (self->drained)
        cudaEventDestroy(self->drained);
    hs_gpu_leave();
    hs_gpu_release(queue->device, self->scratch);
    __atomic_sub_fetch(&((hs_gpu *)queue->device)->open_queues, 1, __ATOMIC_RELAXED);
    free(self);
}

static hs_gpu_queue *enter(hs_queue *queue) {
    hs_gpu_enter(queue->device);
    return (hs_gpu_queue *)queue;
}

static void leave(hs_gpu_queue *self, cudaError_t status) {
    hs_gpu_leave();
    if (self->failure == cudaSuccess)
        self->failure = status;
}

/* A thread that waits for the event sleeps, and leaves its core to one that reads. Waking takes 0.1 ms, so
 * a lone one waits as the context prefers, which is by spinning. */
static cudaError_t drain(const hs_gpu_queue *self) {
    if (__atomic_load_n(&((hs_gpu *)self->base.device)->open_queues, __ATOMIC_RELAXED) == 1)
        return cudaStreamSynchronize(self->stream);
    cudaError_t status = cudaEventRecord(self->drained, self->stream);
    return status == cudaSuccess ? cudaEventSynchronize(self->drained) : status;
}

bool hs_gpu_wait(hs_queue *queue, hs_error *error) {
    hs_gpu_queue *self = enter(queue);
    leave(self, drain(self));
    cudaError_t status = self->failure;
    self->failure = cudaSuccess;
    return hs_gpu_check(status, "work", error);
}

void *hs_gpu_scratch(hs_queue *queue) {
    hs_gpu_queue *self = (hs_gpu_queue *)queue;
    self->table_owner = 0;
    if (!self->scratch && self->failure == cudaSuccess)
        self->scratch =
            hs_gpu_take((hs_gpu *)queue->device, &hs_gpu_card_memory, self->scratch_bytes, &self->failure);
    return self->scratch;
}

void hs_gpu_transfer(hs_queue *queue, void *to, const void *from, size_t bytes) {
    hs_gpu_queue *self = enter(queue);
    leave(self, cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, self->stream));
}

void hs_gpu_zero(hs_queue *queue, void *memory, size_t bytes) {
    hs_gpu_queue *self = enter(queue);
    leave(self, cudaMemsetAsync(memory, 0, bytes, self->stream));
}

void hs_gpu_launch(hs_queue *queue, const void *kernel, int64_t blocks, dim3 threads, size_t shared_bytes,
                   void **arguments) {
    /* It might read what the failed step should have written. */
    if (((hs_gpu_queue *)queue)->failure != cudaSuccess)
        return;
    hs_gpu_queue *self = enter(queue);
    dim3 grid = {(unsigned)blocks, 1, 1};
    leave(self, blocks > INT32_MAX
                    ? cudaErrorInvalidConfiguration
                    : cudaLaunchKernel(kernel, grid, threads, arguments, shared_bytes, self->stream));
}
