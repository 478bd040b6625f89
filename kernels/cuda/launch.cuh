/* Typed launches, and the small arithmetic of choosing their shape. */
#ifndef HS_CUDA_LAUNCH_CUH
#define HS_CUDA_LAUNCH_CUH

#include "kernels/arith/bits.h"
#include "kernels/cuda/gpu.h"

#include <type_traits>

#define HS_DEVICE __device__ __forceinline__

namespace hs {

constexpr int WARP = 32;
constexpr int SECTOR_BYTES = 32; /* What the card's memory moves at once. */
constexpr int LINE_BYTES = 128;  /* Of its caches. */
constexpr int BLOCK_THREADS = 256, BLOCK_WARPS = BLOCK_THREADS / WARP;
constexpr int SHARED_BYTES = 48 << 10; /* What every card gives a block unasked. */

template <typename T> constexpr bool is_float = std::is_same_v<T, float>;
template <typename T> constexpr h5sweep_type type_of = is_float<T> ? H5SWEEP_F32 : H5SWEEP_F64;

/* What a thread can load or store at once. */
constexpr int PACK_BYTES = 16;

template <typename T> struct alignas(PACK_BYTES) Pack {
    static constexpr int SIZE = PACK_BYTES / sizeof(T);
    T value[SIZE];
};

/* Calls `work` with a value of the working type. */
template <typename Work> void with_type(h5sweep_type type, Work work) {
    if (type == H5SWEEP_F32)
        work(float());
    else
        work(double());
}

/* Calls `work` with whichever of the choices equals `value`, as a constant. */
template <auto... Choices, typename Value, typename Work> void with_constant(Value value, Work work) {
    ((value == Value(Choices) ? work(std::integral_constant<Value, Choices>()) : void()), ...);
}

struct Shape {
    int64_t blocks;
    dim3 threads;
    size_t shared_bytes;
};

/* The arguments convert to the kernel's parameters, as in a call. */
template <typename... Parameters>
void launch(hs_queue *queue, void (*kernel)(Parameters...), Shape shape,
            const std::remove_cv_t<Parameters> &...arguments) {
    const void *addresses[] = {&arguments...};
    hs_gpu_launch(queue, (const void *)kernel, shape.blocks, shape.threads, shape.shared_bytes,
                  const_cast<void **>(addresses));
}

inline int processors(const hs_queue *queue) {
    return ((const hs_gpu *)queue->device)->processors;
}

inline int64_t scratch_bytes(const hs_queue *queue) {
    return (int64_t)((const hs_gpu_queue *)queue)->scratch_bytes;
}

inline void *element_at(h5sweep_type type, const void *array, int64_t index) {
    return (char *)array + index * hs_type_size(type);
}

/* The least k with 2^k >= n, and the greatest with 2^k <= n, for n >= 1. */
inline int log2_up(int64_t n) {
    return n > 1 ? 64 - hs_leading_zeros(n - 1) : 0;
}

inline int log2_down(int64_t n) {
    return 63 - hs_leading_zeros(n);
}

/* The size of the fewest equal parts of at most `most` that cover `total`. */
inline int64_t even_part(int64_t total, int64_t most) {
    return hs_divide_up(total, hs_divide_up(total, most));
}

/* Divides by multiplying, where dividend times divisor stays below 2^31. */
struct SmallDivisor {
    unsigned value, reciprocal;

    explicit SmallDivisor(int64_t divisor = 1)
        : value(divisor), reciprocal(hs_divide_up(INT64_C(1) << 31, divisor)) {}

    HS_DEVICE unsigned quotient(unsigned n) const {
        return __umulhi(2 * n, reciprocal);
    }

    HS_DEVICE unsigned remainder(unsigned n) const {
        return n - quotient(n) * value;
    }
};

template <typename T> HS_DEVICE T *shared_memory() {
    extern __shared__ double2 block_memory[];
    return (T *)block_memory;
}

/* A result as it is written. */
template <typename T> HS_DEVICE T stored(double x) {
    if constexpr (is_float<T>)
        return hs_canonical_float(x);
    else
        return hs_canonical(x);
}

/* The value, as one that the compiler neither works out again nor builds on ahead of time. */
HS_DEVICE int opaque(int value) {
    asm volatile("" : "+r"(value));
    return value;
}

/* pointer + step, in a way that keeps the compiler from holding every multiple of the step in registers. */
template <typename T> HS_DEVICE T *advanced(T *pointer, int64_t step) {
    pointer += step;
    asm volatile("" : "+l"(pointer));
    __builtin_assume(__isGlobal(pointer));
    return pointer;
}

/* Starts the line of the cache that holds `element` on its way from memory. */
HS_DEVICE void prefetch(const void *element) {
    asm volatile("prefetch.global.L2 [%0];" : : "l"(element));
}

HS_DEVICE int clamped(int64_t x, int low, int high) {
    return x < low ? low : x > high ? high : (int)x;
}

} // namespace hs
#endif
