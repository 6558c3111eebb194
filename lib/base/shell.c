#include "base/shell.h"

#include "base/text.h"

#define LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_"
#define DIGITS "0123456789"

bool shell_is_plain(const char *word)
{
	return *word && !word[strspn(word, LETTERS DIGITS "-./:+@%")];
}

void shell_add_word(struct strbuf *script, const char *word)
{
	if (shell_is_plain(word)) {
		strbuf_adds(script, word);
		return;
	}
	strbuf_addc(script, '\'');
	for (; *word; word++) {
		if (*word == '\'')
			strbuf_adds(script, "'\\''");
		else
			strbuf_addc(script, *word);
	}
	strbuf_addc(script, '\'');
}

void shell_add_operand(struct strbuf *script, const char *path)
{
	strbuf_adds(script, *path == '-' ? "./" : "");
	shell_add_word(script, path);
}

void shell_add_words(struct strbuf *script, char *const *words, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (i)
			strbuf_addc(script, ' ');
		shell_add_word(script, words[i]);
	}
}

void shell_assign(struct strbuf *script, const char *name, const char *value)
{
	strbuf_addf(script, "%s=", name);
	shell_add_word(script, text_or(value, ""));
	strbuf_addc(script, '\n');
}

void shell_assign_int(struct strbuf *script, const char *name, long long value)
{
	strbuf_addf(script, "%s=%lld\n", name, value);
}

void shell_assign_path(struct strbuf *script, const char *name, const char *path)
{
	static const char *const homes[] = { "~", "$HOME", "${HOME}" };
	for (size_t i = 0; i < ARRAY_SIZE(homes); i++) {
		const char *rest = text_after(text_or(path, ""), homes[i]);
		if (rest && (*rest == '/' || !*rest)) {
			strbuf_addf(script, "%s=$HOME", name);
			shell_add_word(script, text_or(rest, "/"));
			strbuf_addc(script, '\n');
			return;
		}
	}
	shell_assign(script, name, path);
}

void shell_export(struct strbuf *script, const struct strlist *assignments)
{
	for (size_t i = 0; i < assignments->count; i++) {
		strbuf_adds(script, "export ");
		shell_add_word(script, assignments->items[i]);
		strbuf_addc(script, '\n');
	}
}

size_t shell_name_length(const char *text)
{
	return strspn(text, LETTERS) ? strspn(text, LETTERS DIGITS) : 0;
}

struct error *shell_check_assignments(const char *flag, const struct strlist *assignments)
{
	for (size_t i = 0; i < assignments->count; i++) {
		const char *text = assignments->items[i];
		size_t length = shell_name_length(text);
		if (!length || text[length] != '=')
			return error_of(ERROR_USAGE, "%s: expected NAME=VALUE, found \"%s\"", flag,
					text);
	}
	return NULL;
}
