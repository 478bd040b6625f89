/* Finding, opening and closing cards. */
#include "base/memory.h"
#include "kernels/cuda/gpu.h"
#include "kernels/driver.h"

#include <ctype.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void close_gpu(hs_device *device) {
    hs_gpu_release_context((hs_gpu *)device);
    free(device);
}

static void launch(hs_queue *queue, const hs_kernel *kernel, const void *call) {
    kernel->cuda(queue, call);
}

static const hs_backend backend = {
    .close = close_gpu,
    .allocate = hs_gpu_allocate,
    .release = hs_gpu_release,
    .allocate_staging = hs_gpu_allocate_staging,
    .release_staging = hs_gpu_release_staging,
    .queue_open = hs_gpu_queue_open,
    .queue_close = hs_gpu_queue_close,
    .wait = hs_gpu_wait,
    .upload = hs_gpu_transfer,
    .download = hs_gpu_transfer,
    .zero = hs_gpu_zero,
    .copy = hs_gpu_copy,
    .launch = launch,
};

const char *hs_gpu_architectures(void) {
    return HS_GPU_ARCHITECTURES;
}

static int driver_version(void) {
    int version = 0;
    cudaDriverGetVersion(&version);
    return version;
}

static int count_gpus(hs_error *why_none) {
    int count = 0;
    cudaError_t status = cudaGetDeviceCount(&count);
    if (driver_version() == 0)
        hs_error_set(why_none, H5SWEEP_ERROR_DEVICE, "no NVIDIA driver is installed");
    else if (status == cudaErrorNoDevice || (status == cudaSuccess && count == 0))
        hs_error_set(why_none, H5SWEEP_ERROR_DEVICE,
                     "no GPU is visible; check CUDA_VISIBLE_DEVICES, and that the job was given one");
    else if (!hs_gpu_check_driver(driver_version(), CUDART_VERSION, why_none))
        return 0;
    else if (status != cudaSuccess)
        hs_error_set(why_none, H5SWEEP_ERROR_DEVICE, "CUDA does not start: %s", cudaGetErrorString(status));
    return status == cudaSuccess ? count : 0;
}

bool hs_gpu_driver_fails(void) {
    int count = 0;
    cudaError_t status = cudaGetDeviceCount(&count);
    return driver_version() != 0 && status != cudaErrorNoDevice &&
           (status != cudaSuccess || !hs_gpu_check_driver(driver_version(), CUDART_VERSION, &(hs_error){0}));
}

bool hs_gpu_bus_id(int index, char id[HS_BUS_ID_SIZE]) {
    if (cudaDeviceGetPCIBusId(id, HS_BUS_ID_SIZE, index) != cudaSuccess)
        return false;
    for (; *id; id++)
        *id = (char)tolower((unsigned char)*id);
    return true;
}

typedef struct {
    hs_gpu_identity identity;
    int processors, capability;
} card_facts;

/* A processor has 128 lanes for floats, but 64 on compute capabilities 7.x and 8.0. */
static cudaError_t ask_for_facts(int index, card_facts *card) {
    struct cudaDeviceProp properties;
    cudaError_t status = cudaGetDeviceProperties(&properties, index);
    if (status != cudaSuccess)
        return status;
    hs_gpu_identity *gpu = &card->identity;
    card->processors = properties.multiProcessorCount;
    card->capability = 10 * properties.major + properties.minor;
    gpu->total_bytes = properties.totalGlobalMem;
    memcpy(gpu->uuid, properties.uuid.bytes, sizeof gpu->uuid);
    snprintf(gpu->name, sizeof gpu->name, "%.127s", properties.name);
    int kilohertz = 0, floats_per_double = 1;
    cudaDeviceGetAttribute(&kilohertz, cudaDevAttrClockRate, index);
    cudaDeviceGetAttribute(&floats_per_double, cudaDevAttrSingleToDoublePrecisionPerfRatio, index);
    gpu->cycle_rate = 1e3 * kilohertz * card->processors;
    gpu->double_rate = gpu->cycle_rate * (card->capability <= 80 ? 64 : 128) / floats_per_double;
    return cudaSuccess;
}

/* The driver takes milliseconds to answer, so a process asks once. */
static bool describe(int index, card_facts *card, hs_error *error) {
    enum { MOST_REMEMBERED = 64 };
    static card_facts remembered[MOST_REMEMBERED];
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    *card = (card_facts){0};
    card_facts *known = index >= 0 && index < MOST_REMEMBERED ? &remembered[index] : card;
    pthread_mutex_lock(&lock);
    cudaError_t status = known->processors ? cudaSuccess : ask_for_facts(index, known);
    *card = *known;
    pthread_mutex_unlock(&lock);
    return hs_gpu_check(status, "read the properties", error);
}

int hs_gpu_list(hs_gpu_identity *gpus, int capacity, hs_error *why_none) {
    int count = (int)hs_min(count_gpus(why_none), capacity);
    for (int index = 0; index < count; index++) {
        card_facts card;
        if (!describe(index, &card, why_none))
            return 0;
        gpus[index] = card.identity;
    }
    return count;
}

static bool check_code(const card_facts *card, hs_error *error) {
    cudaError_t status = hs_gpu_probe_code();
    if (status != cudaErrorNoKernelImageForDevice && status != cudaErrorInvalidDeviceFunction)
        return hs_gpu_check(status, "load the kernels", error);
    char advice[96];
    hs_gpu_advise_on_architecture(card->capability, CUDART_VERSION, advice, sizeof advice);
    return hs_fail(error, H5SWEEP_ERROR_DEVICE,
                   "this build (%s) has no code for the GPU %s; %s, or use --device cpu",
                   hs_gpu_architectures(), card->identity.name, advice);
}

static bool start(hs_gpu *gpu, hs_error *error) {
    card_facts card;
    if (count_gpus(error) == 0 || !describe(gpu->index, &card, error) ||
        !hs_gpu_check(hs_gpu_retain_context(gpu), "start CUDA", error))
        return false;
    gpu->processors = card.processors;
    memcpy(gpu->base.name, card.identity.name, sizeof gpu->base.name);

    size_t total = 0;
    hs_gpu_enter(&gpu->base);
    bool ok = check_code(&card, error) &&
              hs_gpu_check(cudaMemGetInfo(&gpu->base.free_bytes, &total), "find the free memory", error);
    hs_gpu_leave();
    return ok;
}

hs_device *hs_gpu_open(int index, hs_error *error) {
    hs_gpu *gpu = hs_alloc(1, sizeof *gpu, error);
    if (!gpu)
        return NULL;
    gpu->base.backend = &backend;
    gpu->index = index;
    if (start(gpu, error))
        return &gpu->base;
    close_gpu(&gpu->base);
    return NULL;
}

bool hs_gpu_synchronize(hs_device *device, hs_error *error) {
    hs_gpu_enter(device);
    cudaError_t status = cudaDeviceSynchronize();
    hs_gpu_leave();
    return hs_gpu_check(status, "finish the earlier work", error);
}
