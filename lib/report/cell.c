#include "report/cell.h"

#include "base/text.h"

#include <stdio.h>

static const struct time_unit {
	int64_t ns;
	const char *suffixes[2]; /* ours, and ChromiumOS's */
} time_units[] = {
	{ 1, { " ns", " nS" } },
	{ 1000, { " µs", " uS" } },
	{ 1000000, { " ms", " mS" } },
	{ 1000000000, { " s", " S" } },
};

static bool is_time(enum unit unit)
{
	return unit == UNIT_NS || unit == UNIT_CHROMEOS_NS;
}

static const struct time_unit *time_unit_for(double ns)
{
	size_t i = 0;
	while (i + 1 < ARRAY_SIZE(time_units) && fabs(ns) >= (double)time_units[i + 1].ns)
		i++;
	return &time_units[i];
}

/* Two digits at a time, and in place: long tables and traces spend most of their time here. */
static void add_integer(struct strbuf *buf, int64_t value)
{
	uint64_t rest = value < 0 ? -(uint64_t)value : (uint64_t)value;
	if (value < 0)
		strbuf_addc(buf, '-');
	size_t length = 1;
	for (uint64_t power = 10; power <= rest; power *= 10)
		length++;

	char *digits = strbuf_extend(buf, length);
	for (; length >= 2; rest /= 100) {
		uint8_t pair = rest % 100;
		digits[--length] = (char)('0' + pair % 10);
		digits[--length] = (char)('0' + pair / 10);
	}
	if (length)
		digits[0] = (char)('0' + rest);
}

/* The same as "%.1f", several times faster. A tie is left to printf, which sees the double. */
static bool add_whole_time(struct strbuf *buf, int64_t ns, enum unit style)
{
	if (ns < 0 || ns > INT64_C(1) << 48)
		return false;
	const struct time_unit *unit = time_unit_for((double)ns);
	int64_t tenths = ns * 10 / unit->ns;
	int64_t twice_rest = ns * 10 % unit->ns * 2;
	if (twice_rest == unit->ns)
		return false;
	tenths += twice_rest > unit->ns;
	add_integer(buf, tenths / 10);
	strbuf_add(buf, (char[]){ '.', (char)('0' + tenths % 10) }, 2);
	strbuf_adds(buf, unit->suffixes[style == UNIT_CHROMEOS_NS]);
	return true;
}

/* Whole microseconds, rounded towards zero, and exact however late. */
static void add_moment(struct strbuf *buf, int64_t ns)
{
	int64_t us = llabs(ns / 1000);
	strbuf_adds(buf, ns < 0 ? "-" : "");
	add_integer(buf, us / 1000000);
	/* The leading 1 keeps the zeros, and gives way to the point. */
	size_t point = buf->length;
	add_integer(buf, 1000000 + us % 1000000);
	buf->data[point] = '.';
	strbuf_addc(buf, 's');
}

static struct quantity format_quantity(double value, enum unit unit, int time_decimals)
{
	struct quantity out;
	char *text = out.text;
	size_t size = sizeof(out.text);
	double magnitude = fabs(value);

	if (isnan(value)) {
		snprintf(text, size, "n/a");
	} else if (isinf(value)) {
		snprintf(text, size, value < 0 ? "-INF!" : "INF!");
	} else if (magnitude >= 1e20) {
		snprintf(text, size, "%.3g", value);
	} else if (unit == UNIT_MOMENT) {
		snprintf(text, size, "%.6fs", trunc(value / 1e3) / 1e6);
	} else if (is_time(unit)) {
		const struct time_unit *scale = time_unit_for(value);
		snprintf(text, size, "%.*f%s", time_decimals, value / (double)scale->ns,
			 scale->suffixes[unit == UNIT_CHROMEOS_NS]);
	} else if (unit == UNIT_BYTES) {
		snprintf(text, size, "%s%s", value < 0 ? "-" : "", text_bytes(magnitude).text);
	} else if (unit == UNIT_PERCENT) {
		snprintf(text, size, "%.1f%%", magnitude < 0.05 ? 0 : value);
	} else if (unit == UNIT_RATIO) {
		snprintf(text, size, "%.*f", value <= 1 ? 5 : value < 1000 ? 2 : 0, value);
	} else if (unit == UNIT_COUNT) {
		snprintf(text, size, "%.*f", value == floor(value) ? 0 : 1, value);
	} else {
		snprintf(text, size, magnitude < 1 && value != 0 ? "%#.3g" : "%.2f", value);
	}
	return out;
}

struct quantity quantity_text(double value, enum unit unit)
{
	return format_quantity(value, unit, 1);
}

struct from_to from_to_text(double from, double to, enum unit unit)
{
	double gap = fabs(to - from) / (double)time_unit_for(fmin(from, to))->ns;
	int decimals = !gap || gap >= 0.2 ? 1 : gap >= 0.02 ? 2 : 3;
	struct from_to out;
	snprintf(out.text, sizeof(out.text), "%s -> %s", format_quantity(from, unit, decimals).text,
		 format_quantity(to, unit, decimals).text);
	return out;
}

static void add_one_line(struct strbuf *buf, const char *text)
{
	size_t plain = 0;
	while (text[plain] >= ' ' && text[plain] <= '~')
		plain++;
	strbuf_add(buf, text, plain);
	if (!text[plain])
		return;

	STRBUF(rest);
	strbuf_add_printable(&rest, text + plain);
	for (const char *at = strbuf_text(&rest); *at; at++) {
		if (*at == '\n' || *at == '\t')
			strbuf_addf(buf, "\\x%02x", *at);
		else
			strbuf_addc(buf, *at);
	}
}

void cell_add_readable(struct strbuf *buf, struct cell cell, enum unit unit)
{
	switch (cell.kind) {
	case CELL_NONE:
		strbuf_adds(buf, "n/a");
		return;
	case CELL_OMITTED:
		return;
	case CELL_BOOL:
		strbuf_adds(buf, cell.integer ? "yes" : "no");
		return;
	case CELL_TEXT:
		add_one_line(buf, cell.text);
		return;
	case CELL_INTEGER:
		if (unit == UNIT_COUNT || unit == UNIT_TEXT) {
			add_integer(buf, cell.integer);
			return;
		}
		if (unit == UNIT_MOMENT) {
			add_moment(buf, cell.integer);
			return;
		}
		if (is_time(unit) && add_whole_time(buf, cell.integer, unit))
			return;
		break;
	case CELL_REAL:
		break;
	}
	strbuf_adds(buf, quantity_text(cell_number(cell), unit).text);
}

static void add_real(struct strbuf *buf, double value)
{
	if (value == floor(value) && fabs(value) < 0x1p53) {
		add_integer(buf, (int64_t)value);
		return;
	}
	char text[32];
	snprintf(text, sizeof(text), "%.15g", value);
	if (strtod(text, NULL) != value)
		snprintf(text, sizeof(text), "%.17g", value);
	strbuf_adds(buf, text);
}

bool cell_add_raw(struct strbuf *buf, struct cell cell)
{
	if (cell.kind == CELL_INTEGER)
		add_integer(buf, cell.integer);
	else if (cell.kind == CELL_REAL && isfinite(cell.real))
		add_real(buf, cell.real);
	else if (cell.kind == CELL_BOOL)
		strbuf_adds(buf, cell.integer ? "true" : "false");
	else
		return false;
	return true;
}
