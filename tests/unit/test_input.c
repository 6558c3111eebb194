#include "base/column.h"
#include "base/names.h"
#include "base/parallel.h"
#include "io/input_lines.h"

#include "scratch_input.h"
#include "seeded.h"

static void add_run(struct strbuf *text, char byte, size_t count)
{
	while (count--)
		strbuf_addc(text, byte);
}

static struct error *join_chunks(const struct strbuf *text, bool packed,
				 struct chunk_options options, struct strbuf *joined)
{
	AUTO(input) *input = scratch_input(text, packed);
	AUTO(chunk_reader) *reader = chunk_reader_create(input, &options);
	for (;;) {
		const struct chunk *chunk;
		TRY(chunk_reader_next(reader, &chunk));
		if (!chunk)
			return NULL;
		assert_int_equal(chunk->text[chunk->length - 1], '\n');
		strbuf_add(joined, chunk->text, chunk->length - chunk->unterminated);
	}
}

TEST(chunks_join_to_the_text)
{
	uint64_t seed = 1;
	for (int round = 0; round < 300; round++) {
		STRBUF(text);
		for (uint64_t lines = seeded_below(&seed, 30); lines; lines--) {
			add_run(&text, (char)('a' + lines % 26),
				seeded_below(&seed, seeded_below(&seed, 8) ? 6 : 900));
			if (lines > 1 || round % 3)
				strbuf_addc(&text, '\n');
		}
		struct chunk_options options = { .threads = 1 + seeded_below(&seed, 4),
						 .chunk_bytes = 1 + seeded_below(&seed, 60) };
		STRBUF(joined);
		assert_ok(join_chunks(&text, round % 2, options, &joined));
		assert_string_equal(strbuf_text(&joined), strbuf_text(&text));
	}
}

TEST(the_line_limit_is_exact)
{
	for (int variant = 0; variant < 8; variant++) {
		bool packed = variant & 1, too_long = variant & 2, terminated = variant & 4;
		STRBUF(text);
		strbuf_adds(&text, "first\n");
		add_run(&text, 'x', INPUT_MAX_LINE_BYTES + too_long);
		strbuf_adds(&text, terminated ? "\nlast\n" : "");
		STRBUF(joined);
		struct error *err =
			join_chunks(&text, packed, (struct chunk_options){ 0 }, &joined);
		if (too_long) {
			assert_error(err, "the line at byte 6 is longer than the limit of 1 MiB");
		} else {
			assert_ok(err);
			assert_int_equal(joined.length, text.length);
		}
	}
}

TEST(lines_follow_a_peek)
{
	static const char *const expected[] = { "one", "", "three" };
	for (int packed = 0; packed < 2; packed++) {
		STRBUF(text);
		strbuf_adds(&text, "\xef\xbb\xbfone\r\n\nthree");
		AUTO(input) *input = scratch_input(&text, packed);
		size_t length;
		assert_string_equal(input_head(input, &length), "one\r\n\nthree");
		AUTO(line_reader) *reader = line_reader_create(input);
		struct line line;
		for (size_t i = 0; i < ARRAY_SIZE(expected); i++) {
			assert_ok(line_reader_next(reader, &line));
			assert_string_equal(line.text, expected[i]);
			assert_int_equal(line.number, i + 1);
			assert_int_equal(line.unterminated, i == 2);
		}
		assert_ok(line_reader_next(reader, &line));
		assert_null(line.text);
	}
}

TEST(binary_data_is_left_alone)
{
	STRBUF(bytes);
	for (int i = 0; i < 3 * INPUT_HEAD_BYTES; i++)
		strbuf_addc(&bytes, (char)(i % 3 ? '\r' : 0));
	AUTO(input) *input = scratch_input(&bytes, true);
	AUTO_FREE char *got = xcalloc(bytes.length + 1, 1);
	size_t length;
	assert_ok(input_read(input, got, bytes.length + 1, &length));
	assert_int_equal(length, bytes.length);
	assert_memory_equal(got, bytes.data, length);
}

TEST(names_are_numbered_by_first_appearance)
{
	CLEANUP(names_deinit) struct names names = { 0 };
	uint32_t id;
	assert_false(names_find(&names, "", 0, &id));
	for (uint32_t i = 0; i < 4000; i++) {
		AUTO_FREE char *name = xasprintf("a rather long name %u", i % 1000);
		assert_int_equal(names_intern(&names, name, strlen(name)), i % 1000);
		assert_true(names_find(&names, name, strlen(name), &id));
		assert_string_equal(names_text(&names, id), name);
	}
	assert_false(names_find(&names, "a rather", 8, &id));
}

TEST(a_narrow_column_holds_any_value)
{
	static const int64_t values[] = { 0,	     -1,
					  INT32_MAX, INT32_MAX + INT64_C(1),
					  INT32_MIN, INT32_MIN + 1,
					  INT64_MAX, INT64_MIN };
	CLEANUP(narrow_column_deinit) struct narrow_column column = { 0 };
	int64_t expected[100] = { 0 };
	assert_int_equal(narrow_column_get(&column, 7), 0);
	uint64_t seed = 1;
	for (size_t step = 1; step <= 1000; step++) {
		assert_ok(column_reserve(&column.cells, 1000 * step, sizeof(int32_t)));
		size_t index = seeded_below(&seed, ARRAY_SIZE(expected));
		expected[index] = values[seeded_below(&seed, ARRAY_SIZE(values))];
		assert_ok(narrow_column_set(&column, index, expected[index]));
	}
	for (size_t i = 0; i < ARRAY_SIZE(expected); i++)
		assert_int_equal(narrow_column_get(&column, i), expected[i]);
}

static void count_visit(void *visits, size_t index)
{
	((int *)visits)[index]++;
}

TEST(each_task_runs_once)
{
	int visits[1000] = { 0 };
	parallel_for(0, count_visit, visits);
	parallel_for(ARRAY_SIZE(visits), count_visit, visits);
	for (size_t i = 0; i < ARRAY_SIZE(visits); i++)
		assert_int_equal(visits[i], 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(chunks_join_to_the_text),
		cmocka_unit_test(the_line_limit_is_exact),
		cmocka_unit_test(lines_follow_a_peek),
		cmocka_unit_test(binary_data_is_left_alone),
		cmocka_unit_test(names_are_numbered_by_first_appearance),
		cmocka_unit_test(a_narrow_column_holds_any_value),
		cmocka_unit_test(each_task_runs_once),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
