#include "io/spool.h"

#include "base/memory.h"
#include "io/output/disk.h"
#include "io/text/path.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

struct hs_spool {
    int64_t count;
    size_t number_size;
    char *memory;
    int descriptor;
    char *name; /* The scratch file, for messages. */
};

static bool open_scratch_file(hs_spool *spool, const char *beside, hs_error *error) {
    static const char pattern[] = "h5sweep-scratch-XXXXXX";
    const char *folder = getenv("TMPDIR");
    if (!folder || !*folder)
        folder = "/tmp";
    spool->name = beside ? hs_format(error, "a scratch file beside %s", beside)
                         : hs_format(error, "a scratch file in %s (set TMPDIR to move it)", folder);
    char *path = beside ? hs_path_beside(beside, pattern, error) : hs_format(error, "%s/%s", folder, pattern);
    if (spool->name && path) {
        spool->descriptor = mkostemp(path, O_CLOEXEC);
        if (hs_disk_check(spool->descriptor < 0 ? errno : 0, spool->name, error)) {
            unlink(path);
            hs_disk_check(hs_disk_reserve(spool->descriptor, spool->count * (int64_t)spool->number_size),
                          spool->name, error);
        }
    }
    free(path);
    return !hs_failed(error);
}

hs_spool *hs_spool_open(int64_t count, size_t number_size, bool in_memory, const char *beside,
                        hs_error *error) {
    if (count > INT64_MAX / (int64_t)number_size) {
        hs_error_set(error, H5SWEEP_ERROR_OUTPUT, "%lld values are too many for a scratch file",
                     (long long)count);
        return NULL;
    }
    hs_spool *spool = hs_alloc(1, sizeof *spool, error);
    if (!spool)
        return NULL;
    *spool = (hs_spool){.count = count, .number_size = number_size, .descriptor = -1};
    if (in_memory ? (spool->memory = hs_alloc((size_t)count, number_size, error)) != NULL
                  : open_scratch_file(spool, beside, error))
        return spool;
    hs_spool_close(spool);
    return NULL;
}

/* Only reserving shows a quota, and not every file system can reserve. */
bool hs_spool_check_room(int64_t bytes, double all_bytes, const char *beside, hs_error *error) {
    hs_spool *spool = hs_spool_open(0, 1, false, beside, error);
    if (!spool)
        return false;
    struct statvfs disk;
    bool is_full =
        fstatvfs(spool->descriptor, &disk) == 0 && (double)disk.f_bavail * (double)disk.f_frsize < all_bytes;
    bool ok = hs_disk_check(is_full ? ENOSPC : hs_disk_reserve(spool->descriptor, bytes), spool->name, error);
    hs_spool_close(spool);
    return ok;
}

static bool check_range(const hs_spool *spool, int64_t first, int64_t count, hs_error *error) {
    return (first >= 0 && count >= 0 && count <= spool->count - first) ||
           hs_fail(error, H5SWEEP_ERROR_USAGE, "there are %lld values, and not %lld from number %lld on",
                   (long long)spool->count, (long long)count, (long long)first);
}

bool hs_spool_put(hs_spool *spool, int64_t first, int64_t count, const void *numbers, hs_error *error) {
    if (!check_range(spool, first, count, error))
        return false;
    size_t bytes = (size_t)count * spool->number_size, offset = (size_t)first * spool->number_size;
    if (!spool->memory)
        return hs_disk_check(hs_write_at(spool->descriptor, numbers, bytes, (int64_t)offset), spool->name,
                             error);
    memcpy(spool->memory + offset, numbers, bytes);
    return true;
}

bool hs_spool_get(hs_spool *spool, int64_t first, int64_t count, void *numbers, hs_error *error) {
    if (!check_range(spool, first, count, error))
        return false;
    size_t bytes = (size_t)count * spool->number_size, offset = (size_t)first * spool->number_size;
    int code = 0;
    if (!spool->memory)
        code = hs_disk_read(spool->descriptor, numbers, bytes, (int64_t)offset);
    else if (bytes > 0)
        memcpy(numbers, spool->memory + offset, bytes);
    return code == 0 ||
           hs_fail(error, H5SWEEP_ERROR_OUTPUT, "cannot read %s: %s", spool->name, strerror(code));
}

void hs_spool_close(hs_spool *spool) {
    if (!spool)
        return;
    if (spool->descriptor >= 0)
        close(spool->descriptor);
    free(spool->memory);
    free(spool->name);
    free(spool);
}
