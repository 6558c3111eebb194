#include "base/jsonfile.h"

#include "base/textfile.h"

#include <string.h>

struct error *jsonfile_parse(const char *name, const char *text, struct json_object **root)
{
	size_t length = strlen(text);
	struct json_tokener *tokener = json_tokener_new();
	/* With the NUL counted, a text that is cut short is an error rather than "go on". */
	*root = json_tokener_parse_ex(tokener, text, (int)length + 1);
	enum json_tokener_error code = json_tokener_get_error(tokener);
	const char *end = text + MIN(json_tokener_get_parse_end(tokener), length);
	json_tokener_free(tokener);

	const char *cause = NULL;
	if (code != json_tokener_success)
		cause = json_tokener_error_desc(code);
	else if (!json_object_is_type(*root, json_type_object) || end[strspn(end, " \t\r\n")])
		cause = "expected one object";
	if (!cause)
		return NULL;
	json_object_put(TAKE(*root));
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
