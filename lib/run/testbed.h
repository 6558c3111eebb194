/*
 * A board while we use it: its lease, and what has been put on it. The lease may lose its watchdog
 * at any time, and with it all of that, so testbed_prepare() is called before every run and does
 * whatever has not been done under the present watchdog.
 */
#pragma once

#include "remote/upload.h"
#include "run/control.h"
#include "traces/trace.h"

#define MAX_COLLECTORS 16

struct collector;
struct score_patterns;

struct testbed_options {
	bool reinstall_tools, always_copy_traces;
	int64_t delay_ns;  /* before each replay but the first */
	bool no_check;	   /* a library that is missing is only warned of */
	bool has_builds;   /* each side gets the products of one as its [[files]] */
	bool record_state; /* temperatures and frequencies, around each run */
	const struct score_patterns *patterns;
};

struct tool {
	char *path;
	struct upload upload;
};

struct sent_file {
	char *name, *path; /* within the files' directory, and once that is known, whole */
	struct upload upload;
};

/* What samples stacks on the board. */
struct sampler_choice {
	unsigned generation; /* the lease's, when it was last tried */
	bool lacks_meter;
	char *perf_flags; /* then: those that its perf knows; NULL until it has been tried */
	bool kernel_hidden, cannot_copy;
	struct strlist absent; /* debug files of the system that were looked for in vain */
};

struct file_set {
	struct sent_file *files;
	size_t count;
	struct strlist names; /* with those of the directories, which end in a slash */
};

/* Those that are on the board, the last used at the end. A name is the side's own pointer. */
struct board_builds {
	struct board_build {
		const char *name;
		uint64_t bytes;
	} * items;
	size_t count;
	unsigned generation;
	const char *name_under_way;
	struct file_set under_way;
};

struct testbed {
	struct lease *lease;
	const struct profiler_config *profiler; /* never NULL */
	const struct control_config *control;
	const struct collector *collectors[MAX_COLLECTORS]; /* up to a NULL */
	struct testbed_options options;
	bool has_replayed;
	bool one_look_suffices;	  /* at its state, which a job can then read as it starts */
	struct strlist uncleaned; /* sides whose last cleanup failed */
	struct strlist warned_of;

	struct tool *tools;
	size_t tool_count;
	struct file_set sent;
	struct board_builds builds;
	char *files_dir;    /* on the board; NULL until it has been made */
	struct arena arena; /* for settings that name it */
	struct readings pinned;
	unsigned equipped_generation;

	bool shell_times;	   /* and the meter is not used */
	char *meter;		   /* on the board; NULL until it has been sent */
	unsigned meter_generation; /* the lease's, when it was last sent, to time or to sample */
	struct sampler_choice sampler;

	const struct trace *trace;
	char *trace_path; /* on the board */
	struct upload trace_upload;
	unsigned staged_generation;
};

/* Does not connect. @name and the config must outlive it. */
MUST_CHECK struct error *testbed_create(struct lease_owner *owner,
					const struct device_config *device, const char *name,
					const struct testbed_options *options,
					struct testbed **out);
void testbed_destroy(struct testbed *testbed);
DEFINE_AUTO(testbed)

/* One try: uploads the tools and @trace, which may be NULL, and pins the frequencies. */
MUST_CHECK struct error *testbed_prepare(struct testbed *testbed, const struct trace *trace);

/* The same, with reconnects. */
MUST_CHECK struct error *testbed_stage(struct testbed *testbed, const struct trace *trace);

/* Forgets the trace, and deletes it from the board unless it is to be kept. */
MUST_CHECK struct error *testbed_unstage(struct testbed *testbed);

/* For a replay or a user's command; negative if there is none. */
int64_t testbed_timeout_ns(const struct testbed *testbed);

/* Whether a tool of that name is among those that go to the board. */
bool testbed_uploads(const struct testbed *testbed, const char *program);

/* The directory on the board that the tools go to, or NULL. The caller frees it. */
char *testbed_tool_dir(const struct testbed *testbed);

/* For what is true of every run of @subject, a collector or a trace, on the board. Texts that
 * differ only in numbers count as one. */
void testbed_warn_once(struct testbed *testbed, const char *subject, const char *text);
