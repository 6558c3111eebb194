#include "experiment/store.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/path.h"
#include "base/text.h"
#include "experiment/loose_files.h"
#include "experiment/resume.h"
#include "experiment/settings.h"
#include "results/hardware.h"
#include "run/template.h"
#include "verdict/judge.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>

static char *copy_or_null(const char *text)
{
	return text ? xstrdup(text) : NULL;
}

static char *utc_text(time_t moment)
{
	char text[32];
	strftime(text, sizeof(text), "%FT%TZ", gmtime_r(&moment, &(struct tm){ 0 }));
	return xstrdup(text);
}

static struct side_record *describe_side(struct manifest *manifest, const struct side *side)
{
	const struct lease *lease = side->testbed->lease;
	struct side_record *record = ARRAY_PUSH(manifest->sides, manifest->side_count);
	*record = (struct side_record){
		.name = xstrdup(side->name),
		.device = xstrdup(lease->name),
		.variant = copy_or_null(side->variant->name),
		.swept = copy_or_null(side->variant->swept),
		.board = xstrdup(lease->board->label),
		.exec_env = copy_or_null(lease->device->device.exec_env),
	};
	return record;
}

/* The side's settings may name the board's directories by now, unlike those that -resume sees. */
void store_add_side(struct store *store, const struct side *side)
{
	struct side_record *record = describe_side(store->manifest, side);
	const struct side_record *first = store->manifest->sides;
	strlist_add_all(&record->settings, &first->settings);
	record->settings_sha256 = copy_or_null(first->settings_sha256);
}

static struct manifest *describe_plan(const struct plan *plan)
{
	const struct harvest_config *settings = &plan->settings;
	struct manifest *manifest = manifest_create();
	*manifest = (struct manifest){
		.written_by = xstrdup("boardprof " BOARDPROF_VERSION),
		.created = utc_text(time(NULL)),
		.label = text_is_empty(settings->label) ? NULL : xstrdup(settings->label),
		.seed = settings->seed.given ? settings->seed.value : (uint32_t)clock_now_ns(),
		.rounds = settings->runs,
		.warmup_rounds = settings->warmup_runs,
		.all_workloads = (int64_t)plan->all_workloads,
		.shard = plan->options.shard,
		.shards = plan->options.shards,
		.baseline = xstrdup(plan->sides[plan->baseline].name),
		.metric = copy_or_null(settings->metric),
		.picture_tolerance_pct = settings->picture_tolerance_percent,
		.no_check = settings->no_check,
		.same_within_pct = settings->same_within_percent,
	};
	if (settings->max_runs && !settings->bisect)
		manifest->looks = looks_plan(settings->max_runs, JUDGE_ALPHA);
	for (size_t i = 0; i < plan->workload_count; i++)
		strlist_add(&manifest->sources, plan->workloads[i].source);
	for (const struct side *side = plan->sides; side < plan->sides + plan->side_count; side++) {
		struct side_record *record = describe_side(manifest, side);
		if (plan->result_dir)
			settings_record(plan, side, record);
	}
	return manifest;
}

struct error *store_save(struct store *store)
{
	return store->dir ? manifest_write(store->manifest, store->dir) : NULL;
}

static struct error *open_result_dir(struct store *store, bool resume)
{
	const struct plan_options *options = &store->plan->options;
	AUTO_FREE char *shard =
		xasprintf("shard-%" PRId64 "-of-%" PRId64, options->shard, options->shards);
	store->dir = options->shards ? path_join(store->plan->result_dir, shard)
				     : xstrdup(store->plan->result_dir);
	TRY(path_make_dirs(store->dir));
	store->lock_fd = open(store->dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (store->lock_fd < 0)
		return error_errno("%s", store->dir);
	if (flock(store->lock_fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK)
		return error_new("another harvest is writing to %s", store->dir);

	AUTO_FREE char *path = path_join(store->dir, MANIFEST_NAME);
	AUTO(manifest) *earlier = NULL;
	AUTO(error) *err = path_exists(path) ? manifest_read(store->dir, &earlier) : NULL;
	/* One that was refused before its first run holds nothing to lose. */
	bool has_runs = err || (earlier && manifest_has_results(earlier, resume));
	if (has_runs && !resume)
		return error_new(
			"%s already holds results: add -resume to continue them, or choose another resultDir",
			store->dir);
	if (has_runs)
		TRY(err ? TAKE(err)
			: resume_take_over(store->plan, store->dir, earlier, store->manifest));
	return store_save(store);
}

/* Finds out now, not after the first replay, if there is nowhere to put it. */
static struct error *check_writable(const struct store *store, const struct side *side)
{
	AUTO_FREE char *dir = store_side_dir(store, side);
	TRY(path_make_dirs(dir));
	AUTO(output) *draft = NULL;
	return output_open_draft(dir, &draft);
}

struct error *store_open_bisection(const struct plan *plan, bool resume,
				   struct bisection_record *bisection, struct store **out)
{
	AUTO(store) *store = xcalloc(1, sizeof(*store));
	*store = (struct store){ .plan = plan, .manifest = describe_plan(plan), .lock_fd = -1 };
	store->manifest->bisection = bisection;
	pthread_mutex_init(&store->mutex, NULL);
	if (resume && !plan->settings.result_dir)
		return error_of(ERROR_USAGE,
				"-resume needs a result directory: set resultDir or -result-dir");
	if (plan->result_dir)
		TRY(open_result_dir(store, resume));
	for (size_t i = 0; i < plan->side_count; i++)
		TRY(check_writable(store, &plan->sides[i]));
	*out = TAKE(store);
	return NULL;
}

struct error *store_open(const struct plan *plan, bool resume, struct store **out)
{
	return store_open_bisection(plan, resume, NULL, out);
}

struct error *store_advise_resume(const struct store *store, struct error *err)
{
	if (err->kind != ERROR_INTERRUPTED)
		return err;
	if (store->dir)
		return error_append(
			err, "; the finished runs are in %s, and -resume%s continues them",
			store->dir,
			store->plan->settings.result_dir ? "" : " with that -result-dir");
	return store->manifest->run_count ? error_append(err, "; finished results are kept") : err;
}

void store_destroy(struct store *store)
{
	if (!store)
		return;
	cleanup_close(&store->lock_fd);
	pthread_mutex_destroy(&store->mutex);
	manifest_destroy(store->manifest);
	free(store->dir);
	free(store);
}

char *store_side_dir(const struct store *store, const struct side *side)
{
	if (store->dir)
		return path_join(store->dir, side->name);
	return xstrdup(text_or(side->testbed->profiler->local_profile_dir, "."));
}

/* A command goes by the name of its program. */
static char *command_name(const char *command)
{
	AUTO_FREE char *word = template_program(command);
	const char *start = word + strspn(word, "'\"");
	AUTO_FREE char *program = xstrndup(start, strcspn(start, "'\"()"));
	return xstrdup(text_or(path_base(program), "command"));
}

struct error *store_name_workload(struct store *store, const struct workload *workload,
				  const struct trace *trace, char **name)
{
	const struct profiler_config *profiler = store->plan->sides->testbed->profiler;
	AUTO_FREE char *natural = profiler->only_collects && profiler->pid ? xstrdup(profiler->pid)
				  : !workload->entry ? command_name(workload->source)
				  : trace	     ? xstrdup(trace->name)
						     : trace_entry_name(workload->entry);
	AUTO_FREE char *safe = plan_file_name(text_or(natural, "trace"));
	bool taken = workload->shares_name;
	const struct manifest *manifest = store->manifest;
	for (const struct run_record *run = manifest->runs;
	     run < manifest->runs + manifest->run_count; run++) {
		if (strcmp(run->source, workload->source)) {
			taken |= !strcmp(run->workload, safe);
			continue;
		}
		if (trace && !run->trace_sha256) /* it failed before that was known */
			continue;
		const char *digest = text_or(run->trace_sha256, "");
		if (trace)
			TRY(payload_sha256(trace->payload, &digest));
		if (strcmp(digest, text_or(run->trace_sha256, "")))
			return error_new("%s has changed since the runs that %s holds",
					 workload->source, store->dir);
		*name = xstrdup(run->workload);
		return NULL;
	}
	*name = taken && store->dir ? xasprintf("%s-%zu", safe, workload->number) : TAKE(safe);
	return NULL;
}

/* A resumed directory keeps the description that its first runs had. */
static struct error *keep_description(struct store *store, struct side_record *record,
				      struct json_object *hardware)
{
	AUTO_FREE char *name = xasprintf("%s.hardware.json", record->name);
	AUTO_FREE char *path = path_join(store->dir, name);
	if (record->hardware && path_exists(path)) {
		AUTO(json_object) *earlier = NULL;
		TRY(hardware_read(path, &earlier));
		AUTO_FREE char *changes = hardware_changes(earlier, hardware, SIZE_MAX);
		return changes ? error_new("the board has changed since the runs that %s holds: %s",
					   store->dir, changes)
			       : NULL;
	}
	TRY(hardware_write(path, hardware));
	free(record->hardware);
	record->hardware = TAKE(name);
	return store_save(store);
}

void store_keep_description(struct store *store, struct side *side)
{
	AUTO(json_object) *hardware = TAKE(side->hardware);
	if (!hardware)
		return;
	pthread_mutex_lock(&store->mutex);
	AUTO(error) *err = keep_description(
		store, &store->manifest->sides[side - store->plan->sides], hardware);
	pthread_mutex_unlock(&store->mutex);
	if (err)
		log_warning("%s: %s", side->name, err->message);
}

bool store_has_run(struct store *store, const struct workload *workload, const struct side *side,
		   int64_t round)
{
	pthread_mutex_lock(&store->mutex);
	bool found = manifest_find_run(store->manifest, workload->source, side->name, round);
	pthread_mutex_unlock(&store->mutex);
	return found;
}

/* A file that is already there is from a run that the manifest never came to know. */
static struct error *commit_in_dir(const struct store *store, const struct run *run,
				   const char *name, int64_t round, const struct artifact *artifact,
				   char **relative)
{
	*relative =
		xasprintf("%s/%s.%03" PRId64 "%s", run->side->name, name, round, artifact->suffix);
	AUTO_FREE char *path = path_join(store->dir, *relative);
	TRY(output_sync(artifact->download.output));
	return output_commit_as(artifact->download.output, path);
}

/* Outside a result directory, an error that says it all needs no file beside it. */
static bool is_worth_keeping(const struct store *store, const struct run *run)
{
	size_t lines = 0;
	for (size_t i = 0; i < run->said.length; i++)
		lines += run->said.data[i] == '\n';
	return store->dir || lines > JOB_SHOWN_LINES || run->artifact_count > 1 ||
	       (run->artifact_count && strcmp(run->artifacts->suffix, STDERR_SUFFIX) != 0);
}

/* The files of a failed run say so in their names, and none of them is a profile. */
static void mark_as_failed(struct run *run)
{
	for (struct artifact *file = run->artifacts; file < run->artifacts + run->artifact_count;
	     file++) {
		AUTO_FREE char *suffix = file->suffix;
		file->suffix = xasprintf(".failed%s", suffix);
	}
}

static struct error *commit_files(const struct store *store, struct run *run, const char *name,
				  int64_t round)
{
	time_t moment = store->dir ? 0 : loose_files_moment(run, name);
	for (enum artifact_kind kind = ARTIFACT_PROFILE; kind <= ARTIFACT_ATTACHMENT; kind++) {
		for (size_t i = 0; i < run->artifact_count; i++) {
			const struct artifact *artifact = &run->artifacts[i];
			if (artifact->kind != kind)
				continue;
			AUTO_FREE char *path = NULL;
			TRY(store->dir ? commit_in_dir(store, run, name, round, artifact, &path)
				       : loose_file_commit(run, name, moment, artifact, &path));
			strlist_add(kind == ARTIFACT_ATTACHMENT ? &run->record.attachments
								: &run->record.captures,
				    path);
			AUTO_FREE char *whole = path_join(store->dir, path);
			struct stat status;
			if (!stat(whole, &status))
				readings_set(&run->record.file_bytes, path, (double)status.st_size);
			if (store->plan->options.single_board)
				log_result("%s=%s",
					   kind == ARTIFACT_PROFILE ? "OutProfile" : "OutFile",
					   path);
		}
	}
	return NULL;
}

struct error *store_add(struct store *store, const struct workload *workload, const char *name,
			int64_t round, struct run *run, const struct error *failure)
{
	pthread_mutex_lock(&store->mutex);
	bool has_files = !failure || (run->workload_failed && is_worth_keeping(store, run));
	if (failure)
		mark_as_failed(run);
	struct error *err = has_files ? commit_files(store, run, name, round) : NULL;
	failure = failure ? failure : err;
	struct run_record *record = &run->record;
	record->workload = xstrdup(name);
	record->source = xstrdup(workload->source);
	record->side = xstrdup(run->side->name);
	record->round = round;
	record->status = xstrdup(failure ? "failed" : "ok");
	record->error = failure ? xstrdup(failure->message) : NULL;
	if (failure)
		record->failed_by =
			xstrdup(run->workload_failed ? FAILED_BY_WORKLOAD : FAILED_BY_BOARD);
	record->started = utc_text(run->started ? run->started : time(NULL));

	manifest_add_run(store->manifest, record);
	if (store->dir)
		err = error_first(err, manifest_save_run(store->manifest, store->dir));
	pthread_mutex_unlock(&store->mutex);
	return err;
}
