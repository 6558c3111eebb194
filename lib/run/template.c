#include "run/template.h"

#include "base/path.h"
#include "base/shell.h"
#include "base/text.h"

/* Passes one character, or an escaped one, and keeps track of the open quote. */
static const char *step(const char *at, char *quote)
{
	if (*at == '\\' && at[1] && *quote != '\'')
		return at + 2;
	if (*quote ? *at == *quote : *at == '\'' || *at == '"')
		*quote = *quote ? 0 : *at;
	return at + 1;
}

/* Whether the quoted text that starts at @at is more than a word, and so perhaps a command. */
static bool quotes_command(const char *at, char quote)
{
	for (; *at && quote; at = step(at, &quote))
		if (strchr(" \t\n;&|<>()`", *at))
			return true;
	return false;
}

/* Leaves the open quote, adds the path as a word of its own quoting, and enters the quote again. */
static void add_path(struct strbuf *line, const char *path, char quote)
{
	bool leave = quote && !shell_is_plain(path);
	strbuf_add(line, &quote, leave);
	shell_add_word(line, path);
	strbuf_add(line, &quote, leave);
}

struct error *template_fill(const char *template, const struct testbed *testbed, const char *result,
			    char **line)
{
	const char *trace = testbed->trace_path;
	AUTO_FREE char *alias = path_join(testbed->lease->work_dir, "alias.trace");
	STRBUF(filled);
	char quote = 0;
	bool among_words = false, uses_alias = false;
	for (const char *at = template, *next; *at; at = next) {
		const char *path = trace;
		if (!(next = text_after(at, TRACE_PLACEHOLDER))) {
			path = result;
			next = text_after(at, RESULT_PLACEHOLDER);
		}
		if (!next) {
			char before = quote;
			next = step(at, &quote);
			if (quote != before)
				among_words = quotes_command(next, quote);
			strbuf_add(&filled, at, next - at);
			continue;
		}
		if (among_words && path == trace && !shell_is_plain(path)) {
			path = alias;
			uses_alias = true;
		}
		if (among_words && !shell_is_plain(path))
			return error_new(
				"profCommand has a placeholder inside a quoted command, so targetTraceDir needs a name without spaces or special characters");
		add_path(&filled, path, quote);
	}
	STRBUF(link);
	if (uses_alias)
		shell_add_words(&link, (char *const[]){ "ln", "-sf", (char *)trace, alias }, 4);
	*line = xasprintf("%s%s%s", strbuf_text(&link), uses_alias ? "; " : "",
			  strbuf_text(&filled));
	return NULL;
}

size_t template_assignments_length(const char *template)
{
	const char *end = template;
	for (;;) {
		const char *at = end + strspn(end, " \t");
		size_t length = shell_name_length(at);
		if (!length || at[length] != '=')
			return end - template;
		for (char quote = 0; *at && (quote || !strchr(" \t\n;&|<>(", *at));)
			at = step(at, &quote);
		if (*at == '(') /* a command substitution, which is not ours to run twice */
			return end - template;
		end = at;
	}
}

char *template_program(const char *template)
{
	const char *at = template + template_assignments_length(template);
	at += strspn(at, " \t");
	return xstrndup(at, strcspn(at, " \t\n;&|<>"));
}
