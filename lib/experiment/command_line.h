/*
 * What the command lines of profile and harvest share: a config, flags that override it on every
 * board, and operands in place of its workloads.
 */
#pragma once

#include "config/defaults.h"
#include "config/target.h"
#include "experiment/harvest.h"
#include "experiment/side_flags.h"
#include "run/collector.h"

struct command_line {
	struct harvest_options options;
	const char *config_path;
	struct target_flags target;
	const char *passes, *replayer, *display, *collect, *duration, *timeout, *trace_dir;
	const char *skip_frames, *ftrace_events, *ftrace_buffer, *gstreamer_plugin, *pid, *timer;
	const char *stack_rate;
	struct strlist env, send, fetch, symbols;
	bool stack_copies, keep_trace, verbose;

	struct side_flags sides; /* harvest's alone */

	/* profile's alone. */
	const char *out;
	bool live;
};

/* Rows for a program's table of flags. */
/* clang-format off */
#define BOARD_FLAGS(line) \
	{ "config", "FILE", "JSON config; other flags override it", .text = &(line).config_path }, \
	{ "check", NULL, "test the config and each board, and run nothing", \
	  .boolean = &(line).options.check }, \
	TARGET_FLAGS((line).target)

#define RUN_FLAGS(line) \
	{ "passes", "LIST", "any of fps,cpu,gpu (default: all three)", .text = &(line).passes, \
	  .choices = "fps cpu gpu" }, \
	{ "replayer", "PROGRAM", "instead of glretrace, eglretrace or gfxrecon-replay", .text = &(line).replayer }, \
	{ "display", "N", "X display on the board (default: its login's, else none)", \
	  .text = &(line).display }, \
	{ "env", "NAME=VALUE", "set a variable for the run; may be repeated", .list = &(line).env }, \
	{ "send", "PATH", "a file or directory for the board's [[files]]; may be repeated", \
	  .list = &(line).send }, \
	{ "fetch", "GLOB", "bring back such files as each run writes; may be repeated", \
	  .list = &(line).fetch }, \
	{ "collect", "LIST", "also record these around the run: app, frames, ftrace, gstreamer, sensors, stacks", \
	  .text = &(line).collect, .list_choices = collector_list_names }, \
	{ "duration", "SECONDS", "stop the command then; without one, just collect for so long", \
	  .text = &(line).duration }, \
	{ "pid", "PID|NAME", "collect from this running process: stacks, or our plugin's or tracer's events", \
	  .text = &(line).pid }, \
	{ "skip-frames", "N", "leave out so many leading frames as warm-up", \
	  .text = &(line).skip_frames }, \
	{ "ftrace-events", "LIST", "more kernel events, as SYSTEM:EVENT or SYSTEM", \
	  .text = &(line).ftrace_events }, \
	{ "ftrace-buffer", "KIB", "size of the kernel's buffer for each CPU (default " DEFAULT_TEXT(DEFAULT_FTRACE_BUFFER_KIB) ")", \
	  .text = &(line).ftrace_buffer }, \
	{ "gstreamer-plugin", "FILE", "send this build of the GStreamer plugin to the board", \
	  .text = &(line).gstreamer_plugin }, \
	{ "stack-rate", "HZ", "samples of stacks for each second of CPU time (default " DEFAULT_TEXT(DEFAULT_STACK_RATE_HZ) ")", \
	  .text = &(line).stack_rate }, \
	{ "stack-copies", NULL, "find callers also in code without frame pointers", \
	  .boolean = &(line).stack_copies }, \
	{ "symbols", "DIR", "unstripped binaries or debug files, to name stacks; may be repeated", \
	  .list = &(line).symbols }, \
	{ "timer", "NAME", "what times a command: auto (the meter, if it can run) or shell", \
	  .text = &(line).timer, .choices = "auto shell" }, \
	{ "timeout", "SECONDS", "for each replay or command (default " DEFAULT_TEXT(DEFAULT_TIMEOUT_S) "; negative: none)", \
	  .text = &(line).timeout }, \
	{ "target-dir", "PATH", "where traces go on the board (default /tmp/traces)", \
	  .text = &(line).trace_dir }, \
	{ "keep-trace", NULL, "leave traces on the board, to be reused", \
	  .boolean = &(line).keep_trace }, \
	{ "reinstall-tools", NULL, "upload tools even if they are there", \
	  .boolean = &(line).options.plan.reinstall_tools }, \
	{ "always-copy-traces", NULL, "upload traces even if they are there", \
	  .boolean = &(line).options.plan.always_copy_traces }, \
	{ "verbose", NULL, "show each command", .boolean = &(line).verbose }
/* clang-format on */

/* The whole of a main. @run gets the config as the command line has it, and may set the status. */
int command_line_main(const struct program *program, struct command_line *line, int argc,
		      char **argv,
		      struct error *(*run)(struct config *config, enum exit_status *status));
