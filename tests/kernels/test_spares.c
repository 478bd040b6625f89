/* The keeping of a GPU's allocations, with an allocator that needs no GPU. */
#include "kernels/cuda/gpu.h"
#include "tests/support/suite.h"

#include <stdlib.h>

static int made, held;

static cudaError_t allocate(const hs_gpu *gpu, void **address, size_t bytes) {
    if (bytes == SIZE_MAX)
        return cudaErrorMemoryAllocation;
    made++;
    held++;
    *address = malloc(1);
    return cudaSuccess;
}

static void release(const hs_gpu *gpu, void *address) {
    held--;
    free(address);
}

static const hs_gpu_allocator counting = {allocate, release, true}, other = {allocate, release, true};
static const hs_gpu card = {.index = 0, .context_id = 7};

static void *take(const hs_gpu *gpu, const hs_gpu_allocator *allocator, size_t bytes) {
    cudaError_t status = cudaErrorUnknown;
    void *address = hs_gpu_take(gpu, allocator, bytes, &status);
    ck_assert(address && status == cudaSuccess);
    return address;
}

static void use(const hs_gpu *gpu, const hs_gpu_allocator *allocator, size_t bytes) {
    hs_gpu_give_back(gpu, allocator, take(gpu, allocator, bytes));
}

static void reset_cards(void) {
    for (int index = 0; index < 2; index++)
        use(&(hs_gpu){.index = index}, &counting, 1);
    made = held = 0;
}

START_TEST(a_repeated_job_allocates_nothing) {
    for (int job = 0; job < 3; job++) {
        void *first = take(&card, &counting, 100), *second = take(&card, &counting, 100);
        ck_assert_ptr_ne(first, second);
        hs_gpu_give_back(&card, &counting, first);
        hs_gpu_give_back(&card, &counting, second);
    }
    ck_assert_int_eq(made, 2);
}
END_TEST

START_TEST(spares_never_add_to_what_a_job_holds) {
    use(&card, &counting, 100);
    use(&card, &counting, 99);
    ck_assert_int_eq(made, 2);
    ck_assert_int_eq(held, 1);
}
END_TEST

START_TEST(little_is_kept) {
    enum { COUNT = 40 };
    size_t bytes = _i ? 10 << 20 : 1;
    void *all[COUNT];
    for (int k = 0; k < COUNT; k++)
        all[k] = take(&card, &counting, bytes);
    for (int k = 0; k < COUNT; k++)
        hs_gpu_give_back(&card, &counting, all[k]);
    ck_assert_int_eq(held, _i ? 3 : 16);
}
END_TEST

START_TEST(a_spare_serves_only_its_own_context_and_kind) {
    use(&card, &counting, 100);
    use(&card, &other, 100);
    use(&(hs_gpu){.index = 1, .context_id = 8}, &counting, 100);
    use(&card, &counting, 100);
    ck_assert_int_eq(made, 3);
    /* After a reset, the driver must not be handed the old addresses. */
    use(&(hs_gpu){.index = 0, .context_id = 9}, &counting, 100);
    ck_assert_int_eq(made, 4);
    ck_assert_int_eq(held, 4);
}
END_TEST

START_TEST(nothing_is_kept_where_a_reset_cannot_be_told) {
    use(&(hs_gpu){.context_id = 0}, &counting, 100);
    ck_assert_int_eq(held, 0);
}
END_TEST

START_TEST(a_refusal_is_passed_on) {
    cudaError_t status = cudaSuccess;
    ck_assert_ptr_null(hs_gpu_take(&card, &counting, SIZE_MAX, &status));
    ck_assert_int_eq(status, cudaErrorMemoryAllocation);
}
END_TEST

Suite *test_suite(void) {
    TCase *tests = tcase_create("spares");
    tcase_add_checked_fixture(tests, reset_cards, NULL);
    tcase_add_test(tests, a_repeated_job_allocates_nothing);
    tcase_add_test(tests, spares_never_add_to_what_a_job_holds);
    tcase_add_loop_test(tests, little_is_kept, 0, 2);
    tcase_add_test(tests, a_spare_serves_only_its_own_context_and_kind);
    tcase_add_test(tests, nothing_is_kept_where_a_reset_cannot_be_told);
    tcase_add_test(tests, a_refusal_is_passed_on);
    Suite *suite = suite_create("spares");
    suite_add_tcase(suite, tests);
    return suite;
}
