/* The file of RevokedHostKeys: public keys, one on each line, or a KRL of ssh-keygen(1). */
#pragma once

#include "base/error.h"
#include "remote/public_key.h"

/* An error if the file lists @key or its authority, and also if that cannot be told. */
MUST_CHECK struct error *revoked_keys_check(const char *path, const struct public_key *key);
