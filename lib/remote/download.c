#include "remote/download.h"

#include "base/clock.h"
#include "base/shell.h"
#include "base/text.h"

#include <inttypes.h>
#include <zlib.h>
#include <zstd.h>

#define WORTH_PACKING_BYTES (32 << 10)
#define SLOW_TO_DRAIN_BYTES (256 << 10)
#define TRIAL_BYTES (1 << 20)
#define WORTH_A_TRIAL_BYTES (16 << 20)

/* Takes what the board sends: a letter that tells how it is packed, then the stream. */
struct download_receiver {
	struct lease *lease;
	struct download *download;
	uint64_t end;
	char packing;
	z_stream gzip;
	ZSTD_DStream *zstd;
	char block[128 << 10];
};

static struct error *deliver(struct download_receiver *receiver, const char *bytes, size_t length)
{
	struct download *download = receiver->download;
	if (length > receiver->end - download->done)
		return error_new("the file is longer than it was");
	TRY(output_write(download->output, bytes, length));
	download->done += length;
	if (length)
		receiver->lease->link_failures = 0;
	progress_add(receiver->lease->progress, length);
	return NULL;
}

static struct error *unpack_zstd(struct download_receiver *receiver, const char *bytes,
				 size_t length)
{
	if (!receiver->zstd)
		receiver->zstd = ZSTD_createDStream();
	ZSTD_inBuffer in = { bytes, length };
	ZSTD_outBuffer out;
	do {
		out = (ZSTD_outBuffer){ receiver->block, sizeof(receiver->block) };
		size_t code = ZSTD_decompressStream(receiver->zstd, &out, &in);
		if (ZSTD_isError(code))
			return error_new("the board's zstd sent bad data: %s",
					 ZSTD_getErrorName(code));
		TRY(deliver(receiver, receiver->block, out.pos));
	} while (in.pos < in.size || out.pos == out.size);
	return NULL;
}

static struct error *unpack_gzip(struct download_receiver *receiver, const char *bytes,
				 size_t length)
{
	z_stream *stream = &receiver->gzip;
	if (!stream->state)
		inflateInit2(stream, 16 + MAX_WBITS);
	stream->next_in = (unsigned char *)bytes;
	stream->avail_in = length;
	do {
		stream->next_out = (unsigned char *)receiver->block;
		stream->avail_out = sizeof(receiver->block);
		int code = inflate(stream, Z_NO_FLUSH);
		if (code < 0 && code != Z_BUF_ERROR)
			return error_new("the board's gzip sent bad data: %s", zError(code));
		TRY(deliver(receiver, receiver->block,
			    sizeof(receiver->block) - stream->avail_out));
	} while (!stream->avail_out);
	return NULL;
}

static struct error *receive(void *context, const char *bytes, size_t length)
{
	struct download_receiver *receiver = context;
	if (length && !receiver->packing) {
		receiver->packing = *bytes++;
		length--;
	}
	if (receiver->packing == 'z')
		return unpack_zstd(receiver, bytes, length);
	if (receiver->packing == 'g')
		return unpack_gzip(receiver, bytes, length);
	return deliver(receiver, bytes, length);
}

/* Fetches up to the offset @end. A pipe hides the status of its first part; the count tells. */
static struct error *fetch(struct lease *lease, struct download *download, uint64_t end,
			   bool packed)
{
	STRBUF(script);
	lease_begin_kept_script(lease, &script);
	shell_assign(&script, "path", download->path);
	strbuf_addf(&script, "part() { tail -c +%" PRIu64 " \"$path\"", download->done + 1);
	if (end < download->size)
		strbuf_addf(&script, " | head -c %" PRIu64, end - download->done);
	strbuf_adds(&script, "; }\n");
	if (packed)
		strbuf_adds(&script, "has zstd && { printf z; part | zstd -1 -q -c; exit; }\n"
				     "has gzip && { printf g; part | gzip -1 -c; exit; }\n");
	strbuf_adds(&script, "printf p; part");

	AUTO_FREE struct download_receiver *receiver = xcalloc(1, sizeof(*receiver));
	receiver->lease = lease;
	receiver->download = download;
	receiver->end = end;
	COMMAND(command, .script = script.data, .shell = &lease->shell, .sink = receive,
		.context = receiver);
	struct error *err = command_run(lease->board, &command);
	ZSTD_freeDStream(receiver->zstd);
	inflateEnd(&receiver->gzip);
	if (!err && download->done != end)
		err = error_new("only %" PRIu64 " of its %" PRIu64 " bytes came. %s",
				download->done, download->size, strbuf_text(&command.errors));
	return err;
}

/* A slow board on a fast link is better off not compressing. Only a trial tells which this is. */
static struct error *choose_compression(struct lease *lease, struct download *download)
{
	int64_t took_ns[2];
	for (int packed = 0; packed < 2; packed++) {
		int64_t start_ns = clock_now_ns();
		TRY(fetch(lease, download, download->done + TRIAL_BYTES, packed));
		took_ns[packed] = clock_now_ns() - start_ns;
	}
	/* Packing gets the benefit of the doubt: it loses less when that is the wrong choice. */
	lease->compression =
		took_ns[1] > 3 * took_ns[0] / 2 ? COMPRESSION_LOSES : COMPRESSION_GAINS;
	return NULL;
}

static struct error *fetch_rest(struct lease *lease, struct download *download)
{
	uint64_t left = download->size - download->done;
	bool has_link = lease->board->link_timeout_ns;
	if (has_link && lease->compression == COMPRESSION_UNTRIED && left >= WORTH_A_TRIAL_BYTES)
		TRY(choose_compression(lease, download));
	return fetch(lease, download, download->size,
		     has_link && left >= WORTH_PACKING_BYTES &&
			     lease->compression != COMPRESSION_LOSES);
}

struct error *download_run(struct lease *lease, struct download *download)
{
	uint64_t left = download->size - download->done;
	if (!left)
		return NULL;
	if (download->done)
		progress_begin(lease->progress, PROGRESS_BYTES, left,
			       "resuming the download of %s after %s", download->title,
			       text_bytes(download->done).text);
	else if (left >= TRIAL_BYTES)
		progress_begin(lease->progress, PROGRESS_BYTES, left, "fetching %s (%s)",
			       download->title, text_bytes(left).text);
	else
		progress_end(lease->progress);
	struct error *err = fetch_rest(lease, download);
	if (err && err->kind == ERROR_INTERRUPTED && lease->board->link_timeout_ns)
		lease->has_unread_download = download->size - download->done > SLOW_TO_DRAIN_BYTES;
	return error_prefix(err, "fetching %s", download->title);
}

struct error *download_size(struct lease *lease, const char *path, uint64_t *size)
{
	STRBUF(script);
	lease_begin_kept_script(lease, &script);
	shell_assign(&script, "path", path);
	strbuf_adds(&script, "echo \"size $(listed size \"$path\")\"");
	STRBUF(answer);
	TRY(lease_run(lease, script.data, &answer));
	int64_t bytes = 0;
	answer_int(&answer, "size", &bytes);
	*size = bytes;
	return NULL;
}
