#include "measures/gl/programs.h"

#include "base/parallel.h"
#include "base/text.h"

#include <fnmatch.h>

enum call_role {
	ROLE_NONE,
	ROLE_DRAW,
	ROLE_DELETE
};

/* The draws are the calls that the replayer times on the GPU. */
static const struct {
	const char *pattern;
	enum call_role role;
} roles[] = {
	{ "gl*Draw*Arrays*", ROLE_DRAW },
	{ "gl*Draw*Element*", ROLE_DRAW },
	{ "glDrawPixels", ROLE_DRAW },
	{ "glDrawTransformFeedback*", ROLE_DRAW },
	{ "glClear", ROLE_DRAW },
	{ "glBegin", ROLE_DRAW },
	{ "glCallList*", ROLE_DRAW },
	{ "glBlit*Framebuffer*", ROLE_DRAW },
	{ "glRect*", ROLE_DRAW },
	{ "glEvalMesh*", ROLE_DRAW },
	{ "glDispatchCompute*", ROLE_DRAW },
	{ "glDeleteProgram", ROLE_DELETE },
	{ "glDeleteObjectARB", ROLE_DELETE },
};

struct part {
	struct names ids; /* four bytes each; numbered like the programs */
	struct programs programs;
	size_t *deletions; /* rows */
	size_t deletion_count;
};

struct program_totalling {
	const struct view *view;
	const uint8_t *role_of_name;
	size_t part_count;
	struct part parts[MAX_PARTS];
};

static struct program_total *find_program(struct part *part, uint32_t id, size_t row)
{
	uint32_t index = names_intern(&part->ids, (const char *)&id, sizeof(id));
	if (index == part->programs.count)
		*ARRAY_PUSH(part->programs.items, part->programs.count) =
			(struct program_total){ .id = id, .first_row = row };
	return &part->programs.items[index];
}

static void add_total(struct program_total *total, const struct program_total *later)
{
	total->calls += later->calls;
	total->draws += later->draws;
	total->pixels += later->pixels;
	total->last_row = later->last_row;
	for (enum clock clock = CPU; clock < CLOCKS; clock++) {
		total->samples[clock] += later->samples[clock];
		total->total_ns[clock] += later->total_ns[clock];
	}
}

/* The rows from @row on, and before @end, that have its program. */
static struct program_total total_run(const struct program_totalling *job, size_t row, size_t end,
				      struct part *part)
{
	const struct apitrace_profile *profile = job->view->profile;
	struct program_total run = { .id = apitrace_program(profile, row), .first_row = row };
	for (; row < end && apitrace_program(profile, row) == run.id; row++) {
		enum call_role role = job->role_of_name[apitrace_name_id(profile, row)];
		run.samples[CPU] += apitrace_has_cpu(profile, row);
		if (role == ROLE_NONE && apitrace_draw_mark(profile, row) <= 0)
			continue;
		bool has_gpu = apitrace_has_gpu(profile, row);
		int64_t pixels = apitrace_pixels(profile, row);
		run.draws += role == ROLE_DRAW || has_gpu;
		run.pixels += MAX(pixels, 0);
		run.samples[GPU] += has_gpu;
		if (role == ROLE_DELETE)
			*ARRAY_PUSH(part->deletions, part->deletion_count) = row;
	}
	run.calls = row - run.first_row;
	run.last_row = row - 1;
	run.total_ns[CPU] = apitrace_cpu_sum(profile, run.first_row, row);
	run.total_ns[GPU] = apitrace_gpu_sum(profile, run.first_row, row);
	return run;
}

static void total_part(void *context, size_t index)
{
	struct program_totalling *job = context;
	struct part part = { 0 };
	size_t row = view_part_begin(job->view, index, job->part_count);
	for (size_t end = view_part_begin(job->view, index + 1, job->part_count); row < end;) {
		struct program_total run = total_run(job, row, end, &part);
		add_total(find_program(&part, run.id, row), &run);
		row = run.last_row + 1;
	}
	job->parts[index] = part;
}

static void merge_part(struct part *part, const struct part *later)
{
	for (size_t i = 0; i < later->programs.count; i++) {
		const struct program_total *total = &later->programs.items[i];
		add_total(find_program(part, total->id, total->first_row), total);
	}
	for (size_t i = 0; i < later->deletion_count; i++)
		*ARRAY_PUSH(part->deletions, part->deletion_count) = later->deletions[i];
}

static void part_deinit(struct part *part)
{
	names_deinit(&part->ids);
	programs_deinit(&part->programs);
	free(part->deletions);
}

/* The programs are in the order of their first rows. */
static void mark_reuse(struct part *all)
{
	size_t next = 0;
	for (size_t i = 0; i < all->programs.count; i++) {
		struct program_total *program = &all->programs.items[i];
		while (next < all->deletion_count && all->deletions[next] < program->first_row)
			next++;
		program->maybe_reused = program->id && next < all->deletion_count &&
					all->deletions[next] < program->last_row;
	}
}

static int by_id(const void *a, const void *b)
{
	const struct program_total *left = a, *right = b;
	return (left->id > right->id) - (left->id < right->id);
}

struct programs programs_of(const struct view *view)
{
	const struct names *names = &view->profile->names;
	AUTO_FREE uint8_t *role_of_name = xcalloc(names->count + 1, 1);
	for (uint32_t id = 0; id < names->count; id++) {
		for (size_t i = 0; i < ARRAY_SIZE(roles); i++) {
			if (!fnmatch(roles[i].pattern, names_text(names, id), 0))
				role_of_name[id] = roles[i].role;
		}
	}
	struct program_totalling job = { view, role_of_name, view_parts(view) };
	parallel_for(job.part_count, total_part, &job);
	CLEANUP(part_deinit) struct part all = { 0 };
	for (size_t i = 0; i < job.part_count; i++) {
		merge_part(&all, &job.parts[i]);
		part_deinit(&job.parts[i]);
	}
	mark_reuse(&all);
	if (all.programs.count)
		qsort(all.programs.items, all.programs.count, sizeof(*all.programs.items), by_id);
	return (struct programs){ TAKE(all.programs.items), all.programs.count };
}

void programs_deinit(struct programs *programs)
{
	free(programs->items);
}
