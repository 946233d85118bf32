#include "tape.h"

#include "result.h"

#include <sys/mman.h>

tape tape_load(const char *path) {
    GError *error = NULL;
    GMappedFile *file = g_mapped_file_new(path, FALSE, &error);
    if (file == NULL) {
        bench_fail("%s", error->message);
    }
    char *bytes = g_mapped_file_get_contents(file);
    size_t size = g_mapped_file_get_length(file), at = 0;
    madvise(bytes, size, MADV_POPULATE_READ); /* Faults would count as the server's latency. */

    GArray *items = g_array_new(FALSE, FALSE, sizeof(struct iovec));
    for (uint32_t length; at + sizeof length <= size; at += sizeof length + length) {
        memcpy(&length, bytes + at, sizeof length);
        struct iovec item = {bytes + at + sizeof length, length};
        g_array_append_val(items, item);
    }
    if (at != size || size == 0) {
        bench_fail("%s is not a whole tape", path);
    }
    uint64_t count = items->len;
    return (tape){(struct iovec *)g_array_free(items, FALSE), count};
}
