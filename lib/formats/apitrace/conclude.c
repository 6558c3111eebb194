/* At the end of a file: is there a result, is it whole, and how long did the run take? */
#include "base/clock.h"
#include "base/text.h"
#include "formats/apitrace/lines.h"
#include "model/understood.h"

#include <inttypes.h>

#define LONGEST_RUN_S 9e9 /* fits 64 bits as nanoseconds */

static uint64_t rendered_frames(const struct apitrace_facts *facts)
{
	uint64_t frames = 0;
	for (size_t i = 0; i < facts->rendered_count; i++)
		frames += facts->rendered[i].frames;
	return frames;
}

/* "PASS: cpu 2.5 s: COMMAND". A profiled pass lasts longer than the Rendered line's -b run. */
static void read_passes(struct apitrace_facts *facts, double *longest_s)
{
	bool cpu = false, gpu = false;
	for (const struct apitrace_key *key = facts->keys;
	     facts->key_count && key < facts->keys + facts->key_count; key++) {
		if (strcmp(key->key, "PASS") != 0)
			continue;
		cpu |= text_after(key->value, "cpu ") != NULL;
		gpu |= text_after(key->value, "gpu ") != NULL;
		double seconds = strtod(key->value + strcspn(key->value, " "), NULL);
		if (seconds > *longest_s)
			*longest_s = seconds;
	}
	facts->separate_passes |= cpu && gpu;
}

static void settle_run_time(struct apitrace_facts *facts)
{
	double seconds = 0;
	for (size_t i = 0; i < facts->rendered_count; i++)
		seconds += facts->rendered[i].seconds;
	read_passes(facts, &seconds);
	int64_t reported_ns = (int64_t)(MIN(seconds, LONGEST_RUN_S) * NS_PER_S);
	facts->run_ns = MAX(facts->run_ns, reported_ns);
}

static char *why_empty(const struct line_state *state)
{
	const struct apitrace_facts *facts = &state->facts;
	if (facts->error_line)
		return xasprintf("the replay failed: %s", facts->error_line);
	if (state->lists_metrics)
		return xstrdup("this is the list of available metrics from --list-metrics, not a "
			       "profile; replay with --pcpu or --pgpu");
	if (facts->rendered_count)
		return xstrdup("the replay rendered no frames; its trace may be empty");
	if (facts->has_header)
		return xstrdup("a header but no calls: the replayer stopped before the first one");
	if (!state->number)
		return xstrdup("the file is empty");
	return xstrdup("no calls and no \"Rendered\" line: the replay gave no result");
}

/* NULL for a whole run. */
static char *why_incomplete(const struct line_state *state)
{
	const struct apitrace_facts *facts = &state->facts;
	if (facts->cut_line)
		return xasprintf("the file is cut off inside line %" PRIu64 ", which is left out",
				 state->number);
	if (!facts->rendered_count || state->run_has_data)
		return xstrdup("the run was cut off before its \"Rendered\" line");
	if (facts->cut_trace)
		return xstrdup("the trace was cut off: the replayer met an unexpected end of file");
	if ((facts->has_header || facts->rows || facts->frames) &&
	    rendered_frames(facts) != facts->frames)
		return xasprintf("the replayer reports %" PRIu64
				 " frames, but the file holds %" PRIu64,
				 rendered_frames(facts), facts->frames);
	return NULL;
}

struct error *line_state_conclude(struct line_state *state, bool allow_empty)
{
	struct apitrace_facts *facts = &state->facts;
	/* Each table of frames ends with a row for what followed the last swap. */
	if (!facts->frames && !facts->rows && state->frame_rows > state->frame_tables)
		facts->frames = state->frame_rows - state->frame_tables;
	settle_run_time(facts);
	TRY(require_mostly_understood(state->file, facts->rows, state->garbled_rows, "calls",
				      "the first line that was skipped is line %" PRIu64 ": \"%s\"",
				      state->first_skipped_number, state->first_skipped));

	bool empty =
		!facts->rows && !facts->frames && !state->frame_rows && !rendered_frames(facts);
	AUTO_FREE char *problem = empty ? why_empty(state) : why_incomplete(state);
	if (empty && !allow_empty)
		return error_new("%s: %s", state->file, problem);
	facts->complete = !problem;
	if (problem)
		strlist_addf(&facts->warnings, "%s: incomplete: %s", state->file, problem);
	if (empty)
		return NULL;

	if (facts->error_line)
		apitrace_facts_warn(facts, "%s: the replayer reported: %s", state->file,
				    facts->error_line);
	if (facts->skipped_lines)
		apitrace_facts_warn(facts,
				    "%s: skipped %" PRIu64
				    " line%s of other output, from line %" PRIu64 ": \"%s\"",
				    state->file, facts->skipped_lines,
				    facts->skipped_lines == 1 ? "" : "s",
				    state->first_skipped_number, state->first_skipped);
	if (facts->frames && !facts->rows && !facts->metric_table)
		apitrace_facts_warn(
			facts,
			"%s: frames but no calls: none reached --min-cpu-time, "
			"or the trace made no GL context current; --min-cpu-time=0 also skips call 0, which in a trimmed trace may create it, so leave the 0 out",
			state->file);
	return NULL;
}
