#include "experiment/experiment.h"

#include "base/interrupt.h"
#include "base/log.h"
#include "base/text.h"
#include "base/thread.h"
#include "experiment/order.h"
#include "experiment/pictures.h"
#include "experiment/prefetch.h"
#include "run/collector.h"
#include "run/description.h"
#include "run/libraries.h"
#include "run/meter.h"
#include "run/sent_files.h"

#include <inttypes.h>
#include <stdatomic.h>

/* A side that fails this often in a row sits out the rest of a workload. */
#define MAX_FAILURES_IN_A_ROW 3
#define MAX_REMEMBERED_FLAGS 16

struct experiment {
	struct plan *plan;
	struct store *store;
	const struct round_policy *policy;
	atomic_size_t failures;
	_Atomic(struct error *) refusal; /* why all further runs would be worthless */
	bool *is_refused;		 /* for each workload */
	size_t *lanes;			 /* for each side: sides of one lane take turns */

	/* The present workload and round. Warm-up rounds count up to 0. */
	const struct workload *workload;
	const struct runner *runner;
	const struct trace *trace;
	char *name;
	int64_t round;
	size_t *order;
	bool *takes_part;	     /* for each side */
	bool *has_joined;	     /* likewise: it has had its pictures and its warm-up */
	unsigned *strikes;	     /* likewise */
	struct strlist *flags_shown; /* likewise */
};

static bool sides_change(const struct experiment *experiment)
{
	return experiment->policy && experiment->policy->more_sides;
}

static void report_failure(struct experiment *experiment, struct error *err, const char *who,
			   const char *what)
{
	if (!err || err->kind == ERROR_INTERRUPTED) {
		error_destroy(err);
		return;
	}
	experiment->failures++;
	if (what)
		err = error_prefix(err, "%s", what);
	log_error(who ? error_prefix(err, "%s", who) : err);
}

static int64_t first_missing_round(const struct experiment *experiment,
				   const struct workload *workload, const struct side *side)
{
	for (int64_t round = 1; round <= experiment->plan->settings.runs; round++)
		if (!store_has_run(experiment->store, workload, side, round))
			return round;
	return 0;
}

static bool has_work(const struct experiment *experiment, const struct workload *workload,
		     const struct testbed *testbed)
{
	const struct plan *plan = experiment->plan;
	for (const struct side *side = plan->sides; side < plan->sides + plan->side_count; side++)
		if ((!testbed || side->testbed == testbed) &&
		    first_missing_round(experiment, workload, side))
			return true;
	return false;
}

/* Records why the sides of @testbed, or all, get no run of the workload, and takes them out. */
static void excuse_sides(struct experiment *experiment, const struct testbed *testbed,
			 const struct error *reason)
{
	const struct plan *plan = experiment->plan;
	for (size_t i = 0; i < plan->side_count && reason->kind != ERROR_INTERRUPTED; i++) {
		RUN(run, .side = &plan->sides[i]);
		if (testbed && run.side->testbed != testbed)
			continue;
		experiment->strikes[i] = MAX_FAILURES_IN_A_ROW;
		int64_t round = first_missing_round(experiment, experiment->workload, run.side);
		if (round)
			report_failure(experiment,
				       store_add(experiment->store, experiment->workload,
						 experiment->name, round, &run, reason),
				       NULL, NULL);
	}
}

static void stage(void *context, size_t index)
{
	struct experiment *experiment = context;
	struct testbed *testbed = experiment->plan->testbeds[index];
	if (!has_work(experiment, experiment->workload, testbed))
		return;
	if (testbed->lease->lost) { /* has been reported */
		excuse_sides(experiment, testbed, testbed->lease->lost);
		return;
	}
	struct error *err = testbed_stage(testbed, experiment->trace);
	for (size_t i = 0; i < experiment->plan->side_count && !err; i++)
		if (experiment->plan->sides[i].testbed == testbed)
			err = sent_files_place(&experiment->plan->sides[i]);
	if (err)
		excuse_sides(experiment, testbed, err);
	report_failure(experiment, err, testbed->lease->name, NULL);
}

static void refuse(struct experiment *experiment, struct error *err)
{
	if (!atomic_compare_exchange_strong(&experiment->refusal, &(struct error *){ NULL }, err))
		error_destroy(err);
}

/* A variant's setup may change the board, so such a side waits for its first run. So does one whose
 * link fails here. */
static void inspect_sides(void *context, size_t index)
{
	struct experiment *experiment = context;
	const struct plan *plan = experiment->plan;
	for (size_t i = 0; i < plan->side_count && !sides_change(experiment); i++) {
		struct side *side = &plan->sides[i];
		if (side->testbed != plan->testbeds[index] || side->variant->setup ||
		    experiment->strikes[i] ||
		    !first_missing_round(experiment, experiment->workload, side))
			continue;
		AUTO(error) *err = libraries_require(side, experiment->runner);
		err = err ? err : collectors_require(side->testbed);
		if (err && err->kind == ERROR_FAILURE) {
			refuse(experiment, error_prefix(TAKE(err), "%s", side->name));
			return;
		}
		side_describe(side, experiment->runner, experiment->trace);
		store_keep_description(experiment->store, side);
	}
}

static void unstage(void *context, size_t index)
{
	struct experiment *experiment = context;
	struct testbed *testbed = experiment->plan->testbeds[index];
	report_failure(experiment, testbed_unstage(testbed), testbed->lease->name, NULL);
}

static char *harvest_trailer(const struct experiment *experiment, const struct side *side)
{
	const struct plan *plan = experiment->plan;
	const struct device_identity *device = &side->testbed->lease->device->device;
	if (plan->options.single_board || !experiment->trace)
		return NULL;
	return xasprintf("TRACE_ID: %s\nEXEC_ENV: %s\nMACHINE_NAME: %s\nDELAY: %" PRId64
			 "\nTIMEOUT: %" PRId64 "\n",
			 experiment->trace->id, text_or(device->exec_env, ""),
			 text_or(device->name, ""), plan->settings.delay_s,
			 side->testbed->profiler->timeout_s);
}

static char *run_title(const struct experiment *experiment, const struct side *side)
{
	const struct harvest_config *settings = &experiment->plan->settings;
	STRBUF(title);
	strbuf_adds(&title, experiment->name);
	side_add_to_title(side, &title);
	if (experiment->round < 1)
		strbuf_adds(&title, " (warm-up)");
	else if (settings->max_runs || side->products)
		strbuf_addf(&title, " (run %" PRId64 ")", experiment->round);
	else if (settings->runs > 1)
		strbuf_addf(&title, " (run %" PRId64 " of %" PRId64 ")", experiment->round,
			    settings->runs);
	return strbuf_take(&title);
}

/* The same words after each round would hide all others. */
static bool was_flagged_before(struct experiment *experiment, const struct side *side,
			       const char *flag)
{
	struct strlist *shown = &experiment->flags_shown[side - experiment->plan->sides];
	if (strlist_has(shown, flag))
		return true;
	if (shown->count < MAX_REMEMBERED_FLAGS)
		strlist_add(shown, flag);
	return false;
}

static bool run_side(struct experiment *experiment, struct side *side)
{
	AUTO_FREE char *dir = store_side_dir(experiment->store, side);
	AUTO_FREE char *title = run_title(experiment, side);
	AUTO_FREE char *trailer = harvest_trailer(experiment, side);
	RUN(run, .side = side, .runner = experiment->runner, .trace = experiment->trace,
	    .title = title, .dir = dir, .trailer_end = trailer);
	struct error *err = run_perform(&run);
	store_keep_description(experiment->store, side);
	for (size_t i = 0; i < run.record.flags.count; i++)
		if (!was_flagged_before(experiment, side, run.record.flags.items[i]))
			log_warning("%s: %s: %s", side->testbed->lease->name, title,
				    run.record.flags.items[i]);
	/* A warm-up's figures are of no use, but that it crashed is. */
	if (experiment->round >= 1
		    ? !err || err->kind != ERROR_INTERRUPTED
		    : run.workload_failed && !store_has_run(experiment->store, experiment->workload,
							    side, experiment->round))
		err = error_first(err, store_add(experiment->store, experiment->workload,
						 experiment->name, experiment->round, &run, err));
	bool succeeded = !err;
	report_failure(experiment, err, side->testbed->lease->name, title);
	return succeeded;
}

static bool can_run(const struct experiment *experiment, size_t index)
{
	return !experiment->plan->sides[index].testbed->lease->lost &&
	       experiment->strikes[index] < MAX_FAILURES_IN_A_ROW;
}

static bool is_due(const struct experiment *experiment, size_t index)
{
	const struct side *side = &experiment->plan->sides[index];
	if (interrupt_count() || !experiment->takes_part[index] || !can_run(experiment, index))
		return false;
	if (experiment->round < 1)
		return first_missing_round(experiment, experiment->workload, side);
	return !store_has_run(experiment->store, experiment->workload, side, experiment->round);
}

static void run_lane(void *context, size_t lane)
{
	struct experiment *experiment = context;
	for (size_t i = 0; i < experiment->plan->side_count; i++) {
		size_t index = experiment->order[i];
		if (experiment->lanes[index] != lane || !is_due(experiment, index))
			continue;
		struct side *side = &experiment->plan->sides[index];
		unsigned *strikes = &experiment->strikes[index];
		*strikes =
			run_side(experiment, side) || sides_change(experiment) ? 0 : *strikes + 1;
		if (*strikes == MAX_FAILURES_IN_A_ROW &&
		    experiment->round < experiment->plan->settings.runs)
			log_warning(
				"%s failed %u times in a row, so its other runs of %s are left out",
				side->name, *strikes, experiment->name);
	}
}

struct error *round_verdict(const struct round *round, const struct verdict_options *options,
			    struct verdict **out)
{
	struct verdict_options narrowed = *options;
	narrowed.scope = (struct verdict_scope){ round->workload->source, round->number - 1 };
	return verdict_reach(round->store->dir, NULL, &narrowed, out);
}

/* Returns whether there is another round. */
static bool plan_round(struct experiment *experiment)
{
	const struct plan *plan = experiment->plan;
	if (experiment->refusal || experiment->round > plan->settings.runs || interrupt_count())
		return false;
	struct round round = { experiment->store, experiment->workload, experiment->round,
			       experiment->takes_part };
	for (size_t i = 0; i < plan->side_count; i++)
		round.takes_part[i] = can_run(experiment, i);
	if (experiment->policy)
		refuse(experiment, experiment->policy->choose(experiment->policy, &round));
	experiment->round = round.number;
	return !experiment->refusal && memchr(round.takes_part, true, plan->side_count);
}

static void run_round(struct experiment *experiment)
{
	order_shuffle(experiment->store->manifest->seed, experiment->workload, experiment->round,
		      experiment->order, experiment->plan->side_count);
	thread_each(experiment->plan->testbed_count, run_lane, experiment);
}

/* Before a side's first round come its pictures, and then its warm-up. */
static void prepare_newcomers(struct experiment *experiment)
{
	const struct plan *plan = experiment->plan;
	AUTO_FREE bool *is_new = xcalloc(plan->side_count, sizeof(*is_new));
	for (size_t i = 0; i < plan->side_count; i++) {
		is_new[i] = experiment->takes_part[i] && !experiment->has_joined[i];
		experiment->has_joined[i] |= is_new[i];
	}
	if (!memchr(is_new, true, plan->side_count))
		return;
	refuse(experiment, pictures_take(experiment->store, experiment->workload, experiment->name,
					 experiment->trace, is_new));
	bool *chosen = experiment->takes_part;
	int64_t number = experiment->round;
	experiment->takes_part = is_new;
	for (experiment->round = 1 - plan->settings.warmup_runs;
	     experiment->round < 1 && !experiment->refusal; experiment->round++)
		run_round(experiment);
	experiment->takes_part = chosen;
	experiment->round = number;
}

static void run_rounds(struct experiment *experiment)
{
	const struct plan *plan = experiment->plan;
	thread_each(plan->testbed_count, stage, experiment);
	meter_agree(plan->testbeds, plan->testbed_count, experiment->runner);
	thread_each(plan->testbed_count, inspect_sides, experiment);
	memset(experiment->has_joined, false, plan->side_count);
	for (experiment->round = 1; plan_round(experiment); experiment->round++) {
		prepare_newcomers(experiment);
		if (!experiment->refusal)
			run_round(experiment);
	}
	thread_each(plan->testbed_count, unstage, experiment);
	for (size_t i = 0; i < plan->side_count; i++)
		strlist_deinit(&experiment->flags_shown[i]);
}

static bool any_board_is_left(const struct plan *plan)
{
	for (size_t i = 0; i < plan->testbed_count; i++)
		if (!plan->testbeds[i]->lease->lost)
			return true;
	return false;
}

/* No side gets a run of the present workload. */
static void give_up_workload(struct experiment *experiment, struct error *err)
{
	error_destroy(store_name_workload(experiment->store, experiment->workload, NULL,
					  &experiment->name));
	excuse_sides(experiment, NULL, err);
	report_failure(experiment, err, NULL, NULL);
	free(TAKE(experiment->name));
}

static void run_workload(struct experiment *experiment, struct prefetch *prefetch,
			 const struct workload *next)
{
	const struct workload *workload = experiment->workload;
	memset(experiment->strikes, 0, experiment->plan->side_count * sizeof(*experiment->strikes));
	AUTO(trace) *trace = NULL;
	struct error *err = NULL;
	if (workload->entry && any_board_is_left(experiment->plan))
		err = prefetch_take(prefetch, workload, next, &trace);
	experiment->trace = trace;
	experiment->runner = runner_for(workload->entry, trace);
	if (!err)
		err = plan_vet(experiment->plan, experiment->runner, trace);
	if (!err)
		err = store_name_workload(experiment->store, workload, trace, &experiment->name);
	if (err)
		give_up_workload(experiment, err);
	else
		run_rounds(experiment);
	prefetch_wait(prefetch);
	free(TAKE(experiment->name));
}

/* A bad file is reported before the first run, not when its turn comes. */
static void refuse_bad_files(struct experiment *experiment)
{
	const struct plan *plan = experiment->plan;
	for (size_t i = 0; i < plan->workload_count; i++) {
		experiment->workload = &plan->workloads[i];
		struct error *err = has_work(experiment, experiment->workload, NULL)
					    ? plan_vet_local(plan, experiment->workload)
					    : NULL;
		experiment->is_refused[i] = err;
		if (err)
			give_up_workload(experiment, err);
	}
}

/* Those that -resume has kept count as they did when they happened. */
static void report_earlier_failures(struct experiment *experiment)
{
	const struct manifest *manifest = experiment->store->manifest;
	const struct run_record *first = NULL;
	size_t count = 0;
	for (size_t i = 0; i < manifest->run_count; i++)
		if (run_record_workload_failed(&manifest->runs[i]) && !count++)
			first = &manifest->runs[i];
	if (first)
		report_failure(
			experiment,
			error_new(
				"%zu earlier run%s failed, as %s on %s did: %.*s. A workload's own failures are kept, not repeated; once it is mended, choose another resultDir",
				count, count == 1 ? "" : "s", first->workload, first->side,
				(int)strcspn(text_or(first->error, ""), "\n"),
				text_or(first->error, "")),
			NULL, NULL);
}

static struct error *take_boards(struct experiment *experiment)
{
	const struct plan *plan = experiment->plan;
	struct lease *leases[CONFIG_MAX_DEVICES];
	for (size_t i = 0; i < plan->testbed_count; i++)
		leases[i] = plan->testbeds[i]->lease;
	TRY(lease_take_all(leases, plan->testbed_count));
	for (size_t i = 0; i < plan->testbed_count; i++)
		if (leases[i]->lost)
			report_failure(experiment, error_new("%s", leases[i]->lost->message),
				       leases[i]->name, NULL);
	order_assign_lanes(plan, experiment->lanes);
	return NULL;
}

static void release_board(void *context, size_t index)
{
	struct experiment *experiment = context;
	struct lease *lease = experiment->plan->testbeds[index]->lease;
	report_failure(experiment, lease_release(lease), lease->name, NULL);
}

/* Whether the policy would end the workload with the runs that -resume has kept. */
static bool has_stopped_early(const struct experiment *experiment, const struct workload *workload)
{
	const struct plan *plan = experiment->plan;
	const struct round_policy *policy = experiment->policy;
	if (!policy || !policy->may_stop_early)
		return false;
	AUTO_FREE bool *takes_part = xcalloc(plan->side_count, sizeof(*takes_part));
	for (int64_t number = 1; number <= plan->settings.runs; number++) {
		struct round round = { experiment->store, workload, number,
				       memset(takes_part, true, plan->side_count),
				       .is_rehearsal = true };
		AUTO(error) *err = policy->choose(policy, &round);
		if (err || !memchr(takes_part, true, plan->side_count))
			return !err;
		for (size_t i = 0; i < plan->side_count; i++)
			if (takes_part[i] &&
			    !store_has_run(experiment->store, workload, &plan->sides[i], number))
				return false;
	}
	return true;
}

static const struct workload *next_with_work(const struct experiment *experiment,
					     const struct workload *from)
{
	const struct plan *plan = experiment->plan;
	for (; from < plan->workloads + plan->workload_count; from++)
		if (!experiment->is_refused[from - plan->workloads] &&
		    has_work(experiment, from, NULL) && !has_stopped_early(experiment, from))
			return from;
	return NULL;
}

struct error *experiment_run(struct plan *plan, struct store *store,
			     const struct round_policy *policy, size_t *failures)
{
	size_t most_sides = plan->side_count + (policy ? policy->more_sides : 0);
	AUTO_FREE size_t *lanes = xcalloc(most_sides, sizeof(*lanes));
	AUTO_FREE size_t *order = xcalloc(most_sides, sizeof(*order));
	AUTO_FREE unsigned *strikes = xcalloc(most_sides, sizeof(*strikes));
	AUTO_FREE bool *takes_part = xcalloc(most_sides, sizeof(*takes_part));
	AUTO_FREE struct strlist *flags_shown = xcalloc(most_sides, sizeof(*flags_shown));
	AUTO_FREE bool *has_joined = xcalloc(most_sides, sizeof(*has_joined));
	AUTO_FREE bool *is_refused = xcalloc(plan->workload_count + 1, sizeof(*is_refused));
	struct experiment experiment = { plan,
					 store,
					 policy,
					 .is_refused = is_refused,
					 .lanes = lanes,
					 .order = order,
					 .takes_part = takes_part,
					 .has_joined = has_joined,
					 .strikes = strikes,
					 .flags_shown = flags_shown };
	AUTO(prefetch) *prefetch = prefetch_create(plan);
	for (size_t i = 0; i < (sides_change(&experiment) ? 1 : plan->side_count); i++)
		plan->sides[i].description_is_due = store->dir != NULL;
	if (!sides_change(&experiment))
		report_earlier_failures(&experiment);
	refuse_bad_files(&experiment);

	const struct workload *next =
		plan->workloads ? next_with_work(&experiment, plan->workloads) : NULL;
	struct error *err = next ? take_boards(&experiment) : NULL;
	while (!err && next) {
		experiment.workload = next;
		next = next_with_work(&experiment, next + 1);
		run_workload(&experiment, prefetch, next);
		err = error_first(atomic_exchange(&experiment.refusal, NULL), interrupt_check());
	}
	thread_each(plan->testbed_count, release_board, &experiment);
	*failures = experiment.failures;
	return error_first(err, store_save(store));
}
