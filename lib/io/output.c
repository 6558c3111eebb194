#include "io/output.h"

#include "base/path.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

struct output {
	FILE *stream;
	char *label; /* as the user named it */
	char *path;  /* NULL where the stream is written directly */
	char *draft_path;
	bool draft_has_name;
};

static char *hidden_name(const char *path)
{
	static atomic_uint serial;
	AUTO_FREE char *dir = path_dir(path);
	return xasprintf("%s/.boardprof-%d-%lx-%u.tmp", dir, getpid(), (long)time(NULL), serial++);
}

static int open_draft(struct output *output)
{
	AUTO_FREE char *dir = path_dir(output->path);
	int fd =
		path_exists("/proc/self/fd") ? open(dir, O_TMPFILE | O_RDWR | O_CLOEXEC, 0666) : -1;
	if (fd >= 0) {
		output->draft_path = xasprintf("/proc/self/fd/%d", fd);
		return fd;
	}
	output->draft_path = hidden_name(output->path);
	fd = open(output->draft_path, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0666);
	output->draft_has_name = fd >= 0;
	return fd;
}

struct error *output_open(const char *path, struct output **out)
{
	AUTO(output) *output = xcalloc(1, sizeof(*output));
	bool is_stdout = !path || !strcmp(path, "-");
	output->label = xstrdup(is_stdout ? "standard output" : path);

	struct stat old;
	bool exists = !is_stdout && !stat(path, &old);
	if (is_stdout) {
		output->stream = stdout;
	} else if (exists && !S_ISREG(old.st_mode)) {
		output->stream = fopen(path, "we");
	} else if (!exists || !access(path, W_OK)) {
		output->path = realpath(path, NULL);
		if (!output->path)
			output->path = xstrdup(path);
		int fd = open_draft(output);
		if (fd >= 0 && exists)
			fchmod(fd, old.st_mode & 0777);
		if (fd >= 0)
			output->stream = fdopen(fd, "w");
	}
	if (!output->stream)
		return error_errno("cannot write %s", output->label);
	*out = TAKE(output);
	return NULL;
}

struct error *output_open_draft(const char *dir, struct output **out)
{
	AUTO(output) *output = xcalloc(1, sizeof(*output));
	output->label = xasprintf("a file in %s", dir);
	output->path = path_join(dir, "draft");
	int fd = open_draft(output);
	output->stream = fd < 0 ? NULL : fdopen(fd, "w");
	if (!output->stream)
		return error_errno("cannot write %s", output->label);
	*out = TAKE(output);
	return NULL;
}

struct error *output_open_scratch(struct output **out)
{
	return output_open_draft(text_or(getenv("TMPDIR"), "/tmp"), out);
}

void output_destroy(struct output *output)
{
	if (!output)
		return;
	if (output->stream && output->stream != stdout)
		fclose(output->stream);
	if (output->draft_has_name)
		unlink(output->draft_path);
	free(output->label);
	free(output->path);
	free(output->draft_path);
	free(output);
}

FILE *output_stream(const struct output *output)
{
	return output->stream;
}

const char *output_draft_path(const struct output *output)
{
	return output->draft_path;
}

struct error *output_write(struct output *output, const void *bytes, size_t length)
{
	if (length && fwrite(bytes, 1, length, output->stream) != length)
		return error_errno("cannot write %s", output->label);
	return NULL;
}

struct error *output_flush(struct output *output)
{
	if (fflush(output->stream))
		return error_errno("cannot write %s", output->label);
	if (ferror(output->stream))
		return error_new("cannot write %s: is the disk full?", output->label);
	return NULL;
}

struct error *output_sync(struct output *output)
{
	TRY(output_flush(output));
	if (output->path && fsync(fileno(output->stream)))
		return error_errno("cannot write %s", output->label);
	return NULL;
}

/* Leaves a draft complete, and under a hidden name from which it can be renamed. */
static struct error *finish_draft(struct output *output)
{
	TRY(output_flush(output));
	if (!output->path || output->draft_has_name)
		return NULL;
	AUTO_FREE char *name = hidden_name(output->path);
	if (linkat(AT_FDCWD, output->draft_path, AT_FDCWD, name, AT_SYMLINK_FOLLOW))
		return error_errno("cannot write %s", output->label);
	free(output->draft_path);
	output->draft_path = TAKE(name);
	output->draft_has_name = true;
	return NULL;
}

struct error *output_commit(struct output *output)
{
	return output_commit_as(output, output->path);
}

struct error *output_commit_as(struct output *output, const char *path)
{
	TRY(finish_draft(output));
	if (path && rename(output->draft_path, path))
		return error_errno("cannot write %s", output->label);
	output->draft_has_name = false;
	return NULL;
}

struct error *output_commit_new(struct output *output, const char *path, bool *taken)
{
	TRY(finish_draft(output));
	int failed = renameat2(AT_FDCWD, output->draft_path, AT_FDCWD, path, RENAME_NOREPLACE);
	if (!failed)
		output->draft_has_name = false;
	else if (errno == EINVAL || errno == ENOSYS) /* NFS, for one */
		failed = link(output->draft_path, path);
	*taken = failed && errno == EEXIST;
	return failed && !*taken ? error_errno("cannot write %s", path) : NULL;
}

struct error *output_save(const char *path, const void *bytes, size_t length)
{
	AUTO(output) *output = NULL;
	TRY(output_open(path, &output));
	TRY(output_write(output, bytes, length));
	return output_commit(output);
}
