#include "config/keys.h"

#define YEAR_S (366 * 24 * 3600)

/* Each table defines OWNER as the struct that its keys fill. */
#define FIELD(field) .offset = offsetof(struct OWNER, field)
#define RANGE(low, high) .min = (low), .max = (high)
#define MEMBERS(keys, type) .members = (keys), .size = sizeof(struct type)

#define OWNER login_config
static const struct key login_keys[] = {
	{ "addr", KEY_TEXT, FIELD(addr) },
	{ "port", KEY_INT, FIELD(port), RANGE(0, 65535) },
	{ "username", KEY_TEXT, FIELD(username) },
	{ "publicKeyFilepath", KEY_PATH, FIELD(key_file) },
	{ "passphraseEnv", KEY_TEXT, FIELD(passphrase_env) },
	{ "password", KEY_TEXT, FIELD(password) },
	{ "passwordEnv", KEY_TEXT, FIELD(password_env) },
	{ "knownHostsFile", KEY_PATH, FIELD(known_hosts_file) },
	{ "hostKeyPolicy", KEY_TEXT, FIELD(host_key_policy), .choices = "accept-new strict off" },
	{ "sshConfigFile", KEY_PATH, FIELD(ssh_config_file) },
	{ "allowSha1", KEY_BOOL, FIELD(allow_sha1) },
	{ "linkTimeout", KEY_INT, FIELD(link_timeout_s), RANGE(0, 86400) },
	{ "reconnects", KEY_OPTIONAL_INT, FIELD(reconnects), RANGE(0, 1000) },
	{ 0 },
};
#undef OWNER

#define OWNER tunnel_config
static const struct key tunnel_keys[] = {
	{ "server", KEY_OBJECT, FIELD(server), MEMBERS(login_keys, login_config) },
	{ "targetHostAddr", KEY_TEXT, FIELD(target_addr) },
	{ "targetPort", KEY_INT, FIELD(target_port), RANGE(0, 65535) },
	{ "localPort", KEY_INT, FIELD(local_port), RANGE(0, 65535) },
	{ 0 },
};
#undef OWNER

#define OWNER profiler_config
static const struct key profiler_keys[] = {
	{ "localTraceDir", KEY_PATH, FIELD(local_trace_dir) },
	{ "traces", KEY_PATHS, FIELD(traces) },
	{ "targetTraceDir", KEY_TEXT, FIELD(target_trace_dir) },
	{ "keepTraceOnTarget", KEY_BOOL, FIELD(keep_trace_on_target) },
	{ "localProfileDir", KEY_PATH, FIELD(local_profile_dir) },
	{ "profileNameSuffix", KEY_TEXT, FIELD(name_suffix) },
	{ "localProfAppPath", KEY_PATH, FIELD(local_tools) },
	{ "targetProfAppPath", KEY_TEXT, FIELD(target_tools) },
	{ "profCommand", KEY_TEXT, FIELD(command) },
	{ "passes", KEY_TEXTS, FIELD(passes), .choices = "fps cpu gpu" },
	{ "replayer", KEY_TEXT, FIELD(replayer) },
	{ "env", KEY_ENV, FIELD(env) },
	{ "collect", KEY_TEXTS, FIELD(collect) },
	{ "timeout", KEY_INT, FIELD(timeout_s), RANGE(-YEAR_S, YEAR_S) },
	{ "duration", KEY_NUMBER, FIELD(duration_s), RANGE(0, YEAR_S) },
	{ "ftraceEvents", KEY_TEXTS, FIELD(ftrace_events) },
	{ "ftraceBufferKiB", KEY_INT, FIELD(ftrace_buffer_kib), RANGE(0, 1 << 22) },
	{ "gstreamerPlugin", KEY_PATH, FIELD(gstreamer_plugin) },
	{ "killCommand", KEY_TEXT, FIELD(kill_command) },
	{ "targetDisplay", KEY_WORD, FIELD(display) },
	{ 0 },
};
#undef OWNER

#define OWNER control_config
static const struct key control_keys[] = {
	{ "cpuMHz", KEY_FREQUENCY, FIELD(cpu_frequency) },
	{ "gpuMHz", KEY_FREQUENCY, FIELD(gpu_frequency) },
	{ "maxCelsius", KEY_NUMBER, FIELD(max_celsius), RANGE(0, 200) },
	{ "minIdlePercent", KEY_NUMBER, FIELD(min_idle_percent), RANGE(0, 100) },
	{ "waitTimeout", KEY_INT, FIELD(wait_timeout_s), RANGE(0, YEAR_S) },
	{ "powerCycleCommand", KEY_COMMAND, FIELD(power_cycle_command) },
	{ "sysfsRoot", KEY_TEXT, FIELD(sysfs_root) },
	{ 0 },
};
#undef OWNER

#define OWNER profile_config
static const struct key profile_keys[] = {
	{ "sshConfig", KEY_OPTIONAL_OBJECT, FIELD(ssh), MEMBERS(login_keys, login_config) },
	{ "tunnelConfig", KEY_OPTIONAL_OBJECT, FIELD(tunnel), MEMBERS(tunnel_keys, tunnel_config) },
	{ "profilerConfig", KEY_OPTIONAL_OBJECT, FIELD(profiler),
	  MEMBERS(profiler_keys, profiler_config) },
	{ "controlConfig", KEY_OBJECT, FIELD(control), MEMBERS(control_keys, control_config) },
	{ 0 },
};
#undef OWNER

#define OWNER device_identity
static const struct key identity_keys[] = {
	{ "execEnv", KEY_TEXT, FIELD(exec_env),
	  .choices = "host termina crostini steam arc arcvm crouton crosvm" },
	{ "name", KEY_TEXT, FIELD(name) },
	{ 0 },
};
#undef OWNER

#define OWNER device_config
const struct key device_sections[] = {
	{ "Device", KEY_OBJECT, FIELD(device), MEMBERS(identity_keys, device_identity) },
	{ "Profile", KEY_OBJECT, FIELD(profile), MEMBERS(profile_keys, profile_config) },
	{ 0 },
};
#undef OWNER

#define OWNER variant_config
static const struct key variant_keys[] = {
	{ "name", KEY_TEXT, FIELD(name) },
	{ "device", KEY_TEXT, FIELD(device) },
	{ "env", KEY_ENV, FIELD(env) },
	{ "command", KEY_COMMAND, FIELD(command) },
	{ "profCommand", KEY_TEXT, FIELD(command) },
	{ "replayer", KEY_TEXT, FIELD(replayer) },
	{ "setup", KEY_COMMAND, FIELD(setup) },
	{ "cleanup", KEY_COMMAND, FIELD(cleanup) },
	{ 0 },
};
#undef OWNER

#define OWNER harvest_config
static const struct key harvest_keys[] = {
	{ "traces", KEY_PATHS, FIELD(traces) },
	{ "command", KEY_COMMAND, FIELD(command) },
	{ "traceCacheDir", KEY_PATH, FIELD(cache_dir) },
	{ "keepTracesInCache", KEY_BOOL, FIELD(keep_in_cache) },
	{ "unpackLimitGiB", KEY_NUMBER, FIELD(unpack_limit_gib), RANGE(0, 1 << 20) },
	{ "profileBinPath", KEY_TEXT, FIELD(profile_bin_path) },
	{ "delay", KEY_INT, FIELD(delay_s), RANGE(-YEAR_S, YEAR_S) },
	{ "runs", KEY_INT, FIELD(runs), RANGE(1, CONFIG_MAX_RUNS) },
	{ "warmupRuns", KEY_INT, FIELD(warmup_runs), RANGE(0, CONFIG_MAX_RUNS) },
	{ "seed", KEY_OPTIONAL_INT, FIELD(seed), RANGE(0, UINT32_MAX) },
	{ "resultDir", KEY_PATH, FIELD(result_dir) },
	{ "variants", KEY_VARIANTS, FIELD(variants), MEMBERS(variant_keys, variant_config) },
	{ "baseline", KEY_TEXT, FIELD(baseline) },
	{ "metric", KEY_TEXT, FIELD(metric) },
	{ "sameWithinPercent", KEY_NUMBER, FIELD(same_within_percent), RANGE(0, 99) },
	{ 0 },
};
#undef OWNER

#define OWNER record_config
static const struct key machine_keys[] = {
	{ "enabled", KEY_BOOL, FIELD(enabled) },
	{ "uploadToDb", KEY_TEXT, FIELD(upload_to_db), .choices = "yes no" },
	{ 0 },
};

static const struct key software_keys[] = {
	{ "enabled", KEY_BOOL, FIELD(enabled) },
	{ "uploadToDb", KEY_TEXT, FIELD(upload_to_db), .choices = "yes no" },
	{ "skipPackages", KEY_BOOL, FIELD(skip_packages) },
	{ "alsoRunOnParent", KEY_BOOL, FIELD(also_on_parent) },
	{ 0 },
};
#undef OWNER

#define OWNER device_info_config
static const struct key device_info_keys[] = {
	{ "getDeviceInfoBinPath", KEY_PATH, FIELD(binary) },
	{ "protoBufsOutputDir", KEY_PATH, FIELD(output_dir) },
	{ "uploadScript", KEY_PATH, FIELD(upload_script) },
	{ "owner", KEY_TEXT, FIELD(owner) },
	{ "machine", KEY_OBJECT, FIELD(machine), MEMBERS(machine_keys, record_config) },
	{ "software", KEY_OBJECT, FIELD(software), MEMBERS(software_keys, record_config) },
	{ 0 },
};
#undef OWNER

#define OWNER gpuvis_config
static const struct key gpuvis_keys[] = {
	{ "chromeOSWorkingDir", KEY_TEXT, FIELD(working_dir) },
	{ "chromeOSEnvVar", KEY_TEXTS, FIELD(env) },
	{ "localGpuVisDir", KEY_PATH, FIELD(local_dir) },
	{ "frameLoop", KEY_TEXT, FIELD(frame_loop) },
	{ "runGpuVis", KEY_PATH, FIELD(viewer) },
	{ 0 },
};
#undef OWNER

#define OWNER config
const struct key tool_sections[] = {
	{ "Harvest", KEY_OBJECT, FIELD(harvest), MEMBERS(harvest_keys, harvest_config) },
	{ "DeviceInfoTool", KEY_OBJECT, FIELD(device_info),
	  MEMBERS(device_info_keys, device_info_config) },
	{ "GpuVis", KEY_OBJECT, FIELD(gpuvis), MEMBERS(gpuvis_keys, gpuvis_config) },
	{ 0 },
};
#undef OWNER
