/* The top of a file and of a device section: includes, and the sections, whose names match exactly.
 */
#include "config/config.h"

#include "base/path.h"
#include "config/values.h"

#define MAX_INCLUDE_DEPTH 10
#define MAX_INCLUDED_FILES 1000

static const struct {
	const char *section, *exec_env;
} legacy_devices[] = {
	{ "CrostiniProfilerConfig", "crostini" },
	{ "CroutonProfilerConfig", "crouton" },
};

/* What an object's sections fill. */
struct scope {
	struct device_config *device;
	bool is_top; /* also takes device sections and those of the tools */
	int depth;   /* of includes */
	int *files_read;
};

static struct error *apply_sections(const struct place *place, struct scope scope,
				    struct json_object *object, bool must_know_one);

static struct error *apply_file(const struct place *from, struct scope scope, const char *path)
{
	struct json_object *root = NULL;
	struct error *err = document_read(path, &root);
	if (err && scope.depth)
		return error_append(err, " (included from %s:%d)", from->file, from->line);
	if (err)
		return err;
	struct place place = { from->config, arena_strdup(&from->config->arena, path), 1, "" };
	err = apply_sections(&place, scope, root, !scope.depth);
	json_object_put(root);
	return err;
}

static struct error *apply_includes(const struct place *place, struct scope scope,
				    struct json_object *value)
{
	bool many = json_object_is_type(value, json_type_array);
	size_t count = many ? json_object_array_length(value) : value != NULL;
	scope.depth++;
	for (size_t i = 0; i < count; i++) {
		struct json_object *item = many ? json_object_array_get_idx(value, i) : value;
		if (!json_object_is_type(item, json_type_string))
			return place_error(place, "a path, or an array of paths", item);
		if (scope.depth > MAX_INCLUDE_DEPTH || ++*scope.files_read > MAX_INCLUDED_FILES)
			return error_new(
				"%s:%d: includes pass the limit of %d deep or %d files; does %s include itself?",
				place->file, place->line, MAX_INCLUDE_DEPTH, MAX_INCLUDED_FILES,
				json_object_get_string(item));
		AUTO_FREE char *name = path_expand_home(json_object_get_string(item));
		AUTO_FREE char *dir = strchr(place->file, '/') ? path_dir(place->file) : NULL;
		AUTO_FREE char *path = path_join(dir, name);
		TRY(apply_file(place, scope, path));
	}
	return NULL;
}

/* The number of the device that a section of this name fills, or 0. */
static int64_t device_number(const char *name, const char **exec_env)
{
	for (size_t i = 0; i < ARRAY_SIZE(legacy_devices); i++) {
		if (!strcmp(name, legacy_devices[i].section)) {
			*exec_env = legacy_devices[i].exec_env;
			return (int64_t)i + 1;
		}
	}
	const char *digits = text_after(name, "TargetDevice");
	int64_t number;
	return digits && strspn(digits, "123456789") && text_to_int(digits, &number) ? number : 0;
}

static struct error *apply_device(const struct place *place, struct scope scope,
				  const struct member *member)
{
	struct config *config = place->config;
	const char *exec_env = NULL;
	int64_t number = device_number(member->name, &exec_env);
	if (number > CONFIG_MAX_DEVICES)
		return error_new("%s:%d: %s: the limit is %d devices", place->file, place->line,
				 member->name, CONFIG_MAX_DEVICES);
	struct device_config **slot = &config->devices[number - 1];
	if (!member->value) {
		*slot = NULL;
		return NULL;
	}
	if (!json_object_is_type(member->value, json_type_object))
		return place_error(place, "an object", member->value);

	if (!*slot)
		*slot = arena_alloc(&config->arena, sizeof(**slot));
	scope.device = *slot;
	scope.is_top = false;
	scope.device->section = arena_strdup(&config->arena, member->name);
	TRY(apply_sections(place, scope, member->value, true));
	if (!scope.device->device.exec_env)
		scope.device->device.exec_env = exec_env;
	return NULL;
}

static const struct key *find_section(const struct key *keys, struct suggestion *near)
{
	for (; keys->name; keys++) {
		if (!strcmp(keys->name, near->word))
			return keys;
		suggestion_offer(near, keys->name);
	}
	return NULL;
}

static void offer_device_names(struct suggestion *near)
{
	suggestion_offer(near, "TargetDevice1");
	suggestion_offer(near, "TargetDevice2");
	for (size_t i = 0; i < ARRAY_SIZE(legacy_devices); i++)
		suggestion_offer(near, legacy_devices[i].section);
}

static struct error *apply_section(const struct place *place, struct scope scope,
				   const struct member *member, bool *known)
{
	*known = true;
	struct suggestion near = { .word = member->name };
	const struct key *key = find_section(device_sections, &near);
	if (key)
		return value_store(place, key, scope.device, member->value);
	if (scope.is_top) {
		const char *exec_env;
		if (device_number(member->name, &exec_env))
			return apply_device(place, scope, member);
		if ((key = find_section(tool_sections, &near)))
			return value_store(place, key, place->config, member->value);
		offer_device_names(&near);
	}
	*known = !strcmp(member->name, "include");
	suggestion_offer(&near, "include");
	if (!*known)
		member_warn_if_misspelt(place, &near);
	return NULL;
}

static struct error *apply_sections(const struct place *place, struct scope scope,
				    struct json_object *object, bool must_know_one)
{
	const struct member *members = members_of(object, &place->config->arena);
	for (const struct member *member = members; member->name; member++) {
		struct place inner = place_of_member(place, member);
		if (!strcmp(member->name, "include"))
			TRY(apply_includes(&inner, scope, member->value));
	}

	bool any_known = false;
	for (const struct member *member = members; member->name; member++) {
		struct place inner = place_of_member(place, member);
		bool known;
		TRY(apply_section(&inner, scope, member, &known));
		if (known)
			member_warn_if_repeated(&inner, members, member, strcmp);
		any_known |= known;
	}
	if (any_known || !must_know_one)
		return NULL;
	if (scope.is_top)
		return error_new(
			"%s: no known section: expected Profile, TargetDevice1, Harvest or include",
			place->file);
	return error_new("%s:%d: %s: no known section: expected Device, Profile or include",
			 place->file, place->line, place->key_path);
}

struct error *config_load(struct config *config, const char *path)
{
	AUTO_FREE char *expanded = path_expand_home(path);
	config->path = arena_strdup(&config->arena, expanded);
	int files_read = 0;
	struct scope scope = { .device = &config->top, .is_top = true, .files_read = &files_read };
	return apply_file(&(struct place){ .config = config }, scope, config->path);
}
