#include "report/scale.h"
#include "unit.h"

#include <stdio.h>

static void assert_reads(struct cell cell, enum unit unit, const char *expected)
{
	STRBUF(text);
	cell_add_readable(&text, cell, unit);
	assert_string_equal(strbuf_text(&text), expected);
}

TEST(whole_times_round_as_printf_does)
{
	static const char *const suffixes[] = { "ns", "µs", "ms", "s" };
	for (int64_t ns = 0; ns < INT64_C(1) << 62; ns += 1 + ns / 20000) {
		int rank = (ns >= 1000) + (ns >= 1000000) + (ns >= 1000000000);
		char expected[64];
		snprintf(expected, sizeof(expected), "%.1f %s", (double)ns / pow(1000, rank),
			 suffixes[rank]);
		assert_reads(cell_int(ns), UNIT_NS, expected);
	}
	assert_reads(cell_int(-1500000), UNIT_NS, "-1.5 ms");
	assert_reads(cell_int(1500), UNIT_CHROMEOS_NS, "1.5 uS");
	assert_reads(cell_int(12000345999), UNIT_MOMENT, "12.000345s");
	assert_reads(cell_int(-1000), UNIT_MOMENT, "-0.000001s");
	assert_reads(cell_int(INT64_MIN), UNIT_COUNT, "-9223372036854775808");
}

TEST(ratios_lose_decimals_as_they_grow)
{
	assert_reads(cell_real(1), UNIT_RATIO, "1.00000");
	assert_reads(cell_real(12.5), UNIT_RATIO, "12.50");
	assert_reads(cell_real(1000), UNIT_RATIO, "1000");
	assert_reads(cell_real(INFINITY), UNIT_RATIO, "INF!");
	assert_reads(cell_real(NAN), UNIT_RATIO, "n/a");
}

TEST(percentages_have_no_negative_zero)
{
	assert_reads(cell_real(-0.04), UNIT_PERCENT, "0.0%");
	assert_reads(cell_real(-0.06), UNIT_PERCENT, "-0.1%");
}

TEST(shortening_keeps_characters_whole)
{
	STRBUF(text);
	strbuf_adds(&text, "描画描画");
	readable_shorten(&text, 8);
	assert_string_equal(strbuf_text(&text), "描画描画");
	readable_shorten(&text, 6);
	assert_string_equal(strbuf_text(&text), "描...");
}

static void assert_ticks(struct plot_axis axis, double low, double high, const char *expected)
{
	AUTO(plot) *plot = plot_create("", axis, axis);
	struct plot_series *series = plot_add_series(plot, NULL, MARK_LINE, COLOR_AUTO);
	plot_add_point(series, low, low);
	plot_add_point(series, high, high);

	struct scale scale = scale_for_y(plot, 4);
	STRBUF(labels);
	for (size_t i = 0; i < scale.tick_count; i++)
		strbuf_addf(&labels, "%s;", scale.ticks[i].label.text);
	assert_string_equal(strbuf_text(&labels), expected);
}

TEST(ticks_are_round_and_differ)
{
	assert_ticks((struct plot_axis){ "", UNIT_NS, true }, 3e5, 1.7e6,
		     "0;0.5 ms;1.0 ms;1.5 ms;2.0 ms;");
	assert_ticks((struct plot_axis){ "", UNIT_NS }, 100.001e9, 100.003e9,
		     "100.0010 s;100.0015 s;100.0020 s;100.0025 s;100.0030 s;");
	assert_ticks((struct plot_axis){ "", UNIT_COUNT }, 3, 3, "2;3;4;");
	assert_ticks((struct plot_axis){ "", UNIT_NS, .logarithmic = true }, 500, 2e6,
		     "1 µs;10 µs;100 µs;1 ms;");
}

TEST(distributions_count_every_value)
{
	AUTO(plot) *plot = plot_create("", (struct plot_axis){ 0 }, (struct plot_axis){ 0 });
	double values[] = { 4, -1, 2, 2 };
	plot_add_histogram(plot, NULL, values, 4, (struct plot_bins){ 0, 4, 2 });
	plot_add_cdf(plot, NULL, values, 4);

	static const struct plot_point bins[] = { { 0, 1 }, { 2, 3 }, { 4, 0 } };
	static const struct plot_point steps[] = { { -1, 0 }, { -1, 25 }, { 2, 75 }, { 4, 100 } };
	assert_int_equal(plot->series[0]->count, ARRAY_SIZE(bins));
	assert_memory_equal(plot->series[0]->points, bins, sizeof(bins));
	assert_int_equal(plot->series[1]->count, ARRAY_SIZE(steps));
	assert_memory_equal(plot->series[1]->points, steps, sizeof(steps));
}

TEST(close_times_get_the_digits_that_differ)
{
	assert_string_equal(TIMES_TEXT(1.0e9, 1.5e9), "1.0 s -> 1.5 s");
	assert_string_equal(TIMES_TEXT(1.0e9, 1.04e9), "1.00 s -> 1.04 s");
	assert_string_equal(TIMES_TEXT(2.004e6, 2.0e6), "2.004 ms -> 2.000 ms");
	assert_string_equal(TIMES_TEXT(2e6, 2e6), "2.0 ms -> 2.0 ms");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(whole_times_round_as_printf_does),
		cmocka_unit_test(ratios_lose_decimals_as_they_grow),
		cmocka_unit_test(percentages_have_no_negative_zero),
		cmocka_unit_test(shortening_keeps_characters_whole),
		cmocka_unit_test(ticks_are_round_and_differ),
		cmocka_unit_test(distributions_count_every_value),
		cmocka_unit_test(close_times_get_the_digits_that_differ),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
