#include "config/keys.h"

#include "config/defaults.h"
#include "verdict/verdict.h"

#define YEAR_S (366 * 24 * 3600)

/* Each table defines OWNER as the struct that its keys fill. */
#define FIELD(field) .offset = offsetof(struct OWNER, field)
#define RANGE(low, high) .min = (low), .max = (high)
#define MAY_CHANGE .may_change = true
#define MEMBERS(keys, type) .members = (keys), .size = sizeof(struct type)

#define OWNER login_config
static const struct key login_keys[] = {
	{ "addr", KEY_TEXT, FIELD(addr),
	  .help = "host name, address, alias of your SSH config, or `local` for this machine" },
	{ "port", KEY_INT, FIELD(port), RANGE(0, 65535), .help = "the SSH server's port",
	  .by_default = DEFAULT_TEXT(DEFAULT_PORT) },
	{ "username", KEY_TEXT, FIELD(username), .help = "who logs in", .by_default = "yours" },
	{ "publicKeyFilepath", KEY_PATH, FIELD(key_file),
	  .help = "the private key, despite the name" },
	{ "passphraseEnv", KEY_TEXT, FIELD(passphrase_env),
	  .help = "the variable that holds the key's passphrase" },
	{ "password", KEY_TEXT, FIELD(password),
	  .help = "the password itself; prefer `passwordEnv`" },
	{ "passwordEnv", KEY_TEXT, FIELD(password_env),
	  .help = "the variable that holds the password" },
	{ "knownHostsFile", KEY_PATH, FIELD(known_hosts_file), .help = "where host keys are kept",
	  .by_default = "`" DEFAULT_KNOWN_HOSTS "`" },
	{ "hostKeyPolicy", KEY_TEXT, FIELD(host_key_policy), .choices = "accept-new strict off",
	  .help = "how host keys are checked",
	  .by_default = "as your SSH config says, else `accept-new`" },
	{ "sshConfigFile", KEY_PATH, FIELD(ssh_config_file),
	  .help = "your SSH config; `none` reads none", .by_default = "`~/.ssh/config`" },
	{ "allowSha1", KEY_BOOL, FIELD(allow_sha1),
	  .help = "accept old key exchanges, host keys, ciphers and MACs" },
	{ "linkTimeout", KEY_INT, FIELD(link_timeout_s), RANGE(0, 86400),
	  .help = "seconds of silence after which the link is dead; a login always gets the default",
	  .by_default = DEFAULT_TEXT(DEFAULT_LINK_TIMEOUT_S) },
	{ "reconnects", KEY_OPTIONAL_INT, FIELD(reconnects), RANGE(0, 1000),
	  .help = "tries after each loss of the link",
	  .by_default = DEFAULT_TEXT(DEFAULT_RECONNECTS) },
	{ 0 },
};
#undef OWNER

#define OWNER tunnel_config
static const struct key tunnel_keys[] = {
	{ "server", KEY_OBJECT, FIELD(server), MEMBERS(login_keys, login_config),
	  .help = "the gateway, with the keys of `sshConfig`" },
	{ "targetHostAddr", KEY_TEXT, FIELD(target_addr),
	  .help = "the guest's address, as the gateway sees it" },
	{ "targetPort", KEY_INT, FIELD(target_port), RANGE(0, 65535),
	  .help = "the guest's SSH port, as the gateway sees it" },
	{ "localPort", KEY_INT, FIELD(local_port), RANGE(0, 65535),
	  .help = "accepted; no port is opened" },
	{ 0 },
};
#undef OWNER

#define OWNER profiler_config
const struct key profiler_keys[] = {
	{ "localTraceDir", KEY_PATH, FIELD(local_trace_dir), MAY_CHANGE,
	  .help = "for `profile`: the directory of `traces`" },
	{ "traces", KEY_PATHS, FIELD(traces), MAY_CHANGE,
	  .help = "for `profile`: the traces to replay" },
	{ "targetTraceDir", KEY_TEXT, FIELD(target_trace_dir),
	  .help = "on the board, for traces and our temporary files",
	  .by_default = "`/tmp/traces`" },
	{ "keepTraceOnTarget", KEY_BOOL, FIELD(keep_trace_on_target), MAY_CHANGE,
	  .help = "leave traces on the board, to be reused" },
	{ "localProfileDir", KEY_PATH, FIELD(local_profile_dir), MAY_CHANGE,
	  .help = "for results; created if missing", .by_default = "`.`" },
	{ "profileNameSuffix", KEY_TEXT, FIELD(name_suffix), MAY_CHANGE,
	  .help = "the end of profiles' names; less a final `.prof`, also in collectors' files" },
	{ "localProfAppPath", KEY_PATH, FIELD(local_tools), MAY_CHANGE,
	  .help = "a tool to upload, or a directory whose files are" },
	{ "targetProfAppPath", KEY_TEXT, FIELD(target_tools),
	  .help = "the tool's path on the board; for a directory, end it with `/`" },
	{ "send", KEY_PATHS, FIELD(send), MAY_CHANGE,
	  .help = "files and directories for the board, where commands and variables find them in `[[files]]`" },
	{ "fetch", KEY_TEXTS, FIELD(fetch),
	  .help = "globs for the files that a run writes on the board, to be brought back" },
	{ "profCommand", KEY_TEXT, FIELD(command),
	  .help = "a replay command of your own, from `[[trace-file]]` to `[[prof-file]]`" },
	{ "passes", KEY_TEXTS, FIELD(passes), .choices = "fps cpu gpu",
	  .help = "what to measure, each in a replay of its own; wins over `profCommand`",
	  .by_default = "all three" },
	{ "replayer", KEY_TEXT, FIELD(replayer),
	  .help = "the program for passes, perhaps with arguments", .by_default = "found" },
	{ "env", KEY_ENV, FIELD(env), .help = "variables for every command; values are literal" },
	{ "collect", KEY_TEXTS, FIELD(collect), .help = "what else to record" },
	{ "timeout", KEY_INT, FIELD(timeout_s), RANGE(-YEAR_S, YEAR_S), MAY_CHANGE,
	  .help = "seconds for each replay, command, `setup` or `cleanup`; negative means none",
	  .by_default = DEFAULT_TEXT(DEFAULT_TIMEOUT_S) ", plus `duration`" },
	{ "duration", KEY_NUMBER, FIELD(duration_s), RANGE(0, YEAR_S),
	  .help = "seconds after which a command is stopped" },
	{ "pid", KEY_WORD, FIELD(pid),
	  .help = "the id or name of a running process, from which `app`, `gstreamer` and `stacks` collect" },
	{ "skipFrames", KEY_OPTIONAL_INT, FIELD(skip_frames), RANGE(0, 1 << 30),
	  .help = "leading frames left out as warm-up, by the `frames` collector and Vulkan replays",
	  .by_default = "0; " DEFAULT_TEXT(DEFAULT_SKIPPED_REPLAY_FRAMES) " for a replay" },
	{ "ftraceEvents", KEY_TEXTS, FIELD(ftrace_events),
	  .help = "more kernel events, as `SYSTEM:EVENT` or `SYSTEM`; `!interrupts` leaves those out" },
	{ "ftraceBufferKiB", KEY_INT, FIELD(ftrace_buffer_kib), RANGE(0, 1 << 22),
	  .help = "the kernel's buffer for each CPU",
	  .by_default = DEFAULT_TEXT(DEFAULT_FTRACE_BUFFER_KIB) },
	{ "gstreamerPlugin", KEY_PATH, FIELD(gstreamer_plugin),
	  .help = "a build of the GStreamer plugin to send to the board",
	  .by_default = "the board's, else ours" },
	{ "stackRate", KEY_INT, FIELD(stack_rate_hz), RANGE(1, 20000),
	  .help = "samples of `stacks` for each second of CPU time",
	  .by_default = DEFAULT_TEXT(DEFAULT_STACK_RATE_HZ) },
	{ "stackCopies", KEY_BOOL, FIELD(stack_copies),
	  .help = "copy the stack with each sample, to find callers in code without frame pointers" },
	{ "symbols", KEY_PATHS, FIELD(symbols), MAY_CHANGE,
	  .help = "directories with the board's unstripped binaries or debug files, to name `stacks`" },
	{ "timer", KEY_TEXT, FIELD(timer), .choices = "auto shell",
	  .help = "what times a command; `auto` is the meter, where the board can run it",
	  .by_default = "`auto`" },
	{ "killCommand", KEY_TEXT, FIELD(kill_command), MAY_CHANGE,
	  .help = "run on the board at a timeout" },
	{ "targetDisplay", KEY_WORD, FIELD(display), .help = "X display number" },
	{ 0 },
};
#undef OWNER

#define OWNER control_config
const struct key control_keys[] = {
	{ "cpuMHz", KEY_FREQUENCY, FIELD(cpu_frequency), .help = "pin the CPUs to this clock" },
	{ "gpuMHz", KEY_FREQUENCY, FIELD(gpu_frequency), .help = "pin the GPU to this clock" },
	{ "maxCelsius", KEY_NUMBER, FIELD(max_celsius), RANGE(0, 200),
	  .help = "before each replay, wait until the board is this cool" },
	{ "minIdlePercent", KEY_NUMBER, FIELD(min_idle_percent), RANGE(0, 100),
	  .help = "before each replay, wait until the board is this idle" },
	{ "waitTimeout", KEY_INT, FIELD(wait_timeout_s), RANGE(0, YEAR_S),
	  .help = "the most seconds to wait for those, or for a thermal cap to lift before pinning",
	  .by_default = DEFAULT_TEXT(DEFAULT_WAIT_S) },
	{ "powerCycleCommand", KEY_COMMAND, FIELD(power_cycle_command), MAY_CHANGE,
	  .help = "run here when the board cannot be reached" },
	{ "powerSupply", KEY_TEXT, FIELD(power_supply),
	  .help = "an entry of `class/power_supply` that measures what the board draws; a discharging battery needs no naming" },
	{ "procfsRoot", KEY_TEXT, FIELD(procfs_root),
	  .help = "where to look for processes that use the GPU",
	  .by_default = "`" DEFAULT_PROCFS_ROOT "`" },
	{ "sysfsRoot", KEY_TEXT, FIELD(sysfs_root), .help = "where the board has sysfs",
	  .by_default = "`" DEFAULT_SYSFS_ROOT "`" },
	{ 0 },
};
#undef OWNER

#define OWNER profile_config
static const struct key profile_keys[] = {
	{ "sshConfig", KEY_OPTIONAL_OBJECT, FIELD(ssh), MEMBERS(login_keys, login_config),
	  .help = "the login" },
	{ "tunnelConfig", KEY_OPTIONAL_OBJECT, FIELD(tunnel), MEMBERS(tunnel_keys, tunnel_config),
	  .help = "a gateway in front of the board" },
	{ "profilerConfig", KEY_OPTIONAL_OBJECT, FIELD(profiler),
	  MEMBERS(profiler_keys, profiler_config),
	  .help = "what runs on the board, and where its results go" },
	{ "controlConfig", KEY_OBJECT, FIELD(control), MEMBERS(control_keys, control_config),
	  .help = "what holds the board steady" },
	{ 0 },
};
#undef OWNER

#define OWNER device_identity
static const struct key identity_keys[] = {
	{ "execEnv", KEY_TEXT, FIELD(exec_env),
	  .choices = "host termina crostini steam arc arcvm crouton crosvm",
	  .help = "the kind of system; it names sides and records" },
	{ "name", KEY_TEXT, FIELD(name), .help = "for messages, sides and records" },
	{ 0 },
};
#undef OWNER

#define OWNER device_config
const struct key device_sections[] = {
	{ "Device", KEY_OBJECT, FIELD(device), MEMBERS(identity_keys, device_identity),
	  .help = "what the board is called" },
	{ "Profile", KEY_OBJECT, FIELD(profile), MEMBERS(profile_keys, profile_config),
	  .help = "how to reach the board and run on it" },
	{ 0 },
};
#undef OWNER

#define OWNER variant_config
const struct key variant_keys[] = {
	{ "name", KEY_TEXT, FIELD(name), .help = "required; names the side" },
	{ "device", KEY_TEXT, FIELD(device), .help = "the one board that runs it",
	  .by_default = "all" },
	{ "env", KEY_ENV, FIELD(env), .help = "variables on top of the board's" },
	{ "command", KEY_COMMAND, FIELD(command),
	  .help = "replaces `Harvest.command`, which is not needed if all have one; or the board's replay command" },
	{ "profCommand", KEY_TEXT, FIELD(command), .help = "another name for `command`" },
	{ "replayer", KEY_TEXT, FIELD(replayer), .help = "replaces the board's" },
	{ "setup", KEY_COMMAND, FIELD(setup), .help = "run on the board before each run" },
	{ "cleanup", KEY_COMMAND, FIELD(cleanup), .help = "run on the board after each run" },
	{ 0 },
};
#undef OWNER

#define OWNER harvest_config
const struct key harvest_keys[] = {
	{ "traces", KEY_PATHS, FIELD(traces), MAY_CHANGE, .help = "paths or URLs" },
	{ "command", KEY_COMMAND, FIELD(command), .help = "what to time, in place of traces" },
	{ "traceCacheDir", KEY_PATH, FIELD(cache_dir), MAY_CHANGE,
	  .help = "for downloaded and unpacked traces", .by_default = "`" DEFAULT_CACHE_DIR "`" },
	{ "keepTracesInCache", KEY_BOOL, FIELD(keep_in_cache), MAY_CHANGE,
	  .help = "leave them there afterwards" },
	{ "unpackLimitGiB", KEY_NUMBER, FIELD(unpack_limit_gib), RANGE(0, 1 << 20), MAY_CHANGE,
	  .help = "the largest download or unpacked trace",
	  .by_default = DEFAULT_TEXT(DEFAULT_UNPACK_LIMIT_GIB) },
	{ "profileBinPath", KEY_TEXT, FIELD(profile_bin_path), MAY_CHANGE,
	  .help = "accepted and ignored" },
	{ "delay", KEY_INT, FIELD(delay_s), RANGE(-YEAR_S, YEAR_S),
	  .help = "seconds before each replay but the first", .by_default = "0" },
	{ "runs", KEY_RUNS, FIELD(runs), RANGE(1, CONFIG_MAX_RUNS), MAY_CHANGE,
	  .help = "runs of each workload on each side; `auto` stops when the answer is known",
	  .by_default = "1; `auto` with `maxRuns`, `-variant` or `-sweep`" },
	{ "maxRuns", KEY_INT, FIELD(max_runs), RANGE(1, CONFIG_MAX_AUTO_RUNS),
	  .help = "the most runs that `auto` makes", .by_default = DEFAULT_TEXT(DEFAULT_MAX_RUNS) },
	{ "warmupRuns", KEY_INT, FIELD(warmup_runs), RANGE(0, CONFIG_MAX_RUNS),
	  .help = "runs before those, which are not kept", .by_default = "0" },
	{ "seed", KEY_OPTIONAL_INT, FIELD(seed), RANGE(0, UINT32_MAX), MAY_CHANGE,
	  .help = "for the order of sides within a round", .by_default = "random" },
	{ "resultDir", KEY_PATH, FIELD(result_dir), MAY_CHANGE,
	  .help = "keep the runs here, with a manifest" },
	{ "label", KEY_TEXT, FIELD(label), MAY_CHANGE,
	  .help = "names the build that is measured, such as its commit, for a history",
	  .by_default = "the result directory's name" },
	{ "variants", KEY_VARIANTS, FIELD(variants), MEMBERS(variant_keys, variant_config),
	  .help = "drivers, builds or settings to compare, each a side" },
	{ "sweep", KEY_TEXT, FIELD(sweep), MAY_CHANGE,
	  .help = "`VAR=V1,V2,...`: a side for each value, of each variant" },
	{ "bisect", KEY_TEXT, FIELD(bisect),
	  .help = "`GOOD..BAD`: find the commit between them that changed the result" },
	{ "repo", KEY_PATH, FIELD(repo), MAY_CHANGE, .help = "the git repository to bisect",
	  .by_default = "`.`" },
	{ "build", KEY_COMMAND, FIELD(build),
	  .help = "run here in a checkout of each commit; it puts its products in `[[files]]`" },
	{ "scores", KEY_TEXTS, FIELD(scores),
	  .help = "`NAME=REGEX` for each metric in the output of which more is better" },
	{ "costs", KEY_TEXTS, FIELD(costs), .help = "the same, where less is better" },
	{ "baseline", KEY_TEXT, FIELD(baseline), MAY_CHANGE,
	  .help = "the side that the others are compared with", .by_default = "the first side" },
	{ "metric", KEY_TEXT, FIELD(metric), MAY_CHANGE, .help = "what the verdict judges",
	  .by_default = "the first score, else the first cost, else the primary one" },
	{ "pictures", KEY_OPTIONAL_INT, FIELD(pictures), RANGE(0, CONFIG_MAX_PICTURES), MAY_CHANGE,
	  .help = "frames of each replay to compare between the sides",
	  .by_default = DEFAULT_TEXT(DEFAULT_PICTURES) "; 0 with one side and no label" },
	{ "pictureTolerancePercent", KEY_NUMBER, FIELD(picture_tolerance_percent), RANGE(0, 100),
	  MAY_CHANGE, .help = "the share of pixels in which those may differ",
	  .by_default = DEFAULT_TEXT(DEFAULT_PICTURE_TOLERANCE_PCT) },
	{ "noCheck", KEY_BOOL, FIELD(no_check), MAY_CHANGE,
	  .help = "compare sides that did unlike work, and only warn of a missing library" },
	{ "sameWithinPercent", KEY_NUMBER, FIELD(same_within_percent), RANGE(0, 99), MAY_CHANGE,
	  .help = "a change within this counts as the same",
	  .by_default = DEFAULT_TEXT(VERDICT_SAME_WITHIN_PCT) },
	{ 0 },
};
#undef OWNER

#define OWNER record_config
static const struct key machine_keys[] = {
	{ "enabled", KEY_BOOL, FIELD(enabled), .help = "write this record" },
	{ "uploadToDb", KEY_TEXT, FIELD(upload_to_db), .choices = "yes no",
	  .help = "hand it to `uploadScript`" },
	{ 0 },
};

static const struct key software_keys[] = {
	{ "enabled", KEY_BOOL, FIELD(enabled), .help = "write this record" },
	{ "uploadToDb", KEY_TEXT, FIELD(upload_to_db), .choices = "yes no",
	  .help = "hand it to `uploadScript`" },
	{ "skipPackages", KEY_BOOL, FIELD(skip_packages), .help = "leave the packages out" },
	{ "alsoRunOnParent", KEY_BOOL, FIELD(also_on_parent),
	  .help = "describe the gateway too, as the enclosing system" },
	{ 0 },
};
#undef OWNER

#define OWNER device_info_config
static const struct key device_info_keys[] = {
	{ "getDeviceInfoBinPath", KEY_PATH, FIELD(binary),
	  .help = "a binary to upload; without one, the board is probed through SSH" },
	{ "protoBufsOutputDir", KEY_PATH, FIELD(output_dir), .help = "where the records go",
	  .by_default = "`.`" },
	{ "uploadScript", KEY_PATH, FIELD(upload_script),
	  .help = "the program that puts a record in a database",
	  .by_default = "`" DEFAULT_UPLOAD_SCRIPT "`" },
	{ "owner", KEY_TEXT, FIELD(owner), .help = "`user/NAME`, for the Machine record",
	  .by_default = "the board's user" },
	{ "machine", KEY_OBJECT, FIELD(machine), MEMBERS(machine_keys, record_config),
	  .help = "the Machine record" },
	{ "software", KEY_OBJECT, FIELD(software), MEMBERS(software_keys, record_config),
	  .help = "the SoftwareConfig record" },
	{ 0 },
};
#undef OWNER

#define OWNER gpuvis_config
static const struct key gpuvis_keys[] = {
	{ "chromeOSWorkingDir", KEY_TEXT, FIELD(working_dir),
	  .help = "required: a directory on the host OS" },
	{ "chromeOSEnvVar", KEY_TEXTS, FIELD(env),
	  .help = "`NAME=value` entries for the capture scripts" },
	{ "localGpuVisDir", KEY_PATH, FIELD(local_dir),
	  .help = "holds the scripts and the viewer, and gets the captures" },
	{ "useScripts", KEY_BOOL, FIELD(use_scripts),
	  .help = "trace with GpuVis's own scripts, which change the host OS for good" },
	{ "frameLoop", KEY_TEXT, FIELD(frame_loop),
	  .help = "`A-B,N`: replay frames A to B, N times" },
	{ "runGpuVis", KEY_PATH, FIELD(viewer), .help = "the viewer, within `localGpuVisDir`" },
	{ 0 },
};
#undef OWNER

#define OWNER config
const struct key tool_sections[] = {
	{ "Harvest", KEY_OBJECT, FIELD(harvest), MEMBERS(harvest_keys, harvest_config),
	  .help = "what harvest runs, and how often" },
	{ "DeviceInfoTool", KEY_OBJECT, FIELD(device_info),
	  MEMBERS(device_info_keys, device_info_config),
	  .help = "for `harvest -tool device-info`" },
	{ "GpuVis", KEY_OBJECT, FIELD(gpuvis), MEMBERS(gpuvis_keys, gpuvis_config),
	  .help = "for `harvest -tool gpuvis`" },
	{ 0 },
};
#undef OWNER
