#include "run/run.h"

#include "base/path.h"
#include "base/text.h"
#include "run/collector.h"
#include "run/pass.h"
#include "run/runners/apitrace/profile_file.h"

#include <inttypes.h>

void run_drop_artifacts(struct run *run)
{
	for (size_t i = 0; i < run->artifact_count; i++) {
		output_destroy(run->artifacts[i].download.output);
		free(run->artifacts[i].suffix);
		free(run->artifacts[i].remote_path);
	}
	free(TAKE(run->artifacts));
	run->artifact_count = 0;
}

void run_deinit(struct run *run)
{
	run_drop_artifacts(run);
	strlist_deinit(&run->env);
	free(run->watch.path);
	run_record_deinit(&run->record);
}

struct error *run_open_draft(const struct run *run, struct output **draft)
{
	TRY(path_make_dirs(run->dir));
	return output_open_draft(run->dir, draft);
}

struct artifact *run_add_artifact(struct run *run, enum artifact_kind kind, const char *suffix,
				  struct output *draft)
{
	struct artifact *artifact = ARRAY_PUSH(run->artifacts, run->artifact_count);
	*artifact = (struct artifact){ kind, xstrdup(suffix), .download.output = draft };
	return artifact;
}

struct error *run_expect_file(struct run *run, const char *name, const char *suffix,
			      enum artifact_kind kind)
{
	struct lease *lease = run->side->testbed->lease;
	struct output *draft = NULL;
	TRY(run_open_draft(run, &draft));
	struct artifact *artifact = run_add_artifact(run, kind, suffix, draft);
	artifact->remote_path = path_join(lease->work_dir, name);
	artifact->download.path = artifact->remote_path;
	artifact->download.title = path_base(artifact->remote_path);
	return download_size(lease, artifact->remote_path, &artifact->download.size);
}

const char *run_file_path(const struct run *run, const char *suffix)
{
	for (size_t i = 0; i < run->artifact_count; i++)
		if (!strcmp(run->artifacts[i].suffix, suffix))
			return output_draft_path(run->artifacts[i].download.output);
	return NULL;
}

static struct error *check_frames_agree(const struct pass *passes, size_t count)
{
	for (size_t i = 1; i < count; i++) {
		uint64_t first = pass_frames(&passes[0]), frames = pass_frames(&passes[i]);
		if (!passes[i].refusal && frames != first)
			return error_new("the %s pass rendered %" PRIu64
					 " frames, but the %s pass %" PRIu64,
					 passes[0].kind->name, first, passes[i].kind->name, frames);
	}
	return NULL;
}

static struct error *digest(struct run *run, struct pass *passes, size_t count)
{
	struct run_record *record = &run->record;
	if (run->trace) {
		const char *digest;
		TRY(payload_sha256(run->trace->payload, &digest));
		record->trace_sha256 = xstrdup(digest);
		const char *renderer = strstr(run->side->gl_info, "OpenGL renderer string: ");
		if (renderer) {
			renderer = strchr(renderer, ':') + 2;
			record->renderer = xstrndup(renderer, strcspn(renderer, "\r\n"));
		}
		TRY(check_frames_agree(passes, count));
		run->frames = pass_frames(&passes[0]);
		record->fps = passes[0].facts.rendered_count ? passes[0].facts.rendered[0].fps : 0;
		TRY(profile_file_make(run, passes, count));
	} else {
		readings_set(&record->metrics, ELAPSED_METRIC, (double)run->elapsed_ns);
		if (passes[0].download.size)
			run_add_artifact(run, ARTIFACT_ATTACHMENT, ".out",
					 TAKE(passes[0].download.output));
	}

	const struct strlist *names = &run->side->testbed->profiler->collect;
	for (size_t i = 0; i < names->count; i++) {
		const struct collector *collector;
		TRY(collector_find(names->items[i], &collector));
		if (collector->digest)
			TRY(error_prefix(collector->digest(run), "%s", collector->name));
	}
	return NULL;
}

static struct error *try_cleanup(void *context)
{
	const struct testbed *testbed = context;
	return lease_undo(testbed->lease, VARIANT_UNDO, testbed_timeout_ns(testbed));
}

static struct error *clean_up(const struct side *side)
{
	struct testbed *testbed = side->testbed;
	struct error *err = lease_persist(testbed->lease, try_cleanup, testbed);
	struct strlist others = { 0 };
	for (size_t i = 0; i < testbed->uncleaned.count; i++)
		if (strcmp(testbed->uncleaned.items[i], side->name))
			strlist_add(&others, testbed->uncleaned.items[i]);
	if (err)
		strlist_add(&others, side->name);
	strlist_deinit(&testbed->uncleaned);
	testbed->uncleaned = others;
	return error_prefix(err, "cleanup");
}

/* What another variant has set up may still be in place, and be measured as this one. */
static void flag_leftovers(struct run *run)
{
	const struct strlist *names = &run->side->testbed->uncleaned;
	for (size_t i = 0; i < names->count; i++)
		if (strcmp(names->items[i], run->side->name))
			strlist_addf(&run->record.flags, "unclean: the cleanup of %s had failed",
				     names->items[i]);
}

static struct error *perform_passes(struct run *run, struct pass *passes, size_t count)
{
	struct lease *lease = run->side->testbed->lease;
	unsigned set_up_generation = 0;
	struct error *err = NULL;
	for (size_t i = 0; i < count && !err; i++) {
		passes[i].run = run;
		passes[i].is_first = i == 0;
		passes[i].set_up_generation = &set_up_generation;
		passes[i].expected_frames = i ? pass_frames(&passes[0]) : 0;
		err = pass_perform(&passes[i]);
		if (passes[i].template)
			strlist_add(&run->record.commands, passes[i].template);
	}
	if (run->side->variant->cleanup && !lease->lost)
		err = error_first(err, clean_up(run->side));
	return err ? err : digest(run, passes, count);
}

struct error *run_perform(struct run *run)
{
	static const struct pass_kind plain_command = { "command" };
	const struct pass_kind *kinds[MAX_PASSES] = { &plain_command };
	size_t count = run->trace ? replayer_passes(run->side, kinds) : 1;
	struct pass passes[MAX_PASSES] = { 0 };
	for (size_t i = 0; i < count; i++)
		passes[i].kind = kinds[i];

	run->started = time(NULL);
	run->record.attempts = 1;
	strlist_add_all(&run->record.env, &run->side->env);
	flag_leftovers(run);
	struct error *err = perform_passes(run, passes, count);
	progress_end(run->side->testbed->lease->progress);
	for (size_t i = 0; i < count; i++)
		pass_deinit(&passes[i]);
	return err;
}
