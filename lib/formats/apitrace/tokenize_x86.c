/* The tokenizers of x86-64: SSE2, which every such processor has, AVX2 and AVX-512. */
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

#define AVX512                                                                                     \
	__attribute__((target("avx2,bmi,bmi2,avx512f,avx512bw,avx512vl,avx512vbmi,avx512vbmi2")))

/* The spaces before the call number, each clock, each of four memory values, and these. */
enum {
	BEFORE_PIXELS = 9,
	BEFORE_PROGRAM,
	BEFORE_NAME
};

/* Each of four quarters has one byte sixteen times. */
#define QUARTERS(a, b, c, d)                                                                       \
	((__m512i){ EIGHT_OF(a), EIGHT_OF(a), EIGHT_OF(b), EIGHT_OF(b), EIGHT_OF(c), EIGHT_OF(c),  \
		    EIGHT_OF(d), EIGHT_OF(d) })
#define RISING(from) (0x0706050403020100 + EIGHT_OF(from))

/* In each quarter, the field after the space that @fields numbers, as four numbers below 10000. */
AVX512 ALWAYS_INLINE __m512i avx512_fours(__m512i digits, __m512i starts, __m512i ends,
					  __m512i fields)
{
	const __m512i back = _mm512_broadcast_i32x4(
		_mm_set_epi8(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16));
	__m512i places = _mm512_sub_epi8(_mm512_permutexvar_epi8(fields, ends), back);
	__mmask64 inside = _mm512_cmpgt_epi8_mask(places, _mm512_permutexvar_epi8(fields, starts));
	__m512i aligned = _mm512_maskz_permutexvar_epi8(inside, places, digits);
	__m512i pairs = _mm512_maddubs_epi16(aligned, _mm512_set1_epi16(10 | 1 << 8));
	return _mm512_madd_epi16(pairs, _mm512_set1_epi32(100 | 1 << 16));
}

/* All numbers of a row at once, if they lie within 64 bytes and measure no memory. */
AVX512 ALWAYS_INLINE const char *avx512_parse_numbers(const char *text, struct apitrace_row *row)
{
	const __m512i places = { RISING(0),  RISING(8),	 RISING(16), RISING(24),
				 RISING(32), RISING(40), RISING(48), RISING(56) };
	__m512i bytes = _mm512_loadu_si512(text);
	__m512i values = _mm512_sub_epi8(bytes, _mm512_set1_epi8('0'));
	uint64_t spaces = _mm512_cmpeq_epi8_mask(bytes, _mm512_set1_epi8(' '));
	uint64_t digits = _mm512_cmple_epu8_mask(values, _mm512_set1_epi8(9));
	uint64_t last = _pdep_u64(1 << BEFORE_NAME, spaces);
	if (!last)
		return NULL;
	size_t pixels_at = _tzcnt_u64(_pdep_u64(1 << BEFORE_PIXELS, spaces)) + 1;
	uint64_t minus = (uint64_t)(text[pixels_at] == '-') << pixels_at;

	__m512i starts = _mm512_maskz_compress_epi8(spaces, places);
	__m128i few_ends = _mm_srli_si128(_mm512_castsi512_si128(starts), 1);
	__m128i lengths = _mm_sub_epi8(few_ends, _mm512_castsi512_si128(starts));
	/* One less than the most digits. Nine always fit the call number and the program. */
	const __m128i most =
		_mm_setr_epi8(8, 15, 15, 15, 15, 0, 0, 0, 0, 15, 8, -1, -1, -1, -1, -1);
	unsigned odd = _mm_cmpgt_epu8_mask(_mm_sub_epi8(lengths, _mm_set1_epi8(2)), most);
	if (odd | ((~(spaces | digits) & (last - 1)) ^ minus) | (minus << 1 & spaces) |
	    (load_word(text + pixels_at - 9) ^ load_word(" 0 0 0 0")))
		return NULL;

	__m512i ends = _mm512_zextsi128_si512(few_ends);
	values = _mm512_maskz_mov_epi8(digits, values);
	__m512i fours = _mm512_packus_epi32(
		avx512_fours(values, starts, ends, QUARTERS(1, 2, 3, 4)),
		avx512_fours(values, starts, ends, QUARTERS(0, BEFORE_PIXELS, BEFORE_PROGRAM, 0)));
	__m512i eights = _mm512_madd_epi16(fours, _mm512_set1_epi32(10000 | 1 << 16));
	__m512i numbers = _mm512_add_epi64(_mm512_mul_epu32(eights, _mm512_set1_epi64(100000000)),
					   _mm512_srli_epi64(eights, 32));

	/* Packing has put the clocks in the even places, and the counts in the odd ones. */
	_mm512_storeu_si512(row->values,
			    _mm512_maskz_permutexvar_epi64(0x0f, (__m512i){ 0, 2, 4, 6 }, numbers));
	numbers =
		_mm512_mask_sub_epi64(numbers, minus ? 1 << 3 : 0, _mm512_setzero_si512(), numbers);
	__m512i counts = _mm512_permutexvar_epi32(
		_mm512_zextsi128_si512(_mm_setr_epi32(6, 7, 2, 10)), numbers);
	_Static_assert(offsetof(struct apitrace_row, program) ==
				       offsetof(struct apitrace_row, pixels) + 12 &&
			       offsetof(struct apitrace_row, number) ==
				       offsetof(struct apitrace_row, pixels) + 8,
		       "these three are stored as one");
	_mm_storeu_si128((void *)((char *)row + offsetof(struct apitrace_row, pixels)),
			 _mm512_castsi512_si128(counts));
	return text + _tzcnt_u64(last) + 1;
}

AVX512 static const char *avx512_add_rows(struct batch *batch, const char *line, const char *end)
{
	struct vector_ops ops = { avx2_classify, avx2_compare, avx2_convert_clocks,
				  avx512_parse_numbers };
	return add_vector_rows(batch, line, end, ops);
}

static bool has_avx512(void)
{
	return has_avx2() && __builtin_cpu_supports("avx512bw") &&
	       __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512vbmi") &&
	       __builtin_cpu_supports("avx512vbmi2");
}

const struct apitrace_tokenizer avx512_tokenizer = { "avx512", has_avx512, avx512_add_rows };

#endif
