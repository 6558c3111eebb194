/* The console commands for span traces, and what they share. */
#pragma once

#include "console/sample_plot.h"
#include "console/selection.h"
#include "console/time_range.h"
#include "measures/spans/chains.h"
#include "report/chrome_trace.h"
#include "report/columns.h"

extern const struct command spans_prof_command, show_spans_command, show_counters_command,
	show_calculators_command, chain_latency_command, critical_path_command, list_spans_command,
	spans_records_command, spans_plot_command, spans_explain_command, spans_export_command,
	spans_report_command;

extern const struct command_option option_thread, option_last, option_channel, option_frame;

MUST_CHECK struct error *spans_greet(const struct query *query, int side, struct report *report,
				     struct strlist *next);

/* For help. */
bool has_links(const struct query *query);

/* "decode has the most self time: ...", or NULL if there is none. The caller frees it. */
char *describe_busiest(const struct span_view *view);

/* The traces that a command covers: the one that p1 or p2 names, else all. */
struct span_sides {
	struct span_view views[2];
	int sides[2]; /* which operand each is */
	size_t count;
};
MUST_CHECK struct error *query_span_sides(const struct query *query, struct span_sides *sides);

/* Whether @name passes @option, which is a pattern; all do if that was not given. */
MUST_CHECK struct error *query_matches(const struct query *query,
				       const struct command_option *option, const char *name,
				       bool *matches);

/* Marks the tracks that option_thread leaves, in an array that the caller frees. */
MUST_CHECK struct error *query_tracks(const struct query *query, const struct span_trace *trace,
				      bool **wanted);

/* Marks the names that option_filter leaves, in the same way. */
MUST_CHECK struct error *query_span_names(const struct query *query, const struct span_trace *trace,
					  bool **wanted);

static inline bool span_is_chosen(const struct span_view *view, const struct span *span,
				  const bool *names, const bool *tracks)
{
	return span_is_work(span) && names[span->name] && tracks[span->track] &&
	       window_has(view->window, span->start_ns);
}

/* Follows option_last. */
MUST_CHECK struct error *query_chains(const struct query *query, const struct span_view *view,
				      struct chains *chains);
/* The same, but it fails where there are none. */
MUST_CHECK struct error *query_some_chains(const struct query *query, const struct span_view *view,
					   struct chains *chains);

/* A series for each channel that option_filter leaves. @label may be NULL. */
MUST_CHECK struct error *add_latency_samples(const struct query *query, int side, const char *label,
					     const struct span_view *view,
					     const struct chains *chains, struct sample_plot *plot);

/* What a thread did within a span. The last part is what is not known. */
enum {
	PART_RUNNING,
	PART_WAITING,
	PART_BLOCKED,
	PART_UNKNOWN,
	SPAN_PARTS
};

/* What a capture of another format adds to three commands, for the view of operand @side. */
struct span_company {
	/* Whether the others may be called; if not, adds a warning. */
	bool (*joins)(const struct query *query, int side, struct report *report);
	void (*split)(const struct query *query, int side, const struct span *stretch,
		      int64_t parts_ns[SPAN_PARTS]);
	void (*add_tracks)(const struct query *query, int side, const struct span_view *view,
			   struct chrome_trace *out, struct report *report);
	/* Adds a row to a timeline, under those of @track. */
	void (*add_row)(const struct query *query, int side, const struct span_view *view,
			uint32_t track, struct plot *plot);
	const struct command *section; /* for the page */
};

/* @company may be NULL. */
MUST_CHECK struct error *run_critical_path(const struct query *query,
					   const struct span_company *company,
					   struct report *report);
MUST_CHECK struct error *run_spans_export(const struct query *query,
					  const struct span_company *company,
					  struct report *report);
MUST_CHECK struct error *run_spans_report(const struct query *query,
					  const struct span_company *company,
					  struct report *report);

/* The x axis of all that zooms with the timeline. */
extern const struct plot_axis span_time_axis;
void report_span_timeline(const struct query *query, int side, const struct span_view *view,
			  const struct span_company *company, struct report *report);

MUST_CHECK struct error *save_smt_csv(const struct span_view *view, const struct chains *chains,
				      enum chain_latency which, const char *path);
