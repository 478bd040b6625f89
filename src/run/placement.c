#include "run/placement.h"

#include "base/memory.h"
#include "kernels/driver.h"
#include "plan/schedule.h"
#include "run/resources.h"

#include <math.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* Workers sleep while the card works, so some more than the cores keep those busy. Very many gain nothing. */
enum { LEAST_GPU_WORKERS = 2, SPARE_GPU_WORKERS = 8, MOST_GPU_WORKERS = 32, MOST_WORKERS = 1024 };

/* The rest is for the page cache, MPI, HDF5 and other programs. */
static const double HOST_SHARE = 0.5, CARD_SHARE = 0.85, LEAST_CARD_BYTES = 64 << 20;

/* What CUDA takes to start and stop, and the card that the cost model describes. */
static const double CUDA_START_SECONDS = 0.35;
static const hs_gpu_identity REFERENCE_CARD = {
    .total_bytes = (size_t)80 << 30, .double_rate = 16.7e12, .cycle_rate = 2.6e11};

typedef struct {
    hs_rank_view *views;
    int count, index;
    double core_quota; /* The cores that the control group allows these ranks together. */
} neighbours;

static void look_at_cores(hs_rank_view *view) {
    if (sched_getaffinity(0, sizeof view->cores, (cpu_set_t *)view->cores) == 0)
        return;
    for (long core = 0; core < sysconf(_SC_NPROCESSORS_ONLN) && core < HS_MOST_CORES; core++)
        view->cores[core / 64] |= UINT64_C(1) << core % 64;
}

static bool look_at_cards(hs_rank_view *view, hs_gpu_identity *cards, hs_error *why_none) {
    view->card_count = hs_gpu_list(cards, HS_MOST_CARDS, why_none);
    for (int c = 0; c < view->card_count; c++)
        memcpy(view->card[c], cards[c].uuid, HS_UUID_SIZE);
    return view->card_count > 0;
}

/* `card` is one that this rank sees. CUDA names a MIG instance like "NVIDIA A100-SXM4-40GB MIG 1g.5gb". */
static void warn_of_idle_cards(hs_card_use use, const hs_gpu_identity *card, const char *host,
                               hs_notes *notes) {
    int cards = (int)hs_max(use.cards_seen, hs_allocated_cards());
    if (use.cards_used == 0 || use.cards_used >= cards)
        return;
    if (strstr(card->name, " MIG "))
        hs_note(notes, H5SWEEP_WARNING,
                "on %s, %d of %d MIG instances are used, since a process can use only one; start %d ranks a "
                "node, with srun --gpus-per-task=1",
                host, use.cards_used, cards, cards);
    else if (use.most_sharers > 1)
        hs_note(
            notes, H5SWEEP_WARNING,
            "on %s, %d ranks share a GPU while another of the %d is idle; let every rank see all of them, "
            "with --gpus-per-node in place of --gpus-per-task and without a fixed CUDA_VISIBLE_DEVICES",
            host, use.most_sharers, cards);
    else
        hs_note(notes, H5SWEEP_NOTE,
                "on %s, %d of %d GPUs are used; a rank drives one, so start %d ranks a node", host,
                use.cards_used, cards, cards);
}

/* The launcher's own mask tells what the job was given, where a container or taskset has narrowed the host.
 */
static int cores_of_job(const neighbours *host) {
    hs_rank_view launcher = {0};
    if (sched_getaffinity(getppid(), sizeof launcher.cores, (cpu_set_t *)launcher.cores) != 0)
        return 0;
    double cores = fmin(hs_cores_covered(&launcher, 1), host->core_quota);
    return (int)fmin(cores, hs_environment_number("SLURM_CPUS_ON_NODE", INFINITY));
}

static void warn_of_idle_cores(const neighbours *host, hs_notes *notes) {
    bool has_launcher = getenv("PMIX_RANK") || getenv("PMI_RANK") || getenv("OMPI_COMM_WORLD_RANK");
    /* One core shows as two where it has two hardware threads. */
    if (!has_launcher || hs_cores_covered(&host->views[host->index], 1) > 2)
        return;
    int cores = cores_of_job(host), used = hs_cores_covered(host->views, host->count);
    if (cores >= 2 * used)
        hs_note(notes, H5SWEEP_WARNING,
                "the launcher has pinned each rank to one core, which leaves %d of a node's %d idle; use "
                "mpirun --bind-to none, or srun --cpus-per-task=%d",
                cores - used, cores, cores / host->count);
}

/* "0-7,16" */
static void spell_cores(const hs_rank_view *view, char *text, size_t size) {
    size_t used = 0;
    for (int core = 0, first = -1; core <= HS_MOST_CORES && used < size; core++) {
        bool is_set = core < HS_MOST_CORES && (view->cores[core / 64] >> core % 64 & 1);
        if (is_set && first < 0)
            first = core;
        if (is_set || first < 0)
            continue;
        used += (size_t)snprintf(text + used, size - used, first + 1 == core ? "%s%d" : "%s%d-%d",
                                 used ? "," : "", first, core - 1);
        first = -1;
    }
}

static void report_rank(const hs_placement *placement, const hs_rank_view *view, int rank, const char *host,
                        hs_notes *notes) {
    char cores[128] = "", card[64] = "";
    hs_rank_view now = {0};
    look_at_cores(&now);
    spell_cores(&now, cores, sizeof cores);
    if (!placement->device->is_host) {
        const unsigned char *id = (const unsigned char *)view->card[view->chosen];
        snprintf(card, sizeof card, " (card %d, GPU-%02x%02x%02x%02x)", view->chosen, id[0], id[1], id[2],
                 id[3]);
    }
    hs_note(notes, H5SWEEP_REPORT, "rank %d on %s: %s%s, %d thread%s, cores %s", rank, host,
            placement->device->name, card, placement->workers, placement->workers == 1 ? "" : "s", cores);
}

static double card_share(const hs_device *gpu, const neighbours *host) {
    return CARD_SHARE * (double)gpu->free_bytes / hs_card_sharers(host->views, host->count, host->index);
}

static hs_device *open_gpu(const neighbours *host, hs_error *error) {
    hs_device *gpu = hs_gpu_open(host->views[host->index].chosen, error);
    if (!gpu || card_share(gpu, host) >= LEAST_CARD_BYTES)
        return gpu;
    hs_error_set(error, H5SWEEP_ERROR_DEVICE, "the GPU is nearly full, with %s free",
                 hs_spell_size((double)gpu->free_bytes).text);
    gpu->backend->close(gpu);
    return NULL;
}

static hs_device *open_device(const neighbours *host, hs_device_choice choice, hs_notes *notes,
                              hs_error *error) {
    hs_error trouble = {0};
    hs_device *gpu = host->views[host->index].chosen < 0
                         ? NULL
                         : open_gpu(host, choice == HS_DEVICE_GPU ? error : &trouble);
    if (hs_failed(&trouble))
        hs_note(notes, H5SWEEP_WARNING, "computing on the CPU: %s", trouble.message);
    return gpu || hs_failed(error) ? gpu : hs_cpu_open(false, error);
}

static int usable_cores(const neighbours *host) {
    double quota = ceil(host->core_quota / host->count);
    return (int)fmax(fmin(hs_core_share(host->views, host->count, host->index), quota), 1);
}

static int choose_workers(bool on_cpu, int threads, const neighbours *host) {
    int64_t cores = usable_cores(host);
    if (threads == 0)
        threads =
            (int)(on_cpu ? cores : hs_min(cores + hs_min(2 * cores, SPARE_GPU_WORKERS), MOST_GPU_WORKERS));
    return (int)hs_min(hs_max(threads, on_cpu ? 1 : LEAST_GPU_WORKERS), MOST_WORKERS);
}

static double default_host_cap(int ranks_on_host) {
    double share = hs_recent_host_limits().memory / ranks_on_host;
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
        share = fmin(share, (double)limit.rlim_cur / 2);
    return HOST_SHARE * share;
}

static hs_memory caps_of(const hs_run_options *options, const neighbours *host, double card_bytes) {
    return (hs_memory){options->memory ? (double)options->memory : default_host_cap(host->count),
                       options->device_memory ? fmin(card_bytes, (double)options->device_memory)
                                              : card_bytes};
}

static hs_card describe_card(const hs_gpu_identity *gpu, int sharers) {
    return (hs_card){REFERENCE_CARD.cycle_rate / gpu->cycle_rate,
                     REFERENCE_CARD.double_rate / gpu->double_rate, sharers};
}

/* Seconds, if all ranks were like this one. A NULL `gpu` stands for the CPU. */
static double estimate(const hs_problem *job, const hs_run_options *options, const neighbours *host,
                       const hs_gpu_identity *gpu, int sharers, hs_error *error) {
    hs_problem problem = *job;
    problem.has_gpu = gpu != NULL;
    problem.has_cpu = gpu == NULL;
    problem.cores = usable_cores(host);
    problem.workers =
        (int)hs_min(choose_workers(!gpu, options->threads, host), gpu ? MOST_WORKERS : problem.cores);
    problem.cap = caps_of(options, host, gpu ? CARD_SHARE * (double)gpu->total_bytes / sharers : INFINITY);
    if (gpu)
        problem.card = describe_card(gpu, sharers);
    return (gpu ? CUDA_START_SECONDS : 0) + hs_estimate_seconds(&problem, error);
}

/* Even to list the cards takes long, so that waits until the reference card would win. */
static void look_for_faster_card(hs_rank_view *view, hs_gpu_identity *cards, const hs_problem *job,
                                 const hs_run_options *options, const neighbours *host, double seconds[2],
                                 hs_notes *notes, hs_error *error) {
    double on_cpu = seconds[0] = estimate(job, options, host, NULL, 0, error), *on_gpu = &seconds[1];
    *on_gpu = on_cpu > CUDA_START_SECONDS ? estimate(job, options, host, &REFERENCE_CARD, 1, error)
                                          : CUDA_START_SECONDS;
    hs_error why_none = {0};
    if (*on_gpu < on_cpu && look_at_cards(view, cards, &why_none)) {
        int sharers = (int)hs_divide_up(host->count, hs_max(view->card_count, hs_allocated_cards()));
        *on_gpu = estimate(job, options, host, cards, sharers, error);
    }
    if (*on_gpu >= on_cpu)
        view->card_count = 0;
    if (hs_failed(&why_none) && (hs_allocated_cards() || hs_gpu_driver_fails()))
        hs_note(notes, H5SWEEP_WARNING, "computing on the CPU: %s", why_none.message);
    else if (*on_gpu >= on_cpu && hs_allocated_cards())
        hs_note(
            notes, H5SWEEP_NOTE,
            "the job's GPUs stay idle, since the CPU should finish sooner; --timing shows both estimates, "
            "and --device gpu uses them anyway");
}

/* Collective. The workers inherit the calling thread's cores. */
static bool move_near_card(hs_placement *placement, neighbours *host, const hs_comm *comm, hs_error *error) {
    hs_rank_view mine = host->views[host->index];
    char bus_id[HS_BUS_ID_SIZE];
    if (!placement->device->is_host && hs_gpu_bus_id(mine.chosen, bus_id))
        hs_cores_near("", bus_id, mine.near_card, HS_MOST_CORES);
    free(host->views);
    host->views = hs_comm_gather_on_host(comm, &mine, sizeof mine, &host->count, &host->index, error);
    if (!host->views)
        return false;
    hs_bind_cores(host->views, host->count, host->index, mine.cores);
    memcpy(placement->former_cores, host->views[host->index].cores, sizeof mine.cores);
    placement->is_bound = memcmp(mine.cores, placement->former_cores, sizeof mine.cores) != 0 &&
                          sched_setaffinity(0, sizeof mine.cores, (cpu_set_t *)mine.cores) == 0;
    return true;
}

static void combine_over_ranks(hs_placement *placement, const hs_run_options *options, const neighbours *host,
                               const hs_gpu_identity *cards, const hs_comm *comm) {
    bool is_host = placement->device->is_host;
    hs_memory cap = caps_of(options, host, is_host ? INFINITY : card_share(placement->device, host));
    hs_card card = is_host ? (hs_card){0}
                           : describe_card(&cards[host->views[host->index].chosen],
                                           hs_card_sharers(host->views, host->count, host->index));
    int64_t most[] = {placement->workers,
                      !is_host,
                      is_host,
                      -(int64_t)fmin(cap.host, 0x1p60),
                      -(int64_t)fmin(cap.device, 0x1p60),
                      (int64_t)fmin(100 * card.slowness, 1e9),
                      (int64_t)fmin(100 * card.double_slowness, 1e9),
                      (int64_t)card.sharers,
                      usable_cores(host)};
    hs_comm_combine(comm, HS_MOST, most, sizeof most / sizeof *most);
    placement->most_workers = (int)most[0];
    placement->most_cores = (int)most[8];
    placement->has_gpu = most[1];
    placement->has_cpu = most[2];
    placement->least_cap = (hs_memory){(double)-most[3], (double)-most[4]};
    placement->slowest_card = (hs_card){(double)most[5] / 100, (double)most[6] / 100, (double)most[7]};
}

bool hs_place_rank(hs_placement *placement, const hs_run_options *options, const hs_problem *job,
                   const hs_comm *comm, hs_notes *notes, hs_error *error) {
    hs_rank_view mine = {0};
    look_at_cores(&mine);
    neighbours host = {.core_quota = hs_recent_host_limits().core_quota};
    host.views = hs_comm_gather_on_host(comm, &mine, sizeof mine, &host.count, &host.index, error);
    if (!host.views)
        return false;
    hs_gpu_identity cards[HS_MOST_CARDS] = {0};
    double seconds[2] = {0};
    hs_error why_none = {0};
    if (options->device == HS_DEVICE_GPU && !look_at_cards(&mine, cards, &why_none))
        hs_error_set(error, H5SWEEP_ERROR_DEVICE, "--device gpu, but there is no GPU to use: %s",
                     why_none.message);
    else if (options->device == HS_DEVICE_AUTO)
        look_for_faster_card(&mine, cards, job, options, &host, seconds, notes, error);
    free(host.views);
    host.views = hs_comm_gather_on_host(comm, &mine, sizeof mine, &host.count, &host.index, error);
    if (!host.views)
        return false;

    char name[256] = "";
    gethostname(name, sizeof name - 1);
    hs_card_use use = hs_bind_cards(host.views, host.count);
    if (mine.card_count)
        warn_of_idle_cards(use, cards, name, notes);
    if (options->threads != 1)
        warn_of_idle_cores(&host, notes);
    placement->device = open_device(&host, options->device, notes, error);
    bool ok = comm->ranks.agree(&comm->ranks, error);
    if (ok && placement->device) {
        placement->workers = choose_workers(placement->device->is_host, options->threads, &host);
        combine_over_ranks(placement, options, &host, cards, comm);
        ok = !placement->has_gpu || move_near_card(placement, &host, comm, error);
        if (options->timing && options->device == HS_DEVICE_AUTO && comm->ranks.rank == 0)
            hs_note(notes, H5SWEEP_REPORT, "estimate: %.2f s on the CPU, %.2f s on a GPU", seconds[0],
                    seconds[1]);
        if (ok && options->timing)
            report_rank(placement, &host.views[host.index], comm->ranks.rank, name, notes);
    }
    free(host.views);
    return ok;
}

bool hs_place_at_arrays(hs_placement *placement, const hs_run_options *options, const hs_arrays *arrays,
                        const hs_comm *comm, hs_error *error) {
    hs_rank_view mine = {.chosen = arrays->card};
    look_at_cores(&mine);
    neighbours alone = {&mine, 1, 0, hs_recent_host_limits().core_quota};
    if (arrays->card >= 0 && options->device == HS_DEVICE_CPU)
        hs_error_set(error, H5SWEEP_ERROR_USAGE,
                     "the device is cpu, but an array is on a GPU; copy it to the host");
    else if (arrays->card < 0)
        placement->device = hs_cpu_open(false, error);
    else if ((placement->device = hs_gpu_open(arrays->card, error)))
        hs_gpu_synchronize(placement->device, error);
    if (!comm->ranks.agree(&comm->ranks, error) || !placement->device)
        return false;
    /* One worker lets a kernel take a whole array at once. More pay only where the host has work to do. */
    bool stays_on_card =
        arrays->input_place == HS_ON_DEVICE && arrays->output_place != HS_NOWHERE && !options->refuse_missing;
    placement->workers =
        stays_on_card ? 1 : choose_workers(placement->device->is_host, options->threads, &alone);
    hs_gpu_identity cards[HS_MOST_CARDS];
    if (arrays->card >= 0)
        hs_gpu_list(cards, HS_MOST_CARDS, &(hs_error){0});
    combine_over_ranks(placement, options, &alone, cards, comm);
    return true;
}

void hs_placement_unbind(const hs_placement *placement) {
    if (placement->is_bound)
        sched_setaffinity(0, sizeof placement->former_cores, (cpu_set_t *)placement->former_cores);
}
