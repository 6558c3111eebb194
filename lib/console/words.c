#include "console/words.h"

#include <string.h>

#define BLANKS " \t\r\n\v\f"

static bool needs_backslash(char byte, char quote)
{
	if (quote)
		return quote == '"' && byte == '"';
	return byte && strchr(BLANKS "'\"", byte);
}

/* Returns where the word at @at ends. */
static const char *read_word(const char *at, struct strbuf *word, char *quote)
{
	for (; *at && (*quote || !strchr(BLANKS, *at)); at++) {
		if (*at == '\\' && needs_backslash(at[1], *quote))
			strbuf_addc(word, *++at);
		else if (*at == *quote)
			*quote = 0;
		else if (!*quote && (*at == '"' || *at == '\''))
			*quote = *at;
		else
			strbuf_addc(word, *at);
	}
	return at;
}

struct line_end words_split(const char *line, struct strlist *words)
{
	struct line_end end = { .word_start = strlen(line) };
	const char *at = line + strspn(line, BLANKS);
	if (*at == '#')
		return end;
	while (*at) {
		STRBUF(word);
		const char *after = read_word(at, &word, &end.open_quote);
		strlist_add(words, strbuf_text(&word));
		if (!*after)
			end.word_start = at - line;
		at = after + strspn(after, BLANKS);
	}
	return end;
}

void words_escape(struct strbuf *line, const char *text, char quote)
{
	for (; *text; text++) {
		if (quote == '\'' && *text == '\'') {
			strbuf_adds(line, "'\\''");
			continue;
		}
		if (needs_backslash(*text, quote))
			strbuf_addc(line, '\\');
		strbuf_addc(line, *text);
	}
}
