#include "result.h"

#include "base/check.h"
#include "base/quantile.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

bench_result bench_result_start(void) {
    yyjson_mut_doc *doc = yyjson_mut_doc_new(NULL);
    bench_result result = {doc, yyjson_mut_obj(doc)};
    yyjson_mut_doc_set_root(doc, result.root);
    return result;
}

void bench_result_add(bench_result result, const char *name, double value) {
    yyjson_mut_obj_add_real(result.doc, result.root, name, value);
}

void bench_result_add_spread(bench_result result, const char *name, GArray *values) {
    if (values->len == 0) {
        return;
    }
    ff_sort_values(values);
    bench_result spread = {result.doc, yyjson_mut_obj_add_obj(result.doc, result.root, name)};
    bench_result_add(spread, "count", values->len);
    bench_result_add(spread, "p50", ff_sorted_quantile(values, 0.5));
    bench_result_add(spread, "p99", ff_sorted_quantile(values, 0.99));
    bench_result_add(spread, "p999", ff_sorted_quantile(values, 0.999));
    bench_result_add(spread, "max", ff_sorted_quantile(values, 1));
}

void bench_result_print(bench_result result) {
    bench_result_add(result, "cpu_s", (double)clock() / CLOCKS_PER_SEC);
    FF_CHECK(yyjson_mut_write_fp(stdout, result.doc, YYJSON_WRITE_NEWLINE_AT_END, NULL, NULL));
    fflush(stdout);
    yyjson_mut_doc_free(result.doc);
}

void bench_fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *why = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    fprintf(stderr, "%s: %s\n", g_get_prgname(), why);
    exit(1);
}
