/* Host certificates, as in OpenSSH's PROTOCOL.certkeys. libssh carries them, but checks nothing. */
#pragma once

#include "base/strlist.h"
#include "remote/public_key.h"

/* The key that is said to have signed it. Empty for a plain key. */
struct wire certificate_authority(const struct public_key *key);

/*
 * Why it does not vouch for the host @name, as in "has expired"; NULL if it does. The signature
 * must be of one of the @algorithms. Whether its authority is trusted is the caller's to say.
 */
const char *certificate_fault(const struct public_key *key, const char *name,
			      const struct strlist *algorithms);
