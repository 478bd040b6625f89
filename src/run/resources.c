#include "run/resources.h"

#include "base/clock.h"

#include <limits.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The functions here give NaN for what is absent or unlimited, which fmin passes over. */
static double leading_number(const char *text) {
    char *end = NULL;
    long long number = strtoll(text, &end, 10);
    return end == text || number < 0 ? NAN : (double)number;
}

static FILE *open_in(const char *folder, const char *name) {
    char path[PATH_MAX];
    return snprintf(path, sizeof path, "%s/%s", folder, name) < (int)sizeof path ? fopen(path, "re") : NULL;
}

/* The number after the first `key` in a file. */
static double number_in(const char *folder, const char *name, const char *key) {
    FILE *file = open_in(folder, name);
    if (!file)
        return NAN;
    char text[8192];
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    fclose(file);
    const char *found = strstr(text, key);
    return found ? leading_number(found + strlen(key)) : NAN;
}

/* Cached file pages are given up on demand, so only anonymous memory counts as used. */
static double memory_left_in(const char *group) {
    double limit = fmin(number_in(group, "memory.max", ""), number_in(group, "memory.high", ""));
    limit = fmin(limit, number_in(group, "memory.limit_in_bytes", ""));
    /* The first version spells no limit as a huge one. Counting what is used is slow. */
    if (isnan(limit) || limit > 0x1p62)
        return NAN;
    double used =
        fmax(number_in(group, "memory.stat", "anon "), number_in(group, "memory.stat", "total_rss "));
    return limit - fmax(used, 0);
}

static double core_quota_in(const char *group) {
    return fmin(number_in(group, "cpu.max", "") / number_in(group, "cpu.max", " "),
                number_in(group, "cpu.cfs_quota_us", "") / number_in(group, "cpu.cfs_period_us", ""));
}

static bool is_listed(const char *word, const char *list) {
    size_t length = strcspn(list, ",");
    return (length == strlen(word) && strncmp(list, word, length) == 0) ||
           (list[length] && is_listed(word, list + length + 1));
}

/* The tightest limit of this process's groups and their ancestors, in either version of the hierarchy. The
 * first has a tree for each controller, and searching them all would take longer than a small job. */
static double tightest(const char *root, const char *controller, double (*limit_in)(const char *group)) {
    FILE *groups = open_in(root, "proc/self/cgroup");
    double least = INFINITY;
    char line[PATH_MAX], group[2 * PATH_MAX];
    while (groups && fgets(line, sizeof line, groups)) {
        line[strcspn(line, "\n")] = '\0';
        char *controllers = strchr(line, ':'), *path = controllers ? strchr(++controllers, ':') : NULL;
        if (!path)
            continue;
        *path++ = '\0';
        if (*controllers && !is_listed(controller, controllers))
            continue;
        if (strcmp(path, "/") == 0)
            *path = '\0';
        for (char *cut = path + strlen(path); cut; cut = strrchr(path, '/')) {
            *cut = '\0';
            snprintf(group, sizeof group, "%s/sys/fs/cgroup/%s%s", root, controllers, path);
            least = fmin(least, limit_in(group));
        }
    }
    if (groups)
        fclose(groups);
    return least;
}

double hs_environment_number(const char *name, double otherwise) {
    const char *text = getenv(name);
    double number = text ? leading_number(text) : NAN;
    return isnan(number) ? otherwise : number;
}

/* Slurm may enforce this by polling, with no control group. It counts MiB, and 0 means the whole node. */
static double slurm_memory(void) {
    double by_cores =
        hs_environment_number("SLURM_MEM_PER_CPU", NAN) * hs_environment_number("SLURM_CPUS_ON_NODE", NAN);
    double by_cards =
        hs_environment_number("SLURM_MEM_PER_GPU", NAN) * hs_environment_number("SLURM_GPUS_ON_NODE", NAN);
    double size = hs_environment_number("SLURM_MEM_PER_NODE", fmin(by_cores, by_cards));
    return size > 0 ? size * 0x1p20 : NAN;
}

double hs_host_memory(const char *root) {
    double installed = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    double available = fmin(installed, 1024 * number_in(root, "proc/meminfo", "MemAvailable:"));
    return fmax(fmin(available, fmin(tightest(root, "memory", memory_left_in), slurm_memory())), 0);
}

double hs_host_core_quota(const char *root) {
    return tightest(root, "cpu", core_quota_in);
}

/* Reading them opens dozens of files, which takes longer than a small job. */
hs_host_limits hs_recent_host_limits(void) {
    static const double FRESH_SECONDS = 0.1;
    static _Thread_local hs_host_limits limits;
    static _Thread_local double read_at = -INFINITY;
    if (hs_seconds() - read_at > FRESH_SECONDS) {
        limits = (hs_host_limits){hs_host_memory(""), hs_host_core_quota("")};
        read_at = hs_seconds();
    }
    return limits;
}

/* Linux lists them as "0-15,128-143". */
void hs_cores_near(const char *root, const char *bus_id, uint64_t *cores, int count) {
    char name[PATH_MAX], text[8192] = "";
    snprintf(name, sizeof name, "sys/bus/pci/devices/%s/local_cpulist", bus_id);
    FILE *file = open_in(root, name);
    if (!file)
        return;
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    fclose(file);
    for (char *at = text; *at >= '0' && *at <= '9'; at += *at == ',') {
        long first = strtol(at, &at, 10), last = *at == '-' ? strtol(at + 1, &at, 10) : first;
        for (long core = first; core <= last && core < count; core++)
            cores[core / 64] |= UINT64_C(1) << core % 64;
    }
}

/* PBS and LSF only list the cards. Outside a job, such a list is no allocation. */
int hs_allocated_cards(void) {
    const char *list = getenv("PBS_JOBID") || getenv("LSB_JOBID") ? getenv("CUDA_VISIBLE_DEVICES") : NULL;
    int listed = list && *list && *list != '-';
    for (const char *at = list; listed && *at; at++)
        listed += *at == ',';
    return (int)fmin(hs_environment_number("SLURM_GPUS_ON_NODE", listed), INT_MAX);
}
