#include "formats/apitrace/load.h"
#include "formats/apitrace/tokenize.h"
#include "io/textfile.h"

#include "scratch_input.h"
#include "seeded.h"

#include <inttypes.h>

#define HEADER APITRACE_HEADER "\n"
#define RENDERED "Rendered 1 frames in 2 secs, average of 0.5 fps\n"

static char *sample_path(const char *name)
{
	return xasprintf("%s/apitrace/%s", getenv("BOARDPROF_TEST_DATA"), name);
}

static void add_sample(struct strbuf *text, const char *name)
{
	AUTO_FREE char *path = sample_path(name);
	AUTO_FREE char *content = NULL;
	assert_ok(textfile_read(path, &content));
	strbuf_adds(text, content);
}

static struct apitrace_profile *load_text(const char *content)
{
	STRBUF(text);
	strbuf_adds(&text, content);
	AUTO(input) *input = scratch_input(&text, false);
	struct apitrace_profile *profile = NULL;
	assert_ok(apitrace_load(input, NULL, &profile));
	return profile;
}

/* All that a load yields, or its error, as text. */
static char *describe(const struct strbuf *text, bool packed, struct apitrace_scan_options options)
{
	AUTO(input) *input = scratch_input(text, packed);
	AUTO(apitrace_profile) *profile = NULL;
	AUTO(error) *err = apitrace_load(input, &options, &profile);
	if (err)
		return xstrdup(err->message);
	const struct apitrace_facts *facts = &profile->facts;
	STRBUF(all);
	for (size_t row = 0; row < facts->rows; row++)
		strbuf_addf(&all,
			    "%u %u %u %s %" PRId64 " %" PRId64 " %" PRId64 " %" PRId64 " %" PRId64
			    "\n",
			    apitrace_number(profile, row), apitrace_program(profile, row),
			    apitrace_name_id(profile, row), apitrace_name(profile, row),
			    apitrace_gpu_start(profile, row), apitrace_gpu_ns(profile, row),
			    apitrace_cpu_start(profile, row), apitrace_cpu_ns(profile, row),
			    apitrace_pixels(profile, row));
	for (size_t frame = 0; frame <= facts->frames; frame++)
		strbuf_addf(&all, "%zu ", apitrace_frame_end(profile, frame));
	AUTO_FREE char *warnings = strlist_join(&facts->warnings, "\n");
	strbuf_addf(&all, "%d %d %" PRId64 " %zu %s %s", facts->complete, facts->separate_passes,
		    facts->run_ns, profile->frame_metrics_count, strbuf_text(&facts->trailer),
		    warnings);
	return strbuf_take(&all);
}

/* Also a fuzzer: most rounds damage the text first. */
TEST(any_way_of_reading_gives_the_same_tables)
{
	static const char *const samples[] = { "bad.sigterm.txt", "metrics.drawcalls.txt",
					       "glmark2.tail.txt", "metrics.frames.txt",
					       "es2.cpu.txt" };
	size_t tokenizers = 0;
	while (apitrace_tokenizer_at(tokenizers))
		tokenizers++;
	struct apitrace_scan_options plainest = { .threads = 1,
						  .tokenizer =
							  apitrace_tokenizer_at(tokenizers - 1) };
	uint64_t seed = 1;
	for (int round = 0; round < 120; round++) {
		STRBUF(text);
		for (int part = 0; part < 2; part++) {
			add_sample(&text, samples[seeded_below(&seed, ARRAY_SIZE(samples))]);
			if (seeded_below(&seed, 2))
				strbuf_adds(
					&text, APITRACE_TRAILER_MARK
					"\nCMD: x\ncall 1 9 9 9 9 0 0 0 0 0 0 text \nframe_end\n");
		}
		for (int damage = round % 3; damage; damage--)
			text.data[seeded_below(&seed, text.length)] =
				"\n\r\t -9#\033"[seeded_below(&seed, 9)];
		if (round % 4 == 1)
			strbuf_truncate(&text, seeded_below(&seed, text.length));

		struct apitrace_scan_options options = {
			.threads = 1 + seeded_below(&seed, 5),
			.chunk_bytes = 30 + seeded_below(&seed, round % 5 ? 5000 : 100),
			.tokenizer = apitrace_tokenizer_at(seeded_below(&seed, tokenizers)),
		};
		AUTO_FREE char *expected = describe(&text, false, plainest);
		AUTO_FREE char *got = describe(&text, round % 2, options);
		assert_string_equal(got, expected);
	}
}

/* Mostly 0 or close to @near, as in a real profile, but at times at an edge of the storage. */
static int64_t odd_value(uint64_t *seed, int64_t near)
{
	static const int64_t steps[] = { -2, -1, 0, 1, INT32_MAX, INT32_MIN, INT64_C(1) << 40 };
	switch (seeded_below(seed, 4)) {
	case 0:
		return MAX(near + steps[seeded_below(seed, ARRAY_SIZE(steps))], 0);
	case 1:
		return near + (int64_t)seeded_below(seed, 1000);
	default:
		return 0;
	}
}

TEST(every_value_reads_back_as_it_was_printed)
{
	static struct apitrace_row rows[3000];
	uint64_t seed = 2;
	STRBUF(text);
	strbuf_adds(&text, HEADER);
	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		/* Each column has its first value late, and some groups are all draws. */
		struct apitrace_row *row = &rows[i];
		row->program = i > 100 ? seeded_below(&seed, 3) : 0;
		row->pixels = i > 200 ? odd_value(&seed, 0) - 1 : 0;
		row->cpu_start = i > 300 ? odd_value(&seed, INT64_C(5000000000)) : 0;
		row->cpu_ns = i > 300 ? odd_value(&seed, 0) : 0;
		row->gpu_start = i > 400 ? odd_value(&seed, 7) + (i > 2000) : 0;
		row->gpu_ns = i > 400 ? odd_value(&seed, 0) * (i % 5 ? 1 : -1) : 0;
		strbuf_addf(&text,
			    "call %zu %" PRId64 " %" PRId64 " %" PRId64 " %" PRId64
			    " 0 0 0 0 %" PRId64 " %u a\n%s",
			    i, row->gpu_start, row->gpu_ns, row->cpu_start, row->cpu_ns,
			    row->pixels, row->program, i % 37 ? "" : "frame_end\n");
	}
	AUTO(apitrace_profile) *profile = load_text(strbuf_text(&text));
	assert_int_equal(profile->facts.rows, ARRAY_SIZE(rows));
	for (size_t i = 0; i < ARRAY_SIZE(rows); i++)
		assert_int_equal(apitrace_gpu_ns(profile, i), MAX(rows[i].gpu_ns, 0));

	apitrace_keep_implausible(profile, true);
	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		assert_int_equal(apitrace_program(profile, i), rows[i].program);
		assert_int_equal(apitrace_pixels(profile, i), rows[i].pixels);
		assert_int_equal(apitrace_cpu_start(profile, i), rows[i].cpu_start);
		assert_int_equal(apitrace_cpu_ns(profile, i), rows[i].cpu_ns);
		assert_int_equal(apitrace_gpu_start(profile, i), rows[i].gpu_start);
		assert_int_equal(apitrace_gpu_ns(profile, i), rows[i].gpu_ns);
		size_t begin = i - seeded_below(&seed, MIN(i, 100) + 1);
		int64_t sum_ns = 0;
		for (size_t row = begin; row < i; row++)
			sum_ns += rows[row].gpu_ns;
		assert_int_equal(apitrace_gpu_sum(profile, begin, i), sum_ns);
	}
}

TEST(a_stretch_of_rows_has_the_sum_and_the_end_of_its_calls)
{
	static struct {
		int64_t start_ns, ns;
	} calls[4000];
	/* Stretches of ordinary calls, which take the quick way, from each of these. */
	static const int64_t origins[] = { 1, 70000, INT64_C(1) << 40, -500000,
					   INT64_MAX - 900000 };
	uint64_t seed = 3;
	STRBUF(text);
	strbuf_adds(&text, HEADER);
	for (size_t i = 0; i < ARRAY_SIZE(calls); i++) {
		int64_t start_ns = origins[i / 800] + (int64_t)(i % 800) * 1000;
		bool odd = !seeded_below(&seed, 150), timed = seeded_below(&seed, 8);
		calls[i].start_ns = odd	    ? odd_value(&seed, MIN(start_ns, INT64_MAX / 2))
				    : timed ? start_ns
					    : 0;
		calls[i].ns = odd ? odd_value(&seed, 0) : (int64_t)seeded_below(&seed, 200000);
		strbuf_addf(&text, "call %zu 0 0 %" PRId64 " %" PRId64 " 0 0 0 0 0 0 a\n", i,
			    calls[i].start_ns, calls[i].ns);
	}
	AUTO(apitrace_profile) *profile = load_text(strbuf_text(&text));
	for (size_t end = 0; end <= ARRAY_SIZE(calls); end++) {
		size_t begin = end - seeded_below(&seed, MIN(end, 150) + 1);
		int64_t sum_ns = 0, latest_ns = 0;
		for (size_t row = begin; row < end; row++) {
			int64_t start_ns = calls[row].start_ns, ns = calls[row].ns;
			sum_ns += ns;
			if (start_ns && (ns <= 0 || start_ns <= INT64_MAX - ns))
				latest_ns = MAX(latest_ns, start_ns + ns);
		}
		assert_int_equal(apitrace_cpu_sum(profile, begin, end), sum_ns);
		assert_int_equal(apitrace_cpu_end(profile, begin, end), latest_ns);
	}
}

TEST(implausible_gpu_times_can_be_put_back)
{
	AUTO(apitrace_profile) *profile = load_text(HEADER "call 1 5 2000000000 0 0 0 0 0 0 0 0 a\n"
							   "call 2 6 9000000000 0 0 0 0 0 0 0 0 a\n"
							   "call 3 7 -1 0 0 0 0 0 0 0 0 a\n"
							   "frame_end\n" RENDERED);
	assert_int_equal(profile->implausible_count, 2);
	assert_false(profile->has_cpu);
	for (int keep = 0; keep < 4; keep++) {
		assert_int_equal(apitrace_gpu_ns(profile, 0), 2000000000);
		assert_int_equal(apitrace_gpu_ns(profile, 1), keep % 2 ? 9000000000 : 0);
		assert_int_equal(apitrace_gpu_ns(profile, 2), keep % 2 ? -1 : 0);
		assert_int_equal(apitrace_has_gpu(profile, 2), keep % 2);
		apitrace_keep_implausible(profile, keep % 2 == 0);
	}
}

TEST(a_late_start_or_a_pass_lengthens_the_run)
{
	AUTO(apitrace_profile) *late = load_text(
		HEADER "call 1 5 3000000000 3000000000 1 0 0 0 0 0 0 a\nframe_end\n" RENDERED);
	assert_int_equal(late->implausible_count, 0);
	AUTO(apitrace_profile) *passes = load_text(
		HEADER
		"call 1 5 3000000000 7 1 0 0 0 0 0 0 a\nframe_end\n" RENDERED APITRACE_TRAILER_MARK
		"\nPASS: cpu 1 s: x\nPASS: gpu 3.5 s: y\n");
	assert_int_equal(passes->implausible_count, 0);
	assert_true(passes->facts.separate_passes);
	assert_string_equal(apitrace_trailer_value(&passes->facts, "PASS"), "cpu 1 s: x");
}

TEST(the_header_gives_the_order)
{
	AUTO(apitrace_profile) *profile = load_text(
		"# call no cpu_start cpu_dura gpu_start gpu_dura vsize_start vsize_dura rss_start rss_dura pixels program name\n"
		"call 1 2 3 4 5 6 7 8 -9 10 11 a\nframe_end\nrendering_finished 77\n"
		"#\tcall no\tprogram\tname\tCPU Duration\ncall\t1\t0\tsame\t5\nframe_end\n\n" RENDERED
		"#\tcall no\tprogram\tname\tCycles\tCPU Duration\tGPU Duration\ncall\t2\t3\tb\t1.5\t-\t#ERR4\n");
	assert_int_equal(profile->facts.rows, 2);
	assert_int_equal(profile->facts.frames, 1);
	assert_int_equal(apitrace_cpu_ns(profile, 0), 3);
	assert_int_equal(apitrace_gpu_ns(profile, 0), 5);
	assert_int_equal(apitrace_pixels(profile, 0), 10);
	assert_int_equal(apitrace_program(profile, 0), 11);
	assert_int_equal(apitrace_frame_finished(profile, 0), 77);
	assert_string_equal(apitrace_name(profile, 1), "b");
	assert_false(apitrace_has_cpu(profile, 1));
}

TEST(an_overview_reports_a_failed_run)
{
	AUTO_FREE char *path = sample_path("es2.gpu-refused.txt");
	CLEANUP(apitrace_facts_deinit) struct apitrace_facts facts = { 0 };
	assert_ok(apitrace_overview(path, NULL, &facts));
	assert_false(facts.complete);
	assert_non_null(strstr(facts.error_line, "cannot profile"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_way_of_reading_gives_the_same_tables),
		cmocka_unit_test(every_value_reads_back_as_it_was_printed),
		cmocka_unit_test(a_stretch_of_rows_has_the_sum_and_the_end_of_its_calls),
		cmocka_unit_test(implausible_gpu_times_can_be_put_back),
		cmocka_unit_test(a_late_start_or_a_pass_lengthens_the_run),
		cmocka_unit_test(the_header_gives_the_order),
		cmocka_unit_test(an_overview_reports_a_failed_run),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
