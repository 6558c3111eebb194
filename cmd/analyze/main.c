#include "base/flags.h"
#include "base/interrupt.h"
#include "base/text.h"
#include "console.h"
#include "console/catalogue.h"
#include "symbols/sources.h"

#include <signal.h>

struct analyze_flags {
	struct strlist commands, symbols;
	const char *script;
	const char *format;
	bool no_check;
	const char *fail_above;
};

static struct error *check_stdin_use(const struct strlist *paths,
				     const struct analyze_flags *settings, bool wants_stdin)
{
	if (!strlist_has(paths, "-"))
		return NULL;
	if (paths->count == 2 && !strcmp(paths->items[0], paths->items[1]))
		return error_of(ERROR_USAGE, "only one capture can come from standard input");
	if (wants_stdin && (settings->script || !isatty(STDOUT_FILENO)))
		return error_of(ERROR_USAGE, "standard input holds the capture, so give the "
					     "commands with -c or -script FILE");
	return NULL;
}

static struct error *parse_gate(const char *text, double *pct)
{
	if (!text)
		return NULL;
	AUTO_FREE char *number = xstrndup(text, strlen(text) - text_ends_with(text, "%"));
	if (text_to_double(number, pct) && *pct >= 0)
		return NULL;
	return error_of(ERROR_USAGE,
			"-fail-above: expected a percentage of 0 or more, found \"%s\"", text);
}

static struct error *analyze(const struct strlist *paths, const struct analyze_flags *settings,
			     struct console *console)
{
	const char *script = settings->script;
	bool wants_stdin =
		script ? !strcmp(script, "-") : !settings->commands.count && !settings->fail_above;
	double fail_above_pct = 0;
	TRY(parse_gate(settings->fail_above, &fail_above_pct));
	TRY(report_format_parse(settings->format, &console->format));
	TRY(check_stdin_use(paths, settings, wants_stdin));
	TRY(symbol_dirs_check(&settings->symbols));
	symbol_dirs_set(&settings->symbols);
	TRY(session_open(paths, &console->session));
	console->session->skip_check = settings->no_check;
	struct workspace *workspace = &console->session->workspace;
	workspace->gate.set = settings->fail_above;
	workspace->gate.fail_above_pct = fail_above_pct;
	workspace->gate.no_check = settings->no_check;

	for (size_t i = 0; i < settings->commands.count; i++)
		TRY(console_run_line(console, settings->commands.items[i]));
	if (wants_stdin && strlist_has(paths, "-")) {
		TRY(session_load(console->session));
		if (!freopen("/dev/tty", "r", stdin))
			return error_errno("cannot take commands from the terminal");
	}
	if (wants_stdin)
		TRY(console_run_stdin(console));
	else if (script)
		TRY(console_run_script(console, script));
	if (workspace->gate.set && !workspace->gate.judged) {
		workspace->finished = false; /* not even quit gets past the gate */
		TRY(console_run_line(console, "verdict"));
	}
	return session_check_read(console->session);
}

int main(int argc, char **argv)
{
	struct analyze_flags settings = { .format = "text" };
	const struct flag flags[] = {
		{ "c", "COMMAND", "run a command and exit; may be repeated",
		  .list = &settings.commands, .list_choices = catalogue_list_names },
		{ "script", "FILE", "run the commands in a file, after those of -c",
		  .text = &settings.script },
		{ "format", "FORMAT", "text (the default), csv, json or markdown",
		  .text = &settings.format, .choices = "text csv json markdown" },
		{ "fail-above", "PERCENT",
		  "give a verdict; exit 3 if it is worse than this, 4 if undecided",
		  .text = &settings.fail_above },
		{ "no-check", NULL, "compare A and B even if they are not runs of one workload",
		  .boolean = &settings.no_check },
		{ "symbols", "DIR", "look here for the binaries of a perf.data; may be repeated",
		  .list = &settings.symbols },
		{ 0 },
	};
	const struct program program = {
		.name = "analyze",
		.summary = "show where the time went in a capture, or why two differ",
		.usage = "[FLAGS] A [B]",
		.details =
			"A is a capture, a directory of runs, or a result directory of harvest.\n"
			"A and B may be compressed; - is standard input. Without -c or -script,\n"
			"commands come from a prompt or a pipe. To list them: analyze -c help A\n",
		.flags = flags,
	};
	struct operands operands;
	int status;
	if (flags_parse(&program, argc, argv, &operands, &status)) {
		interrupt_catch(SIGINT);
		struct console console = { 0 };
		status = program_finish(&program, analyze(&operands.words, &settings, &console));
		if (status == STATUS_OK && console.failed)
			status = STATUS_FAILURE;
		if (status == STATUS_OK && console.session)
			status = console.session->workspace.gate.status;
		session_destroy(console.session);
	}
	strlist_deinit(&operands.words);
	strlist_deinit(&settings.commands);
	strlist_deinit(&settings.symbols);
	return status;
}
