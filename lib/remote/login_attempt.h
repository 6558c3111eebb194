/* What the steps of one login share. Private to auth.c and auth_keys.c. */
#pragma once

#include "remote/agent.h"
#include "remote/route.h"

#define PROMPT_TRIES 3

struct login_attempt {
	struct hop *hop;
	ssh_session session;
	int allowed_methods;  /* by the SSH configuration, which does not bind our own keys */
	int safe_methods;     /* with this server */
	struct strlist tried; /* what was refused or unusable, for the error */
	bool link_failed, has_sent_password, has_sought_agent;
	struct ssh_counter_struct traffic; /* since the last answer to a credential */

	struct ssh_agent *agent; /* may be NULL */
	struct public_keys certificates;
	struct strlist offered;	    /* keys, as text */
	struct strlist locked_keys; /* need a passphrase that we do not have */
};

/* Those of @methods that can be tried at this point. */
int login_methods(struct login_attempt *attempt, int methods);

/* Whether @result lets us in. Otherwise it is noted, for @what and @which. */
bool login_accepted(struct login_attempt *attempt, int result, const char *what, const char *which);

/* A secret from the variable that the config names, or for the board itself from @ours. */
const char *login_secret(struct login_attempt *attempt, const char *named, const char *ours);

/* The steps of auth_keys.c. Each returns whether we are in. */
void login_prepare_keys(struct login_attempt *attempt);
bool login_try_configured_key(struct login_attempt *attempt);
bool login_try_identity_files(struct login_attempt *attempt);
bool login_try_agent(struct login_attempt *attempt);
bool login_ask_passphrases(struct login_attempt *attempt);
