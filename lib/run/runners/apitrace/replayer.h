/* apitrace's replayer on a board: finding it, its command lines, and judging what it left. */
#pragma once

#include "model/apitrace_facts.h"
#include "remote/job.h"
#include "run/side.h"

struct pass_kind {
	const char *name;
	const char *flags; /* NULL: the user's own command */
	bool lists_calls;
};

/* The side's passes, in the order in which they run. Returns how many there are. */
#define MAX_PASSES 3
size_t replayer_passes(const struct side *side, const struct pass_kind *passes[MAX_PASSES]);

/* The pass's shell line, with placeholders. Looks for the replayer the first time. */
MUST_CHECK struct error *replayer_template(struct side *side, const struct pass_kind *pass,
					   char **template);

/* The program that passes run, or NULL: why there is none is for a pass to say. The caller frees
 * it. */
char *replayer_path(struct side *side);

/* If the job failed for want of a display that we can do without, switches to that and says so. */
bool replayer_fall_back(struct side *side, const struct job *job);

/* The replayer's reason, if the job is a GPU pass that it refused; else NULL. */
const char *replayer_refusal(const struct pass_kind *pass, const struct job *job);

/* Fills in the side's gl_info, in the environment of @template, unless that has been done. */
MUST_CHECK struct error *replayer_describe_gl(struct side *side, const char *template);

/* The replayer exits with 0 after many failures. Reads its output at @path, and fails unless that
 * is a whole run. Output of another program is let through. @facts must be zeroed, and is owed a
 * deinit either way. */
MUST_CHECK struct error *replayer_judge(const struct job *job, const char *template,
					const char *path, struct apitrace_facts *facts);
