/* What a load program found, as one line of JSON on stdout, for the suite to read. */
#ifndef FF_BENCH_TOOLS_RESULT_H
#define FF_BENCH_TOOLS_RESULT_H

#include <glib.h>
#include <yyjson.h>

typedef struct {
    yyjson_mut_doc *doc;
    yyjson_mut_val *root;
} bench_result;

bench_result bench_result_start(void);

/* Names are borrowed until the result is printed. */
void bench_result_add(bench_result result, const char *name, double value);

/* Adds {count, p50, p99, p999, max} of the doubles, which it sorts; or nothing if there are none.
 */
void bench_result_add_spread(bench_result result, const char *name, GArray *values);

/* Adds `cpu_s`, the process's own CPU time, and frees the result. */
void bench_result_print(bench_result result);

/* Says why the run is void, and exits with 1. */
_Noreturn void bench_fail(const char *format, ...) G_GNUC_PRINTF(1, 2);

#endif
