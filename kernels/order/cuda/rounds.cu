/* Searches by rounds. Blocks count in shared memory. Where a block has whole signals, it goes through all
 * their rounds by itself. Otherwise it adds its counts to records, from which the host or another kernel
 * narrows the searches. */
#include "kernels/order/cuda/keys.cuh"

namespace hs {
namespace {

constexpr int MOST_ABREAST = WARP;

/* One round of one search for each signal of a strip. */
struct BlockRecords {
    unsigned long long extremes[MOST_ABREAST][HS_EXTREMES_OF_SEARCH];
    unsigned counters[BLOCK_COUNTERS];

    HS_DEVICE void clear(int signals, int bits) {
        clear_counters(counters, signals * hs_search_slots(bits));
        if (threadIdx.x < MOST_ABREAST * HS_EXTREMES_OF_SEARCH)
            extremes[threadIdx.x / HS_EXTREMES_OF_SEARCH][threadIdx.x % HS_EXTREMES_OF_SEARCH] = 0;
    }
};

/* For the threads whose search counts. A block of one signal has all of them or none. */
template <typename T>
HS_DEVICE void count_share(BlockRecords &records, const StripShare &share, const T *x,
                           const hs_search &search, int bits) {
    using K = Key<T>;
    hs_bracket bracket = hs_search_bracket(&search, type_of<T>, bits);
    K low = bracket.low, span = bracket.span, least = ~K(0), greatest = ~K(0), above = 0;
    unsigned *counters = records.counters + share.column * hs_search_slots(bits), outside = 0;
    auto take = [&](T value) {
        K offset = key_of(value) - low, gap = span - offset;
        least = min(least, offset);
        greatest = min(greatest, gap);
        above = max(above, gap);
        if (offset <= span)
            atomicAdd(counters + (unsigned)(offset >> bracket.shift), 1U);
        else
            outside++;
    };
    double centre = search.centre;
    if (search.is_of_deviations)
        share.for_each(x, [&](T value) { take(deviation<T>(value, centre)); });
    else
        share.for_each(x, take);

    if (share.members == BLOCK_THREADS) {
        least = least_in_warp(least);
        greatest = least_in_warp(greatest);
        above = ~least_in_warp<K>(~above);
        outside = sum_in_warp(outside);
        if (threadIdx.x % WARP)
            return;
    }
    unsigned long long *extremes = records.extremes[share.column];
    atomicMax(extremes + HS_WORD_LEAST, (unsigned long long)(K)~least);
    atomicMax(extremes + HS_WORD_GREATEST, (unsigned long long)(K)~greatest);
    atomicMax(extremes + HS_WORD_ABOVE, (unsigned long long)above);
    atomicAdd(counters + (1 << bits), outside);
}

/* Neighbouring blocks take the same values for different searches, so the cache serves all but one. The first
 * of `searches` and `records` are those of the launch's first signal. */
template <typename T>
__global__ void __launch_bounds__(BLOCK_THREADS, 4)
    count_kernel(const T *x, const __grid_constant__ Strips strips, hs_search_layout layout,
                 const hs_search *searches, int64_t *records) {
    __shared__ BlockRecords block;
    int number = blockIdx.x % layout.searches, slots = hs_search_slots(layout.bits);
    StripShare share(strips, blockIdx.x / layout.searches);
    int64_t first = share.first_signal - strips.first_signal(strips.first);
    const hs_search *search = searches + (first + share.column) * layout.searches + number;
    bool counts = share.has_signal && hs_search_counts(search, number);
    block.clear(share.signals, layout.bits);
    if (!__syncthreads_or(counts))
        return;
    if (counts)
        count_share(block, share, x, *search, layout.bits);
    __syncthreads();
    records += first * layout.words;
    add_counters(records + layout.counts_at + number * slots, layout.words, block.counters, share.signals,
                 slots);
    int column = threadIdx.x / HS_EXTREMES_OF_SEARCH, word = threadIdx.x % HS_EXTREMES_OF_SEARCH;
    if (column < share.signals)
        atomicMax((unsigned long long *)records + column * layout.words + number * HS_EXTREMES_OF_SEARCH +
                      word,
                  block.extremes[column][word]);
}

/* A warp reads the counts, each lane a run of bins. */
template <typename Count> struct WarpCounts {
    const Count *counts;
    int run;
    long long before, through; /* The values before the lane's run, and to its end. */

    HS_DEVICE WarpCounts(const Count *all, int bits) : counts(all), run((1 << bits) / WARP), through(0) {
        int lane = threadIdx.x % WARP;
#pragma unroll 8
        for (int k = 0; k < run; k++)
            through += counts[lane * run + k];
        long long own = through;
        for (int apart = 1; apart < WARP; apart *= 2) {
            long long earlier = __shfl_up_sync(ALL_LANES, through, apart);
            through += lane >= apart ? earlier : 0;
        }
        before = through - own;
    }

    /* For a rank below the total. */
    HS_DEVICE int bin_of(int64_t rank, int64_t *before_bin) const {
        int bin = threadIdx.x % WARP * run;
        long long passed = before;
        bool holds = before <= rank && rank < through;
        while (holds && passed + (long long)counts[bin] <= rank)
            passed += counts[bin++];
        int holder = __ffs(__ballot_sync(ALL_LANES, holds)) - 1;
        *before_bin = __shfl_sync(ALL_LANES, passed, holder);
        return __shfl_sync(ALL_LANES, bin, holder);
    }
};

/* A whole warp calls this for a search that has counted. It writes the result once there is one. */
template <typename Count>
HS_DEVICE void narrow_in_warp(const hs_order_select_call &call, int64_t signal, int number, hs_search *search,
                              int bits, const unsigned long long *extremes, const Count *counts) {
    double fraction = hs_search_fraction(&call.wanted, number);
    WarpCounts<Count> bins(counts, bits);
    hs_census census = {};
    census.inside = __shfl_sync(ALL_LANES, bins.through, WARP - 1);
    census.outside = counts[1 << bits];
    census.rank = hs_search_rank(search, fraction, census.inside);
    if (census.rank + 1 < census.inside) {
        census.next_bin = bins.bin_of(census.rank + 1, &census.before);
        census.bin = bins.bin_of(census.rank, &census.before);
    }
    __syncwarp();
    if (threadIdx.x % WARP == 0) {
        uint64_t words[] = {extremes[0], extremes[1], extremes[2]};
        hs_search_narrow(search, call.type, &call.wanted, bits, words, census);
        if (search->state == HS_SEARCH_IS_DONE)
            hs_put_result(call.results, &call.wanted, signal, number, hs_search_result(search, fraction));
    }
    __syncwarp();
}

/* Follows the signal's search before it, if there is one. */
HS_DEVICE void begin_search(hs_search *search, const hs_order_statistics &wanted, int number) {
    hs_search fresh = {};
    if (number == wanted.percentiles)
        hs_search_deviations(&fresh, hs_search_result(search, 0.5));
    *search = fresh;
}

template <typename T>
__global__ void __launch_bounds__(BLOCK_THREADS, 3)
    select_kernel(const __grid_constant__ hs_order_select_call call, const __grid_constant__ Strips strips) {
    constexpr int BITS = HS_FEW_BIN_BITS;
    __shared__ BlockRecords block;
    __shared__ hs_search searches[MOST_ABREAST];
    StripShare share(strips, blockIdx.x);
    for (int number = 0; number < hs_search_count(&call.wanted); number++) {
        if ((int)threadIdx.x < share.signals)
            begin_search(&searches[threadIdx.x], call.wanted, number);
        for (;;) {
            __syncthreads();
            bool counts = share.has_signal && searches[share.column].state != HS_SEARCH_IS_DONE;
            block.clear(share.signals, BITS);
            if (!__syncthreads_or(counts))
                break;
            if (counts)
                count_share(block, share, (const T *)call.x, searches[share.column], BITS);
            __syncthreads();
            for (int column = threadIdx.x / WARP; column < share.signals; column += BLOCK_WARPS)
                if (searches[column].state != HS_SEARCH_IS_DONE)
                    narrow_in_warp(call, share.first_signal + column, number, &searches[column], BITS,
                                   block.extremes[column], block.counters + column * hs_search_slots(BITS));
        }
    }
}

/* Some whole signals, with one search and its record for each. */
struct Batch {
    int64_t first_signal, signals;
    hs_search_layout layout;
    hs_search *searches;
    int64_t *records;
};

/* Ends a round of search `number`, with a warp for each signal. After its last, the next search begins. */
__global__ void __launch_bounds__(BLOCK_THREADS)
    narrow_kernel(const __grid_constant__ hs_order_select_call call, Batch batch, int number, bool is_last) {
    int64_t k = (int64_t)blockIdx.x * BLOCK_WARPS + threadIdx.x / WARP;
    if (k >= batch.signals)
        return;
    int64_t *record = batch.records + k * batch.layout.words;
    if (batch.searches[k].state != HS_SEARCH_IS_DONE) {
        narrow_in_warp(call, batch.first_signal + k, number, &batch.searches[k], batch.layout.bits,
                       (const unsigned long long *)record, record + batch.layout.counts_at);
        for (int word = threadIdx.x % WARP; word < batch.layout.words; word += WARP)
            record[word] = 0;
    }
    __syncwarp();
    if (is_last && threadIdx.x % WARP == 0)
        begin_search(&batch.searches[k], call.wanted, number + 1);
}

Strips strips_for(hs_lines lines, int bits) {
    return Strips(lines, hs_min(BLOCK_COUNTERS / hs_search_slots(bits), MOST_ABREAST));
}

void launch_count(hs_queue *queue, h5sweep_type type, const void *x, Strips strips, hs_search_layout layout,
                  const hs_search *searches, int64_t *records) {
    strips.split(queue);
    with_type(type, [&](auto element) {
        using T = decltype(element);
        launch(queue, count_kernel<T>, {strips.blocks() * layout.searches, BLOCK_THREADS, 0}, (const T *)x,
               strips, layout, searches, records);
    });
}

/* The host does not wait to learn when searches are done. It launches all the rounds that any can need. */
void select_through_records(hs_queue *queue, const hs_order_select_call &call) {
    bool has_few_columns = call.lines.inner * hs_search_slots(HS_MANY_BIN_BITS) <= BLOCK_COUNTERS;
    hs_search_layout layout = hs_search_layout_of(1, has_few_columns ? HS_MANY_BIN_BITS : HS_FEW_BIN_BITS, 0);
    Strips strips = strips_for(call.lines, layout.bits);
    size_t signal_bytes = sizeof(hs_search) + layout.words * sizeof(int64_t);
    int64_t total = strips.count,
            most = even_part(total, scratch_bytes(queue) / (signal_bytes * strips.abreast));
    auto *searches = (hs_search *)hs_gpu_scratch(queue);
    for (; searches && strips.first < total; strips.first += most) {
        strips.count = hs_min(most, total - strips.first);
        int64_t first = strips.first_signal(strips.first);
        int64_t signals = strips.first_signal(strips.first + strips.count) - first;
        Batch batch = {first, signals, layout, searches, (int64_t *)(searches + signals)};
        hs_gpu_zero(queue, searches, signals * signal_bytes);
        for (int number = 0; number < hs_search_count(&call.wanted); number++)
            for (int left = hs_most_rounds(call.type, layout.bits); left > 0; left--) {
                launch_count(queue, call.type, call.x, strips, layout, searches, batch.records);
                launch(queue, narrow_kernel, {hs_divide_up(signals, BLOCK_WARPS), BLOCK_THREADS, 0}, call,
                       batch, number, left == 1);
            }
    }
}

} // namespace
} // namespace hs

using namespace hs;

void hs_cuda_order_count(hs_queue *queue, const void *any_call) {
    const auto &call = *(const hs_order_count_call *)any_call;
    launch_count(queue, call.type, call.x, strips_for(call.lines, call.layout.bits), call.layout,
                 call.searches, call.records);
}

void hs_cuda_order_select(hs_queue *queue, const void *any_call) {
    /* A block takes so many values in less time than the launches of the other way. */
    constexpr int FEW_VALUES = 64 << 10, MOST_ROWS = 1 << 30;
    const auto &call = *(const hs_order_select_call *)any_call;
    if (call.lines.length <= LONGEST_IN_REGISTERS)
        return select_in_registers(queue, call);
    int64_t enough = 3 * processors(queue);
    Strips strips(call.lines, MOST_ABREAST);
    if (strips.count < enough)
        strips = Strips(call.lines, SECTOR_BYTES / hs_type_size(call.type));
    if (strips.rows > MOST_ROWS || (strips.count < enough && strips.rows * strips.abreast > FEW_VALUES))
        return select_through_records(queue, call);
    with_type(call.type, [&](auto element) {
        launch(queue, select_kernel<decltype(element)>, {strips.blocks(), BLOCK_THREADS, 0}, call, strips);
    });
}
