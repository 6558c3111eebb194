#include "run/collectors/stacks/sampler.h"

#include "base/log.h"
#include "base/path.h"
#include "base/shell.h"
#include "base/text.h"
#include "config/defaults.h"
#include "run/collectors/process_window.h"
#include "run/meter.h"

#include <inttypes.h>

#define COPY_BYTES "16384"
#define PARANOID "kernel.perf_event_paranoid"

static const char sampler_script[] = {
#include "run/collectors/stacks/sampler.sh.inc"
};
static const char account_script[] = {
#include "run/collectors/stacks/account.sh.inc"
};

/* Those that the meter and perf each take both to try and to record. */
static void add_flags(const struct testbed *testbed, struct strlist *words)
{
	const struct profiler_config *profiler = testbed->profiler;
	strlist_add(words, "-F");
	strlist_addf(words, "%" PRId64,
		     profiler->stack_rate_hz ? profiler->stack_rate_hz : DEFAULT_STACK_RATE_HZ);
	if (!testbed->sampler.lacks_meter)
		strlist_split(words, profiler->stack_copies ? "-c " COPY_BYTES : "", " ");
	else if (profiler->stack_copies)
		strlist_split(words, "-e cpu-clock -N --call-graph dwarf," COPY_BYTES, " ");
	else
		strlist_split(words, "-e cpu-clock -N -g", " ");
}

struct error *sampler_check_answer(const struct strbuf *answer)
{
	AUTO_FREE char *why = answer_text(answer, "refused");
	if (!why)
		return NULL;
	AUTO_FREE char *reason = answer_text(answer, "reason");
	int64_t paranoid = 0, uid = 0;
	bool has_setting = answer_int(answer, "paranoid", &paranoid);
	bool was_asked = answer_int(answer, "uid", &uid);
	if (!strcmp(why, "missing"))
		return error_new(
			"the board can run neither the meter nor perf. Install perf there (in Debian, "
			"linux-perf), or build the meter for it: make METER_CROSS=COMPILER");
	if (!strcmp(why, "denied") && paranoid > 2 && uid)
		return error_new(
			"the board forbids sampling, as " PARANOID " is %" PRId64
			". As root there, run: sysctl " PARANOID
			"=1 (2 allows it too, without the kernel's time); or log in as root",
			paranoid);
	if (was_asked && !has_setting)
		return error_new("the board's kernel cannot sample: it needs CONFIG_PERF_EVENTS");
	if (was_asked && (!strcmp(why, "denied") || !strcmp(why, "unsupported")))
		return error_new(
			"the board forbids sampling (%s), though " PARANOID " is %" PRId64
			". A container needs the capability PERFMON (docker run --cap-add PERFMON); "
			"else look at seccomp and SELinux",
			text_or(reason, why), paranoid);
	return error_new("the board cannot sample: %s", text_or(reason, why));
}

static struct error *ask(struct testbed *testbed, const char *program, struct strbuf *answer)
{
	STRLIST(words);
	strlist_add(&words, program);
	add_flags(testbed, &words);
	STRBUF(script);
	lease_begin_kept_script(testbed->lease, &script);
	strbuf_addf(&script, "%sdescribe_rights\n", sampler_script);
	shell_add_words(&script, words.items, words.count);
	TRY(lease_run(testbed->lease, script.data, answer));
	TRY(sampler_check_answer(answer));
	int64_t truth;
	testbed->sampler.kernel_hidden = answer_int(answer, "kernel", &truth) && !truth;
	testbed->sampler.cannot_copy =
		testbed->profiler->stack_copies && answer_int(answer, "copies", &truth) && !truth;
	return NULL;
}

static struct error *try_perf(struct testbed *testbed)
{
	STRBUF(answer);
	TRY(ask(testbed, "try_perf", &answer));
	free(testbed->sampler.perf_flags);
	testbed->sampler.perf_flags = answer_text(&answer, "flags");
	return testbed->sampler.perf_flags ? NULL : error_new("the board's perf gave no answer");
}

static struct error *try_either(struct testbed *testbed)
{
	if (testbed->sampler.lacks_meter)
		return try_perf(testbed);
	bool had_meter = testbed->meter_generation;
	AUTO(error) *lack = meter_send(testbed);
	if (!lack) {
		AUTO_FREE char *meter = meter_path(testbed);
		STRBUF(answer);
		return ask(testbed, meter, &answer);
	}
	if (lack->kind != ERROR_FAILURE || had_meter)
		return TAKE(lack);
	testbed->sampler.lacks_meter = true;
	struct error *err = try_perf(testbed);
	if (err && err->kind == ERROR_FAILURE)
		return error_append(err, "\n  (%s)", lack->message);
	log_note("%s: sampling by the board's perf: %s", testbed->lease->name, lack->message);
	return err;
}

struct error *sampler_choose(struct testbed *testbed)
{
	if (testbed->sampler.generation != testbed->lease->generation)
		TRY(try_either(testbed));
	testbed->sampler.generation = testbed->lease->generation;
	return NULL;
}

struct error *sampler_tidy(struct lease *lease)
{
	STRBUF(script);
	lease_begin_kept_script(lease, &script);
	strbuf_adds(&script, "rm -f \"$work\"/stacks.*");
	return lease_run(lease, script.data, NULL);
}

void sampler_list_gaps(const struct testbed *testbed, struct strbuf *remark)
{
	if (testbed->sampler.kernel_hidden)
		strbuf_adds(remark,
			    "time in the kernel is hidden from this user. To see it, run as root "
			    "there: sysctl " PARANOID "=1 kernel.kptr_restrict=0");
	if (testbed->sampler.cannot_copy)
		strbuf_addf(remark, "%sstacks cannot be copied on this processor",
			    remark->length ? "; and " : "");
}

static void wrap_in_meter(struct run *run, const char *recording, const char *answer,
			  const char *pid)
{
	AUTO_FREE char *meter = meter_path(run->side->testbed);
	strlist_add(&run->wrapper, meter);
	add_flags(run->side->testbed, &run->wrapper);
	const char *const words[] = { "-p", *pid ? pid : "0", "-o", recording, "-a", answer, "--" };
	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		strlist_add(&run->wrapper, words[i]);
	run->wrapper_awaits_start = true;
}

static void wrap_in_perf(struct run *run, const char *recording, const char *answer,
			 const char *pid)
{
	strlist_split(&run->wrapper, "perf record", " ");
	add_flags(run->side->testbed, &run->wrapper);
	strlist_split(&run->wrapper, run->side->testbed->sampler.perf_flags, " ");
	if (*pid)
		strlist_addf(&run->wrapper, "--pid=%s", pid);
	const char *const words[] = {
		"-o", recording, "--", "sh", "-c", account_script, "sh", answer, pid,
	};
	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		strlist_add(&run->wrapper, words[i]);
}

struct error *sampler_wrap(struct run *run)
{
	struct testbed *testbed = run->side->testbed;
	TRY(sampler_choose(testbed));
	int64_t id = 0;
	if (testbed->profiler->pid)
		TRY(process_find(testbed->lease, testbed->profiler->pid, &id));
	AUTO_FREE char *pid = id ? xasprintf("%" PRId64, id) : xstrdup("");
	AUTO_FREE char *recording = path_join(testbed->lease->work_dir, SAMPLER_RECORDING);
	AUTO_FREE char *answer = path_join(testbed->lease->work_dir, SAMPLER_ANSWER);
	(testbed->sampler.lacks_meter ? wrap_in_perf : wrap_in_meter)(run, recording, answer, pid);
	return NULL;
}
