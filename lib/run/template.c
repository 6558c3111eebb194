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

/* Where it may be read twice, a troublesome @path gives way to any @alias, and *@uses_alias is set.
 */
static struct error *fill(const char *template, const char *placeholder, const char *path,
			  const char *alias, bool *uses_alias, struct strbuf *filled)
{
	char quote = 0;
	bool among_words = false;
	for (const char *at = template, *next; *at; at = next) {
		if (!(next = text_after(at, placeholder))) {
			char before = quote;
			next = step(at, &quote);
			if (quote != before)
				among_words = quotes_command(next, quote);
			strbuf_add(filled, at, next - at);
			continue;
		}
		bool is_troublesome = among_words && !shell_is_plain(path);
		if (is_troublesome && !(alias && shell_is_plain(alias)))
			return error_new(
				"a command has %s inside a quoted command, so targetTraceDir needs a name without spaces or special characters",
				placeholder);
		*uses_alias |= is_troublesome;
		add_path(filled, is_troublesome ? alias : path, quote);
	}
	return NULL;
}

struct error *template_place(const char *template, const char *placeholder, const char *path,
			     char **line)
{
	STRBUF(filled);
	TRY(fill(template, placeholder, path, NULL, &(bool){ false }, &filled));
	*line = xstrdup(strbuf_text(&filled));
	return NULL;
}

struct error *template_fill(const char *template, const struct testbed *testbed, const char *result,
			    char **line)
{
	const char *trace = testbed->trace_path;
	AUTO_FREE char *alias = path_join(testbed->lease->work_dir, "alias.trace");
	AUTO_FREE char *with_result = NULL;
	TRY(template_place(template, RESULT_PLACEHOLDER, result, &with_result));
	STRBUF(filled);
	bool uses_alias = false;
	TRY(fill(with_result, TRACE_PLACEHOLDER, trace, alias, &uses_alias, &filled));
	STRBUF(link);
	if (uses_alias)
		shell_add_words(&link, (char *const[]){ "ln", "-sf", (char *)trace, alias }, 4);
	*line = xasprintf("%s%s%s", strbuf_text(&link), uses_alias ? "; " : "",
			  strbuf_text(&filled));
	return NULL;
}

size_t template_assignment_length(const char *word)
{
	const char *at = word;
	char quote = 0;
	if (!shell_name_length(at) || at[shell_name_length(at)] != '=')
		return 0;
	while (*at && (quote || !strchr(" \t\n;&|<>()", *at)))
		at = step(at, &quote);
	/* A command substitution is not ours to run twice. */
	return *at == '(' || quote ? 0 : at - word;
}

size_t template_assignments_length(const char *template)
{
	const char *end = template;
	for (;;) {
		const char *word = end + strspn(end, " \t");
		if (!template_assignment_length(word))
			return end - template;
		end = word + template_assignment_length(word);
	}
}

char *template_program(const char *template)
{
	const char *at = template + template_assignments_length(template);
	at += strspn(at, " \t");
	return xstrndup(at, strcspn(at, " \t\n;&|<>"));
}

char *template_add_flags(const char *template, const char *program, const char *flags)
{
	for (const char *at = template; (at = strstr(at, program)); at++) {
		const char *end = at + strlen(program);
		end += (*end == '"' || *end == '\'') && end[1] == ' ';
		if (*end == ' ' || *end == '\t')
			return xasprintf("%.*s %s%s", (int)(end - template), template, flags, end);
	}
	return NULL;
}

const char *template_of_replay(const struct side *side)
{
	const struct profiler_config *profiler = side->testbed->profiler;
	return text_or(side->variant->command, profiler->passes.count ? NULL : profiler->command);
}

struct error *template_vet_replay(const struct side *side)
{
	const char *line = template_of_replay(side);
	if (side->testbed->profiler->duration_s > 0)
		return error_new(
			"%s: a duration is for a command; a replay that is cut short gives no result",
			side->name);
	if (line && !strstr(line, RESULT_PLACEHOLDER))
		return error_new("%s: the replay command must write to " RESULT_PLACEHOLDER
				 ", as in \"glretrace -b " TRACE_PLACEHOLDER
				 " > " RESULT_PLACEHOLDER "\"",
				 side->name);
	return NULL;
}
