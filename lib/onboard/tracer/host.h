/* The library's dealings with the process around it, each done so that the host cannot tell. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define BPT_NS_PER_MS INT64_C(1000000)
#define BPT_NS_PER_S INT64_C(1000000000)
#define BPT_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/*
 * One lock guards all that is not a ring's content, in all tracers, which makes fork() simple. It
 * is never held over a write. While it is held the thread cannot be cancelled; errno is put back.
 */
void bpt_lock(void);
void bpt_unlock(void);
/* False if the lock stays taken, as when exit() is called from a signal handler. */
bool bpt_lock_soon(void);

/* Only the first warning of a process is printed. */
void bpt_warn(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The first line of a small file, or "". */
void bpt_read_line(const char *path, char *line, size_t size);

int32_t bpt_thread_id(void);

/* Whether main() has left by pthread_exit(), and no more than @count threads remain. */
bool bpt_host_has_left(unsigned count);

/* A futex. The wait ends when *@word is not @seen, at @deadline_ns, or for no reason. */
void bpt_wait(atomic_uint *word, unsigned seen, int64_t deadline_ns);
void bpt_wake(atomic_uint *word);
