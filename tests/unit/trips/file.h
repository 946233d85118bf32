/* A file with given bytes, for the readers' tests. */
#ifndef FF_TESTS_TRIPS_FILE_H
#define FF_TESTS_TRIPS_FILE_H

#include "scratch.h"

static char *folder, *path;

static inline int make_folder(G_GNUC_UNUSED void **state) {
    folder = scratch_create();
    path = g_build_filename(folder, "rows.csv", NULL);
    return 0;
}

static inline int remove_folder(G_GNUC_UNUSED void **state) {
    g_free(path);
    scratch_destroy(folder);
    return 0;
}

/* Returns the path. A length of -1 takes the bytes as a string. */
static inline const char *file_of(const char *bytes, gssize length) {
    remove(path); /* Written in place, which needs no sync, it would keep its old tail. */
    assert_true(
        g_file_set_contents_full(path, bytes, length, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
    return path;
}

#endif
