#include "formats/tracer_file/rotated.h"

#include "base/path.h"
#include "base/text.h"
#include "formats/tracer_file/reader.h"

#include <ctype.h>
#include <inttypes.h>

/* Without its texts. */
static struct error *read_header(const char *path, struct tracer_process *header)
{
	AUTO(input) *input = NULL;
	AUTO(tracer_reader) *reader = NULL;
	TRY(input_open(path, &input));
	TRY(tracer_reader_open(input, &reader));
	const struct tracer_process *process = tracer_reader_process(reader);
	*header = (struct tracer_process){ .pid = process->pid,
					   .start_ns = process->start_ns,
					   .sequence = process->sequence };
	return NULL;
}

/* The number in a part of a name such as ".p17" or ".p17-2", or -1. */
static long long mark_number(const char *part, char letter)
{
	if (part[0] != '.' || part[1] != letter || !isdigit((unsigned char)part[2]))
		return -1;
	char after = part[2 + strspn(part + 2, "0123456789-")];
	return !after || after == '.' ? strtoll(part + 2, NULL, 10) : -1;
}

static bool cut_final_marks(char *name)
{
	bool cut = false;
	for (char *dot; (dot = strrchr(name, '.')); cut = true) {
		if (mark_number(dot, 'p') < 0 && mark_number(dot, 'r') < 0)
			break;
		*dot = 0;
	}
	return cut;
}

/* The collectors put ".bpt" last. People may also call two runs a.p1.bpt and a.p2.bpt, so within a
 * name a mark counts only if the header bears it out. */
static void cut_inner_marks(char *name, const struct tracer_process *header)
{
	for (char *dot = name; (dot = strchr(dot, '.'));) {
		const char *next = strchrnul(dot + 1, '.');
		if ((header->pid > 0 && mark_number(dot, 'p') == header->pid) ||
		    (header->sequence && mark_number(dot, 'r') > 0))
			memmove(dot, next, strlen(next) + 1);
		else
			dot++;
	}
}

char *tracer_run_of(const char *path)
{
	char *run = xstrdup(path), *name = run + (path_base(path) - path);
	if (cut_final_marks(name))
		return run;
	struct tracer_process header;
	AUTO(error) *err = read_header(path, &header);
	if (!err)
		cut_inner_marks(name, &header);
	return run;
}

char *rotated_set_of(const char *path)
{
	struct tracer_process header;
	AUTO(error) *err = read_header(path, &header);
	return err ? NULL : xasprintf("%" PRId32 " %" PRId64, header.pid, header.start_ns);
}

struct numbered {
	uint64_t sequence;
	char *path;
};

static int by_sequence(const void *a, const void *b)
{
	const struct numbered *left = a, *right = b;
	return (left->sequence > right->sequence) - (left->sequence < right->sequence);
}

struct error *rotated_sort(struct strlist *paths)
{
	AUTO_FREE struct numbered *files = xcalloc(paths->count, sizeof(*files));
	for (size_t i = 0; i < paths->count; i++) {
		struct tracer_process header;
		TRY(read_header(paths->items[i], &header));
		files[i] = (struct numbered){ header.sequence, paths->items[i] };
	}
	qsort(files, paths->count, sizeof(*files), by_sequence);
	for (size_t i = 0; i < paths->count; i++)
		paths->items[i] = files[i].path;
	for (size_t i = 1; i < paths->count; i++) {
		if (files[i - 1].sequence == files[i].sequence)
			return error_new("%s and %s hold the same events; remove one",
					 files[i - 1].path, files[i].path);
	}
	return NULL;
}

char *tracer_recording(struct input *input)
{
	return tracer_run_of(input_name(input));
}
