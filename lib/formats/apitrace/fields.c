#include "formats/apitrace/fields.h"

#include <ctype.h>
#include <string.h>

static const uint8_t standard_fields[] = {
	FIELD_NUMBER,	       APITRACE_GPU_START,   APITRACE_GPU_DURATION, APITRACE_CPU_START,
	APITRACE_CPU_DURATION, APITRACE_VSIZE_START, APITRACE_VSIZE_CHANGE, APITRACE_RSS_START,
	APITRACE_RSS_CHANGE,   APITRACE_PIXELS,	     FIELD_PROGRAM,	    FIELD_NAME,
};

const struct field_order standard_field_order = { standard_fields, sizeof(standard_fields) };

static const char *const meanings[] = {
	[APITRACE_GPU_START] = "a GPU start time",
	[APITRACE_GPU_DURATION] = "a GPU duration",
	[APITRACE_CPU_START] = "a CPU start time",
	[APITRACE_CPU_DURATION] = "a CPU duration",
	[APITRACE_VSIZE_START] = "a virtual size",
	[APITRACE_VSIZE_CHANGE] = "a change of virtual size",
	[APITRACE_RSS_START] = "a resident size",
	[APITRACE_RSS_CHANGE] = "a change of resident size",
	[APITRACE_PIXELS] = "a pixel count",
	[FIELD_NUMBER] = "a call number",
	[FIELD_PROGRAM] = "a program number",
	[FIELD_NAME] = "a call name",
	[FIELD_IGNORED] = "a value for each word of the header",
};

static bool is_blank(char byte)
{
	return byte == ' ' || byte == '\t';
}

static bool parse_integer(const char *word, size_t length, int64_t *value)
{
	bool negative = *word == '-';
	if (length - negative == 0 || length - negative > 19) /* 19 digits fit 64 bits */
		return false;
	uint64_t magnitude = 0;
	for (size_t at = negative; at < length; at++) {
		unsigned digit = (unsigned char)word[at] - '0';
		if (digit > 9)
			return false;
		magnitude = 10 * magnitude + digit;
	}
	*value = (int64_t)(negative ? -magnitude : magnitude);
	return magnitude <= (uint64_t)INT64_MAX + negative;
}

static bool is_name(const char *word, size_t length)
{
	for (size_t at = 0; at < length; at++)
		if ((unsigned char)word[at] < ' ')
			return false;
	return length <= APITRACE_MAX_NAME_BYTES;
}

static bool is_gap(const char *word, size_t length)
{
	return (length == 1 && *word == '-') || (length >= 4 && memcmp(word, "#ERR", 4) == 0);
}

static bool store_field(const struct field_order *order, unsigned field, const char *word,
			size_t length, struct apitrace_row *row)
{
	if (field == FIELD_IGNORED)
		return true;
	if (field == FIELD_NAME)
		return is_name(word, length);
	int64_t value;
	if (!parse_integer(word, length, &value))
		return field < APITRACE_VALUES && order->allows_gaps && is_gap(word, length);
	if (field < APITRACE_VALUES) {
		row->values[field] = value;
		return true;
	}
	*(field == FIELD_NUMBER ? &row->number : &row->program) = (uint32_t)value;
	return value >= 0 && value <= UINT32_MAX;
}

/* NULL unless the word is of the right kind, and was refused for its size. */
static const char *limit_passed(unsigned field, const char *word, size_t length)
{
	if (field == FIELD_NAME && length > APITRACE_MAX_NAME_BYTES)
		return " of at most 1024 bytes";
	bool is_number = field != FIELD_NAME && length >= 10;
	for (size_t at = 0; at < length && is_number; at++)
		is_number = isdigit((unsigned char)word[at]) || (!at && *word == '-');
	if (!is_number)
		return NULL;
	return field < APITRACE_VALUES ? " that fits 64 bits"
				       : " that fits 32 bits, without a sign";
}

bool fields_parse(const struct field_order *order, const char *text, const char *end,
		  struct apitrace_row *row, struct parsed_fields *parsed)
{
	*row = (struct apitrace_row){ .merged = text < end && end[-1] == ' ' };
	*parsed = (struct parsed_fields){ .word = "" };
	for (size_t i = 0;; i++) {
		while (text < end && is_blank(*text))
			text++;
		const char *word = text;
		while (text < end && !is_blank(*text))
			text++;
		size_t length = text - word;

		if (i == order->count) {
			if (length)
				*parsed = (struct parsed_fields){ word, length,
								  "the end of the line" };
			return !length;
		}
		unsigned field = order->fields[i];
		if (!length || !store_field(order, field, word, length, row)) {
			*parsed = (struct parsed_fields){ word, length, meanings[field],
							  limit_passed(field, word, length) };
			return false;
		}
		if (field == FIELD_NAME)
			*parsed = (struct parsed_fields){ word, length };
	}
}
