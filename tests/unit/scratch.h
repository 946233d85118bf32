/* A temporary folder for a test. */
#ifndef FF_SCRATCH_H
#define FF_SCRATCH_H

#include "testing.h"

#include <ftw.h>
#include <glib.h>
#include <stdio.h>

static inline char *scratch_create(void) {
    char *folder = g_dir_make_tmp("flagfall-XXXXXX", NULL);
    assert_non_null(folder);
    return folder;
}

static inline int scratch_remove_entry(const char *path, G_GNUC_UNUSED const struct stat *status,
                                       G_GNUC_UNUSED int kind, G_GNUC_UNUSED struct FTW *walk) {
    return remove(path);
}

static inline void scratch_destroy(char *folder) {
    assert_int_equal(nftw(folder, scratch_remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
    g_free(folder);
}

#endif
