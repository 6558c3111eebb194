#include "io/textfile.h"

#include "io/input_layer.h"

#include <fcntl.h>
#include <stdint.h>
#include <sys/stat.h>

static struct error *too_large(const char *path, size_t max_bytes)
{
	return error_new("%s: larger than the limit of %zu MiB", path, max_bytes >> 20);
}

struct error *textfile_read_bytes(const char *path, size_t max_bytes, struct strbuf *bytes)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return error_errno("%s", path);
	struct stat status;
	if (!fstat(fd, &status) && S_ISREG(status.st_mode) && (uint64_t)status.st_size > max_bytes)
		return too_large(path, max_bytes);
	char block[16384];
	ssize_t length;
	while ((length = read(fd, block, sizeof(block))) > 0) {
		strbuf_add(bytes, block, length);
		if (bytes->length > max_bytes)
			return too_large(path, max_bytes);
	}
	return length < 0 ? error_errno("%s", path) : NULL;
}

static void return_bytes(struct layer *layer)
{
	layer->peeked = (struct strbuf){ 0 };
}

struct error *textfile_decode(const char *name, const struct strbuf *bytes, char **text)
{
	AUTO(layer) *top = xcalloc(1, sizeof(*top));
	*top = (struct layer){ .peeked = *bytes, .ended = true, .close = return_bytes };
	TRY(error_prefix(layer_add_text_decoding(&top), "%s", name));
	STRBUF(decoded);
	char block[16384];
	for (size_t length = sizeof(block); length == sizeof(block);) {
		TRY(error_prefix(layer_read(top, block, sizeof(block), &length), "%s", name));
		strbuf_add(&decoded, block, length);
	}
	size_t length = strlen(strbuf_text(&decoded));
	if (length < decoded.length)
		return error_new("%s: a NUL at byte %zu: this is not text; save it as UTF-8", name,
				 length);
	*text = strbuf_take(&decoded);
	return NULL;
}

struct error *textfile_read_up_to(const char *path, size_t max_bytes, char **text)
{
	STRBUF(bytes);
	TRY(textfile_read_bytes(path, max_bytes, &bytes));
	return textfile_decode(path, &bytes, text);
}
