/*
 * A function that can fail returns NULL or an error, which the caller then owns. The lowest layer
 * states the fact and callers put context in front, so the user reads one line, once:
 *
 *	run3.prof:812: expected a duration, found "x"
 */
#pragma once

#include "base/mem.h"

enum error_kind {
	ERROR_FAILURE,
	ERROR_USAGE,	   /* the command line is wrong: exit status 2 */
	ERROR_INTERRUPTED, /* Ctrl-C or SIGTERM */
	ERROR_LINK,	   /* a connection failed or was lost: worth another try */
	ERROR_BUSY,	   /* a server hung up before it knew us: worth another try at once */
	ERROR_REFUSED,	   /* a server will not give what was asked for */
	ERROR_TIMEOUT,	   /* a command ran past its limit */
};

struct error {
	enum error_kind kind;
	char *message;
};

MUST_CHECK NEVER_NULL struct error *error_of(enum error_kind kind, const char *format, ...)
	PRINTF(2, 3);
#define error_new(...) error_of(ERROR_FAILURE, __VA_ARGS__)

/* "TEXT: what errno says". */
MUST_CHECK NEVER_NULL struct error *error_errno(const char *format, ...) PRINTF(1, 2);

/* Puts "TEXT: " in front, or TEXT behind. Both return @err, and pass NULL through. */
MUST_CHECK struct error *error_prefix(struct error *err, const char *format, ...) PRINTF(2, 3);
MUST_CHECK struct error *error_append(struct error *err, const char *format, ...) PRINTF(2, 3);

/* Returns the first that is not NULL, and destroys the other. */
MUST_CHECK struct error *error_first(struct error *first, struct error *second);

void error_destroy(struct error *err);
DEFINE_AUTO(error)

/* Returns from the calling function if @call fails. */
#define TRY(call)                                                                                  \
	do {                                                                                       \
		struct error *tried_ = (call);                                                     \
		if (tried_)                                                                        \
			return tried_;                                                             \
	} while (0)

#ifdef __clang_analyzer__
/* The analyser does not read NEVER_NULL, and would follow paths on which a failure is NULL. */
#define error_present(err) ((err) ?: (__builtin_unreachable(), (struct error *)NULL))
#define error_of(...) error_present(error_of(__VA_ARGS__))
#define error_errno(...) error_present(error_errno(__VA_ARGS__))
#define ERROR_EDITED(edit, err, ...)                                                               \
	({                                                                                         \
		struct error *edited_ = (err);                                                     \
		edited_ ? error_present(edit(edited_, __VA_ARGS__)) : NULL;                        \
	})
#define error_prefix(...) ERROR_EDITED((error_prefix), __VA_ARGS__)
#define error_append(...) ERROR_EDITED((error_append), __VA_ARGS__)
#endif
