/* How a comparison stands while its runs are being made, and whether more of them could help. */
#include "verdict/comparison.h"

#include "base/text.h"

static const struct metric_comparison *primary_of(const struct verdict *verdict, const char *side)
{
	FOR_EACH_COMPARISON(comparison, verdict) {
		if (comparison->primary && !strcmp(verdict_side(verdict, comparison->side), side))
			return comparison;
	}
	return NULL;
}

static char *obstacle_of(const struct metric_comparison *comparison)
{
	if (comparison->unlike)
		return xstrdup(comparison->unlike);
	if (comparison->other_pictures)
		return xasprintf("the pictures differ: %s", comparison->other_pictures);
	if (comparison->untimed)
		return xasprintf("the work was not timed: %s", comparison->untimed);
	return NULL;
}

char *verdict_obstacle(const struct verdict *verdict)
{
	char *obstacle = NULL;
	FOR_EACH_COMPARISON(comparison, verdict) {
		if (comparison->primary && !obstacle)
			obstacle = obstacle_of(comparison);
	}
	return obstacle;
}

bool comparison_is_hopeless(const struct metric_comparison *comparison)
{
	return (comparison->unlike && !comparison->unlike_in_amounts) ||
	       comparison->other_pictures || comparison->untimed ||
	       comparison->judgement.not_positive;
}

static void add_interval(const struct verdict *verdict, const struct metric_comparison *comparison,
			 struct strbuf *text)
{
	const struct judgement *judgement = &comparison->judgement;
	if (judgement->test != TEST_NONE) {
		strbuf_addf(text, "%s %s (", comparison->label,
			    change_text(judgement->change_pct).text);
		interval_add(text, judgement->low_pct, judgement->high_pct);
		strbuf_adds(text, "), ");
	}
	const char *brief = reason_words[comparison_reason(verdict, comparison)].brief;
	strbuf_adds(text, text_or(brief, outcome_names[comparison->outcome]));
	if (verdict->options.gated)
		strbuf_addf(text, "; gate: %s", gate_names[comparison->gate]);
}

bool verdict_needs_runs(const struct verdict *verdict, const char *side, struct strbuf *standing)
{
	const struct metric_comparison *comparison = primary_of(verdict, side);
	if (!comparison)
		return false;
	AUTO_FREE char *obstacle = obstacle_of(comparison);
	if (obstacle)
		strbuf_adds(standing, obstacle);
	else
		add_interval(verdict, comparison, standing);
	const struct judgement *judgement = &comparison->judgement;
	if (comparison_is_hopeless(comparison))
		return false;
	if (side_runs(comparison)->last_round < (int64_t)side_runs(comparison)->planned)
		return true;
	return !comparison->unlike && judgement->runs_a &&
	       !judgement_is_final(judgement,
				   verdict->options.gated ? verdict->options.fail_above_pct : NAN);
}
