#include "experiment/stopping.h"

#include "base/interrupt.h"
#include "base/log.h"
#include "experiment/scores.h"

#include <inttypes.h>

/* The verdict on the rounds so far, reached when the first side asks for it. */
struct consultation {
	const struct round *round;
	const struct verdict_options *options;
	struct verdict *verdict;
	bool has_failed;
};

static void consultation_deinit(struct consultation *consultation)
{
	verdict_destroy(consultation->verdict);
}

static const struct verdict *consult(struct consultation *consultation)
{
	const struct round *round = consultation->round;
	if (consultation->verdict || consultation->has_failed)
		return consultation->verdict;
	AUTO(error) *err = round_verdict(round, consultation->options, &consultation->verdict);
	consultation->has_failed = err;
	if (err && !round->is_rehearsal && !interrupt_count())
		log_warning("%s: there can be no verdict, so no more rounds are run: %s",
			    round->workload->source, err->message);
	return consultation->verdict;
}

static int64_t last_round_of(const struct round *round, const struct side *side)
{
	const struct manifest *manifest = round->store->manifest;
	int64_t last = manifest->rounds;
	while (last && !manifest_find_run(manifest, round->workload->source, side->name, last))
		last--;
	return last;
}

static bool is_look(const struct round *round, int64_t number)
{
	const struct planned_look *look = looks_next(&round->store->manifest->looks, number);
	return look && look->round == number;
}

static void show(const struct round *round, const struct side *side, const char *standing,
		 bool goes_on)
{
	const struct manifest *manifest = round->store->manifest;
	int64_t made = round->number - 1;
	if (round->is_rehearsal)
		return;
	AUTO_FREE char *next =
		goes_on ? xasprintf("next look after %" PRId64,
				    looks_next(&manifest->looks, round->number)->round)
			: xstrdup("done");
	log_note("%s on %s after %" PRId64 " round%s: %s; %s",
		 manifest_find_run(manifest, round->workload->source, side->name, made)->workload,
		 side->name, made, made == 1 ? "" : "s", standing, next);
}

static bool needs_runs(struct consultation *consultation, const struct side *side)
{
	const struct round *round = consultation->round;
	bool at_look = is_look(round, round->number - 1), goes_on = true;
	STRBUF(standing);
	if (round->store->plan->side_count > 1) {
		const struct verdict *verdict = consult(consultation);
		if (!verdict)
			return false;
		goes_on = verdict_needs_runs(verdict, side->name, &standing);
	} else if (at_look) {
		goes_on = !score_is_known(round->store, round->workload, side, &standing);
	}
	if (at_look || !goes_on)
		show(round, side, strbuf_text(&standing), goes_on);
	return goes_on;
}

static bool takes_part(struct consultation *consultation, const struct side *side,
		       int64_t last_of_baseline)
{
	const struct round *round = consultation->round;
	int64_t last = last_round_of(round, side), made = round->number - 1;
	if (last != made)
		return last > made;
	/* The first round shows most of what would make all others worthless. */
	if (made != 1 && !is_look(round, made))
		return true;
	/* A side that has stopped cannot come back, for its runs would have no pairs in time. */
	if (made != 1 && last_of_baseline > round->number)
		return false;
	return needs_runs(consultation, side);
}

static struct error *choose(const struct round_policy *policy, struct round *round)
{
	const struct plan *plan = round->store->plan;
	CLEANUP(consultation_deinit) struct consultation consultation = { round, policy->context };
	int64_t last_of_baseline = last_round_of(round, &plan->sides[plan->baseline]);
	bool has_baseline = round->takes_part[plan->baseline], any_other = false;
	for (size_t i = 0; i < plan->side_count; i++) {
		if (i == plan->baseline && plan->side_count > 1)
			continue;
		round->takes_part[i] = has_baseline && round->takes_part[i] &&
				       takes_part(&consultation, &plan->sides[i], last_of_baseline);
		any_other |= round->takes_part[i];
	}
	round->takes_part[plan->baseline] = any_other;
	return NULL;
}

struct round_policy stopping_policy(const struct verdict_options *options)
{
	return (struct round_policy){ choose, options, .may_stop_early = true };
}
