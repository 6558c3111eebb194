#include "formats/tracer_file/rotated.h"

#include "base/text.h"
#include "formats/tracer_file/reader.h"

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

/* Copies of a file are no set: theirs differ in more than the ".rN" of a rotation. */
char *rotated_set_of(const char *path)
{
	struct tracer_process header;
	AUTO(error) *err = read_header(path, &header);
	if (err)
		return NULL;
	STRBUF(key);
	for (const char *at = path; *at;) {
		size_t digits = text_after(at, ".r") ? strspn(at + 2, "0123456789") : 0;
		if (digits)
			at += 2 + digits;
		else
			strbuf_addc(&key, *at++);
	}
	strbuf_addf(&key, " %" PRId32 " %" PRId64, header.pid, header.start_ns);
	return strbuf_take(&key);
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
