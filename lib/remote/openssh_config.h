/*
 * What the user's OpenSSH configuration says about one host. libssh has a reader too, but it turns
 * ProxyJump into an ssh process, ignores negated patterns and fails on newer Match lines.
 */
#pragma once

#include "base/error.h"
#include "base/strlist.h"

struct host_settings {
	char *host_name, *user, *key_alias, *identities_only;
	int port;
	char *proxy; /* ProxyJump or ProxyCommand, whichever came first */
	bool proxy_is_command;
	struct strlist identity_files, known_hosts_files;
};

#define HOST_SETTINGS(name) CLEANUP(host_settings_deinit) struct host_settings name = { 0 }
void host_settings_deinit(struct host_settings *settings);

/* Reads @path, or if that is NULL the user's file and then the system's. "none" reads nothing. */
MUST_CHECK struct error *openssh_config_read(const char *path, const char *alias,
					     struct host_settings *settings);
