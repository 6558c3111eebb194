/* The constants of the file format (docs/results.md), for the library and for its reader. */
#pragma once

#define BPT_FILE_MAGIC "boardprof-trace " /* then the version, a space, the producer, a newline */
#define BPT_FILE_VERSION 1
#define BPT_MAX_PRODUCER 31
#define BPT_PRODUCER_LETTERS "abcdefghijklmnopqrstuvwxyz0123456789-"

#define BPT_NOTE_STATE "tracer.state"

#define BPT_CHUNK_HEAD_BYTES 5 /* the tag, and the payload's length in 32 bits, low byte first */
#define BPT_MAX_TEXT_BYTES (16 << 20)
#define BPT_MAX_CHUNK_BYTES (BPT_MAX_TEXT_BYTES + 64)

enum bpt_chunk {
	BPT_CHUNK_PROCESS = 'P',
	BPT_CHUNK_STRING = 'S',
	BPT_CHUNK_TYPE = 'Y',
	BPT_CHUNK_THREAD = 'T',
	BPT_CHUNK_EVENTS = 'E',
	BPT_CHUNK_LOSS = 'L',
	BPT_CHUNK_NOTE = 'N',
	BPT_CHUNK_WRITTEN = 'W',
	BPT_CHUNK_ROTATED = 'R',
	BPT_CHUNK_CLOSED = 'C',
};

/*
 * A window on a running process. Each tracer keeps two files in memory, which /proc/PID/fd shows by
 * these names, followed by "PRODUCER.NUMBER". To take a window, empty the data, and append a byte
 * to the request at least every BPT_WINDOW_PATIENCE_S; the data then grows into a whole tracer
 * file. To close it, append BPT_WINDOW_STOP. The tracer empties the request once it has written the
 * rest.
 */
#define BPT_WINDOW_REQUEST "boardprof-request."
#define BPT_WINDOW_DATA "boardprof-window."
#define BPT_WINDOW_STOP '-'
#define BPT_WINDOW_PATIENCE_S 30
#define BPT_WINDOW_MAX_BYTES (256 << 20)
