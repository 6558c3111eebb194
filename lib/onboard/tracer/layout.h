/* The constants of the file format (docs/tracer-format.md), for the library and for its reader. */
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
