#include "index/sieve.h"

#include "base/cpu.h"

FF_FOR_EACH_WIDTH
static size_t sift(const ff_trees *trees, const ff_mesh *mesh, const ff_link *leaves,
                   size_t leaf_count, float *keys, ff_seat *seats) {
    const ff_mesh m = *mesh;
    size_t count = 0;
    for (const ff_link *link = leaves; link < leaves + leaf_count; link++) {
        const ff_leaf *leaf = ff_leaf_at(trees, link->node);
        uint32_t size = link->count, first_seat = link->node * FF_LEAF_MAX;
        float all[FF_LEAF_MAX];
#pragma omp simd
        for (size_t i = 0; i < size; i++) {
            float north = (float)(leaf->points[i].lat - m.from.lat);
            float east = (float)(leaf->points[i].lng - m.from.lng);
            all[i] = north * north + east * east * fabsf(m.east_scale - m.east_slope * north);
        }
        for (uint32_t i = 0; i < size; i++) {
            keys[count] = all[i];
            seats[count] = first_seat + i;
            count += (all[i] <= m.limit) & ((m.traits & ~leaf->traits[i]) == 0);
        }
    }
    return count;
}

ff_sieve *ff_portable_sieve(void) {
    return sift;
}

#ifdef FF_AVX512
#include <immintrin.h>

enum { WIDE = 16 };

FF_AVX512 static inline __m512i lane_numbers(void) {
    return _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
}

/* Of eight points, north and east in turns. It reads only the coordinates that are `present`. */
FF_AVX512 static inline __m512 offsets_of(const ff_point *points, uint64_t present, __m512d from) {
    __m512d low = _mm512_maskz_loadu_pd((__mmask8)present, points);
    __m512d high = _mm512_maskz_loadu_pd((__mmask8)(present >> 8), points + 4);
    return _mm512_insertf32x8(_mm512_castps256_ps512(_mm512_cvtpd_ps(low - from)),
                              _mm512_cvtpd_ps(high - from), 1);
}

FF_AVX512 static size_t sift_wide(const ff_trees *trees, const ff_mesh *mesh, const ff_link *leaves,
                                  size_t leaf_count, float *keys, ff_seat *seats) {
    const ff_mesh m = *mesh;
    __m512d from = _mm512_setr4_pd(m.from.lat, m.from.lng, m.from.lat, m.from.lng);
    __m512i evens = _mm512_slli_epi32(lane_numbers(), 1);
    __m512i odds = _mm512_add_epi32(evens, _mm512_set1_epi32(1));
    __m512i traits = _mm512_set1_epi16((int16_t)m.traits);
    size_t count = 0;
    for (const ff_link *link = leaves; link < leaves + leaf_count; link++) {
        const ff_leaf *leaf = ff_leaf_at(trees, link->node);
        uint64_t present = _bzhi_u64(UINT64_MAX, 2 * link->count);
        __mmask32 fit = _bzhi_u32(UINT32_MAX, link->count);
        if (m.traits != 0) {
            fit &= _mm512_cmpeq_epi16_mask(_mm512_loadu_si512(leaf->traits) & traits, traits);
        }
        for (int first = 0; first < FF_LEAF_MAX; first += WIDE) {
            __m512 a = offsets_of(&leaf->points[first], present >> 2 * first, from);
            __m512 b = offsets_of(&leaf->points[first + 8], present >> 2 * (first + 8), from);
            __m512 north = _mm512_permutex2var_ps(a, evens, b);
            __m512 east = _mm512_permutex2var_ps(a, odds, b);
            __m512 key =
                north * north + east * east * _mm512_abs_ps(m.east_scale - m.east_slope * north);
            __m512i seat = _mm512_add_epi32(lane_numbers(),
                                            _mm512_set1_epi32(link->node * FF_LEAF_MAX + first));
            __mmask16 passed =
                _mm512_mask_cmple_ps_mask((__mmask16)(fit >> first), key, _mm512_set1_ps(m.limit));
            _mm512_storeu_ps(keys + count, _mm512_maskz_compress_ps(passed, key));
            _mm512_storeu_si512(seats + count, _mm512_maskz_compress_epi32(passed, seat));
            count += __builtin_popcount(passed);
        }
    }
    return count;
}
#endif

ff_sieve *ff_fastest_sieve(void) {
#ifdef FF_AVX512
    if (ff_cpu_has_avx512()) {
        return sift_wide;
    }
#endif
    return sift;
}
