/*
 * The sole use of a board, across lost links and reboots. A watchdog (watchdog.sh) runs there for
 * as long as the lease lasts. It holds the lock and a work directory, and however we go away, it
 * ends our processes and runs the undo scripts that were recorded before each change to the board.
 */
#pragma once

#include "remote/command.h"

/* One invocation of a program. Its leases never wait for each other, even on one machine. */
struct lease_owner {
	char id[17];
	char who[160]; /* shown to whoever has to wait */
	unsigned lease_count;
};

void lease_owner_init(struct lease_owner *owner, const char *program);

/* Whether downloads from a board are faster compressed. */
enum download_compression {
	COMPRESSION_UNTRIED,
	COMPRESSION_GAINS,
	COMPRESSION_LOSES,
};

struct lease {
	struct board *board;
	const char *name; /* for messages */
	struct progress *progress;

	/* While it is held: */
	char *trace_dir, *work_dir; /* absolute */
	char *undo_dir;		    /* closed to other users; within @work_dir where that is safe */
	char *boot_id;		    /* the same for boards that are one machine */
	/* Rises with each new watchdog. All was undone before it, and files may be gone. */
	unsigned generation;

	const struct device_config *device;
	const struct lease_owner *owner;
	unsigned number;	/* among the owner's leases, from 1 */
	unsigned serial;	/* of its last job or upload */
	unsigned link_failures; /* in a row */
	struct board_command watchdog;
	struct kept_shell shell;
	struct error *lost; /* why the board has been given up */
	enum download_compression compression;
	bool has_unread_download; /* an interrupted one, behind which every answer would queue */
	struct strbuf release_script; /* a script for the watchdog to run when it is released */
	char *holder_entry; /* the lock's entry for whoever had the board at the last try */
};

/* Does not connect. */
MUST_CHECK struct error *lease_create(struct lease_owner *owner, const struct device_config *device,
				      const char *name, struct lease **out);
void lease_destroy(struct lease *lease);
DEFINE_AUTO(lease)

/* Connects, and takes the board unless *@holder is set to who has it; the caller frees that. */
MUST_CHECK struct error *lease_try(struct lease *lease, char **holder);

/*
 * Waits until all can be had at once; holding some while waiting for others could deadlock with
 * another owner. A board that cannot be reached is given up: see @lost.
 */
MUST_CHECK struct error *lease_take_all(struct lease **leases, size_t count);

/*
 * Undoes all, runs @release_script, removes the work directory and frees the lock. After a second
 * Ctrl-C, or behind an unread download, the board is left to finish that by itself.
 */
MUST_CHECK struct error *lease_release(struct lease *lease);

/*
 * Calls @step, and after an ERROR_LINK reconnects and calls it again. The fourth of those in a row
 * is an error; a step that has got further than before says so by setting @link_failures to 0.
 */
MUST_CHECK struct error *lease_persist(struct lease *lease, struct error *(*step)(void *context),
				       void *context);

/*
 * Begins a script: the functions of prelude.sh, $work, and the tag by which the watchdog ends it.
 * It may record undo scripts itself, as $undo_dir/undo.NAME.
 */
void lease_begin_script(const struct lease *lease, struct strbuf *script);

/* The same for the kept shell, which knows the functions already; and as board_run() there. */
void lease_begin_kept_script(const struct lease *lease, struct strbuf *script);
MUST_CHECK struct error *lease_run(struct lease *lease, const char *script, struct strbuf *output);

/* The watchdog runs recorded undo scripts in the order of their names. */
MUST_CHECK struct error *lease_record_undo(struct lease *lease, const char *name, const char *undo);

/* Runs one now, if it is still there. @limit_ns is the one it keeps by itself, as in a command. */
MUST_CHECK struct error *lease_undo(struct lease *lease, const char *name, int64_t limit_ns);
