#include "console.h"

#include "base/interrupt.h"
#include "base/log.h"
#include "base/text.h"
#include "console/words.h"
#include "io/textfile.h"
#include "prompt.h"

#include <sys/stat.h>

#define MAX_LINE_BYTES 65536

static struct error *show(const struct console *console, const char *command,
			  const struct report *report)
{
	struct render_options options = render_options_for(stdout, console->format);
	options.command = command;
	struct error *err = report_render(report, &options, stdout);
	/* Ctrl-C may have broken a write, which is no fault of the stream. */
	if (err && err->kind == ERROR_INTERRUPTED)
		clearerr(stdout);
	return err;
}

/* With @answer_failure, a command that fails still gets its line of JSON, with the error as its
 * note, so that a program at the other end of two pipes stays in step. */
static struct error *run_line(struct console *console, const char *line, bool answer_failure)
{
	STRLIST(words);
	char quote = words_split(line, &words).open_quote;
	if (!words.count || console->session->workspace.finished)
		return NULL;
	AUTO(report) *report = report_create();
	bool was_loaded = console->session->loaded;
	struct error *err = quote ? error_new("the quote %c is not closed", quote)
				  : session_run(console->session, &words, report);
	/* A program that reads JSON may never look at stderr. */
	if (console->format == REPORT_JSON && !was_loaded)
		session_add_warnings(console->session, report);
	if (!err)
		return show(console, words.items[0], report);
	if (answer_failure && console->format == REPORT_JSON && !console->session->broken) {
		AUTO(report) *answer = report_create();
		report_note(answer, "Error: %s", err->message);
		err = error_first(err, show(console, words.items[0], answer));
	}
	return err;
}

struct error *console_run_line(struct console *console, const char *line)
{
	return run_line(console, line, false);
}

/* Cuts the next line from *@rest, however it ends. */
static char *take_line(char **rest)
{
	char *line = *rest, *end = line + strcspn(line, "\r\n");
	*rest = end + (text_after(end, "\r\n") ? 2 : *end != 0);
	*end = 0;
	return line;
}

struct error *console_run_script(struct console *console, const char *path)
{
	AUTO_FREE char *text = NULL;
	TRY(textfile_read(path, &text));
	size_t number = 1;
	for (char *rest = text; *rest; number++) {
		struct error *err = console_run_line(console, take_line(&rest));
		if (err)
			return console->session->broken ? err
							: error_prefix(err, "%s:%zu", path, number);
	}
	return NULL;
}

static struct error *run_and_go_on(struct console *console, char *lines)
{
	while (*lines) {
		struct error *err = run_line(console, take_line(&lines), true);
		bool stopped = interrupt_count() && !console->session->workspace.interactive;
		if (err && (stopped || console->session->broken || ferror(stdout)))
			return err;
		console->failed |= log_error(err);
	}
	return NULL;
}

/* Leaves @line empty at the end of input. */
static struct error *read_piped_line(struct strbuf *line)
{
	strbuf_truncate(line, 0);
	for (int byte = 0; byte != '\n' && (byte = getchar()) != EOF;) {
		if (line->length == MAX_LINE_BYTES)
			return error_new("standard input: a command is longer than the limit of "
					 "64 KiB; to read a capture from it, name - as an operand");
		if (!byte)
			return error_new(
				"standard input does not hold commands in UTF-8; to read a "
				"capture from it, name - as an operand");
		strbuf_addc(line, (char)byte);
	}
	TRY(interrupt_check());
	strbuf_drop_front(line, text_skip_mark(strbuf_text(line)) - strbuf_text(line));
	return ferror(stdin) ? error_errno("cannot read standard input") : NULL;
}

static struct error *run_pipe(struct console *console)
{
	STRBUF(line);
	while (!console->session->workspace.finished) {
		TRY(read_piped_line(&line));
		if (!line.length)
			break;
		TRY(run_and_go_on(console, line.data));
	}
	return NULL;
}

static struct error *run_prompt(struct console *console)
{
	struct workspace *workspace = &console->session->workspace;
	workspace->interactive = true;
	AUTO(report) *greeting = report_create();
	TRY(session_greet(console->session, greeting));
	bool shared = isatty(STDOUT_FILENO) && console->format == REPORT_TEXT;
	FILE *screen = shared ? stdout : stderr;
	struct render_options options = render_options_for(screen, REPORT_TEXT);
	TRY(report_render(greeting, &options, screen));

	AUTO(prompt) *prompt = NULL;
	TRY(prompt_create(workspace, screen, &prompt));
	for (const char *line; !workspace->finished && (line = prompt_read(prompt));) {
		AUTO_FREE char *lines = xstrdup(line);
		TRY(run_and_go_on(console, lines));
	}
	console->failed = false; /* the person has seen each error */
	return NULL;
}

struct error *console_run_stdin(struct console *console)
{
	if (isatty(STDIN_FILENO))
		return run_prompt(console);
	struct stat status;
	if (fstat(STDIN_FILENO, &status) || !S_ISREG(status.st_mode) ||
	    lseek(STDIN_FILENO, 0, SEEK_CUR))
		return run_pipe(console);
	AUTO_FREE char *text = NULL;
	TRY(textfile_read("/dev/stdin", &text));
	return run_and_go_on(console, text);
}
