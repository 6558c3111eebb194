/*
 * What a part brings to the console. There is one show-prof, explain, plot, export and report, in
 * common/. A part contributes its rows, series, tracks and sections of a page to them, and each
 * contribution gets a query that is turned to that part. Its own commands are rows of catalogue.c.
 */
#pragma once

#include "base/interrupt.h"
#include "console/common/export.h"
#include "console/common/page.h"
#include "console/common/sample_plot.h"
#include "console/selection.h"
#include "report/compose.h"

#include <inttypes.h>

struct contribution {
	union {
		view_command *rows; /* SHOW_PROF */
		/* EXPLAIN: the findings and tables of two views. */
		struct error *(*causes)(const struct query *query, struct report *report);
		struct error *(*series)(const struct query *query, struct sample_plot *plot);
		struct error *(*tracks)(const struct query *query, struct export *export);
		struct error *(*sections)(const struct query *query, struct page *page);
	};
	const struct command_option *const *options; /* beside the command's own; may be NULL */
	const char *help;			     /* a paragraph; may be NULL */
	bool (*shows)(const struct view *view);	     /* optional, as a command's */
	/* EXPORT, of a part without times: it writes the files with this ending itself. */
	const char *ending;
	struct error *(*save)(const struct view *view, const char *path, struct report *report);
};

/* All but the title is optional. */
struct part_console {
	const char *title; /* of a page: "A kernel trace" */
	const struct contribution *to[COMMON_COMMANDS];

	/* What the console shows on opening: a few indented lines. Adds the commands that are worth
	 * trying to @next. */
	void (*greet)(const struct query *query, const struct view *view, struct report *report,
		      struct strlist *next);
	void (*list_names)(const struct view *view, struct strlist *names); /* for Tab */
	/* Fails unless two captures can be compared; may add remarks to @notes. */
	struct error *(*check_pair)(const struct capture *a, const struct capture *b,
				    struct strlist *notes);
	/* For a part that is narrowed by something else than time. */
	struct error *(*narrow)(const struct query *query, struct view *view);
	/* Its work ran on threads, and can be set beside the scheduler's trace: as the view's
	 * spans, or as those that it makes. */
	bool on_threads;
	struct error *(*make_spans)(const struct view *view, struct span_trace **out);
	/* Its commands accept these too, and warn that they ignore them. */
	const struct command_option *const *tolerated;
};

extern const struct part_console frames_console, calls_console, pipeline_console, spans_console,
	counters_console, sched_console, gpu_console, stacks_console;
extern const struct part_console *const part_consoles[PART_KINDS];

/* The set of parts that contribute to @command. */
unsigned parts_contributing(enum common_command command);

/* Sets the captures and views of @query to those of one part, narrowed to the session's range. */
MUST_CHECK struct error *query_turn_to(struct query *query, enum part_kind kind);
/* Runs @command for each view. */
MUST_CHECK struct error *query_run_each(const struct query *query, view_command *command,
					struct report *report);

extern const struct command show_prof_command, explain_command, plot_command, export_command,
	report_command;
