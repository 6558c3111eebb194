#include "run/runners/apitrace/trace_head.h"

#include "base/strbuf.h"
#include "formats/apitrace/trace_start.h"

#include <brotli/decode.h>
#include <snappy-c.h>
#include <stdbool.h>
#include <zlib.h>
#include <zstd.h>

/* The usual container is "at", then chunks of up to 1 MiB, each after its length and packed with
 * Snappy. The others are plain gzip, Zstandard and Brotli, the last without any mark. */
#define MAX_CHUNK_BYTES (2 << 20)
#define HEAD_BYTES 4096

static uint32_t chunk_length(const unsigned char *bytes)
{
	return bytes[0] | bytes[1] << 8 | bytes[2] << 16 | (uint32_t)bytes[3] << 24;
}

/* Each unpacks as much as fits @room, which holds MAX_CHUNK_BYTES, and returns how much that is. */
static size_t from_snappy(const unsigned char *bytes, size_t length, unsigned char *room)
{
	size_t unpacked = MAX_CHUNK_BYTES;
	if (length < 6 || chunk_length(bytes + 2) > length - 6 ||
	    snappy_uncompress((const char *)bytes + 6, chunk_length(bytes + 2), (char *)room,
			      &unpacked) != SNAPPY_OK)
		return 0;
	return unpacked;
}

static size_t from_gzip(const unsigned char *bytes, size_t length, unsigned char *room)
{
	z_stream stream = { .next_in = (unsigned char *)bytes,
			    .avail_in = length,
			    .next_out = room,
			    .avail_out = HEAD_BYTES };
	if (inflateInit2(&stream, 16 + MAX_WBITS) != Z_OK)
		return 0;
	inflate(&stream, Z_SYNC_FLUSH);
	inflateEnd(&stream);
	return stream.total_out;
}

static size_t from_zstd(const unsigned char *bytes, size_t length, unsigned char *room)
{
	ZSTD_DStream *stream = ZSTD_createDStream();
	ZSTD_outBuffer out = { room, HEAD_BYTES };
	ZSTD_decompressStream(stream, &out, &(ZSTD_inBuffer){ bytes, length });
	ZSTD_freeDStream(stream);
	return out.pos;
}

static size_t from_brotli(const unsigned char *bytes, size_t length, unsigned char *room)
{
	BrotliDecoderState *stream = BrotliDecoderCreateInstance(NULL, NULL, NULL);
	size_t left = HEAD_BYTES;
	BrotliDecoderDecompressStream(stream, &length, &bytes, &left, &room, NULL);
	BrotliDecoderDestroyInstance(stream);
	return HEAD_BYTES - left;
}

enum trace_api trace_head_api(const struct payload *file)
{
	static const struct {
		const char *mark;
		size_t (*unpack)(const unsigned char *bytes, size_t length, unsigned char *room);
	} containers[] = {
		{ "at", from_snappy },
		{ "\x1f\x8b", from_gzip },
		{ "\x28\xb5\x2f\xfd", from_zstd },
		{ "", from_brotli },
	};
	AUTO_FREE unsigned char *bytes = xcalloc(1, MAX_CHUNK_BYTES);
	AUTO_FREE unsigned char *room = xcalloc(1, MAX_CHUNK_BYTES);
	ssize_t length = pread(file->fd, bytes, MAX_CHUNK_BYTES, 0);
	size_t index = 0;
	while (memcmp(bytes, containers[index].mark, strlen(containers[index].mark)))
		index++;
	size_t unpacked = containers[index].unpack(bytes, MAX(length, 0), room);
	AUTO_FREE char *function = trace_first_function(room, unpacked);
	if (!function)
		return TRACE_API_NONE;
	return strncmp(function, "egl", 3) ? TRACE_API_OTHER : TRACE_API_EGL;
}

struct error *trace_head_check_whole(const struct payload *file)
{
	off_t offset = 2;
	unsigned char bytes[4];
	if (pread(file->fd, bytes, 2, 0) != 2 || memcmp(bytes, "at", 2))
		return NULL;
	while (pread(file->fd, bytes, 4, offset) == 4) {
		uint32_t length = chunk_length(bytes);
		if (!length || length > MAX_CHUNK_BYTES) /* not this container after all */
			return NULL;
		offset += 4 + length;
	}
	if (offset == file->status.st_size)
		return NULL;
	return error_new(
		"%s: unexpected end of file: the trace is cut short. Copy it again, or keep its whole frames with `apitrace trim --frames=0-N`",
		file->path);
}
