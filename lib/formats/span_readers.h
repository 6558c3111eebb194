/* What the readers of spans share. */
#pragma once

#include "formats/format.h"
#include "model/span_builder/builder.h"

/* Puts all of @files into @builder, and what is no span into @parts. */
typedef struct error *span_reader(struct capture_files *files, struct span_builder *builder,
				  struct parts *parts);

/* Gives @parts the trace, and warns of what was left out of it, in the file @name. */
MUST_CHECK struct error *spans_finish(struct span_builder *builder, const char *name,
				      struct parts *parts);

/* The same for the trace that @read builds. */
MUST_CHECK struct error *spans_read(struct capture_files *files, struct parts *parts,
				    span_reader *read);
