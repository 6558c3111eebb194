#include "traces/game_info.h"

#include "base/text.h"
#include "io/jsonfile.h"
#include "io/textfile.h"
#include "remote/payload.h"

static const struct {
	const char *name;
	unsigned code;
} entities[] = {
	{ "&amp;", '&' },      { "&lt;", '<' },	      { "&gt;", '>' },	     { "&quot;", '"' },
	{ "&apos;", '\'' },    { "&nbsp;", 0xa0 },    { "&copy;", 0xa9 },    { "&reg;", 0xae },
	{ "&eacute;", 0xe9 },  { "&ndash;", 0x2013 }, { "&mdash;", 0x2014 }, { "&lsquo;", 0x2018 },
	{ "&rsquo;", 0x2019 }, { "&trade;", 0x2122 },
};

/* The character of the HTML entity at *@at, which is then passed; or 0. */
static unsigned take_entity(const char **at)
{
	for (size_t i = 0; i < ARRAY_SIZE(entities); i++) {
		const char *rest = text_after(*at, entities[i].name);
		if (rest) {
			*at = rest;
			return entities[i].code;
		}
	}
	const char *digits = text_after(*at, "&#");
	if (!digits)
		return 0;
	bool hex = *digits == 'x' || *digits == 'X';
	char *end;
	unsigned long code = strtoul(digits + hex, &end, hex ? 16 : 10);
	if (*end != ';' || !code || code > 0x10ffff)
		return 0;
	*at = end + 1;
	return code;
}

static void add_for_file_name(struct strbuf *name, const char *text)
{
	STRBUF(decoded);
	while (*text) {
		unsigned code = take_entity(&text);
		if (code)
			strbuf_add_utf8(&decoded, code);
		else
			strbuf_addc(&decoded, *text++);
	}
	static const char special[] = "& ;?<>/\\'";
	static const char *const stand_ins[] = { "And", "_", "-", "-", "Lt", "Gt", "", "", "" };
	for (text = strbuf_text(&decoded); *text; text++) {
		const char *found = strchr(special, *text);
		if (found)
			strbuf_adds(name, stand_ins[found - special]);
		else if ((unsigned char)*text >= ' ')
			strbuf_addc(name, *text);
	}
}

/* A copy of a string or number, or NULL. */
static struct error *read_keys(const char *file, const struct strbuf *bytes,
			       const char *const *keys, char **values)
{
	AUTO_FREE char *text = NULL;
	TRY(textfile_decode(file, bytes, &text));
	AUTO(json_object) *root = NULL;
	TRY(jsonfile_parse(file, text, &root));
	for (; *keys; keys++, values++) {
		struct json_object *value = json_object_object_get(root, *keys);
		if (json_object_is_type(value, json_type_string) ||
		    json_object_is_type(value, json_type_int))
			*values = xstrdup(json_object_get_string(value));
	}
	return NULL;
}

struct error *game_info_stem(const struct strbuf *game_info, char **stem)
{
	char *values[2] = { 0 };
	TRY(read_keys("game_info.json", game_info, (const char *[]){ "game_name", "gameid", NULL },
		      values));
	AUTO_FREE char *game = values[0];
	AUTO_FREE char *id = values[1];
	if (!game || !id)
		return error_new("game_info.json: expected the strings game_name and gameid");
	STRBUF(name);
	add_for_file_name(&name, game);
	strbuf_addc(&name, '-');
	add_for_file_name(&name, id);
	*stem = strbuf_take(&name);
	return NULL;
}

struct error *game_info_verify(const struct strbuf *trace_info, const char *path)
{
	AUTO_FREE char *expected = NULL;
	TRY(read_keys("trace_info.json", trace_info, (const char *[]){ "trace_file_md5", NULL },
		      &expected));
	if (text_is_empty(expected))
		return NULL;
	AUTO(payload) *payload = NULL;
	TRY(payload_open(path, &payload));
	char actual[65];
	TRY(payload_digest(payload, "MD5", actual));
	if (strcasecmp(actual, expected))
		return error_new("the trace's MD5 checksum is %s, but trace_info.json says %s",
				 actual, expected);
	return NULL;
}
