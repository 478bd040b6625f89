/* Whatever the ranks, threads, caps, chunks and devices, the engine gives the bits of whole-array kernel
 * calls. */
#include "base/memory.h"
#include "io/checkpoint.h"
#include "kernels/sums/sums.h"
#include "run/run.h"
#include "tests/engine/chains.h"
#include "tests/engine/fake_gpu.h"
#include "tests/engine/memory_io.h"
#include "tests/engine/mpi_suite.h"
#include "tests/engine/probes.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { RANDOM_CASES = 500 };

typedef struct {
    test_chain *chain;
    void *values;
    memory_source source;
    hs_run_request request;
    char notes[8192];
    hs_error error;
    int64_t missing_output;
} trial;

static void keep_note(void *context, h5sweep_message_kind kind, const char *text) {
    trial *t = context;
    snprintf(t->notes + strlen(t->notes), sizeof t->notes - strlen(t->notes), "%s\n", text);
}

static void prepare(trial *t, test_chain *chain, uint64_t *seed, double missing_share) {
    const hs_form *source = &chain->source;
    t->chain = chain;
    t->error.status = H5SWEEP_OK;
    t->values = draw_values(seed, source->type, hs_shape_volume(&source->shape), missing_share);
    memory_source_open(&t->source, &source->shape, source->type, t->values, NULL);
    t->request = (hs_run_request){.source = &t->source.source,
                                  .stages = chain->builder.stages,
                                  .stage_count = chain->builder.stage_count,
                                  .result = &chain->builder.level,
                                  .options.device = HS_DEVICE_CPU,
                                  .hooks = {.on_note = keep_note, .context = t}};
    memory_sink_seed = 0;
    fake_gpu = (fake_gpu_state){.is_present = true};
}

static void clear(trial *t) {
    chain_close(t->chain);
    free(t->values);
}

/* False where the run fails; a wrong result ends the test. */
static bool runs_right(trial *t, int number) {
    hs_notes notes = {0};
    hs_sink *sink;
    t->error = (hs_error){0};
    t->notes[0] = '\0';
    hs_run(&t->request, &world, &notes, &sink, &t->error);
    require(fake_gpu.bytes == 0, "case %d leaves memory on the card", number);
    if (!sink)
        return false;
    size_t bytes = 0, expected_bytes = 0;
    void *expected = apply_whole(t->chain, t->values, &expected_bytes);
    const void *result = memory_sink_result(sink, &bytes);
    require(bytes == expected_bytes && memcmp(result, expected, bytes) == 0,
            "case %d has a wrong result: %s\n%s", number, t->chain->spelled, t->notes);
    hs_chain traits = chain_traits(t->chain);
    const hs_form *form = hs_chain_form(&traits, traits.count);
    t->missing_output = form->holds_values
                            ? hs_count_missing(form->type, expected, (int64_t)(bytes / form->element_bytes))
                            : 0;
    free(expected);
    sink->close(sink);
    return true;
}

static hs_shape draw_shape(uint64_t *seed) {
    hs_shape shape = {.axes = (int)random_between(seed, 1, 4)};
    int64_t room = 1 << random_between(seed, 3, 15), first = random_between(seed, 0, 3);
    for (int a = 0; a < shape.axes; a++) {
        int64_t size = a == shape.axes - 1
                           ? room
                           : random_between(seed, 1, hs_min(room, 1 << random_between(seed, 1, 8)));
        room /= size;
        shape.size[(a + first) % shape.axes] = random_between(seed, 0, 80) ? size : 0;
    }
    return shape;
}

/* Sets the cap that the error asks for. */
static void raise_cap(trial *t, int number) {
    const char *size = strrchr(t->error.message, ' ');
    require(t->error.status == H5SWEEP_ERROR_MEMORY && size, "case %d: %s%s", number, t->chain->spelled,
            t->error.message);
    char *unit = NULL;
    size_t bytes = strtoul(size, &unit, 10);
    bytes <<= *unit == 'K' ? 10 : 20;
    *(strstr(t->error.message, "--device-memory") ? &t->request.options.device_memory
                                                  : &t->request.options.memory) = bytes;
}

static void draw_storage(trial *t, bool may_be_flat, uint64_t *seed) {
    const hs_shape *shape = &t->chain->source.shape;
    bool is_flat = may_be_flat && shape->axes == 2 && shape->size[1] > 0;
    for (int s = 0; s < t->request.stage_count; s++)
        is_flat &= t->request.stages[s].traits.axes != hs_axis_alone(0);
    hs_shape stored = is_flat ? (hs_shape){1, {hs_shape_volume(shape)}} : *shape;
    t->request.signal_length = is_flat ? shape->size[1] : 0;
    memory_source_open(&t->source, &stored, t->chain->source.type, t->values,
                       random_between(seed, 0, 1) ? seed : NULL);
    memory_sink_seed = random_between(seed, 0, 2) ? 0 : random_bits(seed);
}

static void draw_trial(trial *t, bool has_probes, uint64_t *seed) {
    hs_shape shape = draw_shape(seed);
    test_chain *chain = chain_open(shape, (h5sweep_type)random_between(seed, 0, 1));
    for (int64_t left = random_between(seed, 1, 5); left > 0; left--)
        if (has_probes && random_between(seed, 0, 2))
            chain_add_probe(chain, seed, left == 1);
        else
            chain_add_random(chain, seed, left == 1);
    prepare(t, chain, seed, random_between(seed, 0, 3) ? 0 : 0.002);
    draw_storage(t, !has_probes, seed);
}

static void draw_options(hs_run_options *options, bool may_verify, uint64_t *seed) {
    /* All ranks on a GPU, none, or some. */
    int64_t gpu_ranks = random_between(seed, -8, 15);
    options->device = gpu_ranks < 0 || (gpu_ranks < 8 && (gpu_ranks >> world.ranks.rank & 1)) ? HS_DEVICE_GPU
                                                                                              : HS_DEVICE_CPU;
    options->threads = (int)random_between(seed, 1, 3) + world.ranks.rank % 2;
    options->memory = (size_t)1 << random_between(seed, 13, 23);
    options->device_memory = (size_t)1 << random_between(seed, 13, 23);
    options->verify = random_between(seed, 0, 3) == 0 && may_verify;
    options->timing = random_between(seed, 0, 3) == 0;
    fake_gpu.packs_downwards = random_between(seed, 0, 1);
}

/* Runs it, with larger caps if it asks for them, and clears it. */
static void check_trial(trial *t, int number, bool has_probes) {
    hs_run_options *options = &t->request.options;
    for (int caps_raised = 0; !runs_right(t, number); caps_raised++) {
        require(caps_raised < 2, "case %d fails with the caps that it asked for: %s", number,
                t->error.message);
        raise_cap(t, number);
    }
    require(fake_gpu.most_bytes <= options->device_memory + (world.ranks.size > 1 ? 1 << 20 : 0) + 4096,
            "case %d exceeds the card's cap", number);

    hs_shape shape = t->chain->source.shape;
    h5sweep_type type = t->chain->source.type;
    char count[32];
    int64_t missing = hs_count_missing(type, t->values, hs_shape_volume(&shape));
    snprintf(count, sizeof count, "%d of %d values", (int)missing, (int)hs_shape_volume(&shape));
    require(world.ranks.rank > 0 || (strstr(t->notes, count) != NULL) == (missing > 0),
            "case %d should note %s\n%s", number, count, t->notes);
    snprintf(count, sizeof count, "than the input: %d of", (int)t->missing_output);
    require(world.ranks.rank > 0 || has_probes ||
                (strstr(t->notes, count) != NULL) == (t->missing_output > missing),
            "case %d should note more missing values %s\n%s", number, count, t->notes);
    clear(t);
}

static void run_random_case(int number, bool has_probes) {
    uint64_t seed = (uint64_t)number * 64 + (uint64_t)world.ranks.size;
    trial t;
    draw_trial(&t, has_probes, &seed);
    draw_options(&t.request.options, !has_probes, &seed);
    check_trial(&t, number, has_probes);
}

/* Masks along changing axes, between other steps, under a cap that their halos nearly fill. Returns whether
 * this rank has reported a scratch file. */
static bool run_spilling_case(int number) {
    uint64_t seed = (uint64_t)number * 64 + (uint64_t)world.ranks.size;
    hs_shape shape = {.axes = 3};
    for (int a = 0; a < shape.axes; a++)
        shape.size[a] = random_between(&seed, 12, 36);
    test_chain *chain = chain_open(shape, (h5sweep_type)random_between(&seed, 0, 1));
    for (int masks = (int)random_between(&seed, 2, 3); masks > 0; masks--) {
        chain_add_random_mask(chain, &seed, (number + masks) % shape.axes, random_between(&seed, 9, 30));
        if (random_between(&seed, 0, 2) == 0)
            chain_add_random(chain, &seed, masks == 1);
    }
    trial t;
    prepare(&t, chain, &seed, random_between(&seed, 0, 3) ? 0 : 0.0001);
    draw_storage(&t, false, &seed);
    hs_run_options *options = &t.request.options;
    draw_options(options, true, &seed);
    options->memory = options->device_memory = (size_t)1 << random_between(&seed, 13, 15);
    options->timing = true;
    check_trial(&t, number, false);
    return strstr(t.notes, "with a scratch file");
}

/* Each chunk is a whole compressed map, and the chain begins along time. Returns as run_spilling_case. */
static bool run_case_across_chunks(int number) {
    uint64_t seed = (uint64_t)number * 64 + (uint64_t)world.ranks.size;
    hs_shape shape = {
        3, {random_between(&seed, 60, 90), random_between(&seed, 20, 30), random_between(&seed, 20, 40)}};
    test_chain *chain = chain_open(shape, (h5sweep_type)random_between(&seed, 0, 1));
    if (number % 2)
        chain_add_random_mask(chain, &seed, 0, random_between(&seed, 30, 50));
    else
        chain_add(chain, hs_axis_alone(0), number % 4 ? "stats" : "demedian");
    if (number % 4 != 2 && random_between(&seed, 0, 1))
        chain_add_random(chain, &seed, true);
    trial t;
    prepare(&t, chain, &seed, random_between(&seed, 0, 1) ? 0 : 0.0002);
    hs_source_facts *facts = &t.source.source.facts;
    facts->is_filtered = true;
    memcpy(facts->chunk, (int64_t[]){1, shape.size[1], shape.size[2]}, 3 * sizeof(int64_t));
    facts->chunk_bytes = hs_type_size(facts->type) * (size_t)(shape.size[1] * shape.size[2]);
    hs_run_options *options = &t.request.options;
    draw_options(options, true, &seed);
    options->memory = options->device_memory = (size_t)1 << random_between(&seed, 14, 15);
    options->timing = true;
    check_trial(&t, number, false);
    return strstr(t.notes, "with a scratch file");
}

/* Each attempt has other devices, threads and caps. Returns how many took up a round under way. */
static int run_resumed_case(int number, char *path) {
    uint64_t seed = (uint64_t)number * 64 + (uint64_t)world.ranks.size;
    trial t;
    bool has_probes = number % 2 && !uses_real_gpu();
    draw_trial(&t, has_probes, &seed);
    t.request.hooks.cancelled = &t.source.cancelled;
    int64_t own_share = hs_shape_volume(&t.chain->source.shape) / world.ranks.size;
    int rounds_found = 0;
    for (bool is_done = false; !is_done;) {
        hs_sink_request output = {.path = path, .command = path};
        require(
            hs_checkpoint_open(&output, &t.source.source.facts, "", 0, &world.ranks, NULL, &(hs_error){0}),
            "no checkpoint");
        size_t count;
        const hs_saved *pieces = hs_checkpoint_pieces(output.checkpoint, &count);
        rounds_found += count && pieces[count - 1].kind == HS_PIECE_GATHERED;
        t.request.output = &output;
        if (t.error.status == H5SWEEP_ERROR_MEMORY)
            raise_cap(&t, number);
        else
            draw_options(&t.request.options, false, &seed);
        t.source.elements_read = 0;
        t.source.cancelled = false;
        t.source.cancel_after = random_between(&seed, 0, 4) ? random_between(&seed, 1, own_share + 1) : 0;
        is_done = runs_right(&t, number);
        require(is_done || t.error.status == H5SWEEP_ERROR_CANCELLED ||
                    t.error.status == H5SWEEP_ERROR_MEMORY,
                "case %d: %s", number, t.error.message);
        hs_checkpoint_close(output.checkpoint);
    }
    clear(&t);
    return rounds_found;
}

START_TEST(cancelled_chains_go_on_under_other_plans) {
    char path[32];
    snprintf(path, sizeof path, "resumed-%d", (int)getpid());
    int rounds_found = 0;
    for (int number = 0; number < 100; number++)
        rounds_found += run_resumed_case(number, path);
    ck_assert_int_gt(rounds_found, 20);
}
END_TEST

static int64_t case_count(void) {
    const char *wanted = getenv("H5SWEEP_TEST_CASES");
    return wanted ? strtol(wanted, NULL, 10) : RANDOM_CASES;
}

START_TEST(random_chains_match_whole_arrays) {
    for (int number = 0; number < case_count(); number++)
        run_random_case(number, number % 2 && !uses_real_gpu());
}
END_TEST

static void check_spilling_cases(bool (*run_case)(int number)) {
    int cases = (int)hs_max(case_count() / 20, 12), spilled = 0;
    for (int number = 0; number < cases; number++)
        spilled += run_case(number);
    require(world.ranks.rank > 0 || spilled >= cases / 4, "only %d cases spill", spilled);
}

START_TEST(spilled_levels_give_the_same_bits) {
    check_spilling_cases(run_spilling_case);
}
END_TEST

START_TEST(a_spilled_source_gives_the_same_bits) {
    check_spilling_cases(run_case_across_chunks);
}
END_TEST

static void prepare_main_job(trial *t, int64_t length) {
    test_chain *chain = chain_open((hs_shape){1, {length}}, H5SWEEP_F32);
    chain_add(chain, ALL_AXES, "demean");
    chain_add_mask(chain, 0, 5);
    chain_add(chain, ALL_AXES, "normalize");
    prepare(t, chain, &(uint64_t){1}, 0);
}

START_TEST(a_part_that_fits_the_card_is_read_once) {
    trial t;
    prepare_main_job(&t, 60000);
    t.request.options.device = HS_DEVICE_GPU;
    require(runs_right(&t, 0), "%s", t.error.message);
    /* The rest is what its neighbours' halos take. */
    ck_assert_int_le(t.source.elements_read, 60000 / world.ranks.size + 4);
    clear(&t);
}
END_TEST

START_TEST(verify_catches_a_wrong_kernel) {
    const struct {
        const char *step;
        hs_axis_set axes;
        const char *kernel;
    } cases[] = {{"demean", ALL_AXES, "accumulate"},  {"demean", ALL_AXES, "rescale"},
                 {"demean", 2, "rescale_whole"},      {"correlate --mask 1,2,3", 1, "correlate"},
                 {"stats", ALL_AXES, "accumulate"},   {"stats", 2, "summarize"},
                 {"scale --times 3", 0, "pointwise"}, {"abs", 0, "pointwise"}};
    for (int s = 0; s < (int)(sizeof cases / sizeof *cases); s++) {
        test_chain *chain = chain_open((hs_shape){2, {900, 7}}, H5SWEEP_F32);
        chain_add(chain, cases[s].axes, cases[s].step);
        /* Otherwise one rank takes so small a signal whole. */
        chain->builder.stages->traits.gathering.is_never_whole = cases[s].axes == ALL_AXES;
        trial t;
        prepare(&t, chain, &(uint64_t){2}, 0);
        t.request.options = (hs_run_options){.device = HS_DEVICE_GPU, .verify = true};
        fake_gpu.miscomputes = world.ranks.rank == world.ranks.size - 1 ? cases[s].kernel : NULL;
        require(!runs_right(&t, s) && t.error.status == H5SWEEP_ERROR_VERIFY, "case %d, %s: %s", s,
                cases[s].kernel, t.error.message);
        clear(&t);
    }
}
END_TEST

START_TEST(missing_values_made_in_mid_chain_are_refused_on_request) {
    for (int number = 0; number < 6; number++) {
        test_chain *chain = chain_open((hs_shape){1, {60000}}, H5SWEEP_F64);
        for (int masks = 0; masks < hs_min(1 + number / 2, 2); masks++)
            chain_add_mask(chain, 0, 5);
        if (number >= 4)
            chain_add(chain, ALL_AXES, "stats");
        trial t;
        prepare(&t, chain, &(uint64_t){5}, 0);
        t.request.options =
            (hs_run_options){.device = number % 2 ? HS_DEVICE_GPU : HS_DEVICE_CPU, .refuse_missing = true};
        double *x = t.values;
        x[59000] = INFINITY;
        require(runs_right(&t, number), "%s", t.error.message);
        x[59001] = -INFINITY;
        bool is_last_step = t.request.stage_count == 1;
        require(runs_right(&t, number) == is_last_step &&
                    (is_last_step || t.error.status == H5SWEEP_ERROR_VALUES),
                "case %d: %s", number, t.error.message);
        clear(&t);
    }
}
END_TEST

START_TEST(cancelling_one_rank_stops_all) {
    trial t;
    prepare_main_job(&t, 1000);
    atomic_bool cancelled = world.ranks.rank == world.ranks.size - 1;
    t.request.hooks.cancelled = &cancelled;
    ck_assert(!runs_right(&t, 0));
    ck_assert_int_eq(t.error.status, H5SWEEP_ERROR_CANCELLED);
    clear(&t);
}
END_TEST

START_TEST(one_rank_without_the_gpu_it_needs_fails_all) {
    trial t;
    prepare_main_job(&t, 1000);
    t.request.options.device = HS_DEVICE_GPU;
    fake_gpu.is_present = world.ranks.rank < world.ranks.size - 1;
    ck_assert(!runs_right(&t, 0));
    ck_assert_ptr_nonnull(strstr(t.error.message, "no GPU"));
    clear(&t);
}
END_TEST

Suite *test_suite(void) {
    const TTest *on_any_gpu[] = {
        random_chains_match_whole_arrays,       cancelled_chains_go_on_under_other_plans,
        a_part_that_fits_the_card_is_read_once, missing_values_made_in_mid_chain_are_refused_on_request,
        cancelling_one_rank_stops_all,          spilled_levels_give_the_same_bits,
        a_spilled_source_gives_the_same_bits,   NULL};
    const TTest *on_the_fake[] = {verify_catches_a_wrong_kernel, one_rank_without_the_gpu_it_needs_fails_all,
                                  NULL};
    return mpi_suite("engine", on_any_gpu, on_the_fake);
}
