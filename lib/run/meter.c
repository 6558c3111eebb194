#include "run/meter.h"

#include "base/log.h"
#include "base/path.h"
#include "base/programs.h"
#include "base/shell.h"
#include "base/text.h"

/* Installed; in a checkout; in a build that is apart from the ordinary one. */
static const char *const places[] = { "meter", "../build/meter", "../meter" };

/* From what uname calls it, to what compilers do. */
static const char *processor_of(const char *machine)
{
	if (text_after(machine, "armv"))
		return "arm";
	return !strcmp(machine, "arm64") ? "aarch64" : machine;
}

static char *find_build(const char *machine)
{
	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		AUTO_FREE char *dir = programs_path(places[i]);
		AUTO_FREE char *path = path_join(dir, processor_of(machine));
		if (path_exists(path) && !path_is_dir(path))
			return TAKE(path);
	}
	return NULL;
}

static struct error *try_out(struct lease *lease, const char *path)
{
	STRBUF(script);
	lease_begin_kept_script(lease, &script);
	shell_assign(&script, "meter", path);
	strbuf_adds(&script, "\"$meter\" 2>/dev/null || { echo \"status $?\"; rm -f \"$meter\"; }");
	STRBUF(answer);
	TRY(lease_run(lease, script.data, &answer));
	int64_t status;
	if (!answer_int(&answer, "status", &status))
		return NULL;
	return error_new(
		"the meter does not run in %s (exit status %d). If that is mounted noexec, choose another -target-dir",
		lease->trace_dir, (int)status);
}

static struct error *send_to(struct lease *lease, const char *path)
{
	STRBUF(answer);
	TRY(lease_run(lease, "echo \"machine $(uname -m)\"", &answer));
	AUTO_FREE char *machine = answer_text(&answer, "machine");
	AUTO_FREE char *build = find_build(path_base(text_or(machine, "unknown")));
	if (!build)
		return error_new("the meter was not built for its processor, %s",
				 text_or(machine, "which is unknown"));
	AUTO(payload) *payload = NULL;
	TRY(payload_open(build, &payload));
	TRY(upload_run(lease, &(struct upload){ payload, path, .is_quiet = true }));
	return try_out(lease, path);
}

static bool is_wanted(const struct testbed *testbed, const struct runner *runner)
{
	return !testbed->shell_times && !testbed->profiler->only_collects &&
	       !strcmp(runner->figure.metric, ELAPSED_METRIC);
}

char *meter_path(const struct testbed *testbed)
{
	return path_join(testbed->lease->work_dir, "meter");
}

struct error *meter_send(struct testbed *testbed)
{
	AUTO_FREE char *path = meter_path(testbed);
	if (testbed->meter_generation != testbed->lease->generation)
		TRY(send_to(testbed->lease, path));
	testbed->meter_generation = testbed->lease->generation;
	return NULL;
}

struct error *meter_provide(struct testbed *testbed, const struct runner *runner)
{
	if (!is_wanted(testbed, runner))
		return NULL;
	AUTO(error) *err = meter_send(testbed);
	/* Once it has timed runs, the shell's times would spoil them. */
	if (err && (err->kind != ERROR_FAILURE || testbed->meter))
		return TAKE(err);
	if (err) {
		log_note("%s: timing by the shell, which is less exact: %s", testbed->lease->name,
			 err->message);
		testbed->shell_times = true;
		return NULL;
	}
	free(testbed->meter);
	testbed->meter = meter_path(testbed);
	return NULL;
}

struct meter_attempt {
	struct testbed *testbed;
	const struct runner *runner;
};

static struct error *try_provide(void *context)
{
	const struct meter_attempt *attempt = context;
	return meter_provide(attempt->testbed, attempt->runner);
}

void meter_agree(struct testbed *const *testbeds, size_t count, const struct runner *runner)
{
	bool shell_times = false;
	for (size_t i = 0; i < count && count > 1 && !shell_times; i++) {
		struct meter_attempt attempt = { testbeds[i], runner };
		/* A failure shows again in the board's first run, which reports it. */
		if (!testbeds[i]->lease->lost && is_wanted(testbeds[i], runner))
			error_destroy(lease_persist(testbeds[i]->lease, try_provide, &attempt));
		shell_times = testbeds[i]->shell_times;
	}
	for (size_t i = 0; i < count; i++)
		testbeds[i]->shell_times |= shell_times;
}
