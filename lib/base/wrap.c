#include "base/wrap.h"

#include "base/text.h"
#include "base/width.h"

#include <ctype.h>

#define INDENT 2

static size_t width_of(const char *text, size_t length)
{
	AUTO_FREE char *part = xstrndup(text, length);
	return readable_width(part);
}

static bool starts_with_word(const char *text, const char *const *words, const char *ends)
{
	for (; *words; words++) {
		const char *rest = text_after(text, *words);
		if (rest && strchr(ends, *rest))
			return true;
	}
	return false;
}

/* As in "20.0 ms" and "show-calls n=10". */
static bool is_tie(const char *start, const char *space)
{
	static const char *const units[] = { "ns", "µs", "ms", "s",  "nS",  "uS", "mS",
					     "B",  "kB", "MB", "GB", "fps", NULL };
	size_t key = strspn(space + 1, "abcdefghijklmnopqrstuvwxyz");
	if (key && space[1 + key] == '=' && space > start && isalnum((unsigned char)space[-1]))
		return true;
	return space > start && isdigit((unsigned char)space[-1]) &&
	       starts_with_word(space + 1, units, " .,;:)");
}

/* Where the word at @text ends, or the phrase in quotes if that is no wider than @width. */
static const char *phrase_end(const char *text, size_t width)
{
	const char *start = text + (*text == '('), *end = text;
	const char *close = *start == '"' || *start == '\'' ? strchr(start + 1, *start) : NULL;
	if (close && width_of(text, strchrnul(close, ' ') - text) <= width)
		end = close;
	for (end = strchrnul(end, ' '); *end && is_tie(text, end);) {
		const char *next = strchrnul(end + 1, ' ');
		if (width_of(text, next - text) > width)
			break;
		end = next;
	}
	return end;
}

/* A list of choices that is wider than a line can break after any of them. */
static size_t choices_length(const char *text, size_t length, size_t width)
{
	const char *bar = memrchr(text, '|', MIN(length, readable_prefix(text, width)));
	return bar ? (size_t)(bar + 1 - text) : length;
}

/* The first line has @room, and later ones @width. Nothing, if the first word is better off there.
 */
static size_t line_length(const char *text, size_t room, size_t width)
{
	size_t fits = readable_prefix(text, room), length = 0;
	if (!text[fits])
		return fits;
	for (;;) {
		const char *word = text + length + strspn(text + length, " ");
		size_t end = phrase_end(word, width) - text;
		if (end <= fits && *word) {
			length = end;
			continue;
		}
		if (width_of(word, text + end - word) <= width)
			return length;
		size_t part = choices_length(text, end, room);
		return part > length && part <= fits ? part : length || room < width ? length : end;
	}
}

size_t wrap_line_length(const char *text, size_t width)
{
	return line_length(text, width, width) ?: strcspn(text, " ");
}

/* Adds no empty line. */
static void add_break(struct strbuf *buf, size_t indent)
{
	while (buf->length && buf->data[buf->length - 1] == ' ')
		strbuf_truncate(buf, buf->length - 1);
	bool has_text = buf->length && buf->data[buf->length - 1] != '\n';
	strbuf_addf(buf, "%s%*s", has_text ? "\n" : "", (int)indent, "");
}

/* The line has reached column @at. */
static void add_words(struct strbuf *buf, const char *text, size_t at, size_t indent,
		      size_t columns)
{
	for (;; at = indent) {
		/* What is too wide for an indented line may yet fit on a whole one. */
		size_t word =
			width_of(text, choices_length(text, strcspn(text, " "), columns - indent));
		if (at == indent && at + word > columns && word <= columns) {
			at = columns - word;
			add_break(buf, at);
		}
		size_t length = line_length(text, columns - MIN(at, columns), columns - indent);
		if (!length && at <= indent)
			length = strcspn(text, " ");
		strbuf_add(buf, text, length);
		text += length + strspn(text + length, " ");
		if (!*text)
			return;
		add_break(buf, indent);
	}
}

static bool is_program(const char *text)
{
	static const char *const programs[] = { "analyze",    "get_device_info",
						"git",	      "harvest",
						"merge",      "profile",
						"ssh-keygen", NULL };
	return starts_with_word(text_after(text, "boardprof-") ?: text, programs, " ");
}

/* A program's name begins a command after a colon or an indent, if flags or a lead say so. */
static const char *find_command(const char *line)
{
	static const char *const leads[] = { "Next", "Example", "Try", NULL };
	const char *at = line + strspn(line, " ");
	bool announced = starts_with_word(at, leads, ":,");
	if (at > line && is_program(at) && strstr(at, " -"))
		return at;
	for (; (at = strstr(at, ": ")); at++) {
		if (is_program(at + 2) && (announced || text_after(strchr(at + 2, ' '), " -")))
			return at + 2;
	}
	return NULL;
}

static size_t shell_word_length(const char *text)
{
	const char *at = text;
	for (char quote = 0; *at && (quote || *at != ' '); at++) {
		if (*at == '\\' && quote != '\'' && at[1])
			at++;
		else if (*at == quote)
			quote = 0;
		else if (!quote && (*at == '\'' || *at == '"'))
			quote = *at;
	}
	return at - text;
}

static void add_command(struct strbuf *buf, const char *text, size_t columns)
{
	strbuf_addf(buf, "%*s", INDENT, "");
	for (size_t at = INDENT, count = 0; *text; count++) {
		size_t length = shell_word_length(text);
		const char *next = text + length + strspn(text + length, " ");
		size_t width = width_of(text, length);
		/* A flag stays with its value. */
		size_t value = *text == '-' && *next && *next != '-'
				       ? 1 + width_of(next, shell_word_length(next))
				       : 0;
		bool last = !next[value ? shell_word_length(next) : 0];
		if (count && at + 1 + width + value + (last ? 0 : strlen(" \\")) > columns) {
			at = (size_t)2 * INDENT;
			strbuf_addf(buf, " \\\n%*s", (int)at, "");
		} else if (count) {
			strbuf_addc(buf, ' ');
			at++;
		}
		strbuf_add(buf, text, length);
		at += width;
		text = next;
	}
}

void wrap_add_labelled(struct strbuf *buf, const char *label, const char *text, size_t columns)
{
	size_t at = readable_width(label);
	if (!columns || at + readable_width(text) <= columns) {
		strbuf_addf(buf, "%s%s", label, text);
		return;
	}
	size_t margin = strspn(label, " ");
	const char *more = strchr(text, '\n');
	if (more) {
		AUTO_FREE char *first = xstrndup(text, more - text);
		wrap_add_labelled(buf, label, first, columns);
		wrap_add(buf, more, columns);
		return;
	}
	if (at <= columns / 2) {
		strbuf_adds(buf, label);
		add_words(buf, text, at, at, columns);
		return;
	}
	size_t indent = MIN(margin + (size_t)2 * INDENT, columns / 2);
	add_words(buf, label, 0, indent, columns);
	add_break(buf, indent);
	add_words(buf, text, indent, indent, columns);
}

static void add_line(struct strbuf *buf, const char *line, size_t columns)
{
	if (readable_width(line) <= columns) {
		strbuf_adds(buf, line);
		return;
	}
	const char *command = find_command(line);
	size_t margin = strspn(line, " "), label = margin;
	if (command) {
		AUTO_FREE char *lead = xstrndup(line, command - line);
		if (lead[margin]) {
			add_words(buf, lead, 0, 0, columns);
			add_break(buf, 0);
		}
		add_command(buf, command, columns);
		return;
	}
	size_t half = readable_prefix(line, columns / 2);
	for (const char *gap = line + margin; (gap = strstr(gap, "  "));) {
		gap += strspn(gap, " ");
		if (gap <= line + half)
			label = gap - line;
	}
	size_t indent = width_of(line, label) + (margin && label == margin ? INDENT : 0);
	strbuf_add(buf, line, MIN(label, half));
	add_words(buf, line + label, width_of(line, MIN(label, half)), MIN(indent, columns / 2),
		  columns);
}

void wrap_add(struct strbuf *buf, const char *text, size_t columns)
{
	if (!columns) {
		strbuf_adds(buf, text);
		return;
	}
	for (;; text++) {
		AUTO_FREE char *line = xstrndup(text, strcspn(text, "\n"));
		add_line(buf, line, columns);
		text += strlen(line);
		if (!*text)
			return;
		strbuf_addc(buf, '\n');
	}
}

static bool is_prose(const char *line)
{
	return *line && *line != ' ' && !text_after(line, "Example:");
}

void wrap_add_paragraphs(struct strbuf *buf, const char *text, size_t columns)
{
	STRBUF(joined);
	for (bool flows = false; *text;) {
		AUTO_FREE char *line = xstrndup(text, strcspn(text, "\n"));
		text += strlen(line);
		strbuf_adds(&joined, line);
		/* From the first line that is too wide, to the end of its paragraph. */
		flows = columns && (flows || readable_width(line) > columns) && is_prose(line) &&
			*text && text[1] != '\n' && is_prose(text + 1);
		if (*text)
			strbuf_addc(&joined, flows ? ' ' : '\n');
		text += *text != '\0';
	}
	wrap_add(buf, strbuf_text(&joined), columns);
}
