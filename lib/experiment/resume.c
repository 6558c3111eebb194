#include "experiment/resume.h"

#include "base/interrupt.h"
#include "base/log.h"
#include "base/path.h"
#include "base/text.h"
#include "experiment/settings.h"
#include "model/summary.h"
#include "results/capture.h"
#include "run/run.h"

#include <inttypes.h>

/* For a file whose size version 1 did not record. */
static bool reads_whole(const char *path)
{
	AUTO(capture) *capture = NULL;
	AUTO(summary) *summary = NULL;
	AUTO(error) *err = capture_open(path, &capture);
	if (err || (err = capture_summarise(capture, &summary)))
		return false;
	for (size_t i = 0; i < summary->run_count; i++)
		if (!summary->runs[i].complete)
			return false;
	return summary->run_count;
}

/* What is wrong with it, or NULL. An attachment may have been deleted to save space. */
static const char *file_fault(const char *path, const char *name, bool is_capture,
			      struct run_record *run)
{
	struct stat status;
	if (stat(path, &status))
		return is_capture ? "is gone" : NULL;
	const struct named_value *size = readings_find(&run->file_bytes, name);
	if (size ? (double)status.st_size < size->value : is_capture && !reads_whole(path))
		return "is cut short";
	readings_set(&run->file_bytes, name, (double)status.st_size);
	return NULL;
}

static bool has_its_files(const char *dir, struct run_record *run)
{
	const struct strlist *lists[] = { &run->captures, &run->attachments };
	for (size_t list = 0; list < ARRAY_SIZE(lists); list++) {
		for (size_t i = 0; i < lists[list]->count; i++) {
			AUTO_FREE char *path = path_join(dir, lists[list]->items[i]);
			const char *fault = file_fault(path, lists[list]->items[i], !list, run);
			if (fault && !interrupt_count())
				log_warning("%s %s, so that run is repeated", path, fault);
			if (fault)
				return false;
		}
	}
	return true;
}

static struct error *check_settings(const struct plan *plan, const struct manifest *earlier,
				    const struct manifest *manifest)
{
	if (!earlier->bisection != !manifest->bisection)
		return error_new("it was begun %s -bisect",
				 earlier->bisection ? "with" : "without");
	/* Looks that are chosen after the runs have been seen do not keep their level. */
	if (earlier->looks.count && (!manifest->looks.count || manifest->rounds != earlier->rounds))
		return error_new("it was begun with -runs auto -max-runs %" PRId64,
				 earlier->rounds);
	if (!earlier->looks.count && manifest->looks.count)
		return error_new("it was begun with -runs %" PRId64 ", not auto", earlier->rounds);
	for (size_t i = 0; i < MAX(manifest->side_count, earlier->side_count); i++) {
		if (manifest->side_count != earlier->side_count ||
		    strcmp(manifest->sides[i].name, earlier->sides[i].name))
			return error_new("it has other sides than the config");
		TRY(settings_compare(plan, &plan->sides[i], &manifest->sides[i],
				     &earlier->sides[i]));
	}
	if (manifest->label && earlier->label && strcmp(manifest->label, earlier->label))
		return error_new("its runs are of the build %s", earlier->label);
	if (plan->settings.seed.given && manifest->seed != earlier->seed)
		return error_new("its seed is %" PRId64, earlier->seed);
	return NULL;
}

/* Version 1 did not record the collectors, which are those of today, as the settings are. */
static void add_collectors(const struct plan *plan, struct run_record *record)
{
	for (struct side *side = plan->sides; side < plan->sides + plan->side_count; side++)
		if (!strcmp(side->name, record->side))
			run_list_slowing_collectors(side, runner_for(record->trace_sha256, NULL),
						    &record->collectors);
}

/* A side's runs must all have one timer. */
static void keep_timer(const struct plan *plan, const struct run_record *record)
{
	for (struct side *side = plan->sides; side < plan->sides + plan->side_count; side++)
		if (!strcmp(side->name, record->side))
			side->testbed->shell_times |=
				!strcmp(text_or(run_record_timer(record), ""), TIMER_SHELL);
}

struct error *resume_take_over(const struct plan *plan, const char *dir, struct manifest *earlier,
			       struct manifest *manifest)
{
	struct error *err = check_settings(plan, earlier, manifest);
	if (err)
		return error_append(error_prefix(err, "cannot resume %s", dir),
				    ". Restore the config, or choose another resultDir");
	for (size_t i = 0; i < manifest->side_count; i++)
		manifest->sides[i].hardware = TAKE(earlier->sides[i].hardware);
	if (!manifest->label)
		manifest->label = TAKE(earlier->label);
	manifest->seed = earlier->seed;
	looks_deinit(&manifest->looks);
	manifest->looks = earlier->looks;
	earlier->looks = (struct looks){ 0 };
	free(manifest->created);
	manifest->created = TAKE(earlier->created);
	for (struct run_record *run = earlier->runs; run < earlier->runs + earlier->run_count;
	     run++) {
		bool stands = run_record_is_ok(run) ? has_its_files(dir, run)
						    : run_record_workload_failed(run);
		TRY(interrupt_check());
		if (!stands || (manifest->looks.count && run->round > manifest->rounds))
			continue;
		if (earlier->version == 1)
			add_collectors(plan, run);
		keep_timer(plan, run);
		if (!strlist_has(&manifest->sources, run->source))
			strlist_add(&manifest->sources, run->source);
		manifest->rounds = MAX(manifest->rounds, run->round);
		manifest_add_run(manifest, run);
	}
	manifest->pictures = TAKE(earlier->pictures);
	manifest->picture_count = earlier->picture_count;
	earlier->picture_count = 0;
	log_note("Resuming %s, which has %zu finished runs", dir, manifest->run_count);
	return NULL;
}
