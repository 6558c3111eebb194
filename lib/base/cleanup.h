/*
 * Scope guards, so that an early return leaks nothing.
 *
 *	AUTO(profile) *profile = NULL;	profile_destroy() runs at the end of the scope
 *	AUTO_FREE char *text = NULL;	free()
 *	AUTO_CLOSE int fd = -1;		close()
 *	*out = TAKE(profile);		hands ownership on
 *
 * A type joins in with DEFINE_AUTO(name), beside a name_destroy() that accepts NULL.
 */
#pragma once

#include <stdlib.h>
#include <unistd.h>

#define MUST_CHECK __attribute__((warn_unused_result))
#define PRINTF(string, first) __attribute__((format(printf, string, first)))
#define CLEANUP(function) __attribute__((cleanup(function), unused))

#define DEFINE_AUTO(type)                                                                          \
	static inline void type##_cleanup(struct type **object)                                    \
	{                                                                                          \
		type##_destroy(*object);                                                           \
	}
#define AUTO(type) CLEANUP(type##_cleanup) struct type
#define AUTO_FREE CLEANUP(cleanup_free)
#define AUTO_CLOSE CLEANUP(cleanup_close)

#define TAKE(pointer)                                                                              \
	__extension__({                                                                            \
		__typeof__(pointer) taken_ = (pointer);                                            \
		(pointer) = NULL;                                                                  \
		taken_;                                                                            \
	})

static inline void cleanup_free(void *pointer)
{
	free(*(void **)pointer);
}

static inline void cleanup_close(const int *fd)
{
	if (*fd >= 0)
		close(*fd);
}
