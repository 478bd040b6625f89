/* Plans for thousands of ranks, made and checked in one process. */
#include "plan/footprint.h"
#include "plan/overlap.h"
#include "tests/engine/chains.h"
#include "tests/support/suite.h"

#include <string.h>

static const double GiB = 0x1p30;

static test_chain *main_job(hs_shape shape) {
    test_chain *chain = chain_open(shape, H5SWEEP_F32);
    chain_add(chain, 1, "demean");
    chain_add_mask(chain, 0, 63);
    chain_add(chain, ALL_AXES, "normalize");
    return chain;
}

static test_chain *one_step(hs_shape shape, hs_axis_set axes, const char *step) {
    test_chain *chain = chain_open(shape, H5SWEEP_F32);
    chain_add(chain, axes, step);
    return chain;
}

/* The chain of the latest problem. */
static test_chain *latest;

static void close_latest(void) {
    if (latest)
        chain_close(latest);
    latest = NULL;
}

static hs_problem gpu_problem(test_chain *chain, int ranks) {
    close_latest();
    latest = chain;
    return (hs_problem){.least_scratch = HS_LEAST_SCRATCH,
                        .chain = chain_traits(chain),
                        .ranks = ranks,
                        .workers = 16,
                        .has_gpu = true,
                        .cap = {32 * GiB, 64 * GiB}};
}

static hs_problem cpu_problem(test_chain *chain) {
    hs_problem problem = gpu_problem(chain, 1);
    problem.has_gpu = false;
    problem.has_cpu = true;
    return problem;
}

static hs_plan planned(const hs_problem *problem) {
    hs_plan plan;
    ck_assert_msg(hs_plan_make(&plan, problem), "no plan for %s", latest->spelled);
    hs_worker_sizes sizes = hs_worker_sizes_of(&plan);
    double workers = (double)plan.workers * (double)(sizes.on_device + sizes.scratch) - HS_LEAST_SCRATCH;
    for (const hs_pass *pass = plan.passes; pass < plan.passes + plan.pass_count; pass++)
        ck_assert(workers + (double)pass->batch_columns * hs_column_memory(&plan, pass).device <=
                  problem->cap.device);
    return plan;
}

static void check_parts(const hs_plan *plan, int level) {
    hs_shape shape = hs_chain_shape(&plan->problem.chain, level);
    hs_box largest = hs_largest_part(plan, level);
    int axis = plan->split_axis;
    double halo_bound = hs_halo_elements(plan, level, NULL);
    int64_t end = 0;
    bool is_right = true;
    for (int rank = 0; rank < plan->problem.ranks; rank++) {
        hs_box own = hs_plan_own(plan, rank, level), needed = hs_plan_needed(plan, rank, level), halo[2];
        hs_halos_of(&shape, axis, &own, &needed, halo);
        int64_t halo_volume = hs_box_volume(&halo[0]) + hs_box_volume(&halo[1]);
        is_right &= own.start[axis] == end && own.count[axis] <= largest.count[axis];
        is_right &= halo[1].count[axis] >= 0 && (double)halo_volume <= halo_bound;
        is_right &= hs_box_volume(&own) + halo_volume == hs_box_volume(&needed);
        end += own.count[axis];
    }
    ck_assert(is_right);
    ck_assert_int_eq(end, shape.size[axis]);
}

START_TEST(parts_partition_every_level_within_the_planned_memory) {
    uint64_t seed = (uint64_t)_i;
    hs_shape shape = {.axes = (int)random_between(&seed, 1, 4)};
    for (int a = 0; a < shape.axes; a++)
        shape.size[a] = random_between(&seed, 1, INT64_C(1) << random_between(&seed, 1, 40 / shape.axes));
    test_chain *chain = chain_open(shape, H5SWEEP_F32);
    for (int64_t left = random_between(&seed, 1, 5); left > 0; left--)
        chain_add_random(chain, &seed, left == 1);
    hs_problem problem = gpu_problem(chain, (int)random_between(&seed, 1, 4096));
    problem.cap.device = (double)(INT64_C(1) << random_between(&seed, 25, 36));
    hs_plan plan = planned(&problem);
    for (int level = 0; level <= plan.top; level++)
        check_parts(&plan, level);
}
END_TEST

/* The figures of docs/scale.md. */
START_TEST(a_hundred_terabytes_on_1024_gpus) {
    hs_problem problem = gpu_problem(main_job((hs_shape){2, {24414062500, 1024}}), 1024);
    hs_plan plan = planned(&problem);
    ck_assert_int_eq(plan.split_axis, 0);
    ck_assert_int_eq(plan.pass_count, 3);
    ck_assert(plan.exchanges_source_halos);
    ck_assert_double_eq_tol(plan.peak.host / 0x1p20, 71, 1);
    ck_assert_double_eq_tol(plan.peak.device / 0x1p20, 159, 1);
    ck_assert_int_eq(hs_plan_needed(&plan, 500, 0).count[0] - hs_plan_own(&plan, 500, 0).count[0], 62);

    problem = gpu_problem(main_job((hs_shape){2, {244140625000, 1024}}), 1024);
    hs_plan tenfold = planned(&problem);
    ck_assert(tenfold.peak.host == plan.peak.host && tenfold.peak.device == plan.peak.device);
}
END_TEST

START_TEST(the_largest_tile_and_the_largest_sums_fit_together) {
    test_chain *chain = chain_open((hs_shape){2, {65536, 524288}}, H5SWEEP_F64);
    chain_add(chain, ALL_AXES, "standardize");
    chain_add_mask(chain, 1, 1001);
    chain_add(chain, 1, "stats");
    hs_problem problem = gpu_problem(chain, 1);
    problem.cap.device = 32 << 20;
    ck_assert_int_gt(planned(&problem).workers, 1);
}
END_TEST

/* A sink's chunk is the smallest tile. Transforms and exchanged halos only save time, so neither may take its
 * room. */
START_TEST(a_job_that_fits_a_cap_fits_every_larger_one) {
    bool is_about_halos = _i;
    test_chain *chain = chain_open((hs_shape){1, {1 << 24}}, is_about_halos ? H5SWEEP_F64 : H5SWEEP_F32);
    chain_add_mask(chain, 0, is_about_halos ? HS_MAX_TAPS : 1001);
    chain_add(chain, 1, "demean");
    hs_problem problem = gpu_problem(chain, 4);
    problem.has_cpu = true;
    problem.has_gpu = false;
    problem.sink_chunk[0] = is_about_halos ? 1 << 15 : 1 << 18;
    hs_plan plan;
    bool has_fitted = false, saves_time = false;
    for (int kib = 1024; kib < 16 << 10; kib += kib / 200) {
        problem.cap.host = 1024.0 * kib;
        bool fits = hs_plan_make(&plan, &problem);
        ck_assert_msg(fits || !has_fitted, "%d KiB are refused", kib);
        saves_time =
            fits && (is_about_halos ? plan.exchanges_source_halos : plan.passes[1].layout.scratch > 0);
        ck_assert_msg(has_fitted || !saves_time, "less than %d KiB would do", kib);
        has_fitted = fits;
    }
    ck_assert(saves_time);
}
END_TEST

START_TEST(tiles_of_a_level_on_the_card_are_unbroken_runs) {
    hs_problem problem = gpu_problem(main_job((hs_shape){2, {1 << 20, 1024}}), 1);
    hs_plan plan = planned(&problem);
    ck_assert(plan.pass_count == 3 && plan.passes[0].keep == HS_ON_DEVICE);
    for (int p = 0; p < plan.pass_count; p++)
        ck_assert_int_eq(plan.passes[p].tiling.size[1], 1024);
}
END_TEST

START_TEST(short_signals_stay_whole) {
    const hs_shape shapes[] = {{2, {8, 1 << 30}}, {2, {1 << 30, 8}}};
    hs_problem problem = gpu_problem(one_step(shapes[_i], hs_axis_alone(_i), "demean"), 8);
    hs_plan plan = planned(&problem);
    ck_assert_int_eq(plan.pass_count, 1);
    ck_assert_int_eq(plan.split_axis, 1 - _i);
}
END_TEST

START_TEST(tiles_follow_compressed_chunks) {
    const hs_tiling chunks[] = {{.size = {1000, 100}}, {.size = {100000, 1}}, {.size = {50, 4000}}};
    hs_problem problem = gpu_problem(one_step((hs_shape){2, {4000000, 4000}}, ALL_AXES, "stats"), 4);
    problem.source_chunks = chunks[_i];
    problem.is_filtered = true;
    problem.chunk_bytes = (size_t)(4 * chunks[_i].size[0] * chunks[_i].size[1]);
    hs_plan plan = planned(&problem);
    hs_box part = hs_plan_own(&plan, 1, 0);
    for (int a = 0; a < 2; a++) {
        ck_assert_int_eq(plan.passes[0].tiling.size[a] % plan.problem.source_chunks.size[a], 0);
        ck_assert_int_eq(part.start[a] % plan.problem.source_chunks.size[a], 0);
    }
}
END_TEST

START_TEST(tiles_take_small_chunks_in_the_order_of_their_index) {
    hs_problem problem = cpu_problem(one_step((hs_shape){2, {16384, 2048}}, hs_axis_alone(0), "stats"));
    problem.source_chunks = (hs_tiling){.size = {16, 16}};
    ck_assert_int_ge(planned(&problem).passes[0].tiling.size[1], 128);
}
END_TEST

/* A GPU would gain nothing here for its start. */
START_TEST(neither_device_is_expected_to_fill_a_file_sooner) {
    hs_shape shape = {1, {INT64_C(1) << 32}};
    hs_error error = {0};
    hs_problem problem = cpu_problem(one_step(shape, ALL_AXES, "normalize"));
    double on_cpu = hs_estimate_seconds(&problem, &error);
    problem = gpu_problem(one_step(shape, ALL_AXES, "normalize"), 1);
    ck_assert_double_eq_tol(hs_estimate_seconds(&problem, &error) / on_cpu, 1, 0.15);
}
END_TEST

START_TEST(a_cap_too_small_is_named) {
    hs_problem problem = gpu_problem(main_job((hs_shape){2, {1 << 24, 1 << 24}}), 1);
    *(_i ? &problem.cap.device : &problem.cap.host) = 256;
    hs_schedule schedule = {0};
    hs_error error = {0};
    ck_assert(!hs_schedule_make(&schedule, &problem, &error));
    hs_schedule_clear(&schedule);
    ck_assert_ptr_nonnull(strstr(error.message, _i ? "needs --device-memory" : "needs --memory"));
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("plan");
    TCase *all = tcase_create("plan");
    tcase_add_checked_fixture(all, NULL, close_latest);
    tcase_add_loop_test(all, parts_partition_every_level_within_the_planned_memory, 0, 300);
    tcase_add_test(all, tiles_of_a_level_on_the_card_are_unbroken_runs);
    tcase_add_test(all, a_hundred_terabytes_on_1024_gpus);
    tcase_add_test(all, the_largest_tile_and_the_largest_sums_fit_together);
    tcase_add_loop_test(all, a_job_that_fits_a_cap_fits_every_larger_one, 0, 2);
    tcase_add_loop_test(all, short_signals_stay_whole, 0, 2);
    tcase_add_loop_test(all, tiles_follow_compressed_chunks, 0, 3);
    tcase_add_test(all, tiles_take_small_chunks_in_the_order_of_their_index);
    tcase_add_test(all, neither_device_is_expected_to_fill_a_file_sooner);
    tcase_add_loop_test(all, a_cap_too_small_is_named, 0, 2);
    suite_add_tcase(suite, all);
    return suite;
}
