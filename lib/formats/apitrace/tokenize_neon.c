/* The tokenizer of arm64. */
#include "formats/apitrace/tokenize_vector.h"

#ifdef __AARCH64EL__

#include <arm_neon.h>
#include <sys/auxv.h>

/* NEON cannot gather a bit from each byte: give each its weight, and add neighbours three times. */
ALWAYS_INLINE uint8x16_t neon_weigh(uint8x16_t first, uint8x16_t second)
{
	uint8x16_t weights = vreinterpretq_u8_u64(vdupq_n_u64(UINT64_C(0x8040201008040201)));
	return vpaddq_u8(vandq_u8(first, weights), vandq_u8(second, weights));
}

ALWAYS_INLINE struct byte_classes neon_classify(const char *text)
{
	uint8x16_t low = vld1q_u8((const uint8_t *)text),
		   high = vld1q_u8((const uint8_t *)text + 16);
	uint8x16_t space = vdupq_n_u8(' '), zero = vdupq_n_u8('0'), nine = vdupq_n_u8(9);
	uint8x16_t spaces = neon_weigh(vceqq_u8(low, space), vceqq_u8(high, space));
	uint8x16_t digits = neon_weigh(vcleq_u8(vsubq_u8(low, zero), nine),
				       vcleq_u8(vsubq_u8(high, zero), nine));
	uint8x16_t blanks = neon_weigh(vcleq_u8(low, space), vcleq_u8(high, space));

	/* Kept apart, so that what a caller does not use is not computed. */
	uint8x16_t numeric = vpaddq_u8(spaces, digits);
	numeric = vpaddq_u8(numeric, numeric);
	blanks = vpaddq_u8(blanks, blanks);
	blanks = vpaddq_u8(blanks, blanks);
	return (struct byte_classes){
		.space = vgetq_lane_u32(vreinterpretq_u32_u8(numeric), 0),
		.digit = vgetq_lane_u32(vreinterpretq_u32_u8(numeric), 1),
		.blank = vgetq_lane_u32(vreinterpretq_u32_u8(blanks), 0),
	};
}

ALWAYS_INLINE uint32_t neon_compare(const char *first, const char *second)
{
	const uint8_t *a = (const uint8_t *)first, *b = (const uint8_t *)second;
	uint8x16_t same = neon_weigh(vceqq_u8(vld1q_u8(a), vld1q_u8(b)),
				     vceqq_u8(vld1q_u8(a + 16), vld1q_u8(b + 16)));
	same = vpaddq_u8(same, same);
	return vgetq_lane_u32(vreinterpretq_u32_u8(vpaddq_u8(same, same)), 0);
}

/* The field at @ends as eight numbers below 100. */
ALWAYS_INLINE uint16x8_t neon_pairs(const char *text, const size_t *ends)
{
	uint8x16_t digits = vandq_u8(vld1q_u8((const uint8_t *)text + ends[1] - WIDE_DIGITS),
				     vld1q_u8(digit_mask(ends[1] - ends[0] - 1)));
	return vpaddlq_u8(vmulq_u8(digits, vreinterpretq_u8_u16(vdupq_n_u16(10 | 1 << 8))));
}

ALWAYS_INLINE void neon_convert_clocks(const char *text, const size_t *ends, int64_t *values)
{
	uint16x8_t hundreds = vreinterpretq_u16_u32(vdupq_n_u32(100 | 1 << 16));
#pragma GCC unroll 2
	for (int i = 0; i < CLOCK_FIELDS; i += 2) {
		uint16x8_t fours = vpaddq_u16(vmulq_u16(neon_pairs(text, ends + i), hundreds),
					      vmulq_u16(neon_pairs(text, ends + i + 1), hundreds));
		uint32x4_t joined = vreinterpretq_u32_u16(fours);
		uint64x2_t eights = vreinterpretq_u64_u32(
			vmlal_n_u16(vshrq_n_u32(joined, 16), vmovn_u32(joined), 10000));
		uint64x2_t whole =
			vmlal_n_u32(vshrq_n_u64(eights, 32), vmovn_u64(eights), 100000000);
		vst1q_s64(values + i, vreinterpretq_s64_u64(whole));
	}
}

static const char *neon_add_rows(struct batch *batch, const char *line, const char *end)
{
	struct vector_ops ops = { neon_classify, neon_compare, neon_convert_clocks };
	return add_vector_rows(batch, line, end, ops);
}

static bool has_neon(void)
{
	return getauxval(AT_HWCAP) & HWCAP_ASIMD;
}

const struct apitrace_tokenizer neon_tokenizer = { "neon", has_neon, neon_add_rows };

#endif
