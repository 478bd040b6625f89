/* Elements as a file stores them, and the arithmetic that makes values of them. Readers and kernels both take
 * it from here. */
#ifndef HS_BASE_STORED_H
#define HS_BASE_STORED_H

#include "base/inline.h"
#include "base/values.h"

#include <string.h>

enum { HS_MOST_MARKERS = 64 };

/* A stored value: `real` for floats, `whole` for signed integers and `natural` for unsigned ones. */
typedef union {
    double real;
    int64_t whole;
    uint64_t natural;
} hs_stored_value;

/* Which stored values are missing, and how the others are packed. */
typedef struct {
    bool is_unsigned; /* A signed type holds unsigned values. */

    bool has_missing_rule; /* Also one that changes nothing, such as a marker that is NaN. */
    bool has_low, has_high;
    hs_stored_value low, high;
    int marker_count;
    hs_stored_value markers[HS_MOST_MARKERS];

    bool is_packed, is_packed_in_double;
    double scale, offset;

    bool has_oddity; /* An attribute was not taken as it stands, which is worth a note. */
} hs_rules;

HS_INLINE bool hs_rules_mark_missing(const hs_rules *rules) {
    return rules->has_low || rules->has_high || rules->marker_count > 0;
}

/* The bits of the float32 that equals a float16, and a bfloat16. */
HS_INLINE uint32_t hs_widen_half(uint32_t half) {
    uint32_t magnitude = half & 0x7fff;
    uint32_t normal = (magnitude << 13) + (magnitude >= 0x7c00 ? 224U << 23 : 112U << 23), small;
    float subnormal = (float)(int32_t)magnitude * (1.0F / (1 << 24));
    memcpy(&small, &subnormal, sizeof small);
    return (magnitude < 0x400 ? small : normal) | (half & 0x8000) << 16;
}

HS_INLINE uint32_t hs_widen_bfloat(uint32_t bfloat) {
    return bfloat << 16;
}

/* Two roundings, as in netCDF's readers, and then one to the working type. */
HS_INLINE double hs_unpack(double stored, double scale, double offset) {
    return stored * scale + offset;
}

/* For numbers of the stored type, so that no comparison rounds. */
#define HS_IS_OUT_OF_RANGE(x, low, high) (((x) < (low)) | ((x) > (high)))

typedef enum { HS_SIGNED, HS_UNSIGNED, HS_IEEE, HS_BFLOAT } hs_number_kind;

/* All that a kernel needs to make values of stored elements. */
typedef struct {
    int size; /* 1, 2, 4 or 8 bytes. */
    hs_number_kind kind;
    bool is_swapped; /* Its byte order is not the host's. */
    hs_rules rules;
} hs_element_type;

/* Whether the stored bytes are the values already. */
static inline bool hs_stored_is_verbatim(const hs_element_type *stored, h5sweep_type type) {
    return stored->kind == HS_IEEE && (size_t)stored->size == hs_type_size(type) && !stored->is_swapped &&
           !stored->rules.is_packed && !hs_rules_mark_missing(&stored->rules);
}

/* Whether a value may differ from its element, although that is not packed. */
static inline bool hs_stored_may_round(const hs_element_type *stored, h5sweep_type type) {
    bool is_whole = stored->kind == HS_SIGNED || stored->kind == HS_UNSIGNED;
    return !stored->rules.is_packed && (size_t)stored->size + is_whole > hs_type_size(type);
}

enum { HS_DEFLATED_AXES = 5, HS_DEFLATED_ALIGNMENT = 16, HS_MOST_INFLATED_BYTES = 64 << 20 };

/* A chunk that is still a zlib stream, and the elements of it that a dense array wants. */
typedef struct {
    uint64_t stream_at, inflated_at; /* In bytes, and multiples of HS_DEFLATED_ALIGNMENT. */
    uint32_t stream_bytes, inflated_bytes;
    uint32_t plane; /* For shuffled elements, from one of an element's bytes to the next; otherwise 0. */

    /* A strided copy, in elements. */
    int axes;
    uint32_t from, count[HS_DEFLATED_AXES], from_stride[HS_DEFLATED_AXES];
    int64_t to, to_stride[HS_DEFLATED_AXES];
} hs_deflated_chunk;

static inline size_t hs_deflated_size(size_t bytes) {
    return (bytes + HS_DEFLATED_ALIGNMENT - 1) / HS_DEFLATED_ALIGNMENT * HS_DEFLATED_ALIGNMENT;
}

typedef struct {
    size_t chunks, stream_bytes, inflated_bytes;
} hs_chunk_room;

/* Chunks that a reader leaves to its caller. No two of them give the same element. */
typedef struct {
    const char *array; /* Of elements, from whose start each `to` counts. */
    hs_deflated_chunk *chunks;
    uint8_t *streams;
    hs_chunk_room room;

    /* These start at 0. */
    size_t count, stream_bytes, inflated_bytes;
    int64_t elements;
} hs_chunk_list;

#endif
