/* A bisection's answer in words. */
#include "bisect/culprit.h"

#include "base/path.h"
#include "base/text.h"

#define MAX_TITLE_WIDTH 100

char *commit_title(const struct commit_record *commit)
{
	STRBUF(subject);
	strbuf_add_printable(&subject, commit->subject);
	if (subject.length)
		readable_shorten(&subject, MAX_TITLE_WIDTH);
	return xasprintf("%s \"%s\"", commit_name(commit->hash).text, strbuf_text(&subject));
}

static void add_commit(struct strbuf *text, const struct searched_line *line, size_t commit)
{
	AUTO_FREE char *title = commit_title(&line->record->commits[commit]);
	strbuf_adds(text, title);
}

/* As git takes it: the commits after @before, up to @last. */
static void add_range(struct strbuf *text, const struct searched_line *line, size_t before,
		      size_t last)
{
	const struct commit_record *commits = line->record->commits;
	if (last == before + 1)
		add_commit(text, line, last);
	else
		strbuf_addf(text, "the %zu commits %s..%s", last - before,
			    commit_name(commits[before].hash).text,
			    commit_name(commits[last].hash).text);
}

static void add_question(struct strbuf *text, const struct searched_line *line)
{
	size_t first, last;
	line_in_question(line, &first, &last);
	add_range(text, line, first ? first - 1 : 0, last);
}

static void add_change(struct strbuf *text, struct shift change)
{
	strbuf_addf(text, "%s (95%% interval ", change_text(log_to_pct(change.estimate)).text);
	interval_add(text, log_to_pct(change.low), log_to_pct(change.high));
	strbuf_addc(text, ')');
}

static void add_skipped_end(struct strbuf *text, const struct searched_line *line)
{
	struct bisection *bisection = line->bisection;
	bool is_first = line->search.commits->state == COMMIT_SKIPPED;
	size_t end = is_first ? 0 : line->record->count - 1;
	const char *hash = line->record->commits[end].hash;
	add_commit(text, line, end);
	strbuf_addf(text, " cannot be measured: %s", bisection_skip_reason(bisection, hash));
	const struct build_record *build =
		bisection_find_build(bisection->manifest->bisection, hash);
	if (build->error && build->log) {
		AUTO_FREE char *log = path_join(bisection->dir, build->log);
		strbuf_addf(text, "; see %s", log);
	}
	strbuf_addc(text, '.');
}

static void add_steps(struct strbuf *text, const struct searched_line *line)
{
	const struct search_state *state = &line->state;
	if (state->step_count > 1)
		strbuf_addf(text, "No one commit: there are %zu steps, at ", state->step_count);
	else
		strbuf_adds(text, state->rest >= 0.9
					  ? "No one commit: there is a step at "
					  : "Perhaps no one commit: there is a step at ");
	for (size_t i = 0; i < state->step_count; i++) {
		const struct trial *trial = trial_of_step(line, i);
		strbuf_adds(text, !i ? "" : i + 1 < state->step_count ? ", " : " and ");
		strbuf_adds(text, trial->after - trial->before > 1 ? "one of " : "");
		add_range(text, line, trial->before, trial->after);
	}
	strbuf_addc(text, '.');
	if (!state->has_rest)
		return;
	strbuf_addf(text, " More of the change %s in ", state->rest >= 0.9 ? "lies" : "may lie");
	add_question(text, line);
	strbuf_addc(text, '.');
}

static void add_answer(struct strbuf *text, const struct culprit *culprit)
{
	const struct bisection *bisection = culprit->bisection;
	const struct searched_line *line = bisection->current;
	const struct search_state *state = &line->state;
	switch (bisection->unlisted_merge ? ANSWER_UNFINISHED : state->answer) {
	case ANSWER_UNFINISHED:
		strbuf_adds(text,
			    "The bisection is not finished; -resume continues it. In question: ");
		if (bisection->unlisted_merge)
			add_commit(text, line, trial_of_step(line, 0)->after);
		else
			add_question(text, line);
		break;
	case ANSWER_END_SKIPPED:
		strbuf_addf(text, "No commit is blamed, as the %s end ",
			    line->search.commits->state == COMMIT_SKIPPED ? "good" : "bad");
		add_skipped_end(text, line);
		return;
	case ANSWER_ENDS_IDENTICAL:
		strbuf_adds(text,
			    "The ends do not differ, so no commit is blamed: their builds are "
			    "the same, byte for byte. Does the build line take its products "
			    "from the checkout that it runs in?");
		return;
	case ANSWER_ENDS_SAME:
		strbuf_adds(text, "The ends do not differ, so no commit is blamed");
		break;
	case ANSWER_ENDS_UNCLEAR:
		strbuf_adds(text, "The ends were not shown to differ, so no commit is blamed");
		break;
	case ANSWER_ENDS_FLUKE:
		strbuf_adds(text, "The ends seemed to differ, but later rounds did not bear that "
				  "out, so no commit is blamed");
		break;
	case ANSWER_COMMIT:
		strbuf_adds(text, culprit->is_found    ? "The culprit is "
				  : bisection->unclear ? "The change came in with the merge "
						       : "The verdict cannot confirm the suspect ");
		add_commit(text, line, trial_of_step(line, 0)->after);
		strbuf_adds(text, state->by_pictures ? ", which changes the pictures" : "");
		break;
	case ANSWER_SKIPPED_RANGE:
		strbuf_adds(text, "The culprit is one of ");
		add_range(text, line, trial_of_step(line, 0)->before,
			  trial_of_step(line, 0)->after);
		strbuf_adds(text, ", which cannot be told apart, as commits were skipped");
		break;
	case ANSWER_NOISY_RANGE:
		strbuf_adds(text, "The noise leaves it open; the change is most likely in ");
		add_question(text, line);
		strbuf_adds(text, ". A higher -max-runs, or a steadier board, would tell more");
		break;
	case ANSWER_STEPS:
		add_steps(text, line);
		return;
	case ANSWER_SLIDE:
		strbuf_adds(text, "No one commit: it is a slow slide, over about ");
		add_range(text, line, state->slide_from, state->slide_to);
		break;
	case ANSWER_SPREAD:
		strbuf_adds(text, "No one commit: it is several steps or a slow slide, in ");
		add_question(text, line);
		break;
	}
	strbuf_addc(text, '.');
}

static void add_merges(const struct bisection *bisection, struct report *report)
{
	const struct searched_line *line = bisection->current, *outer = bisection->outer;
	STRBUF(text);
	if (outer) {
		strbuf_adds(&text, "That is on the branch of the merge ");
		add_commit(&text, outer, trial_of_step(outer, 0)->after);
		strbuf_adds(&text, ". ");
	}
	bool names_merge = line->state.answer == ANSWER_COMMIT && !bisection->unlisted_merge &&
			   line->record->commits[trial_of_step(line, 0)->after].is_merge;
	const struct searched_line *branch = bisection->unclear;
	if (branch) {
		strbuf_adds(&text, "It may be the merge itself, or its branch, ");
		add_range(&text, branch, 0, branch->record->count - 1);
		strbuf_adds(&text, ": ");
		if (branch->state.answer == ANSWER_END_SKIPPED)
			add_skipped_end(&text, branch);
		else
			strbuf_adds(&text,
				    "the comparison of that branch's ends was inconclusive.");
	} else if (names_merge) {
		strbuf_adds(&text,
			    "It is a merge, and its branch does not make that change by "
			    "itself: it takes both lines together, or how they were merged.");
	}
	if (text.length)
		report_finding(report, "%s", text_trim(text.data));
}

void culprit_add_findings(const struct culprit *culprit, bool with_name, struct report *report)
{
	const struct bisection *bisection = culprit->bisection;
	STRBUF(text);
	if (with_name)
		strbuf_addf(&text, "%s: ", bisection->name);
	add_answer(&text, culprit);
	report_finding(report, "%s", text.data);
	add_merges(bisection, report);
}

static void add_parts(const struct bisection *bisection, struct change_parts parts,
		      struct report *report)
{
	const struct search_state *state = &bisection->current->state;
	AUTO_FREE char *label = metric_label(&bisection->metric);
	STRBUF(text);
	strbuf_addf(&text, "From the good end to the bad, over all rounds: %s ", label);
	add_change(&text, parts.whole);
	strbuf_addf(&text, ". %s for %.0f%% of that",
		    state->step_count > 1 ? "These steps account" : "This step accounts",
		    parts_share_pct(parts));
	if (parts.rest.high > parts.rest.low) {
		strbuf_adds(&text, ", and all other commits together make ");
		add_change(&text, parts.rest);
	}
	report_note(report, "%s.", text.data);
	if (state->has_rest || parts_most_rest(parts) <= MINOR_SHARE)
		return;
	report_finding(
		report,
		"The runs cannot rule out that other commits make up to %.0f%% of the change. "
		"To be sure, bisect the commits before and after.",
		100 * fmin(parts_most_rest(parts), 1));
}

void culprit_add_ends(const struct culprit *culprit, struct report *report)
{
	const struct bisection *bisection = culprit->bisection;
	struct change_parts parts;
	if (bisection_parts(bisection, &parts))
		add_parts(bisection, parts, report);
	else if (bisection->lines[0]->state.by_pictures)
		report_note(
			report,
			"The ends draw different pictures, so those were bisected. For the speed, add -pictures 0.");
}
