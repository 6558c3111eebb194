#include "io/textfile.h"

#include "base/text.h"

#include <fcntl.h>
#include <iconv.h>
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

static struct error *convert_utf16(const char *path, struct strbuf *bytes)
{
	iconv_t converter = iconv_open("UTF-8", "UTF-16");
	if ((intptr_t)converter == -1)
		return error_errno("%s: cannot convert UTF-16", path);
	size_t in_left = bytes->length, out_left = 2 * bytes->length;
	AUTO_FREE char *utf8 = xcalloc(out_left, 1);
	char *in = bytes->data, *out = utf8;
	iconv(converter, &in, &in_left, &out, &out_left);
	iconv_close(converter);
	if (in_left)
		return error_new("%s: damaged UTF-16 at byte %zu", path, bytes->length - in_left);
	strbuf_truncate(bytes, 0);
	strbuf_add(bytes, utf8, out - utf8);
	return NULL;
}

struct error *textfile_read_up_to(const char *path, size_t max_bytes, char **text)
{
	STRBUF(bytes);
	TRY(textfile_read_bytes(path, max_bytes, &bytes));
	const char *start = strbuf_text(&bytes);
	if (text_after(start, "\xff\xfe") || text_after(start, "\xfe\xff"))
		TRY(convert_utf16(path, &bytes));
	else if (text_after(start, "\xef\xbb\xbf"))
		strbuf_drop_front(&bytes, 3);

	size_t length = strlen(strbuf_text(&bytes));
	if (length < bytes.length)
		return error_new("%s: a NUL at byte %zu: this is not text; save it as UTF-8", path,
				 length);
	*text = strbuf_take(&bytes);
	return NULL;
}
