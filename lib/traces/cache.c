#include "traces/cache.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "base/log.h"
#include "base/path.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>

/* A record's lines: this one, the SHA-256, the stamp, "plain" or "keyed", and the name. */
#define RECORD_HEADER "boardprof-cache 1"

static bool is_same_file(const char *path, const struct stat *opened)
{
	struct stat named;
	return !stat(path, &named) && named.st_ino == opened->st_ino &&
	       named.st_dev == opened->st_dev;
}

static struct error *lock_record(const char *path, int *fd)
{
	for (bool told = false;;) {
		*fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
		if (*fd < 0)
			return error_errno("cannot write %s", path);
		bool busy = flock(*fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK;
		struct stat status;
		/* The one before us may have deleted the record that we then locked. */
		if (!busy && !fstat(*fd, &status) && is_same_file(path, &status))
			return NULL;
		close(*fd);
		*fd = -1;
		if (busy && !told)
			log_note("Waiting for another harvest, which is fetching the same trace");
		told |= busy;
		TRY(interrupt_sleep(100 * NS_PER_MS));
	}
}

struct error *cache_slot_lock(const char *dir, const char *source, const char *stamp,
			      struct cache_slot **out)
{
	AUTO(cache_slot) *slot = xcalloc(1, sizeof(*slot));
	char hex[65];
	sha256_of_text(source, hex);
	memcpy(slot->key, hex, sizeof(slot->key) - 1);
	slot->fd = -1;
	slot->dir = xstrdup(dir);
	slot->stamp = xstrdup(stamp);
	slot->record_path = xasprintf("%s/.boardprof-%s.record", dir, slot->key);
	slot->part_path = xasprintf("%s/.boardprof-%s.part", dir, slot->key);
	TRY(path_make_dirs(dir));
	TRY(lock_record(slot->record_path, &slot->fd));
	*out = TAKE(slot);
	return NULL;
}

void cache_slot_destroy(struct cache_slot *slot)
{
	if (!slot)
		return;
	if (slot->fd >= 0) {
		unlink(slot->part_path);
		if (lseek(slot->fd, 0, SEEK_END) == 0)
			unlink(slot->record_path);
		close(slot->fd);
	}
	free(slot->dir);
	free(slot->record_path);
	free(slot->part_path);
	free(slot->name);
	free(slot->stamp);
	free(slot);
}

static char *file_path(const struct cache_slot *slot, bool keyed, const char *name)
{
	return xasprintf("%s/%s%s%s", slot->dir, keyed ? slot->key : "", keyed ? "-" : "", name);
}

struct error *cache_slot_find(struct cache_slot *slot, struct payload **found)
{
	char text[1024] = "", *name = text;
	if (pread(slot->fd, text, sizeof(text) - 1, 0) < 0)
		return error_errno("%s", slot->record_path);
	const char *header = strsep(&name, "\n"), *digest = strsep(&name, "\n");
	const char *stamp = strsep(&name, "\n"), *naming = strsep(&name, "\n");
	if (strcmp(header, RECORD_HEADER) || !name || strchr(name, '/'))
		return NULL;
	AUTO_FREE char *path = file_path(slot, !strcmp(naming, "keyed"), name);
	if (!path_exists(path))
		return NULL;

	AUTO(payload) *payload = NULL;
	TRY(payload_open(path, &payload));
	const char *actual;
	TRY(payload_sha256(payload, &actual));
	if (strcmp(actual, digest)) {
		log_warning("%s has changed since it was cached; it is left alone, and made anew",
			    path);
	} else if (strcmp(stamp, slot->stamp)) {
		unlink(path);
	} else {
		slot->name = xstrdup(name);
		*found = TAKE(payload);
	}
	return NULL;
}

struct error *cache_slot_store(struct cache_slot *slot, const char *name, struct payload **out)
{
	AUTO(payload) *payload = NULL;
	TRY(payload_open(slot->part_path, &payload));
	const char *digest;
	TRY(payload_sha256(payload, &digest));

	/* A link fails if the name is taken; the keyed name can only be ours. */
	AUTO_FREE char *plain = file_path(slot, false, name);
	bool keyed = link(slot->part_path, plain) != 0;
	free(payload->path);
	payload->path = file_path(slot, keyed, name);
	if (keyed ? rename(slot->part_path, payload->path) : unlink(slot->part_path))
		return error_errno("cannot write %s", payload->path);

	if (ftruncate(slot->fd, 0) || dprintf(slot->fd, RECORD_HEADER "\n%s\n%s\n%s\n%s", digest,
					      slot->stamp, keyed ? "keyed" : "plain", name) < 0)
		return error_errno("cannot write %s", slot->record_path);
	slot->name = xstrdup(name);
	*out = TAKE(payload);
	return NULL;
}

void cache_discard(const char *record_path, const struct payload *payload)
{
	/* If another harvest has the slot just now, it wants the file, and will do the deleting. */
	AUTO_CLOSE int fd = open(record_path, O_RDWR | O_CLOEXEC);
	if (fd < 0 || flock(fd, LOCK_EX | LOCK_NB) ||
	    !is_same_file(payload->path, &payload->status))
		return;
	unlink(payload->path);
	unlink(record_path);
}
