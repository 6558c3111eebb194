#include "config/config.h"

#include "base/text.h"
#include "config/defaults.h"

struct config *config_create(void)
{
	struct config *config = xcalloc(1, sizeof(*config));
	config->harvest.picture_tolerance_percent = DEFAULT_PICTURE_TOLERANCE_PCT;
	return config;
}

void config_destroy(struct config *config)
{
	if (!config)
		return;
	arena_deinit(&config->arena);
	free(config);
}

void config_list_add(struct config *config, struct strlist *list, const char *text)
{
	if ((list->count & (list->count - 1)) == 0) {
		char **items = arena_alloc(&config->arena, (2 * list->count + 2) * sizeof(char *));
		if (list->count)
			memcpy(items, list->items, list->count * sizeof(char *));
		list->items = items;
	}
	list->items[list->count++] = arena_strdup(&config->arena, text);
}

struct error *login_config_parse(struct login_config *login, const char *target,
				 struct arena *arena)
{
	const char *host = text_or(text_after(target, "ssh://"), target);
	const char *at = strrchr(host, '@');
	if (at) {
		login->username = at > host ? arena_strndup(arena, host, at - host) : NULL;
		host = at + 1;
	}

	const char *end = strchrnul(host, ':'), *rest = end;
	if (*host == '[' && strchr(host, ']')) {
		end = strchr(++host, ']');
		rest = end + 1;
	} else if (*end && strchr(end + 1, ':')) { /* IPv6 without brackets */
		end = rest = strchr(host, '\0');
	}
	bool port_ok = !*rest || (*rest == ':' && text_to_int(rest + 1, &login->port) &&
				  login->port > 0 && login->port <= 65535);
	if (end == host || !port_ok)
		return error_new("expected [user@]host[:port], found \"%s\"", target);
	login->addr = arena_strndup(arena, host, end - host);
	return NULL;
}

bool device_is_local(const struct device_config *device)
{
	const struct profile_config *profile = &device->profile;
	return !profile->tunnel && profile->ssh &&
	       !strcmp(text_or(profile->ssh->addr, ""), "local");
}

struct error *config_check_device(const struct config *config, const struct device_config *device)
{
	const struct profile_config *profile = &device->profile;
	const char *missing = NULL;
	if (!profile->ssh)
		missing = "sshConfig";
	else if (!profile->tunnel && !profile->ssh->addr)
		missing = "sshConfig.addr";
	else if (profile->tunnel && !profile->tunnel->server.addr)
		missing = "tunnelConfig.server.addr";
	else if (profile->tunnel && !profile->tunnel->target_addr)
		missing = "tunnelConfig.targetHostAddr";
	if (!missing)
		return NULL;
	return error_new("%s: %s%sProfile.%s is missing", config->path,
			 text_or(device->section, ""), device->section ? "." : "", missing);
}
