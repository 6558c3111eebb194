#include "onboard/tracer/sink.h"

#include "onboard/tracer/host.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define PIPE_PATIENCE_MS 2000
#define MAX_SUFFIXES 1000
#define SLOT_PATH_BYTES (PATH_MAX + 64)

int bpt_file_take(struct bpt_file *file, int fd)
{
	if (fd >= 0 && fd <= STDERR_FILENO) {
		/* The host has closed a standard stream, and may still print to it. */
		int low = fd;
		fd = fcntl(low, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
		close(low);
	}
	if (fd < 0)
		return -errno;
	struct stat status = { 0 };
	fstat(fd, &status);
	*file = (struct bpt_file){ fd, status.st_dev, status.st_ino, S_ISREG(status.st_mode) };
	return 0;
}

static int file_open(struct bpt_file *file, const char *path, int flags)
{
	flags |= O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NONBLOCK | O_NOCTTY;
	return bpt_file_take(file, open(path, flags, 0666));
}

off_t bpt_file_size(const struct bpt_file *file)
{
	struct stat status;
	bool is_ours = file->fd >= 0 && fstat(file->fd, &status) == 0 &&
		       status.st_dev == file->device && status.st_ino == file->inode;
	return is_ours ? status.st_size : -1;
}

static bool file_is_ours(const struct bpt_file *file)
{
	return bpt_file_size(file) >= 0;
}

void bpt_file_empty(const struct bpt_file *file)
{
	if (file_is_ours(file) && ftruncate(file->fd, 0) != 0)
		bpt_warn("cannot empty a window: %s", strerror(errno));
}

void bpt_file_close(struct bpt_file *file)
{
	if (file_is_ours(file))
		close(file->fd);
	file->fd = -1;
}

static int file_write(const struct bpt_file *file, const uint8_t *bytes, size_t length)
{
	while (length > 0) {
		if (!file_is_ours(file))
			return -EBADF;
		ssize_t written = write(file->fd, bytes, length);
		if (written > 0) {
			bytes += written;
			length -= written;
		} else if (written == 0 || errno == EAGAIN) {
			struct pollfd room = { .fd = file->fd, .events = POLLOUT };
			if (poll(&room, 1, PIPE_PATIENCE_MS) == 0)
				return -ETIMEDOUT;
		} else if (errno != EINTR) {
			return -errno;
		}
	}
	return 0;
}

static void slot_path(const struct bpt_sink *sink, unsigned slot, char path[SLOT_PATH_BYTES])
{
	snprintf(path, SLOT_PATH_BYTES, "%s.r%u", sink->path, slot);
}

/* They continued the file that has just been emptied. */
static void remove_old_slots(const struct bpt_sink *sink)
{
	char path[SLOT_PATH_BYTES], start[sizeof(BPT_FILE_MAGIC)];
	for (unsigned slot = 1;; slot++) {
		slot_path(sink, slot, path);
		bpt_read_line(path, start, sizeof(start));
		if (strcmp(start, BPT_FILE_MAGIC) != 0 || unlink(path) != 0)
			return;
	}
}

/* -EEXIST if the name belongs to another. */
static int open_own_name(struct bpt_sink *sink, bool keep)
{
	struct bpt_file *file = &sink->first;
	int error = file_open(file, sink->path, 0);
	if (error)
		return error;
	if (flock(file->fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
		return -EEXIST;
	if (!file->regular)
		return 0;
	if (keep)
		return lseek(file->fd, 0, SEEK_END) > 0 ? -EEXIST : 0;
	if (ftruncate(file->fd, 0) != 0)
		return -errno;
	remove_old_slots(sink);
	return 0;
}

static int open_with_suffix(struct bpt_sink *sink, const char *output)
{
	struct stat status;
	if (stat(output, &status) == 0 && !S_ISREG(status.st_mode))
		return -EBUSY;
	int error = -EEXIST;
	for (unsigned try = 1; error == -EEXIST && try <= MAX_SUFFIXES; try++) {
		int length = snprintf(sink->path, sizeof(sink->path), "%s.p%d", output, getpid());
		if (try > 1)
			snprintf(sink->path + length, sizeof(sink->path) - length, "-%u", try);
		error = file_open(&sink->first, sink->path, O_EXCL);
	}
	return error;
}

static void fail(struct bpt_sink *sink, const char *path, int error)
{
	sink->error = error;
	bpt_warn("cannot write %s: %s; the program goes on without it", path,
		 error == -EBADF ? "the program closed the file" : strerror(-error));
}

int bpt_sink_open(struct bpt_sink *sink, const struct bpt_settings *settings, bool child)
{
	snprintf(sink->path, sizeof(sink->path), "%s", settings->output);
	sink->first.fd = sink->rotated.fd = -1;
	int error = child ? -EEXIST : open_own_name(sink, settings->keep);
	if (error == -EEXIST) {
		bpt_file_close(&sink->first);
		error = open_with_suffix(sink, settings->output);
	}
	if (error) {
		bpt_file_close(&sink->first);
		fail(sink, sink->path, error);
	}
	return error;
}

void bpt_sink_close(struct bpt_sink *sink)
{
	bpt_file_close(&sink->first);
	bpt_file_close(&sink->rotated);
}

void bpt_sink_rotate(struct bpt_sink *sink, unsigned slot)
{
	bpt_sink_flush(sink);
	if (sink->error)
		return;
	char path[SLOT_PATH_BYTES];
	slot_path(sink, slot, path);
	bpt_file_close(&sink->rotated);
	sink->file_bytes = 0;
	int error = 0;
	if (slot > 0)
		error = file_open(&sink->rotated, path, O_TRUNC | O_NOFOLLOW);
	else if (!file_is_ours(&sink->first))
		error = -EBADF;
	else if (ftruncate(sink->first.fd, 0) != 0)
		error = -errno;
	if (error)
		fail(sink, slot > 0 ? path : sink->path, error);
}

void bpt_sink_flush(struct bpt_sink *sink)
{
	const struct bpt_file *file = sink->rotated.fd >= 0 ? &sink->rotated : &sink->first;
	int error = sink->error ? 0 : file_write(file, sink->buffer, sink->used);
	if (error)
		fail(sink, sink->path, error);
	sink->used = 0;
}

void bpt_sink_append(struct bpt_sink *sink, const void *bytes, size_t length)
{
	sink->file_bytes += length;
	for (const uint8_t *rest = bytes; length > 0;) {
		if (sink->used == BPT_SINK_BYTES)
			bpt_sink_flush(sink);
		size_t room = BPT_SINK_BYTES - sink->used, part = length < room ? length : room;
		memcpy(sink->buffer + sink->used, rest, part);
		sink->used += part;
		rest += part;
		length -= part;
	}
}
