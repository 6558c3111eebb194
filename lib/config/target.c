#include "config/target.h"

#include "config/values.h"

static const struct key *find_key(const struct key *keys, const char *name)
{
	while (strcmp(keys->name, name))
		keys++;
	return keys;
}

static struct json_object *flag_to_json(const struct key *key, const char *text)
{
	if (key->type != KEY_TEXTS)
		return json_object_new_string(text);
	struct json_object *array = json_object_new_array();
	STRLIST(items);
	strlist_split(&items, text, ", ");
	for (size_t i = 0; i < items.count; i++)
		json_object_array_add(array, json_object_new_string(items.items[i]));
	return array;
}

/* Through the table of keys, so that a flag is checked and expanded exactly as its key is. */
static struct error *store_flag(struct config *config, const struct key *keys, void *owner,
				const struct key_flag *flag)
{
	const struct key *key = find_key(keys, flag->key);
	struct json_object *value = flag_to_json(key, flag->text);
	struct error *err =
		value_store(&(struct place){ config, .key_path = flag->flag }, key, owner, value);
	json_object_put(value);
	return err;
}

struct error *harvest_flags_apply(struct config *config, const struct key_flag *flags, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (flags[i].text)
			TRY(store_flag(config, harvest_keys, &config->harvest, &flags[i]));
	return NULL;
}

struct error *key_flags_apply(struct config *config, struct device_config *device,
			      const char *section, const struct key_flag *flags, size_t count)
{
	const struct key *object = find_key(find_key(device_sections, "Profile")->members, section);
	void **owner = (void **)((char *)&device->profile + object->offset);
	for (const struct key_flag *flag = flags; flag < flags + count; flag++) {
		if (!flag->text)
			continue;
		if (!*owner)
			*owner = arena_alloc(&config->arena, object->size);
		TRY(store_flag(config, object->members, *owner, flag));
	}
	return NULL;
}

struct error *target_flags_apply(const struct target_flags *flags, struct config *config,
				 struct device_config *device)
{
	const struct key_flag keys[] = {
		{ "-target", "addr", flags->target },
		{ "-i", "publicKeyFilepath", flags->key_file },
		{ "-ssh-config", "sshConfigFile", flags->ssh_config_file },
		{ "-known-hosts", "knownHostsFile", flags->known_hosts_file },
		{ "-host-key-policy", "hostKeyPolicy", flags->host_key_policy },
		{ "-link-timeout", "linkTimeout", flags->link_timeout },
	};
	TRY(key_flags_apply(config, device, "sshConfig", keys, ARRAY_SIZE(keys)));
	struct login_config *login = device->profile.ssh;
	if (login)
		login->allow_sha1 |= flags->allow_sha1;
	if (!login || !flags->target)
		return NULL;
	device->profile.tunnel = NULL;
	struct error *err =
		error_prefix(login_config_parse(login, flags->target, &config->arena), "-target");
	if (err)
		err->kind = ERROR_USAGE;
	return err;
}
