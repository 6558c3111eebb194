/*
 * The sole use of a board, across lost links and reboots. A keeper (keeper.sh) runs there for as
 * long as the lease lasts. It holds the lock and a work directory, and however we go away, it ends
 * our processes and runs the undo scripts that were recorded before each change to the board.
 */
#pragma once

#include "remote/command.h"

/* What leases that belong together share. They never wait for each other, even on one machine. */
struct tenant {
	char id[17];
	char who[160]; /* shown to whoever has to wait */
	unsigned seats;
};

void tenant_init(struct tenant *tenant, const char *program);

/* Whether downloads from a board are faster compressed. */
enum packing {
	PACKING_UNTRIED,
	PACKING_GAINS,
	PACKING_LOSES,
};

struct lease {
	struct board *board;
	const char *name; /* for messages */
	struct progress *progress;

	/* While it is held: */
	char *trace_dir, *work_dir; /* absolute */
	char *boot_id;		    /* the same for boards that are one machine */
	/* Rises with each new keeper. All was undone before it, and files may be gone. */
	unsigned generation;

	const struct device_config *device;
	const struct tenant *tenant;
	unsigned seat, serial, setbacks;
	struct board_command keeper;
	struct error *lost; /* why the board has been given up */
	enum packing packing;
	bool is_clogged; /* by an interrupted download, behind which every answer would queue */
	struct strbuf farewell; /* a script for the keeper to run when it is released */
	char *rival;		/* the lock's entry for whoever had the board at the last try */
};

/* Does not connect. */
MUST_CHECK struct error *lease_create(struct tenant *tenant, const struct device_config *device,
				      const char *name, struct lease **out);
void lease_destroy(struct lease *lease);
DEFINE_AUTO(lease)

/* Connects, and takes the board unless *@holder is set to who has it; the caller frees that. */
MUST_CHECK struct error *lease_try(struct lease *lease, char **holder);

/*
 * Waits until all can be had at once; holding some while waiting for others could deadlock with
 * another tenant. A board that cannot be reached is given up: see @lost.
 */
MUST_CHECK struct error *lease_take_all(struct lease **leases, size_t count);

/*
 * Undoes all, runs the farewell, removes the work directory and frees the lock. After a second
 * Ctrl-C, or on a clogged link, the board is left to finish that by itself.
 */
MUST_CHECK struct error *lease_release(struct lease *lease);

/*
 * Calls @step, and after an ERROR_LINK reconnects and calls it again. The fourth setback in a row
 * is an error; a step that has got further than before says so by setting @setbacks to 0.
 */
MUST_CHECK struct error *lease_persist(struct lease *lease, struct error *(*step)(void *context),
				       void *context);

/* Begins a script: the functions of prelude.sh, $work, and the tag by which the keeper ends it. */
void lease_begin_script(const struct lease *lease, struct strbuf *script);

/* The keeper runs recorded undo scripts in the order of their names. */
MUST_CHECK struct error *lease_record_undo(struct lease *lease, const char *name, const char *undo);

/* Runs one now, if it is still there. @limit_ns is the one it keeps by itself, as in a command. */
MUST_CHECK struct error *lease_undo(struct lease *lease, const char *name, int64_t limit_ns);
