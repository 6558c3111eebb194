/* What %h and its like stand for in an OpenSSH configuration: TOKENS in ssh_config(5). */
#pragma once

#include "base/error.h"
#include "base/strbuf.h"

struct ssh_tokens {
	const char *typed_host; /* %n */
	const char *host, *user;
	int port;
	const char *key_alias, *jump; /* may be NULL */
	/* For a KnownHostsCommand only: %H, %I, %f, %t and %K. */
	const char *sought_host, *reason, *fingerprint, *key_type, *key_base64;
};

enum token_use {
	TOKENS_IN_TEXT,
	TOKENS_IN_PATH,	   /* also ~ and ${VARIABLE} */
	TOKENS_IN_COMMAND, /* a name that a shell would act on is refused */
};

/* Adds @text to @out. A token or a variable that has no value is an error. */
MUST_CHECK struct error *ssh_tokens_expand(const struct ssh_tokens *tokens, const char *text,
					   enum token_use use, struct strbuf *out);

const char *local_user_name(void);
