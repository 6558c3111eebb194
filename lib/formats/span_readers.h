/* The kinds of file that hold spans. */
#pragma once

#include "io/input.h"
#include "model/span_builder/builder.h"

/* The files of one capture, opened one after the other. */
struct span_files {
	struct input *input; /* NULL after the last */
	const struct strlist *more;
	size_t opened;
	struct input *owned;
};
MUST_CHECK struct error *span_files_next(struct span_files *files);

struct span_reader {
	bool (*sniff)(const char *head, size_t length);
	struct error *(*read)(struct span_files *files, struct span_builder *builder);
	/* As in struct format. Without it, a capture is one file. */
	char *(*recording)(struct input *input);
};

extern const struct span_reader chrome_reader, mediapipe_reader, tracer_reader;
