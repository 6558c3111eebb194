/*
 * "GFXR", two version numbers, a count of options of eight bytes each, and then blocks: a size of
 * eight bytes, a type of four, and so many bytes. All is little-endian.
 */
#include "run/runners/gfxreconstruct/capture_file.h"

#include "base/interrupt.h"

#include <endian.h>
#include <string.h>

#define FILE_HEADER_BYTES 16
#define BLOCK_HEADER_BYTES 12
#define WINDOW_BYTES (64 << 10)

#define COMPRESSED_BIT 0x80000000u /* the first field of such a block is still plain */
#define BLOCK_FRAME_MARKER 1
#define BLOCK_FUNCTION_CALL 4
#define MARKER_END 2
#define CALL_QUEUE_PRESENT 0x110ae

/* Blocks are mostly tiny, so their headers are read many at a time. */
struct file_window {
	const struct payload *file;
	uint64_t start, end;
	unsigned char bytes[WINDOW_BYTES];
};

/* 0 past the end. */
static uint32_t word_at(struct file_window *window, uint64_t offset)
{
	uint32_t word = 0;
	if (offset < window->start || offset + sizeof(word) > window->end) {
		ssize_t length =
			pread(window->file->fd, window->bytes, WINDOW_BYTES, (off_t)offset);
		window->start = offset;
		window->end = offset + MAX(length, 0);
	}
	if (offset + sizeof(word) <= window->end)
		memcpy(&word, window->bytes + (offset - window->start), sizeof(word));
	return le32toh(word);
}

bool gfxr_is_capture(const struct payload *file)
{
	char mark[4];
	return pread(file->fd, mark, 4, 0) == 4 && !memcmp(mark, "GFXR", 4);
}

struct error *gfxr_list_frames(const struct payload *file, struct frame_marks *frames)
{
	AUTO_FREE struct file_window *window = xcalloc(1, sizeof(*window));
	window->file = file;
	uint64_t size = file->status.st_size, presents = 0, markers = 0;
	uint64_t at = FILE_HEADER_BYTES + 8 * (uint64_t)word_at(window, 12);
	while (at + BLOCK_HEADER_BYTES <= size) {
		TRY(interrupt_check());
		uint64_t length = word_at(window, at);
		length |= (uint64_t)word_at(window, at + 4) << 32;
		uint32_t type = word_at(window, at + 8) & ~COMPRESSED_BIT;
		uint32_t first = word_at(window, at + BLOCK_HEADER_BYTES);
		if (length > size - at - BLOCK_HEADER_BYTES)
			break;
		presents += type == BLOCK_FUNCTION_CALL && first == CALL_QUEUE_PRESENT;
		markers += type == BLOCK_FRAME_MARKER && first == MARKER_END;
		at += BLOCK_HEADER_BYTES + length;
	}
	if (at != size)
		return error_new("%s: the capture is cut short, after %llu frames. Copy it again",
				 file->path, (unsigned long long)presents);
	/* Newer captures mark the end of each frame, also of one that is not presented. */
	for (uint64_t frame = 1; frame <= (markers ? markers : presents); frame++)
		*ARRAY_PUSH(frames->items, frames->count) = frame;
	return NULL;
}
