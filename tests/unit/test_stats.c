#include "unit.h"

#include "stats/order.h"
#include "stats/percentile.h"
#include "stats/stretches.h"

#include <stdbool.h>

static int rising(const void *a, const void *b)
{
	int64_t left = *(const int64_t *)a, right = *(const int64_t *)b;
	return (left > right) - (left < right);
}

TEST(percentiles_interpolate_and_round_halves_up)
{
	int64_t samples[] = { 40, 15, 50, 35, 20 };
	assert_int_equal(percentile_select(samples, 5, 0), 15);
	assert_int_equal(percentile_select(samples, 5, 40), 29);
	assert_int_equal(percentile_select(samples, 5, 12.5), 18);
	assert_int_equal(percentile_select(samples, 5, 100), 50);
	assert_int_equal(percentile_select((int64_t[]){ -1, -2 }, 2, 50), -1);
	assert_int_equal(percentile_select((int64_t[]){ INT64_MAX, INT64_MIN }, 2, 50), 0);
	assert_int_equal(percentile_select((int64_t[]){ INT64_MIN, INT64_MIN }, 2, 99), INT64_MIN);
}

TEST(selection_and_order_agree_with_qsort)
{
	enum {
		COUNT = 301
	};
	uint64_t seed = 1;
	for (int shift = 0; shift < 64; shift += 9) {
		int64_t keys[COUNT], sorted[COUNT], work[COUNT];
		for (size_t i = 0; i < COUNT; i++) {
			seed = seed * UINT64_C(2862933555777941757) + 3037000493;
			keys[i] = sorted[i] = (int64_t)seed >> shift;
		}
		qsort(sorted, COUNT, sizeof(*sorted), rising);
		AUTO_FREE size_t *order = order_falling(keys, COUNT);
		for (size_t i = 0; i < COUNT; i++) {
			memcpy(work, keys, sizeof(work));
			assert_int_equal(select_nth(work, COUNT, i), sorted[i]);
			assert_int_equal(keys[order[i]], sorted[COUNT - 1 - i]);
			if (i && keys[order[i]] == keys[order[i - 1]])
				assert_true(order[i - 1] < order[i]);
		}
	}
}

static bool has_stretch(const struct level_stretch *found, size_t count, size_t begin, size_t end)
{
	while (count && (found[count - 1].begin != begin || found[count - 1].end != end))
		count--;
	return count;
}

TEST(stretches_follow_steps_and_spikes_but_not_scatter)
{
	int64_t values[500];
	for (size_t i = 0; i < ARRAY_SIZE(values); i++)
		values[i] = 1000 + (int64_t)(i * i * 7919 % 211);
	struct level_stretch found[MAX_STRETCHES];
	assert_int_equal(stretches_find(values, ARRAY_SIZE(values), found), 1);

	for (size_t i = 100; i < 160; i++)
		values[i] += 2000;
	values[400] += 50000;
	assert_int_equal(stretches_find(values, ARRAY_SIZE(values), found), 5);
	assert_true(has_stretch(found, 5, 100, 160));
	assert_true(has_stretch(found, 5, 400, 401));
}

static int by_value(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

TEST(numbers_of_any_sign_and_size_sort_as_by_qsort)
{
	static const double scales[] = { 1, -1, 1e-9, 1e300, -0.37, 0 };
	for (size_t kinds = 1; kinds <= ARRAY_SIZE(scales); kinds++) {
		double ours[500], theirs[500];
		for (size_t i = 0; i < ARRAY_SIZE(ours); i++)
			ours[i] = theirs[i] = (double)(1 + i * 7919 % 311) * scales[i % kinds];
		sort_rising(ours, ARRAY_SIZE(ours));
		qsort(theirs, ARRAY_SIZE(theirs), sizeof(*theirs), by_value);
		for (size_t i = 0; i < ARRAY_SIZE(ours); i++)
			assert_true(ours[i] == theirs[i]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(percentiles_interpolate_and_round_halves_up),
		cmocka_unit_test(selection_and_order_agree_with_qsort),
		cmocka_unit_test(numbers_of_any_sign_and_size_sort_as_by_qsort),
		cmocka_unit_test(stretches_follow_steps_and_spikes_but_not_scatter),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
