#include "onboard/meter/result.h"

#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define LAST_LINE_BYTES 300
#define SMALL_BYTES (32 << 10)
/* Short enough for one write, which the lines of the job's helpers cannot tear. */
#define LINE_BYTES 1024

static void print_last_line(int fd, off_t size)
{
	char end[LAST_LINE_BYTES];
	ssize_t length =
		pread(fd, end, sizeof(end), size > LAST_LINE_BYTES ? size - LAST_LINE_BYTES : 0);
	if (length <= 0)
		return;
	length -= end[length - 1] == '\n';
	const char *newline = memrchr(end, '\n', (size_t)length);
	const char *line = newline ? newline + 1 : end;
	printf("last %.*s\n", (int)(end + length - line), line);
}

static void print_free_space(const char *path)
{
	char copy[PATH_MAX];
	snprintf(copy, sizeof(copy), "%s", path);
	struct statvfs disk;
	if (!statvfs(dirname(copy), &disk))
		printf("free %" PRIu64 "\n", (uint64_t)disk.f_bavail * disk.f_frsize / 1024);
}

static void print_content(int fd)
{
	static const char digits[] = "0123456789abcdef";
	unsigned char bytes[LINE_BYTES];
	for (ssize_t length; (length = read(fd, bytes, sizeof(bytes))) > 0;) {
		fflush(stdout);
		fputs("content ", stdout);
		for (ssize_t i = 0; i < length; i++) {
			putchar(digits[bytes[i] >> 4]);
			putchar(digits[bytes[i] & 15]);
		}
		putchar('\n');
	}
}

void result_describe(const char *path)
{
	print_free_space(path);
	struct stat status;
	if (stat(path, &status))
		return;
	printf("size %" PRId64 "\n", (int64_t)status.st_size);
	int fd = S_ISREG(status.st_mode) ? open(path, O_RDONLY) : -1;
	if (fd < 0)
		return;
	print_last_line(fd, status.st_size);
	if (status.st_size <= SMALL_BYTES)
		print_content(fd);
	close(fd);
}
