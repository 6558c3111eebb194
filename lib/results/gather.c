#include "results/gather.h"

#include "base/interrupt.h"
#include "base/path.h"
#include "base/text.h"
#include "io/input.h"
#include "report/chrome_trace.h"

#include <fnmatch.h>
#include <sys/stat.h>

#define TWO_DIGITS "[0-9][0-9]"
#define SIX_DIGITS TWO_DIGITS TWO_DIGITS TWO_DIGITS
#define STAMP_BYTES (sizeof(".YYYYMMDD-HHMMSS") - 1)

struct found {
	struct capture *capture; /* NULL once it has an owner */
	char *recording;	 /* NULL if it stands alone */
	bool is_export;
};

struct finds {
	struct found *items;
	size_t count;
};

static void finds_deinit(struct finds *finds)
{
	for (size_t i = 0; i < finds->count; i++) {
		capture_destroy(finds->items[i].capture);
		free(finds->items[i].recording);
	}
	free(finds->items);
}

void gathering_deinit(struct gathering *gathering)
{
	for (size_t i = 0; i < gathering->count; i++)
		operand_deinit(&gathering->runs[i]);
	free(gathering->runs);
	strlist_deinit(&gathering->others);
}

const char *stamp_in_name(const char *file)
{
	for (const char *dot = file; (dot = strchr(dot, '.')); dot++) {
		if (!fnmatch("." TWO_DIGITS SIX_DIGITS "-" SIX_DIGITS "*", dot, 0))
			return dot;
	}
	return NULL;
}

#define MANGOHUD_SUMMARY "_summary.csv" /* it lies beside each log */

bool is_attachment(const char *path)
{
	if (text_ends_with(path, MANGOHUD_SUMMARY))
		return true;
	return stamp_in_name(path_base(path)) &&
	       (text_ends_with(path, ".out") || text_ends_with(path, ".sensors") ||
		text_ends_with(path, ".stderr"));
}

static char *recording_of(const struct capture *capture)
{
	return capture->format->recording ? capture->format->recording(capture->input) : NULL;
}

static bool recognise(const char *path, struct found *found)
{
	struct stat status;
	if (stat(path, &status) || !S_ISREG(status.st_mode) ||
	    text_ends_with(path, MANGOHUD_SUMMARY))
		return false;
	AUTO(error) *err = capture_open(path, &found->capture);
	if (err)
		return false;
	size_t length;
	found->is_export = chrome_trace_is_ours(input_head(found->capture->input, &length));
	found->recording = recording_of(found->capture);
	input_destroy(TAKE(found->capture->input));
	return true;
}

static void take_files(struct capture *capture, struct strlist *paths, bool any_recording)
{
	AUTO_FREE char *recording = recording_of(capture);
	if (!recording)
		return;
	STRLIST(all);
	all = *paths;
	*paths = (struct strlist){ 0 };
	for (size_t i = 0; i < all.count; i++) {
		struct found found = { 0 };
		bool belongs = recognise(all.items[i], &found) && found.recording &&
			       found.capture->format->part == capture->format->part &&
			       (any_recording || !strcmp(found.recording, recording));
		strlist_add(belongs ? &capture->more_files : paths, all.items[i]);
		capture_destroy(found.capture);
		free(found.recording);
	}
}

void gather_files(struct capture *capture, struct strlist *paths)
{
	take_files(capture, paths, true);
}

void gather_recording(struct capture *capture, struct strlist *paths)
{
	take_files(capture, paths, false);
}

/* How much of a file's name is its run's: up to the end of the stamp, or else the last dot. */
static size_t run_name_length(const char *file)
{
	const char *stamp = stamp_in_name(file), *dot = strrchr(file, '.');
	return stamp ? stamp - file + STAMP_BYTES : dot ? (size_t)(dot - file) : strlen(file);
}

static bool share_a_run_name(const struct capture *a, const struct capture *b)
{
	size_t length = run_name_length(a->label);
	return length == run_name_length(b->label) && !memcmp(a->label, b->label, length);
}

static bool belongs_with(const struct found *part, const struct found *first)
{
	return first->capture && first->recording &&
	       first->capture->format->part == part->capture->format->part &&
	       (stamp_in_name(part->capture->label)
			? share_a_run_name(first->capture, part->capture)
			: !strcmp(first->recording, part->recording));
}

static void join_files(struct finds *finds)
{
	for (struct found *part = finds->items; part < finds->items + finds->count; part++) {
		for (struct found *first = finds->items;
		     part->capture && part->recording && first < part; first++) {
			if (!belongs_with(part, first))
				continue;
			strlist_add(&first->capture->more_files, part->capture->path);
			capture_destroy(TAKE(part->capture));
		}
	}
}

static void drop_exports(struct finds *finds, struct strlist *others)
{
	bool only_exports = true;
	for (size_t i = 0; i < finds->count; i++)
		only_exports &= finds->items[i].is_export;
	for (size_t i = 0; i < finds->count && !only_exports; i++) {
		if (!finds->items[i].is_export)
			continue;
		strlist_add(others, finds->items[i].capture->path);
		capture_destroy(TAKE(finds->items[i].capture));
	}
}

/* How much of a file's name is left without the endings that stacks are saved under. */
static size_t stacks_stem_length(const char *file)
{
	static const char *const endings[] = { ".gz",	  ".zst",	".xz",	 ".bz2",
					       ".zip",	  ".stacks",	".txt",	 ".script",
					       ".folded", ".collapsed", ".data", ".perf" };
	size_t length = strlen(file);
	for (size_t i = 0; i < ARRAY_SIZE(endings); i++) {
		size_t size = strlen(endings[i]);
		if (length > size && !memcmp(file + length - size, endings[i], size))
			length -= size;
	}
	return length;
}

/* Those that tell most come first. */
static size_t stacks_format_rank(const struct format *format)
{
	const struct format *const order[] = { &stacks_file_format, &perf_script_format,
					       &perf_data_format };
	size_t rank = 0;
	while (rank < ARRAY_SIZE(order) && order[rank] != format)
		rank++;
	return rank;
}

/* A recording and what was made of it are the same samples, which must not count as two runs. */
static void drop_copies_of_stacks(struct finds *finds)
{
	CLEANUP(names_deinit) struct names stems = { 0 };
	AUTO_FREE size_t *kept = xcalloc(finds->count + 1, sizeof(*kept));
	for (size_t i = 0; i < finds->count; i++) {
		struct capture **capture = &finds->items[i].capture;
		if (!*capture || (*capture)->format->part != PART_STACKS)
			continue;
		size_t known = stems.count;
		uint32_t id = names_intern(&stems, (*capture)->label,
					   stacks_stem_length((*capture)->label));
		struct capture **other = &finds->items[kept[id]].capture;
		if (id < known && stacks_format_rank((*other)->format) <=
					  stacks_format_rank((*capture)->format)) {
			capture_destroy(TAKE(*capture));
			continue;
		}
		if (id < known)
			capture_destroy(TAKE(*other));
		kept[id] = i;
	}
}

/* Names that people chose need not agree, where there is one capture of each part. */
static bool looks_like_one_run(const struct finds *finds)
{
	for (enum part_kind kind = 0; kind < PART_KINDS; kind++) {
		size_t count = 0;
		for (size_t i = 0; i < finds->count; i++) {
			const struct capture *capture = finds->items[i].capture;
			if (capture && capture->format->part == kind &&
			    (count++ || stamp_in_name(capture->label)))
				return false;
		}
	}
	return true;
}

static void add_to_run(struct gathering *gathering, struct capture *capture, bool one_run)
{
	struct operand *run = NULL;
	for (size_t i = 0; i < gathering->count && !run; i++) {
		struct operand *other = &gathering->runs[i];
		if (!(operand_parts(other) & capture_parts(capture)) &&
		    (one_run || share_a_run_name(other->captures[0], capture)))
			run = other;
	}
	if (!run)
		run = ARRAY_PUSH(gathering->runs, gathering->count);
	*ARRAY_PUSH(run->captures, run->count) = capture;
}

struct error *gather_starting(const char *dir, const char *start, struct gathering *gathering)
{
	STRLIST(names);
	TRY(path_list(dir, &names));
	CLEANUP(finds_deinit) struct finds finds = { 0 };
	for (size_t i = 0; i < names.count; i++) {
		AUTO_FREE char *path = path_join(dir, names.items[i]);
		struct found found = { 0 };
		if (*names.items[i] == '.' || !text_after(names.items[i], start))
			continue;
		if (recognise(path, &found))
			*ARRAY_PUSH(finds.items, finds.count) = found;
		else
			strlist_add(&gathering->others, path);
		TRY(interrupt_check());
	}
	drop_exports(&finds, &gathering->others);
	drop_copies_of_stacks(&finds);
	join_files(&finds);
	bool one_run = looks_like_one_run(&finds);
	for (enum part_kind kind = 0; kind < PART_KINDS; kind++) {
		for (size_t i = 0; i < finds.count; i++) {
			if (finds.items[i].capture && finds.items[i].capture->format->part == kind)
				add_to_run(gathering, TAKE(finds.items[i].capture), one_run);
		}
	}
	return NULL;
}

struct error *gather_directory(const char *dir, struct gathering *gathering)
{
	return gather_starting(dir, "", gathering);
}
