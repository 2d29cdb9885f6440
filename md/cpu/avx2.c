/* 32-byte vectors. Points are loaded whole and transposed, which beats the gather instructions. */
#include <immintrin.h>
#include <stdint.h>
#include <string.h>

#define ISA rmd_isa_avx2
#define ISA_NAME "avx2"

typedef __m256 mixed_vector;
typedef __m256d precise_vector;

#define mixed_fma _mm256_fmadd_ps
#define precise_fma _mm256_fmadd_pd
#define mixed_root _mm256_sqrt_ps
#define precise_root _mm256_sqrt_pd

static inline void mixed_load_rows(const float *const rows[8], __m256 out[4])
{
    __m256 a = _mm256_loadu2_m128(rows[4], rows[0]);
    __m256 b = _mm256_loadu2_m128(rows[5], rows[1]);
    __m256 c = _mm256_loadu2_m128(rows[6], rows[2]);
    __m256 d = _mm256_loadu2_m128(rows[7], rows[3]);
    __m256 xy_ab = _mm256_unpacklo_ps(a, b);
    __m256 xy_cd = _mm256_unpacklo_ps(c, d);
    __m256 zw_ab = _mm256_unpackhi_ps(a, b);
    __m256 zw_cd = _mm256_unpackhi_ps(c, d);
    out[0] = _mm256_shuffle_ps(xy_ab, xy_cd, 0x44);
    out[1] = _mm256_shuffle_ps(xy_ab, xy_cd, 0xee);
    out[2] = _mm256_shuffle_ps(zw_ab, zw_cd, 0x44);
    out[3] = _mm256_shuffle_ps(zw_ab, zw_cd, 0xee);
}

static inline void precise_load_rows(const double *const rows[4], __m256d out[4])
{
#pragma GCC unroll 2
    for (int column = 0; column < 4; column += 2) {
        __m256d even = _mm256_loadu2_m128d(rows[2] + column, rows[0] + column);
        __m256d odd = _mm256_loadu2_m128d(rows[3] + column, rows[1] + column);
        out[column] = _mm256_unpacklo_pd(even, odd);
        out[column + 1] = _mm256_unpackhi_pd(even, odd);
    }
}

static inline __m256 mixed_where_below(__m256 a, __m256 limit, __m256 value)
{
    return _mm256_and_ps(_mm256_cmp_ps(a, limit, _CMP_LT_OQ), value);
}

static inline __m256d precise_where_below(__m256d a, __m256d limit, __m256d value)
{
    return _mm256_and_pd(_mm256_cmp_pd(a, limit, _CMP_LT_OQ), value);
}

static inline float mixed_sum(__m256 v)
{
    __m128 half = _mm256_castps256_ps128(v) + _mm256_extractf128_ps(v, 1);
    half += _mm_movehl_ps(half, half);
    return half[0] + half[1];
}

static inline double precise_sum(__m256d v)
{
    __m128d half = _mm256_castpd256_pd128(v) + _mm256_extractf128_pd(v, 1);
    return half[0] + half[1];
}

static inline uint16_t *add_hits(uint16_t *next, uint32_t first, __m256 r2, float limit, uint32_t wanted)
{
    /* For four bits, the numbers of those that are set, as packed entries. */
    static const uint64_t set_bits[16] = {
        0, 0,       1,       0x10000,     2,       0x20000,     0x20001,     0x200010000,
        3, 0x30000, 0x30001, 0x300010000, 0x30002, 0x300020000, 0x300020001, 0x3000200010000};
    uint32_t hits =
        wanted & (uint32_t)_mm256_movemask_ps(_mm256_cmp_ps(r2, _mm256_set1_ps(limit), _CMP_LT_OQ));
#pragma GCC unroll 2
    for (uint32_t lane = 0; lane < 8; lane += 4) {
        uint32_t four = hits >> lane & 15;
        uint64_t entries = set_bits[four] + (first + lane) * 0x1000100010001U;
        memcpy(next, &entries, sizeof entries);
        next += __builtin_popcount(four);
    }
    return next;
}

#include "md/cpu/templates.h"
