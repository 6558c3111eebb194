/* Private to the input files: a stack of byte streams, each of which decodes the one below. */
#pragma once

#include "base/error.h"
#include "base/strbuf.h"

#include <stdbool.h>

#define LAYER_BUFFER_BYTES (128 << 10)

/* The first member of each kind's own struct. */
struct layer {
	struct layer *below;
	/* Yields at least one byte, or none at the end. */
	struct error *(*fill)(struct layer *layer, char *buffer, size_t size, size_t *length);
	void (*close)(struct layer *layer); /* may be NULL */
	struct strbuf peeked;
	size_t peeked_used;
	bool ended;
};

/* Frees the whole stack. */
void layer_destroy(struct layer *layer);
DEFINE_AUTO(layer)

/* Fills @buffer; *@length is less than @size only at the end. */
MUST_CHECK struct error *layer_read(struct layer *layer, char *buffer, size_t size, size_t *length);

/* Before the first read: puts the first INPUT_HEAD_BYTES into @layer->peeked. */
MUST_CHECK struct error *layer_peek(struct layer *layer);

/* Each looks at what *@top has peeked, and stacks the layers, if any, that decode it. Text
 * decoding counts a byte order mark as used. */
MUST_CHECK struct error *layer_add_unpacking(struct layer **top);
/* The same, also from a zip and from atrace -z, and one packing within another. */
MUST_CHECK struct error *layer_add_capture_unpacking(struct layer **top);
MUST_CHECK struct error *layer_add_text_decoding(struct layer **top);
