#include "base/log.h"

#include "base/text.h"
#include "base/width.h"
#include "base/wrap.h"

#include <pthread.h>
#include <stdio.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct strbuf footer;
static bool verbose_on;

void log_pause(void)
{
	pthread_mutex_lock(&lock);
	int lines = 0;
	for (const char *at = strbuf_text(&footer); (at = strchr(at, '\n')); at++)
		lines++;
	if (lines)
		fprintf(stderr, "\r\033[%dA\033[J", lines);
}

void log_resume(void)
{
	/* With wrapping off, each line takes one row however narrow the window is. */
	if (footer.length)
		fprintf(stderr, "\033[?7l%s\033[?7h", footer.data);
	pthread_mutex_unlock(&lock);
}

static void print_line(FILE *stream, const char *text)
{
	log_pause();
	fprintf(stream, "%s\n", text);
	fflush(stream);
	log_resume();
}

static void print_message(const char *prefix, const char *text)
{
	STRBUF(line);
	strbuf_adds(&line, prefix);
	strbuf_add_printable(&line, text);
	STRBUF(fitted);
	wrap_add(&fitted, strbuf_text(&line), terminal_columns(STDERR_FILENO));
	print_line(stderr, strbuf_text(&fitted));
}

void log_note(const char *format, ...)
{
	STRBUF(text);
	STRBUF_ADD_ARGS(&text, format);
	print_message("", strbuf_text(&text));
}

void log_warning(const char *format, ...)
{
	STRBUF(text);
	STRBUF_ADD_ARGS(&text, format);
	print_message("Warning: ", strbuf_text(&text));
}

void log_detail(const char *format, ...)
{
	if (!verbose_on)
		return;
	STRBUF(text);
	STRBUF_ADD_ARGS(&text, format);
	print_message("", strbuf_text(&text));
}

void log_set_verbose(bool verbose)
{
	verbose_on = verbose;
}

bool log_error(struct error *err)
{
	if (!err)
		return false;
	print_message("Error: ", err->message);
	error_destroy(err);
	return true;
}

void log_result(const char *format, ...)
{
	STRBUF(text);
	STRBUF_ADD_ARGS(&text, format);
	STRBUF(printable);
	strbuf_add_printable(&printable, strbuf_text(&text));
	/* A script needs a file's name as it is. */
	print_line(stdout, strbuf_text(isatty(STDOUT_FILENO) ? &printable : &text));
}

bool log_is_live(void)
{
	return isatty(STDERR_FILENO) && strcmp(text_or(getenv("TERM"), "dumb"), "dumb");
}

void log_set_footer(const char *lines)
{
	log_pause();
	strbuf_deinit(&footer);
	strbuf_add_printable(&footer, lines);
	log_resume();
}
