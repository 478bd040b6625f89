/* Where the time goes. Phases overlap, so each counts the seconds in which at least one thread was in it. */
#ifndef HS_RUN_TIMING_H
#define HS_RUN_TIMING_H

#include "base/notes.h"
#include "comm/comm.h"
#include "plan/traits.h"

#include <pthread.h>

typedef enum { HS_READ, HS_TRANSFER, HS_KERNELS, HS_COMMUNICATION, HS_WRITE, HS_PHASES } hs_phase;

typedef struct {
    double seconds, bytes;
} hs_tally;

typedef struct {
    bool is_on;
    pthread_mutex_t lock;
    int threads_in[HS_PHASES];
    double since[HS_PHASES];
    hs_tally phase[HS_PHASES];
    double started, start_up_seconds;
    int pass_count;
    hs_tally pass[HS_MAX_PASSES];
} hs_timing;

/* Any thread may call these. */
void hs_phase_begin(hs_timing *timing, hs_phase phase);
void hs_phase_end(hs_timing *timing, hs_phase phase, size_t bytes);

/* Collective. Reports the slowest rank's seconds against all ranks' bytes. */
void hs_timing_report(const hs_timing *timing, const hs_comm *comm, hs_notes *notes);

#endif
