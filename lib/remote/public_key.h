/* A public key, or a certificate for one, in SSH's encoding. Equal keys have equal bytes. */
#pragma once

#include "remote/wire.h"

#include <libssh/libssh.h>

#define CERTIFICATE_SUFFIX "-cert-v01@openssh.com"

struct public_key {
	const char *type;    /* of the plain key, as in "ssh-ed25519"; NULL if there is no key */
	struct strbuf whole; /* as it was given */
	struct strbuf plain; /* without a certificate */
	size_t terms_offset; /* where a certificate goes on after its key; 0 for a plain key */
};

#define PUBLIC_KEY(name) CLEANUP(public_key_deinit) struct public_key name = { 0 }
void public_key_deinit(struct public_key *key);

/* Each fills in an empty @key, and leaves it empty if it fails. */
bool public_key_parse(struct wire bytes, struct public_key *key);
bool public_key_parse_line(const char *line, struct public_key *key); /* TYPE BASE64 COMMENT */
bool public_key_from_libssh(ssh_key theirs, struct public_key *key);
bool public_key_read(const char *path, struct public_key *key);

static inline bool public_key_is_certificate(const struct public_key *key)
{
	return key->terms_offset;
}

static inline bool public_key_is(const struct public_key *key, struct wire plain)
{
	return key->type && wire_equals(wire_of(&key->plain), plain);
}

/* 0 for a key of another type. */
unsigned public_key_rsa_bits(const struct public_key *key);

/* The caller frees these: "SHA256:...", and "TYPE BASE64" for the encoded key @bytes. */
char *public_key_fingerprint(const struct public_key *key);
char *public_key_line(struct wire bytes);

char *base64_encode(struct wire bytes);
bool base64_decode(const char *text, size_t length, struct strbuf *bytes);

struct public_keys {
	struct public_key *items;
	size_t count;
};

/* Takes what @key holds. */
void public_keys_add(struct public_keys *keys, struct public_key *key);
void public_keys_deinit(struct public_keys *keys);
