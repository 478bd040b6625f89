#include "kernels/cpu/vector.h"
#include "kernels/integers/integers.h"

/* Few enough for the first-level cache. */
enum { BLOCK = 1024 };

typedef uint32_t low_words __attribute__((vector_size(LANES * sizeof(uint32_t))));

/* hs_nearest_integer, a vector at a time. Returns whether a value does not fit. */
SPECIALIZED bool round_block(h5sweep_type type, bool divides, int32_t *to, const void *x, int count,
                             double scale, int32_t greatest) {
    vec limit = vec_all(greatest + 0.5), least = vec_all(-1.0 - greatest), misfits = {0};
    int k = 0;
    for (; k + LANES <= count; k += LANES) {
        vec quotients = divides ? load_elements(type, x, k) / scale : load_elements(type, x, k);
        vec fitting = vec_select((vec_mask)(vec_abs(quotients) < limit), quotients, least);
        low_words integers = __builtin_convertvector((vec_bits)(fitting + HS_ROUNDING_SHIFT), low_words);
        memcpy(to + k, &integers, sizeof integers);
        misfits = vec_or(misfits, (vec)(vec_abs(quotients) >= limit));
    }
    bool has_misfit = vec_any((vec_mask)misfits);
    for (; k < count; k++) {
        double quotient = load_element(type, x, k) / scale;
        has_misfit |= hs_is_misfit(quotient, greatest);
        to[k] = hs_nearest_integer(quotient, greatest);
    }
    return has_misfit;
}

SPECIALIZED bool round_as(h5sweep_type type, int32_t *to, const void *x, int count, double scale,
                          int32_t greatest) {
    return scale == 1 ? round_block(type, false, to, x, count, scale, greatest)
                      : round_block(type, true, to, x, count, scale, greatest);
}

static void narrow(int bytes, void *restrict to, const int32_t *restrict from, int count) {
    if (bytes == 1)
        for (int k = 0; k < count; k++)
            ((int8_t *)to)[k] = (int8_t)from[k];
    else if (bytes == 2)
        for (int k = 0; k < count; k++)
            ((int16_t *)to)[k] = (int16_t)from[k];
    else
        memcpy(to, from, (size_t)count * sizeof *from);
}

void ISA(to_integers)(hs_queue *queue, const void *any_call) {
    const hs_to_integers_call *call = any_call;
    double scale = call->rule.found_scale ? *call->rule.found_scale : call->rule.scale;
    for (int64_t first = 0; first < call->count; first += BLOCK) {
        int32_t rounded[BLOCK];
        int count = (int)hs_min(BLOCK, call->count - first);
        const void *x = (const char *)call->x + (size_t)first * hs_type_size(call->type);
        if (call->type == H5SWEEP_F32 ? round_as(H5SWEEP_F32, rounded, x, count, scale, call->greatest)
                                      : round_as(H5SWEEP_F64, rounded, x, count, scale, call->greatest))
            *call->found |= HS_FOUND_MISFIT;
        narrow(call->rule.bytes, (char *)call->y + first * call->rule.bytes, rounded, count);
    }
}
