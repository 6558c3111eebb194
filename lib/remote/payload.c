#include "remote/payload.h"

#include "base/interrupt.h"

#include <fcntl.h>
#include <openssl/evp.h>
#include <stdio.h>
#include <string.h>

#define BLOCK_BYTES (256 << 10)

struct error *payload_open(const char *path, struct payload **out)
{
	AUTO(payload) *payload = xcalloc(1, sizeof(*payload));
	pthread_mutex_init(&payload->lock, NULL);
	payload->path = xstrdup(path);
	payload->fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (payload->fd < 0 || fstat(payload->fd, &payload->status))
		return error_errno("%s", path);
	if (!S_ISREG(payload->status.st_mode))
		return error_new("%s: expected a regular file", path);
	*out = TAKE(payload);
	return NULL;
}

void payload_destroy(struct payload *payload)
{
	if (!payload)
		return;
	cleanup_close(&payload->fd);
	pthread_mutex_destroy(&payload->lock);
	free(payload->path);
	free(payload);
}

void digest_to_hex(const unsigned char *digest, size_t length, char hex[65])
{
	for (size_t i = 0; i < MIN(length, 32); i++)
		snprintf(hex + 2 * i, 3, "%02x", digest[i]);
}

static struct error *feed(const struct payload *payload, EVP_MD_CTX *context)
{
	AUTO_FREE char *block = xcalloc(BLOCK_BYTES, 1);
	for (off_t done = 0; done < payload->status.st_size;) {
		TRY(interrupt_check());
		ssize_t length = pread(payload->fd, block,
				       MIN(payload->status.st_size - done, BLOCK_BYTES), done);
		if (length <= 0)
			return length ? error_errno("%s", payload->path)
				      : error_new("%s: the file shrank while in use",
						  payload->path);
		EVP_DigestUpdate(context, block, length);
		done += length;
	}
	return NULL;
}

struct error *payload_digest(const struct payload *payload, const char *name, char hex[65])
{
	EVP_MD_CTX *context = EVP_MD_CTX_new();
	struct error *err = EVP_DigestInit(context, EVP_get_digestbyname(name))
				    ? feed(payload, context)
				    : error_new("OpenSSL offers no %s", name);
	unsigned char digest[EVP_MAX_MD_SIZE];
	unsigned length = 0;
	if (!err)
		EVP_DigestFinal(context, digest, &length);
	EVP_MD_CTX_free(context);
	digest_to_hex(digest, length, hex);
	return err;
}

struct error *payload_sha256(struct payload *payload, const char **hex)
{
	pthread_mutex_lock(&payload->lock);
	struct error *err =
		*payload->sha256 ? NULL : payload_digest(payload, "SHA256", payload->sha256);
	pthread_mutex_unlock(&payload->lock);
	*hex = payload->sha256;
	return err;
}

void sha256_of_text(const char *text, char hex[65])
{
	unsigned char digest[EVP_MAX_MD_SIZE];
	unsigned length = 0;
	EVP_Digest(text, strlen(text), digest, &length, EVP_sha256(), NULL);
	digest_to_hex(digest, length, hex);
}
