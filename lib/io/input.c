#include "io/input.h"

#include "base/interrupt.h"
#include "io/input_layer.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/stat.h>

#define POLL_EVERY_MS 100

struct file_layer {
	struct layer layer;
	int fd;
	bool regular;
	uint64_t start, size; /* of a regular file: stdin need not be at its beginning */
	atomic_uint_least64_t bytes_read;
	atomic_bool cancelled;
	struct progress *progress;
	input_source *source; /* in place of a file */
	void *context;
};

struct input {
	char *name;
	struct file_layer *file;
	struct layer *top;
	size_t mark_length;
	bool compressed;
};

static struct error *check_wanted(struct file_layer *file)
{
	return file->cancelled ? error_of(ERROR_INTERRUPTED, "cancelled") : interrupt_check();
}

static void count_read(struct file_layer *file, size_t length)
{
	uint64_t done = atomic_fetch_add(&file->bytes_read, length) + length;
	progress_set(file->progress, file->regular ? MIN(done, file->size) : done);
}

static struct error *fill_file(struct layer *layer, char *buffer, size_t size, size_t *length)
{
	struct file_layer *file = (struct file_layer *)layer;
	for (;;) {
		TRY(check_wanted(file));
		/* The signal may go to another thread, so a read must not wait for ever. */
		struct pollfd wanted = { .fd = file->fd, .events = POLLIN };
		if (!file->regular && poll(&wanted, 1, POLL_EVERY_MS) <= 0)
			continue;
		ssize_t got = read(file->fd, buffer, size);
		if (got >= 0) {
			count_read(file, *length = got);
			return NULL;
		}
		if (errno != EINTR && errno != EAGAIN)
			return error_errno("cannot read");
	}
}

static void close_file(struct layer *layer)
{
	struct file_layer *file = (struct file_layer *)layer;
	progress_end(file->progress);
	close(file->fd);
}

static struct error *open_file(struct input *input, const char *path)
{
	/* Without O_NONBLOCK, opening a FIFO would wait for a writer, deaf to Ctrl-C. */
	int fd = strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
					: open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (fd < 0)
		return error_errno("%s", input->name);
	struct file_layer *file = input->file = xcalloc(1, sizeof(*file));
	file->layer = (struct layer){ .fill = fill_file, .close = close_file };
	file->fd = fd;
	input->top = &file->layer;

	struct stat status;
	if (fstat(fd, &status) < 0)
		return error_errno("%s", input->name);
	if (S_ISDIR(status.st_mode))
		return error_new("%s: is a directory, where a file was expected", input->name);
	/* The files of /proc and tracefs claim to be regular and empty. */
	off_t start = lseek(fd, 0, SEEK_CUR);
	file->regular = S_ISREG(status.st_mode) && start >= 0 && status.st_size > start;
	if (file->regular) {
		file->start = start;
		file->size = status.st_size - start;
	}
	return NULL;
}

static struct error *add_layers(struct input *input, bool is_text)
{
	TRY(layer_peek(input->top));
	if (input->file->layer.ended) /* sysfs claims a page for every file */
		input->file->size = input->top->peeked.length;
	TRY(is_text ? layer_add_capture_unpacking(&input->top) : layer_add_unpacking(&input->top));
	input->compressed = input->top != &input->file->layer;
	if (!is_text)
		return NULL;
	TRY(layer_add_text_decoding(&input->top));
	input->mark_length = input->top->peeked_used;
	return NULL;
}

static struct error *open_input(const char *path, const char *name, bool is_text,
				struct input **out)
{
	AUTO(input) *input = xcalloc(1, sizeof(*input));
	input->name = xstrdup(name ? name : strcmp(path, "-") == 0 ? "stdin" : path);
	TRY(open_file(input, path));
	TRY(error_prefix(add_layers(input, is_text), "%s", input->name));
	*out = TAKE(input);
	return NULL;
}

struct error *input_open(const char *path, struct input **out)
{
	return open_input(path, NULL, true, out);
}

struct error *input_open_as(const char *path, const char *name, struct input **out)
{
	return open_input(path, name, true, out);
}

struct error *input_open_binary(const char *path, const char *name, struct input **out)
{
	return open_input(path, name, false, out);
}

static struct error *fill_from_source(struct layer *layer, char *buffer, size_t size,
				      size_t *length)
{
	struct file_layer *file = (struct file_layer *)layer;
	return file->source(file->context, buffer, size, length);
}

struct error *input_open_source(const char *name, input_source *fill, void *context,
				struct input **out)
{
	AUTO(input) *input = xcalloc(1, sizeof(*input));
	input->name = xstrdup(name);
	input->file = xcalloc(1, sizeof(*input->file));
	*input->file = (struct file_layer){ { .fill = fill_from_source },
					    .source = fill,
					    .context = context };
	input->top = &input->file->layer;
	TRY(layer_peek(input->top));
	*out = TAKE(input);
	return NULL;
}

void input_destroy(struct input *input)
{
	if (!input)
		return;
	layer_destroy(input->top);
	free(input->name);
	free(input);
}

const char *input_name(const struct input *input)
{
	return input->name;
}

const char *input_head(const struct input *input, size_t *length)
{
	*length = input->top->peeked.length - input->mark_length;
	return strbuf_text(&input->top->peeked) + input->mark_length;
}

void input_show_progress(struct input *input, struct progress *progress)
{
	progress_end(input->file->progress);
	input->file->progress = progress;
	progress_begin(progress, PROGRESS_BYTES, input->file->regular ? input->file->size : 0,
		       "reading");
}

struct error *input_read(struct input *input, void *buffer, size_t size, size_t *length)
{
	struct error *err = check_wanted(input->file);
	if (!err)
		err = layer_read(input->top, buffer, size, length);
	return error_prefix(err, "%s", input->name);
}

bool input_is_plain(const struct input *input, uint64_t *size)
{
	if (!input->file->regular || input->top != &input->file->layer)
		return false;
	*size = input->file->size - input->mark_length;
	return true;
}

bool input_is_compressed(const struct input *input)
{
	return input->compressed;
}

struct error *input_read_at(struct input *input, uint64_t offset, void *buffer, size_t size)
{
	struct file_layer *file = input->file;
	offset += file->start + input->mark_length;
	for (size_t done = 0; done < size;) {
		TRY(error_prefix(check_wanted(file), "%s", input->name));
		ssize_t got = pread(file->fd, (char *)buffer + done, size - done, offset + done);
		if (got == 0)
			return error_new("%s: became shorter while it was read", input->name);
		if (got < 0 && errno != EINTR)
			return error_errno("%s: cannot read", input->name);
		done += MAX(got, 0);
	}
	count_read(file, size);
	return NULL;
}

void input_cancel(struct input *input)
{
	input->file->cancelled = true;
}
