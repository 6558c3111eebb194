/*
 * Writes trace.dat version 6, the only one that GpuVis reads (man trace-cmd.dat.v6), from copies of
 * tracefs files. The ring buffer's pages go in as they are, so the file has the board's byte order.
 */
#pragma once

#include "base/strlist.h"
#include "io/output.h"

#include <stdint.h>

struct dat_system {
	const char *name;
	struct strlist formats;
};

struct dat_writer_cpu {
	const char *stats;
	uint64_t bytes; /* of its pages */
};

/* The texts are those of the tracefs files of the same names. */
struct dat_contents {
	bool big_endian;
	const char *header_page, *header_event;
	const char *kallsyms, *printk_formats, *saved_cmdlines, *saved_tgids, *trace_clock;
	const char *uname;
	struct dat_system *systems; /* "ftrace" among them */
	size_t system_count;
	struct dat_writer_cpu *cpus;
	size_t cpu_count;
	const char *pages_path; /* holds those of each CPU in turn */
};

MUST_CHECK struct error *dat_write(const struct dat_contents *contents, struct output *output);
