/* What the parts of the CUDA back end share: its device and its queues. */
#ifndef HS_CUDA_GPU_H
#define HS_CUDA_GPU_H

#include "kernels/kernel.h"

#include <cuda.h>
#include <cuda_runtime_api.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    hs_device base;
    int index;
    int processors;
    int open_queues;   /* Atomic. */
    CUcontext context; /* The card's primary context, which the caller's own CUDA code uses too. */
    unsigned long long context_id; /* It changes when the card is reset. 0 before CUDA 12. */
} hs_gpu;

typedef struct {
    hs_queue base;
    cudaStream_t stream;
    cudaEvent_t drained;
    cudaError_t failure; /* The first since the last wait. */
    void *scratch;
    size_t scratch_bytes;
    uint64_t table_owner; /* The serial of the mask whose tables are in scratch memory, or 0. */
} hs_gpu_queue;

/* context.c. Every CUDA call stands between enter and leave, which leave no trace on the calling thread. */
cudaError_t hs_gpu_retain_context(hs_gpu *gpu);
void hs_gpu_release_context(hs_gpu *gpu);
void hs_gpu_enter(const hs_device *device);
void hs_gpu_leave(void);

/* True for cudaSuccess. Otherwise it records "cannot `action` on the GPU", and why. */
bool hs_gpu_check(cudaError_t status, const char *action, hs_error *error);

typedef struct {
    cudaError_t (*allocate)(const hs_gpu *gpu, void **address, size_t bytes);
    void (*release)(const hs_gpu *gpu, void *address);
    bool is_on_host; /* Then `free` releases it once its context is gone. */
} hs_gpu_allocator;

/* spares.c. No queued work may still use what is given back. */
void *hs_gpu_take(const hs_gpu *gpu, const hs_gpu_allocator *allocator, size_t bytes, cudaError_t *status);
void hs_gpu_give_back(const hs_gpu *gpu, const hs_gpu_allocator *allocator, void *address);

/* memory.c */
extern const hs_gpu_allocator hs_gpu_card_memory;
void *hs_gpu_allocate(hs_device *device, size_t bytes, hs_error *error);
void hs_gpu_release(hs_device *device, void *memory);
void *hs_gpu_allocate_staging(hs_device *device, size_t bytes, hs_error *error);
void hs_gpu_release_staging(hs_device *device, void *memory);

/* queue.c */
hs_queue *hs_gpu_queue_open(hs_device *device, size_t scratch_bytes, hs_error *error);
void hs_gpu_queue_close(hs_queue *queue);
bool hs_gpu_wait(hs_queue *queue, hs_error *error);
/* Allocated on first use, since many jobs need none. NULL leaves a failure in the queue. */
void *hs_gpu_scratch(hs_queue *queue);
void hs_gpu_transfer(hs_queue *queue, void *to, const void *from, size_t bytes);
void hs_gpu_zero(hs_queue *queue, void *memory, size_t bytes);
void hs_gpu_launch(hs_queue *queue, const void *kernel, int64_t blocks, dim3 threads, size_t shared_bytes,
                   void **arguments);

/* copy.cu */
void hs_gpu_copy(hs_queue *queue, size_t element_size, void *to, const void *from, const hs_strided *copy);

/* Fails where the build holds no code that the entered card can run. */
cudaError_t hs_gpu_probe_code(void);

#ifdef __cplusplus
}
#endif
#endif
