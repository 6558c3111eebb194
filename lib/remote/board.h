/*
 * A board is anything that runs a POSIX shell script for us: a machine behind SSH, or this one.
 * All else (probing, transfers, replays) is built on that, in command.h.
 */
#pragma once

#include "config/config.h"
#include "remote/process.h"

struct board;

struct board_ops {
	struct error *(*connect)(struct board *board);
	void (*disconnect)(struct board *board);
	/* With @heartbeat, a link that can freeze feeds the process a newline at intervals. */
	struct error *(*start)(struct board *board, const char *command, bool heartbeat,
			       struct process *process);
	/* After both outputs have ended: the exit status. NULL gives the process up. */
	struct error *(*finish)(struct board *board, struct process *process, int *status);
	void (*destroy)(struct board *board);
};

struct board {
	const struct board_ops *ops;
	char *label;		 /* user@host:port */
	int64_t link_timeout_ns; /* a link this long silent is dead; 0 where there is no link */
	/* Known once a command has run: */
	int64_t round_trip_ns;
	size_t window_bytes; /* what one channel may have under way to the board */
};

#define BOARD_HEARTBEATS_PER_TIMEOUT 6

/* None of these connects. The config must outlive the board. */
struct board *board_create_local(void);
MUST_CHECK struct error *board_create(const struct device_config *device, struct board **out);
/* The host OS: the gateway of the device's tunnel, or without one the device itself. */
MUST_CHECK struct error *board_create_host(const struct device_config *device, struct board **out);

static inline void board_destroy(struct board *board)
{
	if (board)
		board->ops->destroy(board);
}
DEFINE_AUTO(board)

/* Does nothing if connected. Failures that may pass are of the kind ERROR_LINK. */
MUST_CHECK static inline struct error *board_connect(struct board *board)
{
	return board->ops->connect(board);
}

/* Adds what to do to the failure of a first connection. Passes NULL through. */
MUST_CHECK struct error *board_advise(struct error *err);

/* Every process must have been finished. */
static inline void board_disconnect(struct board *board)
{
	board->ops->disconnect(board);
}
