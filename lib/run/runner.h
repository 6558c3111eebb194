/*
 * How one kind of workload is run. A runner recognises its workloads, says which passes they have,
 * writes the line of each, and says whether what came back is whole; nothing else asks what kind a
 * workload is. To add one, write its struct and give it a row in runner.c.
 */
#pragma once

#include "report/cell.h"
#include "run/side.h"

struct checklist;
struct pass;
struct run;

struct pass_kind {
	const char *name;	/* NULL where there is only one, which then needs none */
	const char *arguments;	/* for the runner's own use */
	bool is_profiled;	/* so its figure is not clean in any case */
	const char *frame_mark; /* a line of its output that starts so ends a frame; may be NULL */
	const char *const *metrics; /* that only this pass gives, up to a NULL; may be NULL */
};

/* What a runner's replayer knows each frame by, such as the call that ends it. */
struct frame_marks {
	uint64_t *items;
	size_t count;
};

/* For the list of metrics of whatever gives each frame's time. */
#define FRAME_TIME_METRICS "frame_p50_ns", "frame_p99_ns"
#define FRAME_METRICS "fps", "low_1pct_fps", FRAME_TIME_METRICS
#define METRICS(...) ((const char *const[]){ __VA_ARGS__, NULL })

struct runner {
	const char *noun, *verb; /* "trace", "replaying" */

	/* The one number by which runs are set side by side. */
	struct {
		const char *metric, *title;
		enum unit unit;
	} figure;
	const char *const *metrics; /* its others, up to a NULL; may be NULL */

	bool is_repeatable; /* one more pass does no harm, so even a light collector gets its own */
	bool gives_capture; /* so a run is worth keeping even if its collectors found nothing */

	/* @entry names the workload's file, or is NULL if it has none. @trace is NULL until that
	 * file is at hand; then the question is put again. */
	bool (*recognises)(const char *entry, const struct trace *trace);

	/* Optional. Fails if the side is sure to fail with it. Is asked in the same two steps,
	 * before any board is touched. */
	struct error *(*vet)(const struct side *side, const struct trace *trace);

	/* Optional, if there is only one. Returns how many there are. The first gives the figure.
	 */
#define RUNNER_MAX_PASSES 3
	size_t (*list_passes)(const struct side *side,
			      const struct pass_kind *kinds[RUNNER_MAX_PASSES]);

	/* Optional. The user's own shell line, as it is written; NULL where the runner builds it.
	 */
	const char *(*own_line)(const struct side *side);

	/* Sets the pass's template and line, which must write to its result_path. May ask the
	 * board, add to the run's env, or set the pass's refusal instead. */
	struct error *(*write_line)(struct pass *pass);

	/*
	 * Optional. Hears how the job ended, before its status is looked at. May set the pass's
	 * refusal or advice, or return true to have it executed once more, having changed
	 * something.
	 */
	bool (*review)(struct pass *pass);

	/* Optional. Once the output is here: fails unless it is whole. May set the pass's findings.
	 */
	struct error *(*judge)(struct pass *pass);

	/* Optional. After the last pass: makes the run's artifacts and metrics from the passes. The
	 * first one's output is then kept, unless this has taken it. */
	struct error *(*finish)(struct run *run, struct pass *passes, size_t count);

	/* Optional, for a runner that can take pictures: then see the pass's @pictures. */
	struct error *(*list_frames)(const struct payload *file, struct frame_marks *frames);

	/* Optional. The program that plays the file, for the board's description; the caller frees
	 * it. */
	char *(*player)(struct side *side, const struct trace *trace);

	/* Optional, for -check: what it needs of the board, beside the program of an own line. */
	void (*check)(struct side *side, struct checklist *list);

	/* Optional. What it learns of a side lasts in so many bytes: see side_notes(). */
	size_t notes_size;
	void (*forget)(void *notes);
};

/* The first that recognises the workload. There always is one. */
const struct runner *runner_for(const char *entry, const struct trace *trace);

/* As the runner's functions of these names, where it has them. */
size_t runner_list_passes(const struct runner *runner, const struct side *side,
			  const struct pass_kind *kinds[RUNNER_MAX_PASSES]);
const char *runner_own_line(const struct runner *runner, const struct side *side);

extern const struct runner apitrace_runner;
extern const struct runner command_runner;
extern const struct runner gfxreconstruct_runner;
