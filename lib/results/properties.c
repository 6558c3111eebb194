#include "results/properties.h"

#include "base/strlist.h"
#include "base/text.h"

#define ARROW " \u2192 "
#define ABSENT "(none)"

void properties_deinit(struct properties *properties)
{
	names_deinit(&properties->labels);
	free(properties->items);
}

void properties_add(struct properties *properties, const char *label, const char *value,
		    enum property_kind kind)
{
	struct arena *arena = &properties->labels.arena;
	uint32_t id = names_intern(&properties->labels, label, strlen(label));
	if (id < properties->count)
		properties->items[id].value =
			arena_printf(arena, "%s, %s", properties->items[id].value, value);
	else
		*ARRAY_PUSH(properties->items, properties->count) =
			(struct property){ arena_strdup(arena, value), kind };
}

/* {"name": "mesa", "version": "22.3.6"} is "mesa": "22.3.6"; and an id, {"value": "x"}, is "x". */
static void add_members(struct properties *properties, const char *path, struct json_object *object,
			bool is_named)
{
	if (json_object_object_length(object) == is_named && is_named)
		properties_add(properties, path, "present", PROPERTY_PLAIN);
	json_object_object_foreach(object, key, member) {
		if (is_named && !strcmp(key, "name"))
			continue;
		bool is_main = !json_object_is_type(member, json_type_array) &&
			       (!strcmp(key, "value") || (is_named && !strcmp(key, "version")));
		AUTO_FREE char *inner = xasprintf("%s%s%s", path, *path ? "." : "", key);
		properties_add_json(properties, is_main ? path : inner, member);
	}
}

void properties_add_json(struct properties *properties, const char *path, struct json_object *json)
{
	if (json_object_is_type(json, json_type_object))
		add_members(properties, path, json, false);
	else if (json && !json_object_is_type(json, json_type_array))
		properties_add(properties, path, json_object_get_string(json), PROPERTY_PLAIN);
	for (size_t i = 0; i < jsonfile_length(json); i++) {
		struct json_object *item = json_object_array_get_idx(json, i);
		const char *name = jsonfile_text(item, "name");
		AUTO_FREE char *inner =
			name ? xasprintf("%s[%s]", path, name) : xasprintf("%s[%zu]", path, i);
		if (name)
			add_members(properties, inner, item, true);
		else
			properties_add_json(properties, inner, item);
	}
}

static const char *find_value(const struct properties *properties, const char *label)
{
	uint32_t id;
	return names_find(&properties->labels, label, strlen(label), &id)
		       ? properties->items[id].value
		       : NULL;
}

size_t properties_compare(const struct properties *before, const struct properties *after,
			  struct change **changes)
{
	size_t count = 0;
	*changes = NULL;
	for (size_t i = 0; i < before->count + after->count; i++) {
		const struct properties *side = i < before->count ? before : after;
		size_t id = i < before->count ? i : i - before->count;
		const char *label = names_text(&side->labels, id);
		struct change change = { label, find_value(before, label), find_value(after, label),
					 side->items[id].kind };
		bool same = change.before && change.after && !strcmp(change.before, change.after);
		bool listed = i >= before->count && change.before;
		if (!same && !listed && change.kind != PROPERTY_PASSING)
			*ARRAY_PUSH(*changes, count) = change;
	}
	return count;
}

static char *words_only_in(const char *text, const char *other)
{
	STRLIST(words);
	STRLIST(others);
	STRLIST(own);
	strlist_split(&words, text, " ");
	strlist_split(&others, other, " ");
	for (size_t i = 0; i < words.count; i++)
		if (!strlist_has(&others, words.items[i]))
			strlist_add(&own, words.items[i]);
	return strlist_join(&own, " ");
}

char *change_phrase(const struct change *change)
{
	const char *before = text_or(change->before, ABSENT),
		   *after = text_or(change->after, ABSENT);
	size_t name_length = strcspn(before, " ") + 1;
	if (change->kind == PROPERTY_PRODUCT && strchr(before, ' ') &&
	    !strncmp(before, after, name_length))
		return xasprintf("%s" ARROW "%s", before, after + name_length);
	if (change->kind == PROPERTY_WORDS && change->before && change->after) {
		AUTO_FREE char *gone = words_only_in(before, after);
		AUTO_FREE char *added = words_only_in(after, before);
		if (*gone || *added)
			return xasprintf("%s %s" ARROW "%s", change->label, text_or(gone, ABSENT),
					 text_or(added, ABSENT));
	}
	return xasprintf("%s %s" ARROW "%s", change->label, before, after);
}
