/*
 * The files of one writer: their names, their rotation, and a buffer. After an error it takes
 * everything and writes nothing. All but opening happens on the writer thread, which blocks
 * signals.
 */
#pragma once

#include "onboard/tracer/settings.h"

#include <sys/types.h>

#define BPT_SINK_BYTES (64 << 10)

/* The host may close our descriptor and get its number for a file of its own. */
struct bpt_file {
	int fd;
	dev_t device;
	ino_t inode;
	bool regular;
};

/* Takes @fd, or if that is negative returns -errno. */
int bpt_file_take(struct bpt_file *file, int fd);
/* -1 if it is no longer ours. */
off_t bpt_file_size(const struct bpt_file *file);
void bpt_file_empty(const struct bpt_file *file);
void bpt_file_close(struct bpt_file *file);

struct bpt_sink {
	char path[PATH_MAX + 32];
	struct bpt_file first;	 /* stays open, for its lock */
	struct bpt_file rotated; /* what is written instead, if open */
	int error;
	uint64_t file_bytes;
	size_t used;
	uint8_t buffer[BPT_SINK_BYTES];
};

/* Takes the output's name if no other writer has it and this is no @child; else adds a suffix. */
int bpt_sink_open(struct bpt_sink *sink, const struct bpt_settings *settings, bool child);
/* Without flushing. */
void bpt_sink_close(struct bpt_sink *sink);
/* Empties file number @slot of the set, and goes on there. */
void bpt_sink_rotate(struct bpt_sink *sink, unsigned slot);

void bpt_sink_append(struct bpt_sink *sink, const void *bytes, size_t length);
void bpt_sink_flush(struct bpt_sink *sink);
