/* Numbers that are put and later read back, in any order: in memory, or in a nameless scratch file. */
#ifndef HS_IO_SPOOL_H
#define HS_IO_SPOOL_H

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

typedef struct hs_spool hs_spool;

/* A scratch file lies beside the output at the path `beside`, or in $TMPDIR where that is NULL. */
hs_spool *hs_spool_open(int64_t count, size_t number_size, bool in_memory, const char *beside,
                        hs_error *error);

/* Whether a scratch file of `bytes` could be made now, with `all_bytes` free for it and for other files. */
bool hs_spool_check_room(int64_t bytes, double all_bytes, const char *beside, hs_error *error);

/* Threads may put different numbers at once, or get any. */
bool hs_spool_put(hs_spool *spool, int64_t first, int64_t count, const void *numbers, hs_error *error);
bool hs_spool_get(hs_spool *spool, int64_t first, int64_t count, void *numbers, hs_error *error);

void hs_spool_close(hs_spool *spool);

#endif
