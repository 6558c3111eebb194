#include "base/log.h"
#include "base/path.h"
#include "base/text.h"
#include "chromeos/device_info.h"
#include "chromeos/fps_table.h"
#include "chromeos/gpuvis.h"
#include "config/defaults.h"
#include "experiment/command_line.h"

#include <inttypes.h>

#define UNSET INT64_MIN

static struct command_line line = { .options = { .plan.program = "harvest",
						 .verdict.fail_above_pct = NAN } };
static struct harvest_options *const options = &line.options;
static const char *tool_name = "profile", *fps_table, *result_dir, *label, *shard;
static const char *bisect, *repo, *build;
static int64_t warmup_runs = UNSET, seed = UNSET, pictures = UNSET;
static double picture_tolerance = NAN;
static bool compare_fps, no_check;

static const struct flag flags[] = {
	BOARD_FLAGS(line),
	SIDE_FLAGS(line.sides),
	{ "warmup-runs", "N", "runs before those, which are not kept", .integer = &warmup_runs },
	{ "warmupRuns", "N", "the same, spelt as in a config", .integer = &warmup_runs },
	{ "seed", "N", "for the order of sides within a round", .integer = &seed },
	{ "result-dir", "DIR", "keep the runs here, with a manifest", .text = &result_dir },
	{ "label", "TEXT", "names this build in a history (default: the directory's name)",
	  .text = &label },
	{ "resume", NULL, "continue the result directory, repeating no finished run",
	  .boolean = &line.options.resume },
	{ "shard", "K/N", "run only every Nth trace, from the Kth on", .text = &shard },
	{ "fail-above", "PERCENT", "exit 3 if a side is worse by more than this, 4 if unsure",
	  .number = &line.options.verdict.fail_above_pct },
	{ "bisect", "GOOD..BAD", "find the commit between these that changed the result",
	  .text = &bisect },
	{ "repo", "DIR", "the git repository of those (default: this directory's)", .text = &repo },
	{ "build", "LINE", "run here in a checkout of each commit; puts its products in [[files]]",
	  .text = &build },
	{ "pictures", "N",
	  "frames of each replay to compare between sides (default " DEFAULT_TEXT(
		  DEFAULT_PICTURES) ")",
	  .integer = &pictures },
	{ "picture-tolerance", "PERCENT",
	  "of their pixels that may differ (default " DEFAULT_TEXT(
		  DEFAULT_PICTURE_TOLERANCE_PCT) ")",
	  .number = &picture_tolerance },
	{ "no-check", NULL, "compare sides even if they did unlike work", .boolean = &no_check },
	{ "compare-fps", NULL, "append the FPS of both devices to a table",
	  .boolean = &compare_fps },
	{ "out", "FILE", "that table (default compare_out.prof)", .text = &fps_table },
	{ "tool", "NAME", "profile (default), device-info or gpuvis", .text = &tool_name,
	  .choices = "profile device-info gpuvis" },
	RUN_FLAGS(line),
	{ 0 },
};

static const struct program program = {
	.name = "harvest",
	.summary = "run traces or a command on boards, and compare them",
	.usage = "-config FILE [FLAG]... [TRACE]...\n"
		 "-config FILE [FLAG]... -- COMMAND...\n"
		 "-target BOARD [FLAG]... TRACE...\n"
		 "-target BOARD -variant NAME=LINE... [FLAG]... [-- COMMAND...]\n"
		 "-target BOARD -bisect GOOD..BAD -build LINE [FLAG]... TRACE...|-- COMMAND...",
	.details =
		"Flags hold for every board; operands replace the config's traces or command.\n"
		"Exit status: 0 success, 1 a run or board failed, 2 bad usage, 3 regression, 4 inconclusive.\n\n"
		"Example: harvest -target user@board -variant old=./a -variant new=./b\n"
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
	TRY(take_count("-warmup-runs", warmup_runs, 0, CONFIG_MAX_RUNS, &settings->warmup_runs));
	TRY(take_count("-seed", seed, 0, UINT32_MAX, &settings->seed.value));
	settings->seed.given |= seed != UNSET;
	TRY(take_count("-pictures", pictures, 0, CONFIG_MAX_PICTURES, &settings->pictures.value));
	settings->pictures.given |= pictures != UNSET;
	if (picture_tolerance < 0 || picture_tolerance > 100)
		return error_of(ERROR_USAGE,
				"-picture-tolerance: expected a percentage from 0 to 100");
	if (!isnan(picture_tolerance))
		settings->picture_tolerance_percent = picture_tolerance;
	settings->no_check |= no_check;
	if (shard)
		TRY(take_shard(&options->plan));
	if (options->verdict.fail_above_pct < 0)
		return error_of(ERROR_USAGE, "-fail-above: expected a percentage of 0 or more");
	options->plan.needs_result_dir = options->verdict.gated =
		!isnan(options->verdict.fail_above_pct);

	if (fps_table && !compare_fps)
		log_warning("-out names the table of -compare-fps; for results, use -result-dir");
	AUTO_FREE char *dir = result_dir ? path_expand_home(result_dir) : NULL;
	AUTO_FREE char *table =
		compare_fps ? path_expand_home(text_or(fps_table, "compare_out.prof")) : NULL;
	settings->result_dir = text_or(dir, settings->result_dir);
	settings->label = text_or(label, settings->label);
	AUTO_FREE char *repository = repo ? path_expand_home(repo) : NULL;
	settings->repo = repository ?: settings->repo;
	settings->bisect = bisect ?: settings->bisect;
	settings->build = build ?: settings->build;
	if ((repo || build) && !settings->bisect)
		return error_of(ERROR_USAGE, "-build and -repo are for -bisect GOOD..BAD");
	options->output = fps_table_output(table);
	return harvest_run(config, options, status);
}

static struct error *run_device_info(struct config *config, enum exit_status *status)
{
	(void)status;
	return device_info_run(config);
}

static struct error *run_gpuvis(struct config *config, enum exit_status *status)
{
	(void)status;
	return gpuvis_run(config, &options->plan);
}

static const struct {
	const char *name;
	struct error *(*run)(struct config *config, enum exit_status *status);
} tools[] = {
	{ "profile", run_profile },
	{ "device-info", run_device_info },
	{ "gpuvis", run_gpuvis },
};

static struct error *run(struct config *config, enum exit_status *status)
{
	if ((options->check || options->resume || shard || bisect ||
	     !isnan(options->verdict.fail_above_pct)) &&
	    strcmp(tool_name, "profile"))
		return error_of(
			ERROR_USAGE,
			"-check, -resume, -shard, -bisect and -fail-above are for -tool profile");
	STRLIST(names);
	for (size_t i = 0; i < ARRAY_SIZE(tools); i++) {
		strlist_add(&names, tools[i].name);
		if (strcmp(tools[i].name, tool_name))
			continue;
		if (tools[i].run != run_profile &&
		    (!line.config_path || config->devices[0] == &config->top))
			return error_of(ERROR_USAGE,
					"-tool %s needs -config FILE, with a TargetDevice1",
					tool_name);
		return tools[i].run(config, status);
	}
	AUTO_FREE char *listed = strlist_join(&names, ", ");
	return error_of(ERROR_USAGE, "-tool: expected one of %s, found \"%s\"", listed, tool_name);
}

int main(int argc, char **argv)
{
	return command_line_main(&program, &line, argc, argv, run);
}
