/*
 * The JSON configuration, as plain structs. docs/config.md describes each key, and keys.c maps
 * keys to fields. A text that was not given is NULL, and so is an empty one. Everything, the lists
 * included, lives in the config's arena.
 */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/strlist.h"
#include "config/defaults.h"

#include <stdint.h>

#define CONFIG_MAX_DEVICES 64
#define CONFIG_MAX_RUNS 10000
#define CONFIG_MAX_PICTURES 100
#define CONFIG_MAX_AUTO_RUNS 2000
#define RUNS_AUTO (-1)

/* For numbers whose default is not 0, where 0 is a value too. */
struct optional_int {
	bool given;
	int64_t value;
};

struct login_config {
	const char *addr, *username;
	int64_t port;
	const char *key_file, *passphrase_env;
	const char *password, *password_env;
	const char *known_hosts_file, *host_key_policy;
	const char *ssh_config_file;
	bool allow_sha1;
	int64_t link_timeout_s;
	struct optional_int reconnects;
};

struct tunnel_config {
	struct login_config server;
	const char *target_addr;
	int64_t target_port, local_port;
};

struct profiler_config {
	const char *local_trace_dir, *target_trace_dir;
	struct strlist traces;
	bool keep_trace_on_target;
	const char *local_profile_dir, *name_suffix;
	const char *local_tools, *target_tools;
	struct strlist send, fetch;
	const char *command, *kill_command, *replayer;
	struct strlist passes, collect;
	struct strlist env; /* NAME=value */
	int64_t timeout_s;
	const char *display;
	double duration_s;
	const char *pid; /* or name, of a running process to collect from */
	struct optional_int skip_frames;
	struct strlist ftrace_events;
	int64_t ftrace_buffer_kib;
	const char *gstreamer_plugin;
	int64_t stack_rate_hz;
	bool stack_copies;
	struct strlist symbols; /* directories */
	const char *timer;	/* "auto" or "shell" */

	/* From the command line only. */
	bool live;
	bool collects_any;  /* from @pid: whichever of the plugin and the tracer it has */
	bool only_collects; /* the command is ours, and just lets the duration pass */
};

struct control_config {
	const char *sysfs_root, *procfs_root, *power_supply;
	const char *cpu_frequency, *gpu_frequency; /* "min", "max" or MHz */
	double max_celsius, min_idle_percent;
	int64_t wait_timeout_s;
	const char *power_cycle_command;
};

struct device_config {
	const char *section; /* "TargetDevice2"; NULL at the top level */
	struct device_identity {
		const char *exec_env, *name;
	} device;
	struct profile_config {
		struct login_config *ssh;
		struct tunnel_config *tunnel;
		struct profiler_config *profiler;
		struct control_config control;
	} profile;
};

struct variant_config {
	const char *name;
	const char *device; /* the only device that runs it */
	struct strlist env;
	const char *command, *replayer;
	const char *setup, *cleanup;
	const char *swept; /* NAME=value, if a sweep made it; no key sets this */
};

struct variant_list {
	struct variant_config *items;
	size_t count;
};

struct harvest_config {
	struct strlist traces;
	const char *command;
	const char *cache_dir;
	bool keep_in_cache;
	double unpack_limit_gib;
	const char *profile_bin_path; /* accepted and ignored */
	int64_t delay_s;
	int64_t runs, warmup_runs; /* the first may be RUNS_AUTO */
	int64_t max_runs;
	const char *sweep;
	const char *bisect, *repo,
		*build;		      /* GOOD..BAD, where, and the shell line for each commit */
	struct strlist scores, costs; /* NAME=REGEX */
	struct optional_int seed;
	const char *result_dir, *label, *baseline, *metric;
	double same_within_percent;
	struct optional_int pictures;
	double picture_tolerance_percent;
	bool no_check;
	struct variant_list variants;
};

struct record_config {
	bool enabled, skip_packages, also_on_parent;
	const char *upload_to_db;
};

struct device_info_config {
	const char *binary, *output_dir, *upload_script, *owner;
	struct record_config machine, software;
};

struct gpuvis_config {
	const char *working_dir, *local_dir, *frame_loop, *viewer;
	bool use_scripts;
	struct strlist env;
};

struct config {
	const char *path;
	struct device_config top;			   /* what `profile` reads */
	struct device_config *devices[CONFIG_MAX_DEVICES]; /* by number, from 1; with gaps */
	struct harvest_config harvest;
	struct device_info_config device_info;
	struct gpuvis_config gpuvis;
	struct arena arena;
};

struct config *config_create(void);
void config_destroy(struct config *config);
DEFINE_AUTO(config)

/* Applies the file and its includes on top of what @config holds. Doubtful keys are warned of. */
MUST_CHECK struct error *config_load(struct config *config, const char *path);

/* Whether its address is "local": this machine, without SSH. */
bool device_is_local(const struct device_config *device);

/* Splits "[user@]host[:port]". Parts that are absent stay as they are. */
MUST_CHECK struct error *login_config_parse(struct login_config *login, const char *target,
					    struct arena *arena);

/* Checks that the device can be logged in to. */
MUST_CHECK struct error *config_check_device(const struct config *config,
					     const struct device_config *device);

/* Adds a copy of @text to one of the config's lists. */
void config_list_add(struct config *config, struct strlist *list, const char *text);
