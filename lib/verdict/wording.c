/* The sentences about one comparison, which the reports and the JUnit file share. */
#include "verdict/comparison.h"

#include "base/text.h"

/* An end of an interval that is not zero does not look like it. */
struct quantity change_text(double pct)
{
	struct quantity out = quantity_text(pct, UNIT_PERCENT);
	if (pct != 0 && fabs(pct) < 1e9)
		snprintf(out.text, sizeof(out.text), "%+.*f%%",
			 fabs(pct) < 0.005  ? 4
			 : fabs(pct) < 0.05 ? 2
					    : 1,
			 pct);
	return out;
}

void interval_add(struct strbuf *text, double low_pct, double high_pct)
{
	strbuf_addf(text, "%s to %s", change_text(low_pct).text, change_text(high_pct).text);
}

void outcome_add(struct strbuf *text, enum outcome outcome, const char *baseline)
{
	static const char *const links[OUTCOMES][2] = {
		{ "is worse than", "" },
		{ "is better than", "" },
		{ "is the same as", "" },
		{ "against", " is inconclusive" },
	};
	strbuf_addf(text, "%s %s%s", links[outcome][0], baseline, links[outcome][1]);
}

void gate_add(struct strbuf *text, const char *side, enum gate gate, double limit_pct)
{
	static const char *const words[GATES] = { "is at most", "may or may not be more than",
						  "is more than" };
	strbuf_addf(text, "%s %s %g%% worse", side, words[gate], limit_pct);
}

static bool has_figures(const struct metric_comparison *comparison)
{
	return comparison->judgement.runs_a && comparison->judgement.runs_b;
}

static void add_figures(const struct metric_comparison *comparison, struct strbuf *text)
{
	const struct judgement *judgement = &comparison->judgement;
	enum unit unit = metric_unit(&comparison->metric);
	if (judgement->test != TEST_NONE) {
		strbuf_adds(text, "95% interval ");
		interval_add(text, judgement->low_pct, judgement->high_pct);
		strbuf_adds(text, "; ");
	}
	strbuf_addf(text, "%s%s", MAX(judgement->runs_a, judgement->runs_b) > 1 ? "median " : "",
		    from_to_text(judgement->median_a, judgement->median_b, unit).text);
}

static void add_claim(const struct verdict *verdict, const struct metric_comparison *comparison,
		      struct strbuf *text)
{
	strbuf_addf(text, "%s ", verdict_side(verdict, comparison->side));
	outcome_add(text, comparison->outcome, verdict_baseline(verdict));
	if (!has_figures(comparison))
		return;
	strbuf_addf(text, ": %s", comparison->label);
	if (!isnan(comparison->judgement.change_pct))
		strbuf_addf(text, " %s", change_text(comparison->judgement.change_pct).text);
}

void comparison_describe(const struct verdict *verdict, const struct metric_comparison *comparison,
			 struct strbuf *text)
{
	add_claim(verdict, comparison, text);
	if (has_figures(comparison)) {
		strbuf_adds(text, " (");
		add_figures(comparison, text);
		strbuf_addc(text, ')');
	}
	strbuf_addc(text, '.');
	comparison_add_reason(verdict, comparison, text);
}

bool comparison_describe_briefly(const struct verdict *verdict,
				 const struct metric_comparison *comparison, struct strbuf *lead,
				 struct strbuf *rest)
{
	if (!has_figures(comparison) || comparison->judgement.test == TEST_NONE)
		return false;
	add_claim(verdict, comparison, lead);
	AUTO_FREE char *cause = comparison_main_cause(verdict, comparison);
	strbuf_addf(lead, "%s%s.", cause ? ", mostly in " : "", text_or(cause, ""));
	add_figures(comparison, rest);
	strbuf_addc(rest, '.');
	comparison_add_reason(verdict, comparison, rest);
	return true;
}

void comparison_describe_gate(const struct verdict *verdict,
			      const struct metric_comparison *comparison, struct strbuf *text)
{
	gate_add(text, verdict_side(verdict, comparison->side), comparison->gate,
		 verdict->options.fail_above_pct);
	strbuf_addc(text, '.');
	if (comparison->gate == GATE_UNDECIDED)
		comparison_add_gate_reason(verdict, comparison, text);
}
