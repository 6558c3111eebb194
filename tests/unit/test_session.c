/* Run summaries, causes over many runs, and completion. The sums were checked with awk. */
#include "unit.h"

#include "base/path.h"
#include "base/text.h"
#include "console/complete.h"
#include "console/session.h"
#include "console/words.h"
#include "io/output.h"
#include "measures/causes.h"

static struct summary *summarise(const char *path)
{
	AUTO(capture) *capture = NULL;
	struct summary *summary = NULL;
	assert_ok(capture_open(path, &capture));
	assert_ok(capture_summarise(capture, &summary));
	assert_false(capture->loaded);
	return summary;
}

static char *data_path(const char *name)
{
	return xasprintf("%s/apitrace/%s", getenv("BOARDPROF_TEST_DATA"), name);
}

static double metric(const struct run_summary *run, const char *name)
{
	for (size_t i = 0; i < run->metric_count; i++) {
		if (!strcmp(run->metrics[i].name, name))
			return run->metrics[i].value;
	}
	return -1;
}

TEST(a_profile_is_summarised)
{
	AUTO_FREE char *path = data_path("gears.both.txt");
	AUTO(summary) *summary = summarise(path);
	const struct run_summary *run = summary->runs;
	assert_int_equal(summary->run_count, 1);
	assert_true(run->complete && run->metrics->higher_is_better);
	assert_true(run->metrics->value == 365.787);
	assert_int_equal(metric(run, "cpu_total_ns"), 158395973);
	assert_int_equal(metric(run, "gpu_total_ns"), 32361783);
	assert_int_equal(run->losses->count, 1);
	assert_true(run->breakdowns->omits_short);

	const struct breakdown nothing = { .runs = 1 };
	CLEANUP(causes_deinit) struct causes causes = causes_find(run->breakdowns, &nothing);
	assert_string_equal(causes.items->name, "glCallList");
	assert_int_equal(causes.items->delta_ns, -120586311);
}

TEST(a_cut_run_has_no_fps)
{
	AUTO_FREE char *path = data_path("bad.cut-line.txt");
	AUTO(summary) *summary = summarise(path);
	assert_int_equal(summary->run_count, 1);
	assert_false(summary->runs->complete);
	assert_true(metric(summary->runs, "fps") < 0 && summary->warnings.count);
}

TEST(each_rendered_line_is_a_run)
{
	static const char text[] = "Rendered 10 frames in 2 secs, average of 5 fps\n"
				   "Rendered 10 frames in 1 secs, average of 10 fps\n";
	assert_ok(output_save("runs.txt", text, strlen(text)));
	AUTO(summary) *summary = summarise("runs.txt");
	assert_int_equal(summary->run_count, 2);
	assert_int_equal(metric(&summary->runs[1], "fps"), 10);
	assert_int_equal(summary->runs[1].metric_count, 1);
}

TEST(causes_over_many_runs_are_means)
{
	struct name_total in_a[] = { { "decode", 40, 4000 }, { "gone", 4, 40 } };
	struct name_total in_b[] = { { "decode", 30, 3600 } };
	const struct breakdown a = { "span", "cpu", 4, false, in_a, 2 };
	const struct breakdown b = { "span", "cpu", 2, false, in_b, 1 };
	CLEANUP(causes_deinit) struct causes causes = causes_find(&a, &b);
	assert_int_equal(causes.total_b_ns - causes.total_a_ns, 790);
	assert_int_equal(causes.items[0].count_delta_ns, 500);
	assert_int_equal(causes.items[0].each_delta_ns, 300);
	assert_string_equal(cause_reason(&causes, &causes.items[0]), "ran more often");
	assert_string_equal(cause_reason(&causes, &causes.items[1]), "ran less often");
}

TEST(escaped_words_read_back)
{
	static const char word[] = "it's \"a b\" \\d";
	static const char *const quotes[] = { "", "'", "\"" };
	for (size_t i = 0; i < ARRAY_SIZE(quotes); i++) {
		STRBUF(line);
		strbuf_adds(&line, quotes[i]);
		words_escape(&line, word, *quotes[i]);
		strbuf_adds(&line, quotes[i]);
		STRLIST(words);
		assert_int_equal(words_split(strbuf_text(&line), &words).open_quote, 0);
		assert_int_equal(words.count, 1);
		assert_string_equal(words.items[0], word);
	}
}

TEST(lines_are_completed)
{
	static const char *const cases[][2] = {
		{ "sh", "show-" },
		{ "help frame-s", "frame-stats " },
		{ "show-calls i", "implausible=" },
		{ "show-calls p", "p1 " },
		{ "show-calls S=bygpuM", "S=byGPUM" },
		{ "call-stats f=glClear|glCallL", "f=glClear|glCallList " },
		{ "report my", "my\\ pages/" },
		{ "report 'my pages/", "'my pages/one.html' " },
		{ "nothing ", NULL },
	};
	assert_ok(path_make_dirs("my pages"));
	assert_ok(output_save("my pages/one.html", "", 0));
	STRLIST(paths);
	AUTO_FREE char *path = data_path("gears.cpu.txt");
	strlist_add(&paths, path);
	AUTO(session) *session = NULL;
	assert_ok(session_open(&paths, &session));
	assert_ok(session_load(session));
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		CLEANUP(completion_deinit)
		struct completion found = complete_line(&session->workspace, cases[i][0]);
		assert_string_equal(text_or(found.replacement, ""), text_or(cases[i][1], ""));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_profile_is_summarised),
		cmocka_unit_test(a_cut_run_has_no_fps),
		cmocka_unit_test(each_rendered_line_is_a_run),
		cmocka_unit_test(causes_over_many_runs_are_means),
		cmocka_unit_test(escaped_words_read_back),
		cmocka_unit_test(lines_are_completed),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
