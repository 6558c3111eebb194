#include "io/jsonfile.h"

#include "base/text.h"
#include "io/textfile.h"

#include <errno.h>
#include <string.h>

struct error *jsonfile_parse(const char *name, const char *text, struct json_object **root)
{
	size_t length = strlen(text);
	struct json_tokener *tokener = json_tokener_new();
	errno = 0;
	/* With the NUL counted, a text that is cut short is an error rather than "go on". */
	*root = json_tokener_parse_ex(tokener, text, (int)length + 1);
	bool starved = errno == ENOMEM; /* json-c stops without an error of its own */
	enum json_tokener_error code = json_tokener_get_error(tokener);
	const char *end = text + MIN(json_tokener_get_parse_end(tokener), length);
	json_tokener_free(tokener);

	const char *cause = NULL;
	if (code == json_tokener_error_depth)
		cause = "nested too deep, past the limit of 32 levels";
	else if (code != json_tokener_success)
		cause = json_tokener_error_desc(code);
	else if (!json_object_is_type(*root, json_type_object) || end[strspn(end, " \t\r\n")])
		cause = "expected one object";
	if (!cause)
		return NULL;
	json_object_put(TAKE(*root));
	if (starved)
		return error_new("%s: out of memory", name);
	int line = 1;
	for (; text < end; text++)
		line += *text == '\n';
	return error_new("%s:%d: damaged JSON: %s", name, line, cause);
}

struct error *jsonfile_read(const char *path, size_t max_bytes, struct json_object **root)
{
	AUTO_FREE char *text = NULL;
	TRY(textfile_read_up_to(path, max_bytes, &text));
	return jsonfile_parse(path, text, root);
}

char *jsonfile_format(struct json_object *root)
{
	int style =
		JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_NOSLASHESCAPE;
	STRBUF(text);
	/* json-c escapes the controls below the space, and lets all else through. */
	for (const char *at = json_object_to_json_string_ext(root, style); *at;) {
		size_t length = 0;
		while (at[length] && (unsigned char)at[length] <= '~')
			length++;
		strbuf_add(&text, at, length);
		if (!*(at += length))
			break;
		length = text_utf8_length(at);
		uint32_t code = length ? text_utf8_code(at, length) : 0xfffd;
		if (!length || (code > ' ' && text_is_control(code)))
			strbuf_addf(&text, "\\u%04x", code);
		else
			strbuf_add(&text, at, length);
		at += MAX(length, 1);
	}
	strbuf_addc(&text, '\n');
	return strbuf_take(&text);
}

struct json_object *jsonfile_member(struct json_object *object, const char *key)
{
	struct json_object *member = NULL;
	json_object_object_get_ex(object, key, &member);
	return member;
}

const char *jsonfile_text(struct json_object *object, const char *key)
{
	struct json_object *member = jsonfile_member(object, key);
	return json_object_is_type(member, json_type_string) ? json_object_get_string(member)
							     : NULL;
}

size_t jsonfile_length(struct json_object *array)
{
	return json_object_is_type(array, json_type_array) ? json_object_array_length(array) : 0;
}

void jsonfile_set_text(struct json_object *object, const char *key, const char *text)
{
	if (text_is_empty(text))
		return;
	STRBUF(valid);
	while (*text) {
		size_t length = text_utf8_length(text);
		if (length)
			strbuf_add(&valid, text, length);
		else
			strbuf_adds(&valid, "\uFFFD");
		text += MAX(length, 1);
	}
	json_object_object_add(object, key, json_object_new_string(valid.data));
}

struct json_object *jsonfile_add_object(struct json_object *object, const char *key)
{
	struct json_object *member = json_object_new_object();
	json_object_object_add(object, key, member);
	return member;
}

struct json_object *jsonfile_append_object(struct json_object *object, const char *key)
{
	if (!jsonfile_member(object, key))
		json_object_object_add(object, key, json_object_new_array());
	struct json_object *element = json_object_new_object();
	json_object_array_add(jsonfile_member(object, key), element);
	return element;
}
