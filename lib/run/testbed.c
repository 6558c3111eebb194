#include "run/testbed.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "base/log.h"
#include "base/path.h"
#include "base/shell.h"
#include "base/text.h"
#include "config/defaults.h"
#include "run/collector.h"
#include "run/sent_files.h"

int64_t testbed_timeout_ns(const struct testbed *testbed)
{
	const struct profiler_config *profiler = testbed->profiler;
	int64_t default_s = DEFAULT_TIMEOUT_S + (int64_t)profiler->duration_s;
	return (profiler->timeout_s ? profiler->timeout_s : default_s) * NS_PER_S;
}

static struct error *add_tool(struct testbed *testbed, const char *local, const char *remote)
{
	struct tool *tool = ARRAY_PUSH(testbed->tools, testbed->tool_count);
	tool->path = xstrdup(remote);
	tool->upload =
		(struct upload){ .path = tool->path, .force = testbed->options.reinstall_tools };
	return payload_open(local, &tool->upload.payload);
}

char *testbed_tool_dir(const struct testbed *testbed)
{
	const struct profiler_config *profiler = testbed->profiler;
	return profiler->local_tools ? path_dir(text_or(profiler->target_tools, "")) : NULL;
}

bool testbed_uploads(const struct testbed *testbed, const char *program)
{
	for (size_t i = 0; i < testbed->tool_count; i++)
		if (!strcmp(path_base(testbed->tools[i].path), path_base(program)))
			return true;
	return false;
}

static struct error *list_tools(struct testbed *testbed)
{
	const char *local = testbed->profiler->local_tools;
	const char *remote = text_or(testbed->profiler->target_tools, "./");
	if (!local)
		return NULL;
	AUTO_FREE char *dir = testbed_tool_dir(testbed);
	if (!path_is_dir(local)) {
		AUTO_FREE char *inside = path_join(dir, path_base(local));
		return add_tool(testbed, local, text_ends_with(remote, "/") ? inside : remote);
	}
	STRLIST(names);
	TRY(path_list(local, &names));
	for (size_t i = 0; i < names.count; i++) {
		AUTO_FREE char *from = path_join(local, names.items[i]);
		AUTO_FREE char *to = path_join(dir, names.items[i]);
		if (!path_is_dir(from))
			TRY(add_tool(testbed, from, to));
	}
	return NULL;
}

static struct error *find_collectors(struct testbed *testbed)
{
	const struct strlist *names = &testbed->profiler->collect;
	for (size_t i = 0; i < names->count; i++) {
		if (strlist_has(&(struct strlist){ names->items, i }, names->items[i]))
			return error_new("collect: %s is listed twice", names->items[i]);
		TRY(collector_find(names->items[i], &testbed->collectors[i]));
	}
	if (testbed->profiler->fetch.count)
		testbed->collectors[names->count] = &fetch_collector;
	return NULL;
}

struct error *testbed_create(struct lease_owner *owner, const struct device_config *device,
			     const char *name, const struct testbed_options *options,
			     struct testbed **out)
{
	static const struct profiler_config defaults;
	AUTO(testbed) *testbed = xcalloc(1, sizeof(*testbed));
	testbed->profiler = device->profile.profiler ? device->profile.profiler : &defaults;
	testbed->control = &device->profile.control;
	testbed->options = *options;
	testbed->shell_times = !strcmp(text_or(testbed->profiler->timer, ""), TIMER_SHELL);
	TRY(find_collectors(testbed));
	TRY(error_prefix(sent_files_list(testbed), "send"));
	TRY(lease_create(owner, device, name, &testbed->lease));
	testbed->lease->lost = error_prefix(list_tools(testbed), "localProfAppPath");
	*out = TAKE(testbed);
	return NULL;
}

void testbed_destroy(struct testbed *testbed)
{
	if (!testbed)
		return;
	lease_destroy(testbed->lease);
	for (size_t i = 0; i < testbed->tool_count; i++) {
		payload_destroy(testbed->tools[i].upload.payload);
		free(testbed->tools[i].path);
	}
	free(testbed->tools);
	file_set_deinit(&testbed->sent);
	file_set_deinit(&testbed->builds.under_way);
	free(testbed->builds.items);
	free(testbed->files_dir);
	arena_deinit(&testbed->arena);
	readings_deinit(&testbed->pinned);
	strlist_deinit(&testbed->uncleaned);
	strlist_deinit(&testbed->warned_of);
	free(testbed->meter);
	free(testbed->sampler.perf_flags);
	strlist_deinit(&testbed->sampler.absent);
	free(testbed->trace_path);
	free(testbed);
}

static struct error *equip(struct testbed *testbed)
{
	for (size_t i = 0; i < testbed->tool_count; i++) {
		TRY(upload_run(testbed->lease, &testbed->tools[i].upload));
		testbed->tools[i].upload.force = false;
	}
	TRY(sent_files_upload(testbed));
	return control_pin(testbed->lease, testbed->control, &testbed->pinned);
}

struct error *testbed_prepare(struct testbed *testbed, const struct trace *trace)
{
	struct lease *lease = testbed->lease;
	if (testbed->equipped_generation != lease->generation)
		TRY(equip(testbed));
	testbed->equipped_generation = lease->generation;
	if (!trace || testbed->staged_generation == lease->generation)
		return NULL;

	if (!testbed->trace) {
		testbed->trace = trace;
		testbed->trace_path = xasprintf("%s/%s", lease->trace_dir, trace->name);
		testbed->trace_upload = (struct upload){ trace->payload, testbed->trace_path,
							 testbed->options.always_copy_traces };
	}
	TRY(upload_run(lease, &testbed->trace_upload));
	testbed->trace_upload.force = false;
	testbed->staged_generation = lease->generation;
	return NULL;
}

struct staging {
	struct testbed *testbed;
	const struct trace *trace;
};

static struct error *try_stage(void *context)
{
	const struct staging *staging = context;
	return testbed_prepare(staging->testbed, staging->trace);
}

struct error *testbed_stage(struct testbed *testbed, const struct trace *trace)
{
	struct error *err =
		lease_persist(testbed->lease, try_stage, &(struct staging){ testbed, trace });
	progress_end(testbed->lease->progress);
	return err;
}

static void write_deletion(const struct testbed *testbed, struct strbuf *script)
{
	strbuf_adds(script, "rm -f ");
	shell_add_word(script, testbed->trace_path);
	strbuf_addc(script, '\n');
}

static struct error *try_delete(void *context)
{
	const struct testbed *testbed = context;
	STRBUF(script);
	write_deletion(testbed, &script);
	return board_run(testbed->lease->board, script.data, NULL);
}

/* After Ctrl-C it falls to the watchdog, which first ends any upload or replay of the trace. */
static struct error *delete_trace(struct testbed *testbed)
{
	struct error *err = interrupt_check();
	if (!err && testbed->staged_generation)
		err = lease_persist(testbed->lease, try_delete, testbed);
	if (err && err->kind == ERROR_INTERRUPTED)
		write_deletion(testbed, &testbed->lease->release_script);
	return error_prefix(err, "deleting %s", testbed->trace_path);
}

struct error *testbed_unstage(struct testbed *testbed)
{
	bool may_be_there = testbed->staged_generation || testbed->trace_upload.lanes;
	struct error *err = NULL;
	if (may_be_there && !testbed->profiler->keep_trace_on_target &&
	    !testbed->trace_upload.is_original && !testbed->lease->lost)
		err = delete_trace(testbed);
	testbed->trace_upload = (struct upload){ 0 };
	testbed->trace = NULL;
	testbed->staged_generation = 0;
	free(TAKE(testbed->trace_path));
	return err;
}

void testbed_warn_once(struct testbed *testbed, const char *subject, const char *text)
{
	STRBUF(gist);
	strbuf_adds(&gist, subject);
	for (const char *at = text; *at; at++)
		if (*at < '0' || *at > '9')
			strbuf_addc(&gist, *at);
	if (strlist_has(&testbed->warned_of, strbuf_text(&gist)))
		return;
	strlist_add(&testbed->warned_of, strbuf_text(&gist));
	log_warning("%s: %s: %s", testbed->lease->name, subject, text);
}
