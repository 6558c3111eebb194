/* The console commands for span traces, and what they share. */
#pragma once

#include "console/join.h"
#include "measures/spans/chains.h"

extern const struct command show_spans_command, show_counters_command, show_calculators_command,
	chain_latency_command, critical_path_command, list_spans_command, spans_records_command,
	split_spans_command;
extern const struct contribution spans_explain, spans_plot, spans_export, spans_page,
	counters_export;

extern const struct command_option option_thread, option_last, option_channel, option_frame;

/* For help. */
bool has_links(const struct view *view);

/* "decode has the most self time: ...", or NULL if there is none. The caller frees it. */
char *describe_busiest(const struct view *view);

/* The tracks that option_thread leaves, and the names that option_filter does. */
struct span_choice {
	bool *tracks, *names;
};

#define SPAN_CHOICE(name) CLEANUP(span_choice_deinit) struct span_choice name = { 0 }
void span_choice_deinit(struct span_choice *choice);
MUST_CHECK struct error *query_span_choice(const struct query *query,
					   const struct span_trace *trace,
					   struct span_choice *choice);

static inline bool span_is_chosen(const struct view *view, const struct span *span,
				  const struct span_choice *choice)
{
	return span_is_work(span) && choice->names[span->name] && choice->tracks[span->track] &&
	       window_has(view->window, span->start_ns);
}

/* Follows option_last. */
MUST_CHECK struct error *query_chains(const struct query *query, const struct view *view,
				      struct chains *chains);
/* The same, but it fails where there are none. */
MUST_CHECK struct error *query_some_chains(const struct query *query, const struct view *view,
					   struct chains *chains);

/* A series for each channel that option_filter leaves. @label may be NULL. */
void add_latency_samples(const struct query *query, const char *label, const struct view *view,
			 const struct chains *chains, struct sample_plot *plot);

/* The x axis of all that zooms with the timeline. */
extern const struct plot_axis span_time_axis;
void report_span_timeline(const struct query *query, const struct view *view,
			  const struct chains *chains, struct report *report);

MUST_CHECK struct error *save_smt_csv(const struct view *view, const struct chains *chains,
				      enum chain_latency which, const char *path);
