/*
 * Compressed input. libarchive does not check gzip's CRC, and has no codes for zstd's errors, so
 * those two are read by their own libraries.
 */
#include "base/path.h"
#include "base/text.h"
#include "io/input_layer.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <locale.h>
#include <string.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#define GZIP_WINDOW_BITS (16 + MAX_WBITS)
#define MAX_PACKINGS 4

/* atrace -z prints its progress, this line, and then a zlib stream. */
#define ATRACE_MARK "TRACE:\n"
#define ATRACE_MARK_WITHIN_BYTES 1024

struct packing {
	const char *name;
	const char *magic;
	size_t magic_length;
	struct error *(*fill)(struct layer *layer, char *buffer, size_t size, size_t *length);
	int (*enable)(struct archive *archive); /* for fill_archive() */
};

struct unpacker {
	struct layer layer;
	const struct packing *packing;
	z_stream zlib;
	ZSTD_DStream *zstd;
	ZSTD_inBuffer zstd_in;
	bool between_members;
	struct archive *archive;
	char *member;		  /* the file of a zip that is read */
	struct error *read_error; /* on its way through libarchive */
	char packed[LAYER_BUFFER_BYTES];
};

static struct error *too_large(const struct unpacker *unpacker)
{
	return error_new("its %s data takes too much memory to unpack here; unpack it first",
			 unpacker->packing->name);
}

static struct error *damaged(const struct unpacker *unpacker, const char *cause)
{
	return error_new("damaged %s data (%s); copy the file again", unpacker->packing->name,
			 cause ? cause : "it ends too soon");
}

static struct error *fill_gzip(struct layer *layer, char *buffer, size_t size, size_t *length)
{
	struct unpacker *unpacker = (struct unpacker *)layer;
	z_stream *zlib = &unpacker->zlib;
	zlib->next_out = (Bytef *)buffer;
	zlib->avail_out = MIN(size, UINT_MAX);
	while (zlib->next_out == (Bytef *)buffer) {
		if (!zlib->avail_in) {
			size_t got;
			TRY(layer_read(layer->below, unpacker->packed, LAYER_BUFFER_BYTES, &got));
			if (!got && unpacker->between_members)
				break;
			if (!got)
				return damaged(unpacker, NULL);
			zlib->next_in = (Bytef *)unpacker->packed;
			zlib->avail_in = got;
		}
		/* gzip allows padding, and a shell may have added a line's end. */
		if (unpacker->between_members && strchr("\r\n", *zlib->next_in)) {
			zlib->next_in++;
			zlib->avail_in--;
			continue;
		}
		int status = inflate(zlib, Z_NO_FLUSH);
		unpacker->between_members = status == Z_STREAM_END;
		if (status == Z_STREAM_END)
			inflateReset(zlib);
		else if (status != Z_OK)
			return damaged(unpacker, zlib->msg ? zlib->msg : zError(status));
	}
	*length = (char *)zlib->next_out - buffer;
	return NULL;
}

static struct error *fill_zstd(struct layer *layer, char *buffer, size_t size, size_t *length)
{
	struct unpacker *unpacker = (struct unpacker *)layer;
	ZSTD_inBuffer *in = &unpacker->zstd_in;
	ZSTD_outBuffer out = { buffer, size };
	while (!out.pos) {
		if (in->pos == in->size) {
			*in = (ZSTD_inBuffer){ unpacker->packed };
			TRY(layer_read(layer->below, unpacker->packed, LAYER_BUFFER_BYTES,
				       &in->size));
			if (!in->size && unpacker->between_members)
				break;
		}
		size_t status = ZSTD_decompressStream(unpacker->zstd, &out, in);
		ZSTD_ErrorCode code = ZSTD_getErrorCode(status);
		if (code == ZSTD_error_frameParameter_windowTooLarge ||
		    code == ZSTD_error_memory_allocation)
			return too_large(unpacker);
		if (code || (status && !in->size && !out.pos))
			return damaged(unpacker, code ? ZSTD_getErrorName(status) : NULL);
		unpacker->between_members = !status;
	}
	*length = out.pos;
	return NULL;
}

static struct error *archive_failure(struct unpacker *unpacker)
{
	if (unpacker->read_error)
		return TAKE(unpacker->read_error);
	if (archive_errno(unpacker->archive) == ENOMEM)
		return too_large(unpacker);
	return damaged(unpacker, archive_error_string(unpacker->archive));
}

static la_ssize_t feed_archive(struct archive *archive, void *context, const void **bytes)
{
	(void)archive;
	struct unpacker *unpacker = context;
	size_t length = 0;
	if (!unpacker->read_error)
		unpacker->read_error = layer_read(unpacker->layer.below, unpacker->packed,
						  LAYER_BUFFER_BYTES, &length);
	*bytes = unpacker->packed;
	return unpacker->read_error ? ARCHIVE_FATAL : (la_ssize_t)length;
}

/* Folders, and what macOS and Windows put into them unasked. */
static bool is_clutter(struct archive_entry *entry, const char *path)
{
	return archive_entry_filetype(entry) != AE_IFREG || text_after(path, "__MACOSX/") ||
	       !strcmp(path_base(path), ".DS_Store") || !strcmp(path_base(path), "Thumbs.db") ||
	       text_after(path_base(path), "._");
}

/* Moves to the one file of a zip; or, once that is read, makes sure that it was the only one. */
static struct error *walk_members(struct unpacker *unpacker)
{
	for (;;) {
		struct archive_entry *entry;
		int status = archive_read_next_header(unpacker->archive, &entry);
		if (status == ARCHIVE_EOF)
			return unpacker->member ? NULL : error_new("this zip holds no file");
		if (status < ARCHIVE_WARN)
			return archive_failure(unpacker);
		const char *path = text_or(archive_entry_pathname(entry), "?");
		if (is_clutter(entry, path))
			continue;
		if (unpacker->member)
			return error_new("this zip holds several files, such as \"%.100s\" and "
					 "\"%.100s\"; unzip it, and name the capture",
					 unpacker->member, path);
		if (archive_entry_is_encrypted(entry))
			return error_new("this zip needs a password; unzip it first");
		unpacker->member = xstrdup(path);
		return NULL;
	}
}

static struct error *find_member(struct unpacker *unpacker)
{
	/* libarchive spells names for the thread's locale, and gives none if it cannot. */
	locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0), before = uselocale(utf8);
	struct error *err = walk_members(unpacker);
	uselocale(before);
	if (utf8)
		freelocale(utf8);
	return err;
}

static struct error *fill_archive(struct layer *layer, char *buffer, size_t size, size_t *length)
{
	struct unpacker *unpacker = (struct unpacker *)layer;
	la_ssize_t got = archive_read_data(unpacker->archive, buffer, size);
	if (got < 0 || unpacker->read_error)
		return archive_failure(unpacker);
	*length = got;
	return !got && unpacker->member ? find_member(unpacker) : NULL;
}

static struct error *start_archive(struct unpacker *unpacker)
{
	struct archive *archive = unpacker->archive = archive_read_new();
	if (!archive || unpacker->packing->enable(archive) != ARCHIVE_OK)
		return error_new("this libarchive cannot read %s", unpacker->packing->name);
	if (unpacker->packing->enable == archive_read_support_format_zip_streamable)
		return archive_read_open(archive, unpacker, NULL, feed_archive, NULL) == ARCHIVE_OK
			       ? find_member(unpacker)
			       : archive_failure(unpacker);
	archive_read_support_format_raw(archive);
	archive_read_support_format_empty(archive);

	struct archive_entry *entry;
	int status = archive_read_open(archive, unpacker, NULL, feed_archive, NULL);
	if (status == ARCHIVE_OK)
		status = archive_read_next_header(archive, &entry);
	if (status != ARCHIVE_OK && status != ARCHIVE_EOF)
		return archive_failure(unpacker);
	if (archive_filter_code(archive, 0) == ARCHIVE_FILTER_NONE)
		return damaged(unpacker, "bad header");
	/* A read that fails at the first byte also looks like an empty file. */
	if (status == ARCHIVE_EOF && (archive_error_string(archive) || unpacker->read_error))
		return archive_failure(unpacker);
	unpacker->layer.ended = status == ARCHIVE_EOF;
	return NULL;
}

static void close_unpacker(struct layer *layer)
{
	struct unpacker *unpacker = (struct unpacker *)layer;
	inflateEnd(&unpacker->zlib);
	ZSTD_freeDStream(unpacker->zstd);
	archive_read_free(unpacker->archive);
	free(unpacker->member);
	error_destroy(unpacker->read_error);
}

static const struct packing packings[] = {
	{ "gzip", "\x1f\x8b", 2, fill_gzip },
	{ "zstd", "\x28\xb5\x2f\xfd", 4, fill_zstd },
	{ "zstd", "\x50\x2a\x4d\x18", 4, fill_zstd }, /* from pzstd */
	{ "xz", "\xfd\x37zXZ", 6, fill_archive, archive_read_support_filter_xz },
	{ "bzip2", "BZh", 3, fill_archive, archive_read_support_filter_bzip2 },
};

/* Only captures come in these. */
static const struct packing zip = { "zip", .fill = fill_archive,
				    archive_read_support_format_zip_streamable };
static const struct packing bare_zlib = { "zlib", .fill = fill_gzip };

static const struct packing *find_packing(const struct strbuf *head)
{
	for (const struct packing *each = packings; each < packings + ARRAY_SIZE(packings); each++)
		if (head->length >= each->magic_length &&
		    memcmp(head->data, each->magic, each->magic_length) == 0)
			return each;
	return NULL;
}

static struct error *add_unpacker(struct layer **top, const struct packing *packing)
{
	struct unpacker *unpacker = xcalloc(1, sizeof(*unpacker));
	unpacker->layer = (struct layer){
		.below = *top,
		.fill = packing->fill,
		.close = close_unpacker,
	};
	unpacker->packing = packing;
	*top = &unpacker->layer;
	int window_bits = packing == &bare_zlib ? MAX_WBITS : GZIP_WINDOW_BITS;
	if (packing->enable)
		TRY(start_archive(unpacker));
	else if (packing->fill == fill_zstd ? !(unpacker->zstd = ZSTD_createDStream())
					    : inflateInit2(&unpacker->zlib, window_bits) != Z_OK)
		return too_large(unpacker);
	return layer_peek(*top);
}

struct error *layer_add_unpacking(struct layer **top)
{
	const struct packing *packing = find_packing(&(*top)->peeked);
	return packing ? add_unpacker(top, packing) : NULL;
}

/* Passes over the text before the stream, if there is one. */
static bool find_atrace_stream(struct layer *layer)
{
	const char *head = strbuf_text(&layer->peeked);
	const char *mark = memmem(head, strnlen(head, ATRACE_MARK_WITHIN_BYTES), ATRACE_MARK,
				  strlen(ATRACE_MARK));
	if (!mark || (mark > head && mark[-1] != '\n') ||
	    !text_after(mark + strlen(ATRACE_MARK), "\x78\x9c"))
		return false;
	layer->peeked_used = mark + strlen(ATRACE_MARK) - head;
	return true;
}

static const struct packing *find_capture_packing(struct layer *layer)
{
	const char *head = strbuf_text(&layer->peeked);
	if (text_after(head, "PK\3\4") || text_after(head, "PK\5\6"))
		return &zip;
	const struct packing *packing = find_packing(&layer->peeked);
	return !packing && find_atrace_stream(layer) ? &bare_zlib : packing;
}

struct error *layer_add_capture_unpacking(struct layer **top)
{
	const struct packing *packing;
	for (int count = 0; (packing = find_capture_packing(*top)); count++) {
		if (count == MAX_PACKINGS)
			return error_new("it is packed more often than the limit of %d times",
					 MAX_PACKINGS);
		TRY(add_unpacker(top, packing));
	}
	return NULL;
}
