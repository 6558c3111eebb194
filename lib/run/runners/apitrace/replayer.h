/* apitrace's replayer on a board: finding it, and what it renders with. */
#pragma once

#include "remote/job.h"
#include "run/runner.h"

/* The runner's notes on a side. */
struct replayer {
	char *start; /* of a command line, for passes; NULL until it has been looked for */
	char *path;  /* the program in that */
	bool is_for_egl, surfaceless;
	bool display_failed, display_worked;
	char *gl_info; /* what glxinfo printed */
	unsigned gl_info_generation;
};

static inline struct replayer *replayer_of(struct side *side)
{
	return side_notes(side, &apitrace_runner);
}

void replayer_forget(void *replayer);

/* The user's choice of program, or NULL. */
const char *replayer_wanted(const struct side *side);

/* Looks for the one that suits @trace, which may be NULL, unless that has been done. */
MUST_CHECK struct error *replayer_find(struct side *side, const struct trace *trace);

/* The pass's shell line, with placeholders. */
MUST_CHECK struct error *replayer_template(struct side *side, const struct trace *trace,
					   const struct pass_kind *kind, char **template);

/* Whether the job failed for want of a display. */
bool replayer_lacked_display(const struct job *job);

/* If it did, and we can do without one, switches to that and says so. */
bool replayer_fall_back(struct side *side, const struct job *job);

/* Fills in gl_info, in the environment of @template, unless that has been done. */
MUST_CHECK struct error *replayer_describe_gl(struct side *side, const char *template);

/* The runner's check(). */
void replayer_check(struct side *side, struct checklist *list);
