/* Memory on the card, and pinned memory on the host. */
#include "base/memory.h"
#include "kernels/cuda/gpu.h"
#include "kernels/driver.h"

#include <linux/mempolicy.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { HUGE_PAGE = 2 << 20, MOST_NODES = 64 };

static cudaError_t allocate_on_card(const hs_gpu *gpu, void **address, size_t bytes) {
    hs_gpu_enter(&gpu->base);
    cudaError_t status = cudaMalloc(address, bytes ? bytes : 1);
    hs_gpu_leave();
    return status;
}

static void release_on_card(const hs_gpu *gpu, void *address) {
    hs_gpu_enter(&gpu->base);
    cudaFree(address);
    hs_gpu_leave();
}

const hs_gpu_allocator hs_gpu_card_memory = {allocate_on_card, release_on_card, false};

void *hs_gpu_allocate(hs_device *device, size_t bytes, hs_error *error) {
    cudaError_t status = cudaSuccess;
    void *memory = hs_gpu_take((hs_gpu *)device, &hs_gpu_card_memory, bytes, &status);
    char action[64];
    snprintf(action, sizeof action, "allocate %s", hs_spell_size((double)bytes).text);
    return hs_gpu_check(status, action, error) ? memory : NULL;
}

void hs_gpu_release(hs_device *device, void *memory) {
    hs_gpu_give_back((hs_gpu *)device, &hs_gpu_card_memory, memory);
}

/* The card's NUMA node, or -1. */
static long node_of(const hs_gpu *gpu) {
    char id[HS_BUS_ID_SIZE], path[96], text[16];
    hs_gpu_enter(&gpu->base);
    bool is_known = hs_gpu_bus_id(gpu->index, id);
    hs_gpu_leave();
    if (!is_known)
        return -1;
    snprintf(path, sizeof path, "/sys/bus/pci/devices/%s/numa_node", id);
    FILE *file = fopen(path, "re");
    if (!file)
        return -1;
    long node = fgets(text, sizeof text, file) ? strtol(text, NULL, 10) : -1;
    fclose(file);
    return node;
}

/* Only a preference, and a policy that the launcher has set stands. A refusal costs speed at most. */
static void prefer_node(void *memory, size_t bytes, long node) {
    int policy = MPOL_DEFAULT;
    if (node < 0 || node >= MOST_NODES || syscall(SYS_get_mempolicy, &policy, NULL, 0UL, NULL, 0UL) != 0 ||
        policy != MPOL_DEFAULT)
        return;
    uint64_t nodes = UINT64_C(1) << node;
    syscall(SYS_mbind, memory, bytes, (long)MPOL_PREFERRED, &nodes, MOST_NODES + 1UL, 0UL);
}

/* Pinning costs by the page and threads take turns at it, so the pages are huge and are faulted in first. */
static void *touched_pages(const hs_gpu *gpu, size_t bytes, size_t page) {
    void *memory = NULL;
    if (posix_memalign(&memory, bytes >= HUGE_PAGE ? HUGE_PAGE : page, bytes) != 0)
        return NULL;
    if (bytes >= HUGE_PAGE) {
        madvise(memory, bytes, MADV_HUGEPAGE);
        prefer_node(memory, bytes, node_of(gpu));
    }
    for (size_t at = 0; at < bytes; at += page)
        ((volatile char *)memory)[at] = 0;
    return memory;
}

static cudaError_t allocate_pinned(const hs_gpu *gpu, void **address, size_t bytes) {
    /* Whole pages, since no page can be pinned twice. Some Arm kernels have pages of 64 KiB. */
    size_t page = (size_t)sysconf(_SC_PAGESIZE), padded = bytes ? ((bytes - 1) | (page - 1)) + 1 : page;
    if (padded < bytes || !(*address = touched_pages(gpu, padded, page)))
        return cudaErrorMemoryAllocation;
    /* Where the system refuses to pin, transfers are only slower. */
    hs_gpu_enter(&gpu->base);
    cudaHostRegister(*address, padded, cudaHostRegisterDefault);
    hs_gpu_leave();
    return cudaSuccess;
}

static void release_pinned(const hs_gpu *gpu, void *address) {
    hs_gpu_enter(&gpu->base);
    cudaHostUnregister(address);
    hs_gpu_leave();
    free(address);
}

static const hs_gpu_allocator pinned_memory = {allocate_pinned, release_pinned, true};

void *hs_gpu_allocate_staging(hs_device *device, size_t bytes, hs_error *error) {
    cudaError_t status = cudaSuccess;
    void *memory = hs_gpu_take((hs_gpu *)device, &pinned_memory, bytes, &status);
    if (!memory)
        hs_error_set(error, H5SWEEP_ERROR_MEMORY, "cannot allocate %s of host memory; try a lower --memory",
                     hs_spell_size((double)bytes).text);
    return memory;
}

void hs_gpu_release_staging(hs_device *device, void *memory) {
    hs_gpu_give_back((hs_gpu *)device, &pinned_memory, memory);
}
