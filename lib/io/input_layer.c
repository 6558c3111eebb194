#include "io/input_layer.h"

#include "io/input.h"

#include <string.h>

void layer_destroy(struct layer *layer)
{
	while (layer) {
		struct layer *below = layer->below;
		if (layer->close)
			layer->close(layer);
		strbuf_deinit(&layer->peeked);
		free(layer);
		layer = below;
	}
}

struct error *layer_read(struct layer *layer, char *buffer, size_t size, size_t *length)
{
	*length = MIN(size, layer->peeked.length - layer->peeked_used);
	memcpy(buffer, strbuf_text(&layer->peeked) + layer->peeked_used, *length);
	layer->peeked_used += *length;
	while (*length < size && !layer->ended) {
		size_t more = 0;
		TRY(layer->fill(layer, buffer + *length, size - *length, &more));
		*length += more;
		layer->ended = !more;
	}
	return NULL;
}

struct error *layer_peek(struct layer *layer)
{
	AUTO_FREE char *head = xcalloc(INPUT_HEAD_BYTES, 1);
	size_t length;
	TRY(layer_read(layer, head, INPUT_HEAD_BYTES, &length));
	strbuf_add(&layer->peeked, head, length);
	return NULL;
}
