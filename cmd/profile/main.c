#include "base/interrupt.h"
#include "base/log.h"
#include "base/shell.h"
#include "base/text.h"
#include "config/target.h"
#include "experiment/harvest.h"

#include <signal.h>

static struct harvest_options options = { .plan = { .program = "profile", .single_board = true } };
static struct target_flags target;
static const char *config_path, *passes, *out, *replayer, *display, *trace_dir, *collect, *timeout;
static const char *duration, *ftrace_events, *ftrace_buffer, *gstreamer_plugin;
static struct strlist env;
static bool keep_trace, live, verbose;

static const struct flag flags[] = {
	{ "config", "FILE", "JSON config; other flags override it", .text = &config_path },
	TARGET_FLAGS(target),
	{ "passes", "LIST", "any of fps,cpu,gpu (default: all three)", .text = &passes },
	{ "out", "DIR", "where results go (default: here)", .text = &out },
	{ "replayer", "PROGRAM", "instead of glretrace or eglretrace", .text = &replayer },
	{ "display", "N", "X display on the board (default: its login's, else none)",
	  .text = &display },
	{ "env", "NAME=VALUE", "set a variable for the run; may be repeated", .list = &env },
	{ "collect", "LIST", "also record these around the run: app, ftrace, gstreamer, sensors",
	  .text = &collect },
	{ "duration", "SECONDS", "stop the command then; without one, just collect for so long",
	  .text = &duration },
	{ "ftrace-events", "LIST", "more kernel events, as SYSTEM:EVENT or SYSTEM",
	  .text = &ftrace_events },
	{ "ftrace-buffer", "KIB", "size of the kernel's buffer for each CPU (default 8000)",
	  .text = &ftrace_buffer },
	{ "gstreamer-plugin", "FILE", "send this build of the GStreamer plugin to the board",
	  .text = &gstreamer_plugin },
	{ "live", NULL, "with -collect gstreamer: show the busiest elements each second",
	  .boolean = &live },
	{ "timeout", "SECONDS", "for each replay (default 900; negative: none)", .text = &timeout },
	{ "target-dir", "DIR", "where traces go on the board (default /tmp/traces)",
	  .text = &trace_dir },
	{ "keep-trace", NULL, "leave traces on the board, to be reused", .boolean = &keep_trace },
	{ "reinstall-tools", NULL, "upload tools even if they are there",
	  .boolean = &options.plan.reinstall_tools },
	{ "always-copy-traces", NULL, "upload traces even if they are there",
	  .boolean = &options.plan.always_copy_traces },
	{ "check", NULL, "test the config and the board, and replay nothing",
	  .boolean = &options.check },
	{ "verbose", NULL, "show each command", .boolean = &verbose },
	{ 0 },
};

static const struct program program = {
	.name = "profile",
	.summary = "replay traces on one board, and bring the profiles back",
	.usage = "-target BOARD [FLAG]... TRACE...\n"
		 "-target BOARD [FLAG]... -- COMMAND...\n"
		 "-config FILE [FLAG]... [TRACE]...",
	.details =
		"Each profile is announced on stdout as OutProfile=PATH, any other file as OutFile=PATH.\n"
		"BOARDPROF_PASSWORD may hold a password, and BOARDPROF_PASSPHRASE a key's passphrase.\n\n"
		"Example: profile -target pi@board.local -passes fps,cpu -out results game.trace\n",
	.flags = flags,
};

/* Words after "--" are a command, except where that is how a trace with a leading dash is given. */
static bool names_command(const struct operands *operands)
{
	const char *first = operands->words.items[0];
	return !operands->before_dashes && *first != '-' && !strstr(first, ".trace");
}

static void take_operands(const struct operands *operands, struct config *config)
{
	const struct strlist *words = &operands->words;
	struct profiler_config *profiler = config->top.profile.profiler;
	if (!words->count && duration) {
		profiler->traces = (struct strlist){ 0 };
		profiler->workload_command =
			arena_printf(&config->arena, "sleep %.7g", profiler->duration_s);
		profiler->duration_s = 0;
	}
	if (!words->count)
		return;
	profiler->traces = (struct strlist){ 0 };
	profiler->local_trace_dir = NULL;
	if (names_command(operands)) {
		STRBUF(line);
		shell_add_words(&line, words->items, words->count);
		profiler->workload_command = arena_strdup(&config->arena, line.data);
		return;
	}
	for (size_t i = 0; i < words->count; i++)
		config_list_add(config, &profiler->traces, words->items[i]);
}

static struct error *apply_flags(struct config *config)
{
	const struct key_flag keys[] = {
		{ "-passes", "passes", passes },
		{ "-out", "localProfileDir", out },
		{ "-replayer", "replayer", replayer },
		{ "-display", "targetDisplay", display },
		{ "-collect", "collect", collect },
		{ "-duration", "duration", duration },
		{ "-ftrace-events", "ftraceEvents", ftrace_events },
		{ "-ftrace-buffer", "ftraceBufferKiB", ftrace_buffer },
		{ "-gstreamer-plugin", "gstreamerPlugin", gstreamer_plugin },
		{ "-timeout", "timeout", timeout },
		{ "-target-dir", "targetTraceDir", trace_dir },
	};
	struct profiler_config **slot = &config->top.profile.profiler;
	if (!*slot) {
		*slot = arena_alloc(&config->arena, sizeof(**slot));
		(*slot)->name_suffix = ".prof";
	}
	TRY(key_flags_apply(config, "profilerConfig", keys, ARRAY_SIZE(keys)));
	(*slot)->keep_trace_on_target |= keep_trace;
	(*slot)->live = live;
	if (live && !strlist_has(&(*slot)->collect, "gstreamer"))
		return error_of(ERROR_USAGE, "-live needs -collect gstreamer");
	TRY(shell_check_assignments("-env", &env));
	for (size_t i = 0; i < env.count; i++)
		config_list_add(config, &(*slot)->env, env.items[i]);
	return target_flags_apply(&target, config);
}

static struct error *run(const struct operands *operands, enum exit_status *status)
{
	if (!config_path && !target.target)
		return error_of(ERROR_USAGE, "expected -target BOARD or -config FILE");
	if (!config_path && !operands->words.count && !options.check && !duration)
		return error_of(ERROR_USAGE, "expected a trace, a command after --, or -duration");
	AUTO(config) *config = config_create();
	if (config_path)
		TRY(config_load(config, config_path));
	TRY(apply_flags(config));
	take_operands(operands, config);

	options.plan.may_be_empty = options.check && !config_path;
	log_set_verbose(verbose);
	signal(SIGPIPE, SIG_IGN);
	interrupt_catch_all();
	return harvest_run(config, &options, status);
}

int main(int argc, char **argv)
{
	struct operands operands;
	int status;
	if (flags_parse(&program, argc, argv, &operands, &status)) {
		enum exit_status outcome = STATUS_OK;
		status = program_finish(&program, run(&operands, &outcome));
		status = status ? status : (int)outcome;
	}
	strlist_deinit(&operands.words);
	strlist_deinit(&env);
	return status;
}
