/* Vector instructions that are chosen at run time, so that one binary runs on every processor. They
 * never change a result: the build fuses no multiplication with an addition. Any thread. */
#ifndef FF_BASE_CPU_H
#define FF_BASE_CPU_H

#include <stdbool.h>

enum { FF_LANES = 8 }; /* The doubles in the widest vector. */

/* On a function whose loops the compiler can vectorize: has it compiled for each width, of which
 * the loader picks one. That happens before a sanitizer of threads is ready. */
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__SANITIZE_THREAD__)
#define FF_FOR_EACH_WIDTH __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define FF_FOR_EACH_WIDTH
#endif

/* On a function that is written in AVX-512's intrinsics, inside `#ifdef FF_AVX512`. Call it only if
 * ff_cpu_has_avx512(). */
#ifdef __x86_64__
#define FF_AVX512 __attribute__((target("avx512f,avx512dq,avx512bw,avx512vl,bmi2,popcnt")))
#endif

static inline bool ff_cpu_has_avx512(void) {
#ifdef FF_AVX512
    return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
           __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl") &&
           __builtin_cpu_supports("bmi2");
#else
    return false;
#endif
}

#endif
