/* What the host, its control groups and a Slurm allocation leave to all of this job's ranks on the host. */
#ifndef HS_RUN_RESOURCES_H
#define HS_RUN_RESOURCES_H

#include <stdint.h>

/* `root` is put before /proc and /sys; it is "" but in tests. A limit that cannot be read does not apply. */
double hs_host_memory(const char *root);

/* The cores' worth of time that control groups allow; infinite without a quota. */
double hs_host_core_quota(const char *root);

typedef struct {
    double memory, core_quota;
} hs_host_limits;

/* Those two for this host, at most a moment old. */
hs_host_limits hs_recent_host_limits(void);

/* Sets the bits of the cores that are nearest to a PCI device, of the first `count` cores. */
void hs_cores_near(const char *root, const char *bus_id, uint64_t *cores, int count);

/* How many GPUs a batch system has given the job on this host. */
int hs_allocated_cards(void);

/* The number that an environment variable begins with, or `otherwise`. */
double hs_environment_number(const char *name, double otherwise);

#endif
