/*
 * Compressed input. libarchive does not check gzip's CRC, and has no codes for zstd's errors, so
 * those two are read by their own libraries.
 */
#include "io/input_layer.h"

#include <archive.h>
#include <errno.h>
#include <string.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#define GZIP_WINDOW_BITS (16 + MAX_WBITS)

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
		if (unpacker->between_members && !*zlib->next_in) { /* padding, as gzip allows */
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

static struct error *fill_archive(struct layer *layer, char *buffer, size_t size, size_t *length)
{
	struct unpacker *unpacker = (struct unpacker *)layer;
	la_ssize_t got = archive_read_data(unpacker->archive, buffer, size);
	if (got < 0 || unpacker->read_error)
		return archive_failure(unpacker);
	*length = got;
	return NULL;
}

static struct error *start_archive(struct unpacker *unpacker)
{
	struct archive *archive = unpacker->archive = archive_read_new();
	if (!archive || unpacker->packing->enable(archive) != ARCHIVE_OK)
		return error_new("this libarchive cannot read %s", unpacker->packing->name);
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
	error_destroy(unpacker->read_error);
}

static const struct packing packings[] = {
	{ "gzip", "\x1f\x8b", 2, fill_gzip },
	{ "zstd", "\x28\xb5\x2f\xfd", 4, fill_zstd },
	{ "zstd", "\x50\x2a\x4d\x18", 4, fill_zstd }, /* from pzstd */
	{ "xz", "\xfd\x37zXZ", 6, fill_archive, archive_read_support_filter_xz },
	{ "bzip2", "BZh", 3, fill_archive, archive_read_support_filter_bzip2 },
};

static const struct packing *find_packing(const struct strbuf *head)
{
	for (const struct packing *each = packings; each < packings + ARRAY_SIZE(packings); each++)
		if (head->length >= each->magic_length &&
		    memcmp(head->data, each->magic, each->magic_length) == 0)
			return each;
	return NULL;
}

struct error *layer_add_unpacking(struct layer **top)
{
	const struct packing *packing = find_packing(&(*top)->peeked);
	if (!packing)
		return NULL;
	struct unpacker *unpacker = xcalloc(1, sizeof(*unpacker));
	unpacker->layer = (struct layer){
		.below = *top,
		.fill = packing->fill,
		.close = close_unpacker,
	};
	unpacker->packing = packing;
	*top = &unpacker->layer;
	if (packing->enable)
		TRY(start_archive(unpacker));
	else if (packing->fill == fill_zstd
			 ? !(unpacker->zstd = ZSTD_createDStream())
			 : inflateInit2(&unpacker->zlib, GZIP_WINDOW_BITS) != Z_OK)
		return too_large(unpacker);
	return layer_peek(*top);
}
