/* The stacks collector: samples on the board, and names the samples here while that is at hand. */
#include "run/collector.h"

#include "base/clock.h"
#include "base/text.h"
#include "formats/perf_data/perf_data.h"
#include "formats/stacks_file/write.h"
#include "io/textfile.h"
#include "run/collectors/stacks/board_files.h"
#include "run/collectors/stacks/sampler.h"

#include <inttypes.h>

#define NAME "stacks"
#define RECORDING_SUFFIX ".perf.data"
#define RECORDING_TITLE "the recording"

/* The kernel's account has steps of 10 ms, and tells user from system time by coarser samples. */
#define ACCOUNT_SLACK_NS (50 * NS_PER_MS)
#define LEAST_COVERED 0.85
#define MOST_LOST 0.01

static struct error *require(struct testbed *testbed, struct strbuf *remark)
{
	TRY(sampler_choose(testbed));
	sampler_list_gaps(testbed, remark);
	return NULL;
}

static struct error *start(struct run *run)
{
	TRY(sampler_wrap(run));
	STRBUF(remark);
	sampler_list_gaps(run->side->testbed, &remark);
	if (remark.length)
		testbed_warn_once(run->side->testbed, NAME, remark.data);
	return NULL;
}

/* The recording is kept, for perf and for symbols that are found later; but not with copies, which
 * are large, and hold the workload's memory. */
static struct error *stop(struct run *run)
{
	bool is_kept = !run->side->testbed->profiler->stack_copies;
	TRY(run_expect_file(run, SAMPLER_ANSWER, SAMPLER_ANSWER, ARTIFACT_SCRATCH));
	return run_expect_file(run, SAMPLER_RECORDING, RECORDING_SUFFIX,
			       is_kept ? ARTIFACT_ATTACHMENT : ARTIFACT_SCRATCH);
}

static int64_t number_of(const struct strbuf *answer, const char *key)
{
	int64_t number = 0;
	return answer_int(answer, key, &number) ? MAX(number, 0) : 0;
}

static void add_facts(const struct run *run, const struct strbuf *answer, struct stack_facts *facts)
{
	facts->user_ns = number_of(answer, "user_ns");
	facts->system_ns = number_of(answer, "system_ns");
	facts->elapsed_ns = number_of(answer, "elapsed_ns");
	facts->frames = (int64_t)run->frames;
	facts->fixed_duration = run->was_stopped || run->side->testbed->profiler->only_collects;
	facts->lost = MAX(facts->lost, number_of(answer, "unwritten"));
}

/* Samples can go missing without a word, so their sum is held against the kernel's own account. */
static void flag_gaps(const struct stacks *stacks, const struct strbuf *answer,
		      struct strlist *flags)
{
	const struct stack_facts *facts = &stacks->facts;
	int64_t cpu_ns = facts->user_ns + (facts->kernel_hidden ? 0 : facts->system_ns);
	double taken = (double)(stacks->samples + facts->lost);
	if (number_of(answer, "unwritten"))
		strlist_addf(flags,
			     NAME ": %" PRId64 " of %.0f samples did not fit the board's disk; "
				  "choose another -target-dir, or a lower -stack-rate",
			     facts->lost, taken);
	else if ((double)facts->lost > MOST_LOST * taken)
		strlist_addf(flags,
			     NAME ": %" PRId64 " of %.0f samples were lost; choose a lower "
				  "-stack-rate",
			     facts->lost, taken);
	else if ((double)(stacks->weight + ACCOUNT_SLACK_NS) < LEAST_COVERED * (double)cpu_ns)
		strlist_addf(flags,
			     NAME ": the samples cover %.0f%% of the CPU time. They miss programs "
				  "that are set-user-id, as sudo is, or end within a period; and "
				  "the time in which a virtual machine is kept waiting",
			     100.0 * (double)stacks->weight / (double)cpu_ns);
	if (number_of(answer, "uncopied"))
		strlist_addf(flags,
			     NAME ": the last %" PRId64 " samples have no callers, as their copies "
				  "were too large for the board's disk; choose a lower -stack-rate",
			     number_of(answer, "uncopied"));
	if (number_of(answer, "ended"))
		strlist_add(flags, NAME ": the process ended while it was sampled");
}

static struct error *name_samples(const struct run *run, int64_t pid, struct parts *parts)
{
	struct testbed *testbed = run->side->testbed;
	struct board_files files = { run, testbed->profiler->pid ? pid : 0 };
	struct symbol_sources sources = { &testbed->profiler->symbols, board_files_fetch, &files };
	AUTO(input) *input = NULL;
	TRY(input_open_binary(run_file_path(run, RECORDING_SUFFIX), RECORDING_TITLE, &input));
	TRY(perf_data_read(input, &sources, parts));
	for (size_t i = 0; i < parts->warnings.count; i++) {
		const char *text = parts->warnings.items[i];
		testbed_warn_once(testbed, NAME,
				  text_or(text_after(text, RECORDING_TITLE ": "), text));
	}
	return NULL;
}

static struct error *store_stacks(struct run *run)
{
	AUTO_FREE char *text = NULL;
	TRY(textfile_read(run_file_path(run, SAMPLER_ANSWER), &text));
	STRBUF(answer);
	strbuf_adds(&answer, text);
	TRY(sampler_check_answer(&answer));
	PARTS(parts);
	TRY(name_samples(run, number_of(&answer, "pid"), &parts));
	add_facts(run, &answer, &parts.stacks->facts);
	flag_gaps(parts.stacks, &answer, &run->record.flags);

	struct output *draft = NULL;
	TRY(run_open_draft(run, &draft));
	run_add_artifact(run, ARTIFACT_CAPTURE, STACKS_FILE_SUFFIX, draft);
	stacks_file_write(parts.stacks, draft);
	return output_flush(draft);
}

static struct error *try_tidy(void *context)
{
	return sampler_tidy(context);
}

static struct error *digest(struct run *run)
{
	struct lease *lease = run->side->testbed->lease;
	struct error *err = store_stacks(run);
	progress_end(lease->progress);
	if (err && err->kind == ERROR_INTERRUPTED)
		return err;
	return error_first(err, lease_persist(lease, try_tidy, lease));
}

const struct collector stacks_collector = {
	.name = NAME,
	.cost = COST_HEAVY,
	.require = require,
	.start = start,
	.stop = stop,
	.digest = digest,
};
