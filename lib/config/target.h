/* Naming a board on the command line, instead of in a config or on top of one. */
#pragma once

#include "base/flags.h"
#include "config/config.h"
#include "config/defaults.h"

struct target_flags {
	const char *target, *key_file, *ssh_config_file, *known_hosts_file, *host_key_policy;
	const char *link_timeout;
	bool allow_sha1;
};

/* Rows for a program's table of flags. */
/* clang-format off */
#define TARGET_FLAGS(values) \
	{ "target", "BOARD", "[user@]host[:port], an alias of ~/.ssh/config, or local", \
	  .text = &(values).target }, \
	{ "i", "KEY", "private key to log in with", .text = &(values).key_file }, \
	{ "ssh-config", "FILE", "instead of ~/.ssh/config", .text = &(values).ssh_config_file }, \
	{ "known-hosts", "FILE", "instead of ~/.ssh/known_hosts", \
	  .text = &(values).known_hosts_file }, \
	{ "host-key-policy", "POLICY", "accept-new, strict or off (default: as your SSH config says)", \
	  .text = &(values).host_key_policy, .choices = "accept-new strict off" }, \
	{ "allow-sha1", NULL, "accept a server that has only SHA-1", \
	  .boolean = &(values).allow_sha1 }, \
	{ "link-timeout", "SECONDS", "silence after which the link is dead (default " DEFAULT_TEXT(DEFAULT_LINK_TIMEOUT_S) ")", \
	  .text = &(values).link_timeout }
/* clang-format on */

/* Overrides the config's @device with whichever were given. */
MUST_CHECK struct error *target_flags_apply(const struct target_flags *flags, struct config *config,
					    struct device_config *device);

struct key_flag {
	const char *flag, *key;
	const char *text; /* a list has commas between its items; NULL if the flag was not given */
};

/* Sets keys of the device's "sshConfig" or "profilerConfig". */
MUST_CHECK struct error *key_flags_apply(struct config *config, struct device_config *device,
					 const char *section, const struct key_flag *flags,
					 size_t count);

/* The same for "Harvest". */
MUST_CHECK struct error *harvest_flags_apply(struct config *config, const struct key_flag *flags,
					     size_t count);
