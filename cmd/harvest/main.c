#include "base/interrupt.h"
#include "base/log.h"
#include "base/path.h"
#include "base/text.h"
#include "experiment/device_info.h"
#include "experiment/gpuvis.h"
#include "experiment/harvest.h"

#include <inttypes.h>
#include <signal.h>

#define UNSET INT64_MIN

static struct harvest_options options = { .plan.program = "harvest",
					  .verdict.fail_above_pct = NAN };
static const char *config_path, *tool_name = "profile", *fps_table = "compare_out.prof";
static const char *result_dir, *shard;
static int64_t runs = UNSET, warmup_runs = UNSET, seed = UNSET;
static bool compare_fps, verbose;

static const struct flag flags[] = {
	{ "config", "FILE", "JSON config (required)", .text = &config_path },
	{ "tool", "NAME", "profile (default), device-info or gpuvis", .text = &tool_name },
	{ "check", NULL, "test the config and each board, and replay nothing",
	  .boolean = &options.check },
	{ "compare-fps", NULL, "append the FPS of both devices to a table",
	  .boolean = &compare_fps },
	{ "out", "FILE", "that table (default compare_out.prof)", .text = &fps_table },
	{ "runs", "N", "runs of each workload on each side", .integer = &runs },
	{ "warmup-runs", "N", "runs before those, which are not kept", .integer = &warmup_runs },
	{ "warmupRuns", "N", "the same, spelt as in a config", .integer = &warmup_runs },
	{ "seed", "N", "for the order of sides within a round", .integer = &seed },
	{ "result-dir", "DIR", "keep the runs here, with a manifest", .text = &result_dir },
	{ "resume", NULL, "continue the result directory, repeating no finished run",
	  .boolean = &options.resume },
	{ "shard", "K/N", "run only every Nth trace, from the Kth on", .text = &shard },
	{ "fail-above", "PERCENT", "exit 3 if a side is worse by more than this, 4 if unsure",
	  .number = &options.verdict.fail_above_pct },
	{ "reinstall-tools", NULL, "upload tools even if they are there",
	  .boolean = &options.plan.reinstall_tools },
	{ "always-copy-traces", NULL, "upload traces even if they are there",
	  .boolean = &options.plan.always_copy_traces },
	{ "verbose", NULL, "show each command", .boolean = &verbose },
	{ 0 },
};

static const struct program program = {
	.name = "harvest",
	.summary = "run traces or a command on boards, and compare them",
	.usage = "-config FILE [FLAG]...",
	.details =
		"Exit status: 0 success, 1 a run or board failed, 2 bad usage, 3 regression, 4 inconclusive.\n\n"
		"Example: harvest -config lab.json -runs 10 -result-dir results -fail-above 3\n",
	.flags = flags,
};

static struct error *take_count(const char *flag, int64_t value, int64_t min, int64_t max,
				int64_t *key)
{
	if (value == UNSET)
		return NULL;
	if (value < min || value > max)
		return error_of(ERROR_USAGE,
				"%s: expected %" PRId64 " to %" PRId64 ", found %" PRId64, flag,
				min, max, value);
	*key = value;
	return NULL;
}

static struct error *take_shard(struct plan_options *plan)
{
	AUTO_FREE char *index = xstrndup(shard, strcspn(shard, "/"));
	const char *count = text_after(shard + strlen(index), "/");
	if (count && text_to_int(index, &plan->shard) && text_to_int(count, &plan->shards) &&
	    plan->shard >= 1 && plan->shard <= plan->shards)
		return NULL;
	return error_of(ERROR_USAGE, "-shard: expected K/N with K from 1 to N, found \"%s\"",
			shard);
}

static struct error *run_profile(struct config *config, enum exit_status *status)
{
	struct harvest_config *settings = &config->harvest;
	TRY(take_count("-runs", runs, 1, CONFIG_MAX_RUNS, &settings->runs));
	TRY(take_count("-warmup-runs", warmup_runs, 0, CONFIG_MAX_RUNS, &settings->warmup_runs));
	TRY(take_count("-seed", seed, 0, UINT32_MAX, &settings->seed.value));
	settings->seed.given |= seed != UNSET;
	if (shard)
		TRY(take_shard(&options.plan));
	if (options.verdict.fail_above_pct < 0)
		return error_of(ERROR_USAGE, "-fail-above: expected a percentage of 0 or more");
	options.plan.needs_result_dir = options.verdict.gated =
		!isnan(options.verdict.fail_above_pct);

	AUTO_FREE char *dir = result_dir ? path_expand_home(result_dir) : NULL;
	AUTO_FREE char *table = compare_fps ? path_expand_home(fps_table) : NULL;
	settings->result_dir = text_or(dir, settings->result_dir);
	options.fps_table = table;
	return harvest_run(config, &options, status);
}

static struct error *run_device_info(struct config *config, enum exit_status *status)
{
	(void)status;
	return device_info_run(config);
}

static struct error *run_gpuvis(struct config *config, enum exit_status *status)
{
	(void)status;
	return gpuvis_run(config, &options.plan);
}

static const struct {
	const char *name;
	struct error *(*run)(struct config *config, enum exit_status *status);
} tools[] = {
	{ "profile", run_profile },
	{ "device-info", run_device_info },
	{ "gpuvis", run_gpuvis },
};

static struct error *run(const struct operands *operands, enum exit_status *status)
{
	if (operands->words.count)
		return error_of(ERROR_USAGE, "expected only flags, found \"%s\"",
				operands->words.items[0]);
	if (!config_path)
		return error_of(ERROR_USAGE, "expected -config FILE");
	if ((options.check || options.resume || shard || !isnan(options.verdict.fail_above_pct)) &&
	    strcmp(tool_name, "profile"))
		return error_of(ERROR_USAGE,
				"-check, -resume, -shard and -fail-above are for -tool profile");
	STRLIST(names);
	for (size_t i = 0; i < ARRAY_SIZE(tools); i++) {
		strlist_add(&names, tools[i].name);
		if (strcmp(tools[i].name, tool_name))
			continue;
		AUTO(config) *config = config_create();
		TRY(config_load(config, config_path));
		log_set_verbose(verbose);
		signal(SIGPIPE, SIG_IGN);
		interrupt_catch_all();
		return tools[i].run(config, status);
	}
	AUTO_FREE char *listed = strlist_join(&names, ", ");
	return error_of(ERROR_USAGE, "-tool: expected one of %s, found \"%s\"", listed, tool_name);
}

int main(int argc, char **argv)
{
	struct operands operands;
	int status;
	if (flags_parse(&program, argc, argv, &operands, &status)) {
		enum exit_status outcome = STATUS_OK;
		status = program_finish(&program, run(&operands, &outcome));
		status = status ? status : (int)outcome;
	}
	strlist_deinit(&operands.words);
	return status;
}
