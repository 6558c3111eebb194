/* The tokenizers of x86-64: SSE2, which every such processor has, and AVX2. */
#include "formats/apitrace/tokenize_vector.h"

#ifdef __x86_64__

#include <immintrin.h>

#define AVX2 __attribute__((target("avx2,bmi,bmi2")))

ALWAYS_INLINE __m128i load_16(const void *bytes)
{
	return _mm_loadu_si128(bytes);
}

ALWAYS_INLINE uint32_t sse2_at_most(__m128i bytes, char limit)
{
	return _mm_movemask_epi8(_mm_cmpeq_epi8(_mm_min_epu8(bytes, _mm_set1_epi8(limit)), bytes));
}

ALWAYS_INLINE struct byte_classes sse2_classify(const char *text)
{
	struct byte_classes classes = { 0 };
#pragma GCC unroll 2
	for (int at = 0; at < 32; at += 16) {
		__m128i bytes = load_16(text + at);
		uint32_t spaces = _mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_set1_epi8(' ')));
		classes.space |= spaces << at;
		classes.digit |= sse2_at_most(_mm_sub_epi8(bytes, _mm_set1_epi8('0')), 9) << at;
		classes.blank |= sse2_at_most(bytes, ' ') << at;
	}
	return classes;
}

ALWAYS_INLINE uint32_t sse2_compare(const char *first, const char *second)
{
	uint32_t high =
		_mm_movemask_epi8(_mm_cmpeq_epi8(load_16(first + 16), load_16(second + 16)));
	return high << 16 | _mm_movemask_epi8(_mm_cmpeq_epi8(load_16(first), load_16(second)));
}

ALWAYS_INLINE void sse2_convert_clocks(const char *text, const size_t *ends, int64_t *values)
{
#pragma GCC unroll 4
	for (int i = 0; i < CLOCK_FIELDS; i++)
		values[i] = (int64_t)convert_wide(text + ends[i + 1], ends[i + 1] - ends[i] - 1);
}

static const char *sse2_add_rows(struct batch *batch, const char *line, const char *end)
{
	struct vector_ops ops = { sse2_classify, sse2_compare, sse2_convert_clocks };
	return add_vector_rows(batch, line, end, ops);
}

const struct apitrace_tokenizer sse2_tokenizer = { "sse2", NULL, sse2_add_rows };

AVX2 ALWAYS_INLINE __m256i load_32(const void *bytes)
{
	return _mm256_loadu_si256(bytes);
}

/* Volatile, so that they are loaded: GCC would build each with three instructions at each use. */
#define REPEATED(byte)                                                                             \
	{                                                                                          \
		EIGHT_OF(byte), EIGHT_OF(byte), EIGHT_OF(byte), EIGHT_OF(byte)                     \
	}
#define EIGHT_OF(byte) (0x0101010101010101 * (byte))
static const volatile __m256i all_spaces = REPEATED(' '), all_zeros = REPEATED('0'),
			      all_nines = REPEATED(9);

AVX2 ALWAYS_INLINE uint32_t avx2_at_most(__m256i bytes, __m256i limit)
{
	__m256i clamped = _mm256_min_epu8(bytes, limit);
	return _mm256_movemask_epi8(_mm256_cmpeq_epi8(clamped, bytes));
}

AVX2 ALWAYS_INLINE struct byte_classes avx2_classify(const char *text)
{
	__m256i bytes = load_32(text), spaces = all_spaces;
	return (struct byte_classes){
		.space = _mm256_movemask_epi8(_mm256_cmpeq_epi8(bytes, spaces)),
		.digit = avx2_at_most(_mm256_sub_epi8(bytes, all_zeros), all_nines),
		.blank = avx2_at_most(bytes, spaces),
	};
}

AVX2 ALWAYS_INLINE uint32_t avx2_compare(const char *first, const char *second)
{
	return _mm256_movemask_epi8(_mm256_cmpeq_epi8(load_32(first), load_32(second)));
}

AVX2 ALWAYS_INLINE __m128i avx2_digits(const char *text, const size_t *ends)
{
	return _mm_and_si128(load_16(text + ends[1] - WIDE_DIGITS),
			     load_16(digit_mask(ends[1] - ends[0] - 1)));
}

/* The field at @ends and the next but one, each as four numbers below 10000. */
AVX2 ALWAYS_INLINE __m256i avx2_fours(const char *text, const size_t *ends)
{
	__m256i digits = _mm256_set_m128i(avx2_digits(text, ends + 2), avx2_digits(text, ends));
	__m256i pairs = _mm256_maddubs_epi16(digits, _mm256_set1_epi16(10 | 1 << 8));
	return _mm256_madd_epi16(pairs, _mm256_set1_epi32(100 | 1 << 16));
}

AVX2 ALWAYS_INLINE void avx2_convert_clocks(const char *text, const size_t *ends, int64_t *values)
{
	/* Packing works within each half, and so puts the fields back in order. */
	__m256i fours = _mm256_packus_epi32(avx2_fours(text, ends), avx2_fours(text, ends + 1));
	__m256i eights = _mm256_madd_epi16(fours, _mm256_set1_epi32(10000 | 1 << 16));
	__m256i high = _mm256_mul_epu32(eights, _mm256_set1_epi64x(100000000));
	_mm256_storeu_si256((void *)values, _mm256_add_epi64(high, _mm256_srli_epi64(eights, 32)));
}

AVX2 static const char *avx2_add_rows(struct batch *batch, const char *line, const char *end)
{
	struct vector_ops ops = { avx2_classify, avx2_compare, avx2_convert_clocks };
	return add_vector_rows(batch, line, end, ops);
}

static bool has_avx2(void)
{
	return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
	       __builtin_cpu_supports("bmi2");
}

const struct apitrace_tokenizer avx2_tokenizer = { "avx2", has_avx2, avx2_add_rows };

#endif
