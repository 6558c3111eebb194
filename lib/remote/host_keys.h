/*
 * Is this the board it claims to be? It is judged as ssh would judge it, by its key or certificate
 * and the hop's known hosts. The one difference: where nothing says what to do with a new key, it
 * is recorded without a question.
 */
#pragma once

#include "remote/route.h"

#include <libssh/libssh.h>

/*
 * Adds the host key algorithms that ssh would offer, with those first that the known hosts can
 * vouch for. Sets *@certificate_matters if one could change the outcome.
 */
MUST_CHECK struct error *host_keys_algorithms(const struct hop *hop, struct strlist *names,
					      bool *certificate_matters);

/* The same for libssh, which knows only plain keys: that of the hop's certificate comes first. */
void host_keys_plain_algorithms(const struct hop *hop, const struct strlist *names,
				struct strlist *plain);

/*
 * Applies the hop's policy to the key that the server has just shown, and to the hop's certificate
 * if it is for that key. Sets *@is_in_doubt for a
 * changed or revoked key that the policy lets pass: such a server must get no password.
 */
MUST_CHECK struct error *host_keys_verify(const struct hop *hop, ssh_session session,
					  bool *is_in_doubt);
