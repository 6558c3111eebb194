/*
 * The usual container is "at", then chunks that each follow their length and are packed with
 * Snappy. The others are plain gzip, Zstandard and Brotli, the last without any mark.
 */
#include "run/runners/apitrace/trace_file.h"

#include "base/interrupt.h"
#include "base/text.h"
#include "formats/apitrace/trace_calls.h"

#include <brotli/decode.h>
#include <snappy-c.h>
#include <string.h>
#include <zlib.h>
#include <zstd.h>

#define MAX_CHUNK_BYTES (2 << 20) /* apitrace packs 1 MiB at a time */
#define BLOCK_BYTES (64 << 10)

struct trace_unpacker {
	/* Unpacks some of what is packed, perhaps nothing yet. Returns how much, or -1 at a fault.
	 */
	ssize_t (*step)(struct trace_unpacker *unpacker);
	int fd;
	off_t offset;
	const unsigned char *packed;
	size_t packed_length;
	z_stream gzip;
	ZSTD_DStream *zstd;
	BrotliDecoderState *brotli;
	unsigned char in[MAX_CHUNK_BYTES], out[MAX_CHUNK_BYTES];
};

/* 0 at the end, or where that is not a chunk. */
static uint32_t chunk_length(int fd, off_t offset)
{
	unsigned char bytes[4];
	if (pread(fd, bytes, 4, offset) != 4)
		return 0;
	uint32_t length = bytes[0] | bytes[1] << 8 | bytes[2] << 16 | (uint32_t)bytes[3] << 24;
	return length > MAX_CHUNK_BYTES ? 0 : length;
}

static ssize_t step_snappy(struct trace_unpacker *unpacker)
{
	size_t length = chunk_length(unpacker->fd, unpacker->offset), unpacked = MAX_CHUNK_BYTES;
	if (pread(unpacker->fd, unpacker->in, length, unpacker->offset + 4) != (ssize_t)length ||
	    snappy_uncompress((char *)unpacker->in, length, (char *)unpacker->out, &unpacked))
		return -1;
	unpacker->offset += 4 + (off_t)length;
	return (ssize_t)unpacked;
}

static void read_block(struct trace_unpacker *unpacker)
{
	if (unpacker->packed_length)
		return;
	ssize_t length = pread(unpacker->fd, unpacker->in, BLOCK_BYTES, unpacker->offset);
	unpacker->packed = unpacker->in;
	unpacker->packed_length = MAX(length, 0);
	unpacker->offset += (off_t)unpacker->packed_length;
}

/* What a decoder made before a fault counts; one that neither took nor gave has ended. */
static ssize_t account(struct trace_unpacker *unpacker, size_t taken, size_t made, bool failed)
{
	unpacker->packed += taken;
	unpacker->packed_length -= taken;
	return !made && (failed || !taken) ? -1 : (ssize_t)made;
}

static ssize_t step_gzip(struct trace_unpacker *unpacker)
{
	read_block(unpacker);
	z_stream *gzip = &unpacker->gzip;
	gzip->next_in = (unsigned char *)unpacker->packed;
	gzip->avail_in = unpacker->packed_length;
	gzip->next_out = unpacker->out;
	gzip->avail_out = BLOCK_BYTES;
	int result = inflate(gzip, Z_NO_FLUSH);
	return account(unpacker, unpacker->packed_length - gzip->avail_in,
		       BLOCK_BYTES - gzip->avail_out, result != Z_OK);
}

static ssize_t step_zstd(struct trace_unpacker *unpacker)
{
	read_block(unpacker);
	ZSTD_inBuffer in = { unpacker->packed, unpacker->packed_length };
	ZSTD_outBuffer out = { unpacker->out, BLOCK_BYTES };
	size_t result = ZSTD_decompressStream(unpacker->zstd, &out, &in);
	return account(unpacker, in.pos, out.pos, ZSTD_isError(result));
}

static ssize_t step_brotli(struct trace_unpacker *unpacker)
{
	read_block(unpacker);
	const unsigned char *in = unpacker->packed;
	unsigned char *out = unpacker->out;
	size_t in_left = unpacker->packed_length, out_left = BLOCK_BYTES;
	BrotliDecoderResult result = BrotliDecoderDecompressStream(unpacker->brotli, &in_left, &in,
								   &out_left, &out, NULL);
	return account(unpacker, unpacker->packed_length - in_left, BLOCK_BYTES - out_left,
		       result == BROTLI_DECODER_RESULT_ERROR);
}

static bool starts_with(const struct payload *file, const char *mark)
{
	char head[4];
	size_t length = strlen(mark);
	return pread(file->fd, head, length, 0) == (ssize_t)length && !memcmp(head, mark, length);
}

static bool refill(struct trace_stream *stream)
{
	struct trace_unpacker *unpacker = stream->context;
	ssize_t length = 0;
	while (!length && !interrupt_count())
		length = unpacker->step(unpacker);
	stream->at = unpacker->out;
	stream->end = stream->at + MAX(length, 0);
	return length > 0;
}

static struct trace_stream stream_open(const struct payload *file)
{
	struct trace_unpacker *unpacker = xcalloc(1, sizeof(*unpacker));
	unpacker->fd = file->fd;
	if (starts_with(file, "at")) {
		unpacker->step = step_snappy;
		unpacker->offset = 2;
	} else if (starts_with(file, "\x1f\x8b")) {
		unpacker->step = step_gzip;
		inflateInit2(&unpacker->gzip, 16 + MAX_WBITS);
	} else if (starts_with(file, "\x28\xb5\x2f\xfd")) {
		unpacker->step = step_zstd;
		unpacker->zstd = ZSTD_createDStream();
	} else {
		unpacker->step = step_brotli;
		unpacker->brotli = BrotliDecoderCreateInstance(NULL, NULL, NULL);
	}
	return (struct trace_stream){ .refill = refill, .context = unpacker };
}

static void stream_close(struct trace_stream *stream)
{
	struct trace_unpacker *unpacker = stream->context;
	inflateEnd(&unpacker->gzip);
	ZSTD_freeDStream(unpacker->zstd);
	BrotliDecoderDestroyInstance(unpacker->brotli);
	free(unpacker);
}

enum trace_api trace_file_api(const struct payload *file)
{
	CLEANUP(stream_close) struct trace_stream stream = stream_open(file);
	refill(&stream);
	AUTO_FREE char *function = trace_first_function(stream.at, stream.end - stream.at);
	if (!function)
		return TRACE_API_NONE;
	return text_after(function, "egl") ? TRACE_API_EGL : TRACE_API_OTHER;
}

struct error *trace_file_list_frames(const struct payload *file, struct frame_marks *frames)
{
	CLEANUP(stream_close) struct trace_stream stream = stream_open(file);
	return trace_list_frame_ends(&stream, &frames->items, &frames->count);
}

struct error *trace_file_check_whole(const struct payload *file)
{
	off_t offset = 2, size = file->status.st_size;
	if (!starts_with(file, "at"))
		return NULL;
	while (offset + 4 <= size) {
		uint32_t length = chunk_length(file->fd, offset);
		if (!length) /* not this container after all */
			return NULL;
		offset += 4 + length;
	}
	if (offset == size)
		return NULL;
	return error_new(
		"%s: unexpected end of file: the trace is cut short. Copy it again, or keep its whole frames with `apitrace trim --frames=0-N`",
		file->path);
}
