#include "experiment/command_line.h"

#include "base/interrupt.h"
#include "base/log.h"
#include "base/path.h"
#include "base/shell.h"
#include "base/text.h"
#include "symbols/sources.h"

#include <signal.h>

#define UNTIL_CTRL_C_S 999999

/* Words after "--" are a command, except where that is how a trace with a leading dash is given. */
static bool names_command(const struct operands *operands)
{
	const char *first = operands->words.items[0];
	return !operands->before_dashes && *first != '-' && !trace_entry_is_named_as_one(first);
}

static struct error *check_usage(const struct command_line *line, const struct operands *operands)
{
	const char *first = operands->before_dashes ? operands->words.items[0] : "";
	if (text_ends_with(first, ".json"))
		return error_of(ERROR_USAGE, "%s is no trace; did you mean -config %s?", first,
				first);
	if (line->config_path)
		return NULL;
	if (!line->target.target)
		return error_of(
			ERROR_USAGE,
			"expected -target BOARD or -config FILE; -target local is this machine");
	if (line->pid)
		return NULL;
	if (!operands->words.count && !line->options.check && !line->sides.variants.count &&
	    !line->duration)
		return error_of(ERROR_USAGE, "expected a trace, a command after --, or -duration");
	if (!operands->words.count && line->duration && !line->collect &&
	    !line->sides.variants.count)
		return error_of(ERROR_USAGE,
				"-duration needs a command after --, or something to -collect");
	return NULL;
}

static struct error *check_collectors(const char *list)
{
	STRLIST(names);
	strlist_split(&names, text_or(list, ""), ", ");
	for (size_t i = 0; i < names.count; i++) {
		const struct collector *collector;
		AUTO(error) *err = collector_find(names.items[i], &collector);
		if (err)
			return error_of(ERROR_USAGE, "-%s", err->message);
	}
	return NULL;
}

static struct error *override_stacks(const struct command_line *line, struct config *config,
				     struct profiler_config *profiler)
{
	const char *flag = line->stack_copies	 ? "-stack-copies"
			   : line->stack_rate	 ? "-stack-rate"
			   : line->symbols.count ? "-symbols"
						 : NULL;
	if (!strlist_has(&profiler->collect, "stacks"))
		return flag ? error_of(ERROR_USAGE, "%s needs -collect stacks", flag) : NULL;
	profiler->stack_copies |= line->stack_copies;
	for (size_t i = 0; i < line->symbols.count; i++) {
		AUTO_FREE char *path = path_expand_home(line->symbols.items[i]);
		config_list_add(config, &profiler->symbols, path);
	}
	return symbol_dirs_check(&profiler->symbols);
}

static struct error *override_device(const struct command_line *line, struct config *config,
				     struct device_config *device)
{
	const struct key_flag keys[] = {
		{ "-passes", "passes", line->passes },
		{ "-out", "localProfileDir", line->out },
		{ "-replayer", "replayer", line->replayer },
		{ "-display", "targetDisplay", line->display },
		{ "-collect", "collect", line->collect },
		{ "-duration", "duration", line->duration },
		{ "-pid", "pid", line->pid },
		{ "-skip-frames", "skipFrames", line->skip_frames },
		{ "-ftrace-events", "ftraceEvents", line->ftrace_events },
		{ "-ftrace-buffer", "ftraceBufferKiB", line->ftrace_buffer },
		{ "-gstreamer-plugin", "gstreamerPlugin", line->gstreamer_plugin },
		{ "-stack-rate", "stackRate", line->stack_rate },
		{ "-timer", "timer", line->timer },
		{ "-timeout", "timeout", line->timeout },
		{ "-target-dir", "targetTraceDir", line->trace_dir },
	};
	if (!device->profile.profiler) {
		device->profile.profiler =
			arena_alloc(&config->arena, sizeof(struct profiler_config));
		device->profile.profiler->name_suffix = ".prof";
	}
	TRY(key_flags_apply(config, device, "profilerConfig", keys, ARRAY_SIZE(keys)));
	struct profiler_config *profiler = device->profile.profiler;
	profiler->keep_trace_on_target |= line->keep_trace;
	profiler->live = line->live;
	TRY(override_stacks(line, config, profiler));
	if (profiler->pid && !strlist_has(&profiler->collect, "gstreamer") &&
	    !strlist_has(&profiler->collect, "stacks") && !strlist_has(&profiler->collect, "app")) {
		profiler->collects_any = true;
		config_list_add(config, &profiler->collect, "app");
		config_list_add(config, &profiler->collect, "gstreamer");
	}
	if (line->live && !strlist_has(&profiler->collect, "gstreamer"))
		return error_of(ERROR_USAGE, "-live needs -collect gstreamer");
	for (size_t i = 0; i < line->env.count; i++)
		config_list_add(config, &profiler->env, line->env.items[i]);
	for (size_t i = 0; i < line->send.count; i++) {
		AUTO_FREE char *path = path_expand_home(line->send.items[i]);
		config_list_add(config, &profiler->send, path);
	}
	for (size_t i = 0; i < line->fetch.count; i++)
		config_list_add(config, &profiler->fetch, line->fetch.items[i]);
	return target_flags_apply(&line->target, config, device);
}

/* Without a board in harvest's config, -target makes one. Returns how many there are. */
static size_t list_devices(const struct command_line *line, struct config *config,
			   struct device_config *devices[CONFIG_MAX_DEVICES])
{
	if (line->options.plan.single_board) {
		devices[0] = &config->top;
		return 1;
	}
	size_t count = 0;
	for (size_t i = 0; i < CONFIG_MAX_DEVICES; i++)
		if (config->devices[i])
			devices[count++] = config->devices[i];
	if (!count && line->target.target)
		devices[count++] = config->devices[0] = &config->top;
	return count;
}

/* profile's workloads are its board's; from here on, both programs' are the harvest's. */
static void take_own_traces(struct config *config)
{
	const struct profiler_config *profiler = config->top.profile.profiler;
	config->harvest = (struct harvest_config){ 0 };
	for (size_t i = 0; i < profiler->traces.count; i++) {
		const char *entry = profiler->traces.items[i];
		AUTO_FREE char *path =
			path_join(strstr(entry, "://") ? NULL : profiler->local_trace_dir, entry);
		config_list_add(config, &config->harvest.traces, path);
	}
}

static void take_operands(const struct operands *operands, struct config *config)
{
	const struct strlist *words = &operands->words;
	struct harvest_config *settings = &config->harvest;
	settings->traces = (struct strlist){ 0 };
	settings->command = NULL;
	if (names_command(operands)) {
		STRBUF(command);
		shell_add_words(&command, words->items, words->count);
		settings->command = arena_strdup(&config->arena, command.data);
		return;
	}
	for (size_t i = 0; i < words->count; i++)
		config_list_add(config, &settings->traces, words->items[i]);
}

static struct error *just_collect(struct config *config, struct device_config **devices,
				  size_t count)
{
	const struct profiler_config *first = devices[0]->profile.profiler;
	if (first->pid && !first->duration_s && !first->live)
		return error_of(ERROR_USAGE, "-pid needs -duration, -live, or a command after --");
	if (!first->pid && strlist_has(&first->collect, "stacks"))
		return error_of(ERROR_USAGE,
				"-collect stacks needs a trace, a command after --, or -pid");
	config->harvest.traces = (struct strlist){ 0 };
	config->harvest.command =
		arena_printf(&config->arena, "sleep %.7g",
			     first->duration_s || !first->pid ? first->duration_s : UNTIL_CTRL_C_S);
	for (size_t i = 0; i < count; i++) {
		struct profiler_config *profiler = devices[i]->profile.profiler;
		profiler->timeout_s = profiler->timeout_s ? profiler->timeout_s : -1;
		profiler->duration_s = 0;
		profiler->only_collects = true;
	}
	return NULL;
}

static struct error *configure(struct command_line *line, const struct operands *operands,
			       struct config *config)
{
	TRY(check_usage(line, operands));
	TRY(check_collectors(line->collect));
	TRY(shell_check_assignments("-env", &line->env));
	if (line->config_path)
		TRY(config_load(config, line->config_path));
	struct device_config *devices[CONFIG_MAX_DEVICES];
	size_t count = list_devices(line, config, devices);
	if (count > 1 && line->target.target)
		return error_of(ERROR_USAGE, "-target names one board, and %s has %zu",
				line->config_path, count);
	for (size_t i = 0; i < count; i++)
		TRY(override_device(line, config, devices[i]));

	if (line->options.plan.single_board)
		take_own_traces(config);
	TRY(side_flags_apply(&line->sides, config));
	if (operands->words.count)
		take_operands(operands, config);
	else if (count && !config->harvest.command &&
		 !plan_runs_commands_of_variants(&config->harvest) &&
		 (line->duration || (devices[0]->profile.profiler->pid &&
				     !config->harvest.traces.count && !line->options.check)))
		TRY(just_collect(config, devices, count));
	line->options.plan.may_be_empty = line->options.check && !line->config_path;
	return NULL;
}

int command_line_main(const struct program *program, struct command_line *line, int argc,
		      char **argv,
		      struct error *(*run)(struct config *config, enum exit_status *status))
{
	struct operands operands;
	int status;
	if (flags_parse(program, argc, argv, &operands, &status)) {
		AUTO(config) *config = config_create();
		enum exit_status outcome = STATUS_OK;
		struct error *err = configure(line, &operands, config);
		log_set_verbose(line->verbose);
		signal(SIGPIPE, SIG_IGN);
		interrupt_catch_all();
		status = program_finish(program, err ? err : run(config, &outcome));
		status = status ? status : (int)outcome;
	}
	strlist_deinit(&operands.words);
	strlist_deinit(&line->env);
	strlist_deinit(&line->send);
	strlist_deinit(&line->fetch);
	strlist_deinit(&line->symbols);
	side_flags_deinit(&line->sides);
	return status;
}
