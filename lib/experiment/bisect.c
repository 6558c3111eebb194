#include "experiment/bisect.h"

#include "base/log.h"
#include "base/path.h"
#include "base/secrets.h"
#include "base/text.h"
#include "bisect/culprit.h"
#include "experiment/experiment.h"
#include "experiment/refusals.h"
#include "experiment/repository.h"
#include "io/textfile.h"
#include "run/products.h"
#include "run/sent_files.h"

#include <inttypes.h>

#define MOST_ROUNDS 100000 /* of a workload; the search gives up long before */
#define BISECT_MAX_BUILDS 200
#define SHOWN_LOG_LINES 10

struct bisector {
	struct plan *plan;
	struct store *store;
	const char *repo;
	struct bisection *bisection; /* of the present workload */
	struct strlist said_skipped;
};

static void bisector_deinit(struct bisector *bisector)
{
	bisection_destroy(bisector->bisection);
	strlist_deinit(&bisector->said_skipped);
	store_destroy(bisector->store);
}

static struct bisection_record *record_of(const struct bisector *bisector)
{
	return bisector->store->manifest->bisection;
}

static const char *repo_of(const struct plan *plan)
{
	return text_or(plan->settings.repo, ".");
}

static struct error *check_sides(const struct plan *plan, const struct harvest_options *options)
{
	if (plan->side_count > 1)
		return error_of(
			ERROR_USAGE,
			"-bisect makes a side of each commit, so it takes one board and at most one variant; here are %zu sides",
			plan->side_count);
	if (options->verdict.gated || plan->options.shards || options->output.path)
		return error_of(ERROR_USAGE,
				"-bisect does not go with -fail-above, -shard or -compare-fps");
	if (!sent_files_are_named(plan->sides))
		return error_of(
			ERROR_USAGE,
			"nothing that runs names " FILES_PLACEHOLDER
			", so every commit would measure the same. Run " FILES_PLACEHOLDER
			"/PROGRAM, or add the likes of -env 'LD_LIBRARY_PATH=" FILES_PLACEHOLDER
			"'");
	return NULL;
}

struct error *bisect_check(const struct plan *plan, const struct harvest_options *options)
{
	const struct harvest_config *settings = &plan->settings;
	if (!settings->bisect)
		return NULL;
	if (!strstr(text_or(settings->build, ""), FILES_PLACEHOLDER))
		return error_of(
			ERROR_USAGE,
			"-bisect needs a -build line that puts its products in " FILES_PLACEHOLDER
			", as in -build 'make && cp libdriver.so " FILES_PLACEHOLDER "'");
	TRY(check_sides(plan, options));
	if ((size_t)settings->runs < verdict_least_runs(true))
		return error_of(
			ERROR_USAGE,
			"with runs = %" PRId64
			", no two commits can be told apart: at least %zu are needed, or auto",
			settings->runs, verdict_least_runs(true));
	TRY(refusals_check(plan, true));
	if (!options->check)
		return NULL;
	CLEANUP(line_record_deinit) struct line_record line = { 0 };
	return repository_list_range(repo_of(plan), settings->bisect, &line);
}

static struct side *find_side(const struct plan *plan, const char *hash)
{
	for (struct side *side = plan->sides; side < plan->sides + plan->side_count; side++)
		if (text_after(hash, side->name))
			return side;
	return NULL;
}

/* A branch may have moved since, so a resumed bisection keeps the commits that it began with. */
static struct error *begin_record(struct plan *plan, bool resume, struct bisection_record **out)
{
	const struct harvest_config *settings = &plan->settings;
	AUTO(manifest) *earlier = NULL;
	if (resume && settings->result_dir)
		error_destroy(manifest_read(plan->result_dir, &earlier)); /* is met again */
	STRLIST(names);
	if (earlier && earlier->bisection && manifest_has_results(earlier, true)) {
		for (size_t i = 0; i < earlier->side_count; i++)
			strlist_add(&names, earlier->sides[i].name);
		*out = TAKE(earlier->bisection);
	} else {
		struct bisection_record *record = *out = xcalloc(1, sizeof(*record));
		record->range = xstrdup(settings->bisect);
		if (settings->max_runs)
			record->looks = looks_plan(settings->max_runs, JUDGE_ALPHA);
		else
			*ARRAY_PUSH(record->looks.items, record->looks.count) =
				(struct planned_look){ settings->runs, JUDGE_ALPHA };
		struct line_record *line = ARRAY_PUSH(record->lines, record->line_count);
		TRY(repository_list_range(repo_of(plan), settings->bisect, line));
		strlist_add(&names, commit_name(line->commits->hash).text);
		strlist_add(&names, commit_name(line->commits[line->count - 1].hash).text);
	}
	for (size_t i = 0; i < names.count; i++) {
		if (i) {
			plan_copy_side(plan, names.items[i]);
			continue;
		}
		free(plan->sides->name);
		plan->sides->name = plan_file_name(names.items[0]);
	}
	plan->settings.runs = MOST_ROUNDS;
	return NULL;
}

static void give_products(struct bisector *bisector, const struct build_record *build)
{
	struct side *side = find_side(bisector->plan, build->commit);
	if (!side) {
		side = plan_copy_side(bisector->plan, commit_name(build->commit).text);
		store_add_side(bisector->store, side);
	}
	side->products = path_join(bisector->store->dir, build->files);
}

/* An end that failed is tried again, as the cause may have been mended. */
static struct error *take_over_builds(struct bisector *bisector)
{
	struct bisection_record *record = record_of(bisector);
	for (size_t i = 0; i < record->build_count; i++) {
		struct build_record *build = &record->builds[i];
		if (build->error && find_side(bisector->plan, build->commit)) {
			build_record_deinit(build);
			memmove(build, build + 1, (--record->build_count - i--) * sizeof(*build));
			continue;
		}
		if (build->error)
			continue;
		AUTO_FREE char *files = path_join(bisector->store->dir, build->files);
		char digest[65];
		AUTO(error) *err = products_digest(files, digest);
		if (err && err->kind == ERROR_INTERRUPTED)
			return TAKE(err);
		if (err || strcmp(digest, build->sha256))
			return error_new("cannot resume: %s is no longer what the build gave",
					 files);
		give_products(bisector, build);
	}
	return NULL;
}

static void show_question(const struct bisector *bisector, const char *doing, size_t commit)
{
	const struct searched_line *line = bisector->bisection->current;
	const struct commit_record *commits = line->record->commits;
	size_t first, last;
	line_in_question(line, &first, &last);
	AUTO_FREE char *title = commit_title(&commits[commit]);
	log_note("%zu commit%s in question (%s..%s); %s %s", last - first + 1,
		 last == first ? "" : "s", commit_name(commits[first - 1].hash).text,
		 commit_name(commits[last].hash).text, doing, title);
}

static void show_skipped(struct bisector *bisector)
{
	const struct bisection_record *record = record_of(bisector);
	for (size_t i = 0; i < record->build_count; i++) {
		const struct build_record *build = &record->builds[i];
		const char *reason = bisection_skip_reason(bisector->bisection, build->commit);
		if (!reason || strlist_has(&bisector->said_skipped, build->commit))
			continue;
		strlist_add(&bisector->said_skipped, build->commit);
		AUTO_FREE char *log = path_join(bisector->store->dir, text_or(build->log, ""));
		log_warning("%s is skipped: %s%s%s", commit_name(build->commit).text, reason,
			    build->error ? "; see " : "", build->error ? log : "");
	}
}

static struct error *refuse_end(const struct bisector *bisector, const struct build_record *build,
				bool is_good)
{
	AUTO_FREE char *path = path_join(bisector->store->dir, build->log);
	struct error *err = error_new("the %s end, %s, gives nothing to measure: %s; see %s",
				      is_good ? "good" : "bad", commit_name(build->commit).text,
				      build->error, path);
	STRBUF(log);
	error_destroy(textfile_read_bytes(path, TEXTFILE_MAX_BYTES, &log));
	STRLIST(secrets);
	secrets_list(bisector->plan->settings.build, &secrets);
	STRLIST(lines);
	strlist_split(&lines, strbuf_text(&log), "\r\n");
	for (size_t i = lines.count - MIN(lines.count, SHOWN_LOG_LINES); i < lines.count; i++) {
		AUTO_FREE char *shown = secrets_mask(lines.items[i], &secrets);
		err = error_append(err, "\n  %.300s", shown);
	}
	return err;
}

static struct error *build_commit(struct bisector *bisector)
{
	struct bisection_record *record = record_of(bisector);
	const struct searched_line *line = bisector->bisection->current;
	size_t commit = line->state.a;
	if (record->build_count >= BISECT_MAX_BUILDS)
		return error_new(
			"the limit of %d builds is reached; analyze -c culprit %s shows what is known",
			BISECT_MAX_BUILDS, bisector->store->dir);
	show_question(bisector, "building", commit);
	CLEANUP(build_record_deinit) struct build_record made = { 0 };
	TRY(repository_build(bisector->repo, line->record->commits[commit].hash,
			     bisector->plan->settings.build, bisector->store->dir, &made));
	struct build_record *build = ARRAY_PUSH(record->builds, record->build_count);
	*build = made;
	made = (struct build_record){ 0 };
	if (!build->error)
		give_products(bisector, build);
	TRY(store_save(bisector->store));
	bool is_end = !line->index && (!commit || commit + 1 == line->record->count);
	return build->error && is_end ? refuse_end(bisector, build, !commit) : NULL;
}

static struct trial_record *last_trial(const struct bisector *bisector)
{
	const struct searched_line *line = bisector->bisection->current;
	size_t count = line->search.trial_count;
	return count ? &record_of(bisector)->trials[line->trial_indexes[count - 1]] : NULL;
}

/* A trial's round that was cut short is made whole. */
static int64_t next_round(const struct bisector *bisector)
{
	const struct trial_record *open = last_trial(bisector);
	if (open && !open->last_round)
		return open->first_round + manifest_trial_rounds(bisector->store->manifest, open);
	const struct bisection_record *record = record_of(bisector);
	int64_t last = bisector->bisection->last_round;
	for (size_t i = 0; i < record->trial_count; i++)
		if (!strcmp(record->trials[i].source, bisector->bisection->source))
			last = MAX(last, record->trials[i].last_round);
	return last + 1;
}

static void begin_trial(struct bisector *bisector)
{
	struct bisection_record *record = record_of(bisector);
	const struct searched_line *line = bisector->bisection->current;
	const struct commit_record *commits = line->record->commits;
	AUTO_FREE char *doing =
		xasprintf("comparing %s with", commit_name(commits[line->state.a].hash).text);
	show_question(bisector, doing, line->state.b);
	struct trial_record trial = { xstrdup(bisector->bisection->source),
				      (int64_t)line->index,
				      xstrdup(commits[line->state.a].hash),
				      xstrdup(commits[line->state.b].hash),
				      next_round(bisector),
				      .same_within_pct = line->state.same_within_pct };
	*ARRAY_PUSH(record->trials, record->trial_count) = trial;
	record->verdict_trial = (int64_t)record->trial_count;
}

static void end_trial(struct bisector *bisector)
{
	struct trial_record *trial = last_trial(bisector);
	int64_t rounds = manifest_trial_rounds(bisector->store->manifest, trial);
	trial->last_round = trial->first_round + MAX(rounds, 1) - 1;
}

/* What the lines on the way to the merge had before their steps is no part of its branches. */
static struct error *list_branches(struct bisector *bisector)
{
	const struct bisection *bisection = bisector->bisection;
	STRLIST(known);
	for (size_t i = bisection->line_count; i-- > 0;) {
		const struct searched_line *line = bisection->lines[i];
		if (line->state.answer == ANSWER_COMMIT)
			strlist_add(&known, line_trial(line, line->state.steps[0])->before);
	}
	log_note("%s is a merge, so the search goes on inside it",
		 commit_name(bisection->unlisted_merge).text);
	return repository_add_branches(bisector->repo, bisection->unlisted_merge, &known,
				       record_of(bisector));
}

static struct error *take_part(const struct bisector *bisector, struct round *round, size_t commit)
{
	const char *hash = bisector->bisection->current->record->commits[commit].hash;
	const struct side *side = find_side(bisector->plan, hash);
	if (!side || !side->products)
		return error_new("%s has no build of %s", bisector->store->dir, hash);
	round->takes_part[side - bisector->plan->sides] = true;
	return NULL;
}

static struct error *choose(const struct round_policy *policy, struct round *round)
{
	struct bisector *bisector = (struct bisector *)policy->context;
	bool board_is_ready = memchr(round->takes_part, true, bisector->plan->side_count);
	memset(round->takes_part, false, bisector->plan->side_count);
	if (!board_is_ready)
		return NULL;
	if (!bisector->bisection || bisector->bisection->source != round->workload->source) {
		bisection_destroy(bisector->bisection);
		bisector->bisection = bisection_create(
			bisector->store->manifest, bisector->store->dir, round->workload->source);
	}
	for (;;) {
		TRY(bisection_update(bisector->bisection));
		show_skipped(bisector);
		const struct search_state *state = &bisector->bisection->current->state;
		switch (state->move) {
		case MOVE_MEASURE:
			round->number = next_round(bisector);
			return take_part(bisector, round, state->a)
				       ?: take_part(bisector, round, state->b);
		case MOVE_BUILD:
			TRY(build_commit(bisector));
			continue;
		case MOVE_BEGIN_TRIAL:
			begin_trial(bisector);
			break;
		case MOVE_END_TRIAL:
			end_trial(bisector);
			break;
		case MOVE_NONE:
			if (!bisector->bisection->unlisted_merge)
				return NULL;
			TRY(list_branches(bisector));
			break;
		}
		TRY(store_save(bisector->store));
	}
}

/* The directory's verdict is that of the first commit that was found, else of the first answer. */
static struct error *choose_verdict(struct store *store, const struct culprits *culprits)
{
	const struct trial_record *chosen = NULL;
	for (int wants_found = 1; wants_found >= 0; wants_found--)
		for (size_t i = 0; i < culprits->count && !chosen; i++)
			if (culprits->items[i].is_found == wants_found)
				chosen = bisection_deciding_trial(culprits->items[i].bisection);
	if (chosen)
		store->manifest->bisection->verdict_trial =
			chosen - culprits->manifest->bisection->trials + 1;
	return store_save(store);
}

static struct error *conclude(struct store *store, enum exit_status *status)
{
	AUTO(culprits) *culprits = NULL;
	TRY(culprits_read(store->dir, &culprits));
	TRY(choose_verdict(store, culprits));
	*status = culprits_status(culprits);
	AUTO_FREE char *markdown = path_join(store->dir, "verdict.md");
	AUTO_FREE char *html = path_join(store->dir, "report.html");
	AUTO(report) *brief = culprits_page(culprits, false);
	AUTO(report) *page = culprits_page(culprits, true);
	struct error *err = error_first(report_save(brief, REPORT_MARKDOWN, markdown),
					report_save(page, REPORT_HTML, html));

	AUTO(report) *report = report_create();
	culprits_report(culprits, false, report);
	if (!err)
		report_line(report, "\nReport: %s (also verdict.md)", html);
	report_line(report, "Results: %s", store->dir);
	struct render_options rendering = render_options_for(stdout, REPORT_TEXT);
	return error_first(err, report_render(report, &rendering, stdout));
}

/* A directory that we named is likely to lie in the user's work tree. */
static struct error *hide_from_git(const struct store *store)
{
	AUTO_FREE char *path = path_join(store->dir, ".gitignore");
	return store->plan->settings.result_dir ? NULL : output_save(path, "*\n", 2);
}

struct error *bisect_run(struct plan *plan, const struct harvest_options *options,
			 enum exit_status *status)
{
	AUTO(bisection_record) *record = NULL;
	TRY(begin_record(plan, options->resume, &record));
	CLEANUP(bisector_deinit) struct bisector bisector = { plan, .repo = repo_of(plan) };
	TRY(store_open_bisection(plan, options->resume, TAKE(record), &bisector.store));
	TRY(hide_from_git(bisector.store));
	TRY(take_over_builds(&bisector));
	struct round_policy policy = { choose, &bisector, .more_sides = BISECT_MAX_BUILDS };
	size_t failures;
	struct error *err = experiment_run(plan, bisector.store, &policy, &failures);
	return err ? store_advise_resume(bisector.store, err) : conclude(bisector.store, status);
}
