#include "config/values.h"

#include "base/log.h"
#include "base/path.h"
#include "base/shell.h"

#include <inttypes.h>
#include <math.h>

struct place place_of_member(const struct place *object, const struct member *member)
{
	struct place place = *object;
	place.line = member->line;
	place.key_path = arena_printf(&place.config->arena, "%s%s%s", object->key_path,
				      *object->key_path ? "." : "", member->name);
	return place;
}

static struct place place_of_item(const struct place *array, size_t index)
{
	struct place place = *array;
	place.key_path = arena_printf(&place.config->arena, "%s[%zu]", array->key_path, index);
	return place;
}

struct error *place_error(const struct place *place, const char *expected,
			  struct json_object *found)
{
	const char *shown = json_object_to_json_string_ext(found, JSON_C_TO_STRING_NOSLASHESCAPE);
	if (json_object_is_type(found, json_type_object))
		shown = "an object";
	else if (json_object_is_type(found, json_type_array))
		shown = "an array";
	else if (strcasestr(place->key_path, "password")) /* never show a secret */
		shown = "something else";
	if (!place->file)
		return error_of(ERROR_USAGE, "%s: expected %s, found %.80s", place->key_path,
				expected, shown);
	return error_new("%s:%d: %s: expected %s, found %.80s", place->file, place->line,
			 place->key_path, expected, shown);
}

void member_warn_if_repeated(const struct place *place, const struct member *members,
			     const struct member *member,
			     int (*compare)(const char *, const char *))
{
	for (const struct member *earlier = member; earlier-- > members;) {
		if (!compare(earlier->name, member->name)) {
			log_warning(
				"%s:%d: %s is a duplicate of the key on line %d, and overrides it",
				place->file, place->line, place->key_path, earlier->line);
			return;
		}
	}
}

void member_warn_if_misspelt(const struct place *place, const struct suggestion *near)
{
	/* A mark in front, as in "_port" or "#port", is how people switch a key off. */
	if (near->best && !strspn(near->word, "_#/-"))
		log_warning("%s:%d: %s is unknown, and ignored; did you mean %s?", place->file,
			    place->line, place->key_path, near->best);
}

static bool is_number(struct json_object *value)
{
	return json_object_is_type(value, json_type_int) ||
	       json_object_is_type(value, json_type_double);
}

/* A number, or a string that spells one. */
static bool read_number(struct json_object *value, double *number)
{
	return (is_number(value) || json_object_is_type(value, json_type_string)) &&
	       text_to_double(json_object_get_string(value), number);
}

static struct error *store_number(const struct place *place, const struct key *key, void *field,
				  struct json_object *value)
{
	if (key->type == KEY_RUNS && !strcmp(json_object_get_string(value), "auto")) {
		*(int64_t *)field = RUNS_AUTO;
		return NULL;
	}
	bool whole = key->type != KEY_NUMBER;
	double number;
	if (!read_number(value, &number) || (whole && number != floor(number)) ||
	    number < key->min || number > key->max) {
		AUTO_FREE char *expected = xasprintf("a %snumber from %" PRId64 " to %" PRId64 "%s",
						     whole ? "whole " : "", key->min, key->max,
						     key->type == KEY_RUNS ? ", or auto" : "");
		return place_error(place, expected, value);
	}
	if (key->type == KEY_OPTIONAL_INT)
		*(struct optional_int *)field = (struct optional_int){ true, (int64_t)number };
	else if (whole)
		*(int64_t *)field = (int64_t)number;
	else
		*(double *)field = number;
	return NULL;
}

static struct error *check_choice(const struct place *place, const struct key *key,
				  struct json_object *value)
{
	const char *text = json_object_get_string(value);
	double megahertz;
	if (key->type == KEY_FREQUENCY && *text && strcmp(text, "min") && strcmp(text, "max") &&
	    !(read_number(value, &megahertz) && megahertz > 0 && megahertz < 1e5))
		return place_error(place, "\"min\", \"max\" or a number of MHz", value);
	if (!key->choices || (!*text && key->type == KEY_TEXT))
		return NULL;

	STRLIST(choices);
	strlist_split(&choices, key->choices, " ");
	if (strlist_has(&choices, text))
		return NULL;
	AUTO_FREE char *listed = strlist_join(&choices, ", ");
	AUTO_FREE char *expected = xasprintf("one of %s", listed);
	return place_error(place, expected, value);
}

static struct error *read_text(const struct place *place, const struct key *key,
			       struct json_object *value, const char **out)
{
	bool takes_number =
		key->type == KEY_WORD || key->type == KEY_FREQUENCY || key->type == KEY_ENV;
	if (!json_object_is_type(value, json_type_string) && !(takes_number && is_number(value)))
		return place_error(place, "a string", value);
	const char *text = json_object_get_string(value);
	if (strlen(text) < (size_t)json_object_get_string_len(value))
		return place_error(place, "a string without \\u0000", value);
	TRY(check_choice(place, key, value));

	bool is_path = key->type == KEY_PATH || key->type == KEY_PATHS;
	AUTO_FREE char *expanded = is_path ? path_expand_home(text) : NULL;
	*out = arena_strdup(&place->config->arena, is_path ? expanded : text);
	return NULL;
}

static struct error *store_text(const struct place *place, const struct key *key, void *field,
				struct json_object *value)
{
	const char *text = "";
	TRY(read_text(place, key, value, &text));
	*(const char **)field = text_or(text, NULL);
	return NULL;
}

static struct error *store_texts(const struct place *place, const struct key *key, void *field,
				 struct json_object *value)
{
	if (!json_object_is_type(value, json_type_array))
		return place_error(place, "an array of strings", value);
	*(struct strlist *)field = (struct strlist){ 0 };
	for (size_t i = 0; i < json_object_array_length(value); i++) {
		struct place item = place_of_item(place, i);
		const char *text = "";
		TRY(read_text(&item, key, json_object_array_get_idx(value, i), &text));
		config_list_add(place->config, field, text);
	}
	return NULL;
}

static struct error *store_command(const struct place *place, const struct key *key, void *field,
				   struct json_object *value)
{
	if (!json_object_is_type(value, json_type_array))
		return store_text(place, key, field, value);
	struct strlist words;
	TRY(store_texts(place, key, &words, value));
	STRBUF(line);
	shell_add_words(&line, words.items, words.count);
	*(const char **)field = words.count ? arena_strdup(&place->config->arena, line.data) : NULL;
	return NULL;
}

static struct error *store_bool(const struct place *place, const struct key *key, void *field,
				struct json_object *value)
{
	(void)key;
	if (!json_object_is_type(value, json_type_boolean))
		return place_error(place, "true or false", value);
	*(bool *)field = json_object_get_boolean(value);
	return NULL;
}

/* Variables merge one by one, and null removes one. */
static struct error *store_env(const struct place *place, const struct key *key, void *field,
			       struct json_object *value)
{
	if (!json_object_is_type(value, json_type_object))
		return place_error(place, "an object such as {\"NAME\": \"value\"}", value);
	struct strlist *env = field;
	struct arena *arena = &place->config->arena;
	const struct member *members = members_of(value, arena);
	for (const struct member *member = members; member->name; member++) {
		struct place inner = place_of_member(place, member);
		if (!*member->name || member->name[shell_name_length(member->name)])
			return error_new("%s:%d: %s: expected a name of letters, digits and _",
					 inner.file, inner.line, inner.key_path);
		member_warn_if_repeated(&inner, members, member, strcmp);

		const char *prefix = arena_printf(arena, "%s=", member->name), *text = "";
		struct strlist before = *env;
		*env = (struct strlist){ 0 };
		for (size_t i = 0; i < before.count; i++)
			if (!text_after(before.items[i], prefix))
				config_list_add(place->config, env, before.items[i]);
		if (!member->value)
			continue;
		TRY(read_text(&inner, key, member->value, &text));
		config_list_add(place->config, env, arena_printf(arena, "%s%s", prefix, text));
	}
	return NULL;
}

static struct error *store_object(const struct place *place, const struct key *key, void *field,
				  struct json_object *value)
{
	if (!json_object_is_type(value, json_type_object))
		return place_error(place, "an object", value);
	if (key->type == KEY_OPTIONAL_OBJECT) {
		void **pointer = field;
		if (!*pointer)
			*pointer = arena_alloc(&place->config->arena, key->size);
		field = *pointer;
	}
	const struct member *members = members_of(value, &place->config->arena);
	for (const struct member *member = members; member->name; member++) {
		struct place inner = place_of_member(place, member);
		struct suggestion near = { .word = member->name };
		const struct key *known = key->members;
		for (; known->name && strcasecmp(known->name, member->name); known++)
			suggestion_offer(&near, known->name);
		if (!known->name) {
			member_warn_if_misspelt(&inner, &near);
			continue;
		}
		member_warn_if_repeated(&inner, members, member, strcasecmp);
		TRY(value_store(&inner, known, field, member->value));
	}
	return NULL;
}

static struct error *store_variants(const struct place *place, const struct key *key, void *field,
				    struct json_object *value)
{
	if (!json_object_is_type(value, json_type_array))
		return place_error(place, "an array of objects", value);
	struct variant_list *list = field;
	list->count = json_object_array_length(value);
	list->items = arena_alloc(&place->config->arena, list->count * key->size);
	for (size_t i = 0; i < list->count; i++) {
		struct place item = place_of_item(place, i);
		TRY(store_object(&item, key, &list->items[i], json_object_array_get_idx(value, i)));
		if (!list->items[i].name)
			return error_new("%s:%d: %s: expected a \"name\"", item.file, item.line,
					 item.key_path);
	}
	return NULL;
}

static const struct {
	struct error *(*store)(const struct place *, const struct key *, void *field,
			       struct json_object *);
	size_t cleared_by_null; /* bytes; a scalar stays as it was */
} types[] = {
	[KEY_TEXT] = { store_text },
	[KEY_PATH] = { store_text },
	[KEY_WORD] = { store_text },
	[KEY_FREQUENCY] = { store_text },
	[KEY_COMMAND] = { store_command },
	[KEY_BOOL] = { store_bool },
	[KEY_INT] = { store_number },
	[KEY_OPTIONAL_INT] = { store_number },
	[KEY_RUNS] = { store_number },
	[KEY_NUMBER] = { store_number },
	[KEY_TEXTS] = { store_texts, sizeof(struct strlist) },
	[KEY_PATHS] = { store_texts, sizeof(struct strlist) },
	[KEY_ENV] = { store_env, sizeof(struct strlist) },
	[KEY_OBJECT] = { store_object },
	[KEY_OPTIONAL_OBJECT] = { store_object, sizeof(void *) },
	[KEY_VARIANTS] = { store_variants, sizeof(struct variant_list) },
};

struct error *value_store(const struct place *place, const struct key *key, void *owner,
			  struct json_object *value)
{
	void *field = (char *)owner + key->offset;
	if (value)
		return types[key->type].store(place, key, field, value);
	memset(field, 0, key->type == KEY_OBJECT ? key->size : types[key->type].cleared_by_null);
	return NULL;
}
