#include "unit.h"

#include "base/path.h"
#include "base/text.h"
#include "io/output.h"
#include "io/textfile.h"

TEST(errors_gain_context_from_the_inside_out)
{
	assert_error(error_prefix(error_new("no %s", "good"), "a.prof:%d", 8), "a.prof:8: no good");
	assert_null(error_prefix(NULL, "unused"));
}

TEST(suggestions_are_near_or_absent)
{
	struct suggestion near = { .word = "tracse" }, far = { .word = "disabled_traces" };
	suggestion_offer(&near, "delay");
	suggestion_offer(&near, "traces");
	suggestion_offer(&far, "traces");
	assert_string_equal(near.best, "traces");
	assert_null(far.best);
}

TEST(control_characters_are_spelt_out)
{
	STRBUF(text);
	strbuf_add_printable(&text, "é\033[1m\xff\xc2\x9b\n");
	assert_string_equal(text.data, "é\\x1b[1m\\xff\\xc2\\x9b\n");
}

TEST(numbers_must_fill_their_text)
{
	int64_t whole;
	double real;
	assert_true(text_to_int("-12", &whole) && whole == -12);
	assert_false(text_to_int("12x", &whole) || text_to_int("99999999999999999999", &whole));
	assert_false(text_to_double("nan", &real) || text_to_double("", &real));
}

TEST(an_output_appears_only_when_committed)
{
	assert_ok(path_make_dirs("out/deep"));
	assert_ok(output_save("out/deep/file", "old", 3));
	struct output *output = NULL;
	assert_ok(output_open("out/deep/file", &output));
	assert_ok(output_write(output, "new", 3));
	bool taken = false;
	assert_ok(output_commit_new(output, "out/deep/file", &taken));
	assert_true(taken);
	output_destroy(output);

	AUTO_FREE char *text = NULL;
	assert_ok(textfile_read("out/deep/file", &text));
	assert_string_equal(text, "old");
	STRLIST(names);
	assert_ok(path_list("out/deep", &names));
	assert_int_equal(names.count, 1);
	assert_error(output_save("/dev/full", "x", 1), "No space left");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(errors_gain_context_from_the_inside_out),
		cmocka_unit_test(suggestions_are_near_or_absent),
		cmocka_unit_test(control_characters_are_spelt_out),
		cmocka_unit_test(numbers_must_fill_their_text),
		cmocka_unit_test(an_output_appears_only_when_committed),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
