/* Making a card current for one call. The runtime's cudaSetDevice cannot be undone: going back to a new
 * thread's default would create a context on card 0. The driver's context stack can. */
#include "kernels/cuda/gpu.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

/* Found at run time, so that the library loads without a driver. */
static struct {
    bool is_loaded;
    CUresult (*get_device)(CUdevice *device, int index);
    CUresult (*retain)(CUcontext *context, CUdevice device);
    CUresult (*release)(CUdevice device);
    CUresult (*push)(CUcontext context);
    CUresult (*pop)(CUcontext *context);
    CUresult (*describe_pointer)(void *value, CUpointer_attribute attribute, CUdeviceptr pointer);
    CUresult (*get_id)(CUcontext context, unsigned long long *id); /* NULL before CUDA 12. */
} driver;

static bool find(void *library, const char *name, void *function) {
    void *address = dlsym(library, name);
    memcpy(function, &address, sizeof address);
    return address != NULL;
}

static void load_driver(void) {
    void *library = dlopen("libcuda.so.1", RTLD_LAZY);
    driver.is_loaded = library && find(library, "cuDeviceGet", &driver.get_device) &&
                       find(library, "cuDevicePrimaryCtxRetain", &driver.retain) &&
                       find(library, "cuDevicePrimaryCtxRelease_v2", &driver.release) &&
                       find(library, "cuCtxPushCurrent_v2", &driver.push) &&
                       find(library, "cuCtxPopCurrent_v2", &driver.pop) &&
                       find(library, "cuPointerGetAttribute", &driver.describe_pointer);
    if (driver.is_loaded)
        find(library, "cuCtxGetId", &driver.get_id);
}

static bool has_driver(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_driver);
    return driver.is_loaded;
}

/* The driver and the runtime number their errors alike. */
cudaError_t hs_gpu_retain_context(hs_gpu *gpu) {
    if (!has_driver())
        return cudaErrorInsufficientDriver;
    CUdevice device = 0;
    CUresult status = driver.get_device(&device, gpu->index);
    if (status == CUDA_SUCCESS)
        status = driver.retain(&gpu->context, device);
    if (status == CUDA_SUCCESS && driver.get_id)
        status = driver.get_id(gpu->context, &gpu->context_id);
    return (cudaError_t)status;
}

void hs_gpu_release_context(hs_gpu *gpu) {
    CUdevice device = 0;
    if (gpu->context && driver.get_device(&device, gpu->index) == CUDA_SUCCESS)
        driver.release(device);
}

void hs_gpu_enter(const hs_device *device) {
    driver.push(((const hs_gpu *)device)->context);
}

void hs_gpu_leave(void) {
    CUcontext context = NULL;
    driver.pop(&context);
}

/* In a process that has not started CUDA the driver refuses at once, so host arrays pay nothing. */
int hs_gpu_holding(const void *memory) {
    CUmemorytype type = CU_MEMORYTYPE_HOST;
    int index = -1;
    CUdeviceptr pointer = (uintptr_t)memory;
    bool is_held =
        has_driver() &&
        driver.describe_pointer(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, pointer) == CUDA_SUCCESS &&
        type == CU_MEMORYTYPE_DEVICE &&
        driver.describe_pointer(&index, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, pointer) == CUDA_SUCCESS;
    return is_held ? index : -1;
}

bool hs_gpu_check(cudaError_t status, const char *action, hs_error *error) {
    if (status == cudaSuccess)
        return true;
    if (status == cudaErrorMemoryAllocation)
        return hs_fail(error, H5SWEEP_ERROR_MEMORY,
                       "cannot %s on the GPU: out of memory; try a lower --device-memory, or --device cpu",
                       action);
    return hs_fail(error, H5SWEEP_ERROR_DEVICE, "cannot %s on the GPU: %s (%s); try --device cpu", action,
                   cudaGetErrorString(status), cudaGetErrorName(status));
}
