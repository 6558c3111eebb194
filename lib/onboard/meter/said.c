#include "onboard/meter/said.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define READ_BYTES 65536

static size_t limit_of(const struct said *said)
{
	return 2 * said->kept_bytes + 1;
}

void said_init(struct said *said, size_t kept_bytes)
{
	*said = (struct said){ .fd = -1, .kept_bytes = kept_bytes };
	said->bytes = malloc(limit_of(said) + 2 * (size_t)READ_BYTES);
	if (!said->bytes)
		err(EXIT_FAILURE, "cannot keep the workload's stderr");
}

static void drop_middle(struct said *said)
{
	size_t tail = said->kept_bytes + 1;
	memmove(said->bytes + said->kept_bytes, said->bytes + said->length - tail, tail);
	said->length = limit_of(said);
}

void said_read(struct said *said)
{
	if (said->length > limit_of(said) + READ_BYTES)
		drop_middle(said);
	ssize_t length = read(said->fd, said->bytes + said->length, READ_BYTES);
	if (length > 0) {
		said->length += (size_t)length;
		return;
	}
	close(said->fd);
	said->fd = -1;
}

void said_finish(struct said *said)
{
	while (said->fd >= 0)
		said_read(said);
	if (said->length > limit_of(said))
		drop_middle(said);
	fwrite(said->bytes, 1, said->length, stderr);
	free(said->bytes);
}
