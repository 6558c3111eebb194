/*
 * A local file on its way to boards. It stays open, so every board gets the same content even if
 * the name is replaced or deleted meanwhile, and it is hashed once, by whoever first needs that.
 */
#pragma once

#include "base/error.h"

#include <pthread.h>
#include <sys/stat.h>

struct payload {
	char *path;
	int fd;
	struct stat status;
	pthread_mutex_t lock;
	char sha256[65];
};

MUST_CHECK struct error *payload_open(const char *path, struct payload **out);
void payload_destroy(struct payload *payload);
DEFINE_AUTO(payload)

/* In lower-case hex. From any thread. */
MUST_CHECK struct error *payload_sha256(struct payload *payload, const char **hex);

/* The same for another of OpenSSL's digests, such as "MD5", worked out anew. */
MUST_CHECK struct error *payload_digest(const struct payload *payload, const char *name,
					char hex[65]);

/* The SHA-256 of a text. */
void sha256_of_text(const char *text, char hex[65]);

void digest_to_hex(const unsigned char *digest, size_t length, char hex[65]);
