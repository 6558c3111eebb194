#include "config/document.h"

#include "base/text.h"
#include "io/textfile.h"

#include <errno.h>

#define BLANKS " \t\r\n"

static const char *skip_blanks_and_comments(const char *at)
{
	for (;;) {
		at += strspn(at, BLANKS);
		if (text_after(at, "//"))
			at = strchrnul(at, '\n');
		else if (text_after(at, "/*") && strstr(at + 2, "*/"))
			at = strstr(at + 2, "*/") + 2;
		else
			return at;
	}
}

static const char *skip_string(const char *at)
{
	char quote = *at++;
	for (; *at && *at != quote; at++)
		at += *at == '\\' && at[1];
	return at + (*at != '\0');
}

static bool starts_string(const char *at)
{
	return *at == '"' || *at == '\'';
}

static struct error *syntax_error(const char *path, const char *text, const char *place,
				  const char *cause)
{
	int line = 1, column = 1;
	for (const char *at = text; at < place && *at; at++) {
		line += *at == '\n';
		column = *at == '\n' ? 1 : column + ((*at & 0xc0) != 0x80);
	}
	return error_new("%s:%d:%d: %s", path, line, column, cause);
}

/* Turns comments into blanks, as json-c stumbles over some, such as one that ends in two stars. */
static struct error *blank_comments(const char *path, char *text)
{
	for (char *at = text; *at;) {
		for (const char *end = skip_blanks_and_comments(at); at < end; at++)
			*at = *at == '\n' ? '\n' : ' ';
		if (text_after(at, "/*"))
			return syntax_error(path, text, at, "this comment is never closed");
		size_t length = starts_string(at) ? (size_t)(skip_string(at) - at) : *at != '\0';
		if (memchr(at, '\n', length))
			return syntax_error(path, text, at,
					    "this string is not closed on its line");
		at += length;
	}
	return NULL;
}

/* "name": becomes "LINE OFFSET name":. */
static void tag_keys(const char *text, struct strbuf *tagged)
{
	int line = 1;
	for (const char *at = text; *at;) {
		const char *end = starts_string(at) ? skip_string(at) : at + 1;
		line += *at == '\n';
		strbuf_addc(tagged, *at);
		if (starts_string(at) && end[strspn(end, BLANKS)] == ':')
			strbuf_addf(tagged, "%d %td ", line, at - text);
		strbuf_add(tagged, at + 1, end - at - 1);
		at = end;
	}
}

static const char *explain(enum json_tokener_error code, const char *place)
{
	if (text_after(place, "“") || text_after(place, "”"))
		return "expected a plain \" here, found a typographic quote";
	switch (code) {
	case json_tokener_error_parse_eof:
	case json_tokener_continue:
		return "the file ends too soon: expected a closing } or ]";
	case json_tokener_error_parse_object_value_sep:
		return "expected a comma or }";
	case json_tokener_error_parse_array:
		return "expected a comma or ]";
	case json_tokener_error_parse_object_key_name:
		return "expected a key in double quotes";
	case json_tokener_error_parse_object_key_sep:
		return "expected a colon";
	case json_tokener_error_parse_string:
		return "a bad escape in a string: write a backslash as \\\\";
	case json_tokener_error_depth:
		return "nested deeper than the limit of 32";
	default:
		return "expected a value: a string in double quotes, a number, true, false, { or [";
	}
}

static struct error *parse(const char *path, const char *text, struct json_object **root)
{
	const char *start = text + strspn(text, BLANKS);
	if (*start != '{')
		return syntax_error(path, text, start, "expected a JSON object, starting with {");

	struct json_tokener *tokener = json_tokener_new();
	errno = 0;
	*root = json_tokener_parse_ex(tokener, text, strlen(text) + 1);
	bool starved = errno == ENOMEM; /* json-c stops without an error of its own */
	enum json_tokener_error code = json_tokener_get_error(tokener);
	const char *end = text + MIN(json_tokener_get_parse_end(tokener), strlen(text));
	json_tokener_free(tokener);
	if (code != json_tokener_success)
		return syntax_error(path, text, end, explain(code, end));
	end += strspn(end, BLANKS);
	if (!*end)
		return NULL;
	json_object_put(TAKE(*root));
	if (starved)
		return error_new("%s: out of memory", path);
	return syntax_error(path, text, end, "expected the end of the file after the closing }");
}

struct error *document_read(const char *path, struct json_object **root)
{
	AUTO_FREE char *text = NULL;
	TRY(textfile_read(path, &text));
	TRY(blank_comments(path, text));
	TRY(parse(path, text, root)); /* untagged, so that an error has its true column */
	json_object_put(TAKE(*root));

	STRBUF(tagged);
	tag_keys(text, &tagged);
	return parse(path, strbuf_text(&tagged), root);
}

const struct member *members_of(struct json_object *object, struct arena *arena)
{
	size_t count = json_object_object_length(object);
	struct member *members = arena_alloc(arena, (count + 1) * sizeof(*members));
	struct member *member = members;
	json_object_object_foreach(object, tagged, value) {
		char *rest;
		member->line = (int)strtol(tagged, &rest, 10);
		member->name = strchr(rest + 1, ' ') + 1;
		member->value = value;
		member++;
	}
	return members;
}
