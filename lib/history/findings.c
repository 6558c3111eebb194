/* The answer in words: the steps, the newest build, and the gate. */
#include "base/text.h"
#include "history/trends.h"

#define MAX_DESCRIBED 8
#define NOTABLE_STEP 0.05

char *contrast_cause(const struct point_contrast *contrast)
{
	STRBUF(text);
	for (size_t i = 0; contrast->causes && i < contrast->causes->count; i++) {
		const struct report_item *item = &contrast->causes->items[i];
		if (item->kind == ITEM_FINDING)
			strbuf_addf(&text, "%s%s", text.length ? " " : "", item->text);
	}
	return text.length ? strbuf_take(&text) : NULL;
}

static void add_figures(const struct trend *trend, const double pct[3], double before, double after,
			const char *cause, struct strbuf *text)
{
	enum unit unit = metric_unit(&trend->metric);
	strbuf_addf(text, ": %s %s (95%% interval ", trend->metric_label, change_text(pct[0]).text);
	interval_add(text, pct[1], pct[2]);
	strbuf_addf(text, "; median %s)", from_to_text(before, after, unit).text);
	if (cause)
		strbuf_addf(text, ", mostly in %s", cause);
}

static const char *label_at(const struct history *history, const struct trend *trend, size_t value)
{
	return point_label(history, trend->valued[value]);
}

void step_describe(const struct history *history, const struct trend *trend,
		   const struct trend_step *step, struct strbuf *text)
{
	const struct level_change *level = &step->level;
	const char *word = trend_is_worse_by(trend, level->size.estimate) ? "worse" : "better";
	const char *last_before = label_at(history, trend, level->earliest - 1);
	const char *latest = label_at(history, trend, level->latest);
	if (level->is_slide)
		strbuf_addf(text, "got %s slowly, in no one step, from %s to %s", word, last_before,
			    latest);
	else
		strbuf_addf(text, "got %s at %s", word, label_at(history, trend, level->at));
	add_figures(trend,
		    (const double[]){ log_to_pct(level->size.estimate), log_to_pct(level->size.low),
				      log_to_pct(level->size.high) },
		    step->before, step->after, step->contrast.main_cause, text);
	strbuf_addc(text, '.');
	if (!strcmp(last_before, latest))
		strbuf_adds(text, " The label is the same before and after.");
	else if (!level->is_slide && level->earliest < level->latest)
		strbuf_addf(text, " The step may be anywhere from %s to %s.",
			    label_at(history, trend, level->earliest), latest);
}

void newest_describe(const struct history *history, const struct trend *trend, struct strbuf *text)
{
	const struct newest_verdict *newest = &trend->newest;
	const struct judgement *judgement = &newest->judgement;
	strbuf_addf(text, "the newest build, %s, ", point_label(history, newest->point));
	if (isnan(judgement->change_pct)) {
		strbuf_addf(text, "is inconclusive: %s.", newest->why);
		return;
	}
	AUTO_FREE char *earlier = xasprintf("%zu earlier ones", newest->count);
	outcome_add(text, judgement->outcome, earlier);
	add_figures(
		trend,
		(const double[]){ judgement->change_pct, judgement->low_pct, judgement->high_pct },
		judgement->median_a, judgement->median_b, newest->contrast.main_cause, text);
	strbuf_addf(text, "%s%s.", newest->why ? "; " : "", text_or(newest->why, ""));
}

bool newest_stands_out(const struct history *history, const struct trend *trend)
{
	const struct newest_verdict *newest = &trend->newest;
	const struct judgement *judgement = &newest->judgement;
	if (!newest->point)
		return false;
	if (history->options.verdict.gated && newest->gate != GATE_PASS)
		return newest->gate == GATE_FAIL || newest->obstacle ||
		       judgement->outcome == OUTCOME_WORSE;
	const struct level_change *last =
		trend->step_count ? &trend->steps[trend->step_count - 1].level : NULL;
	bool is_step = last && last->at > newest->first && !last->is_slide;
	double least_pct = fmin(fabs(judgement->low_pct), fabs(judgement->high_pct));
	bool is_far = newest->point->is_odd || least_pct > judgement->rules.same_within_pct;
	return newest->point->failed ||
	       (is_far && !is_step && outcome_is_change(judgement->outcome));
}

void contrast_list(const struct point_contrast *contrast, struct strlist *lines)
{
	AUTO_FREE char *cause = contrast_cause(contrast);
	if (cause)
		strlist_add(lines, cause);
	if (contrast->changes)
		strlist_addf(lines, "What else changed: %s.", contrast->changes);
	if (contrast->other_pictures)
		strlist_addf(lines, "Also, %s.", contrast->other_pictures);
	if (contrast->bisect)
		strlist_addf(lines, "To find the commit: %s", contrast->bisect);
}

static void add_described(const struct trend *trend, const char *text,
			  const struct point_contrast *contrast, struct report *report)
{
	report_finding(report, "%s%s", trend->name, text);
	STRLIST(lines);
	contrast_list(contrast, &lines);
	for (size_t i = 0; i < lines.count; i++)
		report_note(report, "%s", lines.items[i]);
}

static const char *plural(size_t count)
{
	return count == 1 ? "" : "s";
}

static void add_overview(const struct history *history, struct report *report)
{
	size_t worse = 0, better = 0, slides = 0;
	FOR_EACH_TREND(trend, history)
	{
		for (size_t i = 0; i < trend->step_count; i++) {
			const struct level_change *level = &trend->steps[i].level;
			(*(level->is_slide				    ? &slides
			   : trend_is_worse_by(trend, level->size.estimate) ? &worse
									    : &better))++;
		}
	}
	STRBUF(text);
	strbuf_addf(&text, "%zu build%s, ", history->build_count, plural(history->build_count));
	if (history->build_count > 1)
		strbuf_addf(&text, "%s to ", history->builds->label);
	strbuf_addf(&text, "%s: ", history->builds[history->build_count - 1].label);
	if (!history->tested_count)
		strbuf_addf(&text, "too few to find a step, which takes %d before it and %d after",
			    STEPS_LEAST_VALUES, STEPS_LEAST_VALUES);
	else if (worse + better)
		strbuf_addf(&text, "%zu step%s for the worse and %zu for the better", worse,
			    plural(worse), better);
	else
		strbuf_adds(&text, "no step");
	if (slides)
		strbuf_addf(&text, ", and %zu slow slide%s", slides, plural(slides));
	if (history->tested_count > 1)
		strbuf_addf(&text, "%s in %zu trends", slides ? "," : "", history->trend_count);
	report_finding(report, "%s.", text.data);
	const struct trend *noisiest = NULL;
	FOR_EACH_TREND(trend, history)
	{
		if (!trend->step_count && !newest_stands_out(history, trend) &&
		    trend->least_step > (noisiest ? noisiest->least_step : NOTABLE_STEP))
			noisiest = trend;
	}
	if (noisiest)
		report_note(
			report,
			"In %s, the builds scatter by %.1f%%, so a step under %.0f%% may be missed.",
			noisiest->name, log_to_pct(noisiest->noise),
			log_to_pct(noisiest->least_step));
}

/* The latest first. */
static void add_steps(const struct history *history, size_t most, struct report *report)
{
	size_t count = 0;
	for (size_t build = history->build_count; build--;) {
		FOR_EACH_TREND(trend, history)
		{
			for (size_t i = 0; i < trend->step_count; i++) {
				const struct trend_step *step = &trend->steps[i];
				if (trend->valued[step->level.at]->build != build ||
				    count++ >= most)
					continue;
				STRBUF(text);
				strbuf_addc(&text, ' ');
				step_describe(history, trend, step, &text);
				add_described(trend, text.data, &step->contrast, report);
			}
		}
	}
	if (count > most)
		report_note(report, "The tables have %zu more; \"history all\" explains them too.",
			    count - most);
}

static void add_newest(const struct history *history, size_t most, bool every,
		       struct report *report)
{
	size_t count = 0;
	for (enum gate gate = GATES; gate--;) {
		FOR_EACH_TREND(trend, history)
		{
			const struct newest_verdict *newest = &trend->newest;
			if (!newest->point || newest->gate != gate ||
			    !(every || newest_stands_out(history, trend)) || count++ >= most)
				continue;
			STRBUF(text);
			strbuf_adds(&text, ": ");
			newest_describe(history, trend, &text);
			if (newest_stands_out(history, trend) && !newest->why &&
			    !history->options.verdict.gated)
				strbuf_addf(&text,
					    " It may be an odd night: a step takes %d builds.",
					    STEPS_LEAST_VALUES);
			add_described(trend, text.data, &newest->contrast, report);
		}
	}
}

void newest_describe_gate(const struct history *history, const struct trend *trend,
			  struct strbuf *text)
{
	const struct newest_verdict *newest = &trend->newest;
	gate_add(text, point_label(history, newest->point), newest->gate,
		 history->options.verdict.fail_above_pct);
	if (newest->gate == GATE_UNDECIDED)
		strbuf_addf(text, ": %s", newest_reason(newest));
	strbuf_addc(text, '.');
}

const char *newest_reason(const struct newest_verdict *newest)
{
	return text_or(newest->why,
		       newest->follows_slide
			       ? "the builds before it slide, which widens their spread"
			       : "the spread from night to night leaves it open");
}

static void add_gate(const struct history *history, struct report *report)
{
	const struct trend *first = NULL;
	size_t count = 0;
	FOR_EACH_TREND(trend, history)
	{
		if (trend->newest.point && trend->newest.gate == history->gate && !count++)
			first = trend;
	}
	if (history->gate == GATE_PASS) {
		report_finding(report, "The gate passes: in %s, nothing is more than %g%% worse.",
			       history->builds[history->build_count - 1].label,
			       history->options.verdict.fail_above_pct);
	} else if (!first || (history->gap && history->gate == GATE_UNDECIDED)) {
		report_finding(report, "The gate is undecided: %s.", history->gap);
	} else {
		STRBUF(text);
		if (count > 1)
			strbuf_addf(&text, " and %zu more", count - 1);
		strbuf_adds(&text, ": ");
		newest_describe_gate(history, first, &text);
		report_finding(report, "The gate %s on %s%s",
			       history->gate == GATE_FAIL ? "fails" : "is undecided", first->name,
			       text.data);
	}
}

void history_add_findings(const struct history *history, unsigned details, struct report *report)
{
	size_t most = details & (HISTORY_ALL_ROWS | HISTORY_PLOTS) ? SIZE_MAX : MAX_DESCRIBED;
	bool gated = history->options.verdict.gated;
	add_overview(history, report);
	if (gated)
		add_gate(history, report);
	add_newest(history, most, history->trend_count == 1 && (gated || details & HISTORY_NEWEST),
		   report);
	add_steps(history, most, report);
	for (size_t i = 0; i < history->warnings.count; i++)
		report_warning(report, "%s", history->warnings.items[i]);
	if (history->gap && !gated)
		report_warning(report, "%s", history->gap);
}
