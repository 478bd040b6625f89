/* A block transforms a few neighbouring segments in shared memory, or one long one in the workspace. */
#include "kernels/cuda/launch.cuh"
#include "kernels/spectra/fft.h"

namespace hs {
namespace {

constexpr int MOST_ABREAST = 64;
constexpr int PAIRS = 5; /* An odd number keeps neighbouring threads in different banks. */

struct alignas(PACK_BYTES) Point {
    hs_complex z;
};

struct Pair {
    hs_complex low, high;
};

/* Leaves gaps, so that steps of 8 and of 64 points reach other banks. */
__host__ __device__ int padded(int point) {
    return point + (point >> 3) + (point >> 6);
}

__global__ void fill_fft_tables_kernel(const __grid_constant__ hs_segmenting segmenting,
                                       hs_fft_tables tables) {
    int entry = blockIdx.x * BLOCK_THREADS + threadIdx.x;
    if (entry < hs_twiddle_count(&segmenting))
        hs_fill_table_entry(&segmenting, tables, entry);
}

/* One thread's share in a transform, which `workers` threads make together. */
template <typename T, typename Y, bool IsShared> struct Worker {
    const hs_densities_call &call;
    Point *points;
    int log2_abreast, worker, workers;

    HS_DEVICE Point &at(int point) const {
        return points[IsShared ? padded(point) << log2_abreast : point];
    }

    HS_DEVICE Point &frequency(int k) const {
        return at(__ldg(call.tables.places + k));
    }

    /* `load` gives a point as it enters the pass. */
    template <int Radix, typename Load> HS_DEVICE void split_spans(int span, Load load) const {
        unsigned part = span / Radix, butterflies = call.segmenting.points / Radix;
        const hs_twiddle *twiddles = call.tables.twiddles + call.segmenting.points - span;
        for (unsigned k = worker; k < butterflies; k += workers) {
            int j = k % part, first = (k - j) * Radix + j;
            hs_complex z[HS_MAX_RADIX];
#pragma unroll
            for (int q = 0; q < Radix; q++)
                z[q] = load(first + q * part);
            hs_butterfly(Radix, z, twiddles + j, part);
#pragma unroll
            for (int q = 0; q < Radix; q++)
                at(first + q * part) = Point{z[q]};
        }
    }

    template <typename Load> HS_DEVICE void pass(int radix, int span, Load load) const {
        if (radix == 8)
            split_spans<8>(span, load);
        else if (radix == 5)
            split_spans<5>(span, load);
        else if (radix == 4)
            split_spans<4>(span, load);
        else if (radix == 3)
            split_spans<3>(span, load);
        else
            split_spans<2>(span, load);
        __syncthreads();
    }

    HS_DEVICE void transform(const T *x) const {
        const hs_segmenting &s = call.segmenting;
        bool is_packed = hs_is_packed(&s);
        int64_t inner = call.in.lines.inner, step = is_packed ? 2 * inner : inner;
        double first_sample = __ldg(x);
        pass(s.radix[0], s.points, [&](int point) {
            const T *from = x + point * step;
            return hs_complex_of(hs_fft_enter(__ldg(from), first_sample),
                                 is_packed ? hs_fft_enter(__ldg(from + inner), first_sample) : 0);
        });
        for (int k = 1, span = s.points / s.radix[0]; k < s.passes; span /= s.radix[k++])
            pass(s.radix[k], span, [&](int point) { return Point(at(point)).z; });
    }

    HS_DEVICE void store(Y *y, int k, hs_complex below, hs_complex z, hs_complex above) const {
        y[k * call.bin_step] = stored<Y>(hs_density(&call.segmenting, k, below, z, above));
    }

    HS_DEVICE hs_complex plain_bin(int k) const {
        hs_complex z = Point(frequency(k)).z, unused;
        if (k == 0)
            hs_remove_mean(&z, &unused);
        return z;
    }

    HS_DEVICE void write_plain(Y *y) const {
        const hs_segmenting &s = call.segmenting;
        for (int k = worker; k < s.bins; k += workers)
            store(y, k, plain_bin(hs_bin_below(k)), plain_bin(k), plain_bin(hs_bin_above(&s, k)));
    }

    /* Bins k and points - k. */
    HS_DEVICE Pair unpacked(int k) const {
        int count = call.segmenting.points, lower = min(k, count - k);
        Pair pair = {Point(frequency(lower)).z, Point(frequency(lower ? count - lower : 0)).z};
        if (lower == 0)
            hs_remove_mean(&pair.low, &pair.high);
        else
            hs_unpack(&pair.low, &pair.high, call.tables.twiddles[count + lower]);
        return k == lower ? pair : Pair{pair.high, pair.low};
    }

    /* A thread unpacks a few neighbouring pairs, and one more on each side for the window. That costs less
     * than passing the bins through memory again. */
    HS_DEVICE void write_packed(Y *y) const {
        int count = call.segmenting.points;
        for (int first = worker * PAIRS; 2 * first <= count; first += workers * PAIRS) {
            Pair before = unpacked(hs_bin_below(first)), pair = unpacked(first);
#pragma unroll
            for (int j = 0; j < PAIRS; j++) {
                int k = first + j;
                if (2 * k > count)
                    break;
                Pair after = unpacked(k + 1);
                store(y, k, before.low, pair.low, after.low);
                if (2 * k < count)
                    store(y, count - k, after.high, pair.high, before.high);
                before = pair;
                pair = after;
            }
        }
    }
};

/* Neighbouring threads take the same point of neighbouring segments. */
template <typename T, typename Y, bool IsShared>
__global__ __launch_bounds__(BLOCK_THREADS,
                             3) void densities_kernel(const __grid_constant__ hs_densities_call call,
                                                      int64_t segments, int log2_abreast) {
    int lane = threadIdx.x & ((1 << log2_abreast) - 1);
    Point *points = IsShared ? shared_memory<Point>() + lane
                             : (Point *)call.points + (int64_t)blockIdx.x * (call.segmenting.points + 1);
    Worker<T, Y, IsShared> self = {call, points, log2_abreast, (int)threadIdx.x >> log2_abreast,
                                   (int)blockDim.x >> log2_abreast};
    for (int64_t first = (int64_t)blockIdx.x << log2_abreast; first < segments;
         first += (int64_t)gridDim.x << log2_abreast) {
        hs_segment_place place = hs_segment_at(&call, min(first + lane, segments - 1));
        self.transform((const T *)call.in.x + place.x);
        if (first + lane < segments && hs_is_packed(&call.segmenting))
            self.write_packed((Y *)call.y + place.y);
        else if (first + lane < segments)
            self.write_plain((Y *)call.y + place.y);
        __syncthreads();
    }
}

} // namespace
} // namespace hs

using namespace hs;

void hs_cuda_fill_fft_tables(hs_queue *queue, const void *any_call) {
    const auto &call = *(const hs_fill_fft_tables_call *)any_call;
    Shape shape = {hs_divide_up(hs_twiddle_count(&call.segmenting), BLOCK_THREADS), BLOCK_THREADS, 0};
    launch(queue, fill_fft_tables_kernel, shape, call.segmenting, call.tables);
}

void hs_cuda_densities(hs_queue *queue, const void *any_call) {
    const auto &call = *(const hs_densities_call *)any_call;
    int64_t segments = call.in.lines.outer * call.in.count * call.in.lines.inner;
    size_t bytes = (padded(call.segmenting.points) + 1) * sizeof(Point);
    auto run = [&](auto input, auto output) {
        using T = decltype(input);
        using Y = decltype(output);
        if (bytes > SHARED_BYTES) {
            Shape shape = {hs_min(segments, call.transforms), BLOCK_THREADS, 0};
            return launch(queue, densities_kernel<T, Y, false>, shape, call, segments, 0);
        }
        int log2_abreast = log2_down(hs_min(SHARED_BYTES / bytes, MOST_ABREAST));
        /* Smaller blocks wait less at their barriers. Only columns are read better for being many. */
        int halvings = call.in.lines.inner == 1 ? hs_min(log2_abreast, 2) : 0;
        log2_abreast -= halvings;
        Shape shape = {hs_min(hs_divide_up(segments, 1 << log2_abreast), INT32_MAX),
                       (unsigned)BLOCK_THREADS >> halvings, bytes << log2_abreast};
        launch(queue, densities_kernel<T, Y, true>, shape, call, segments, log2_abreast);
    };
    if (call.in.type == call.y_type)
        with_type(call.in.type, [&](auto element) { run(element, element); });
    else
        run(float(), double());
}
