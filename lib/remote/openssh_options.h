/*
 * The options of ssh_config(5) that say where a host is, how it is known, and how we prove who we
 * are. Each keeps the place of its line, so that whatever refuses a login can name it.
 */
#pragma once

#include "base/error.h"
#include "base/strlist.h"

enum ssh_keyword {
	OPTION_HOST_NAME,
	OPTION_PORT,
	OPTION_USER,
	OPTION_TAG,
	OPTION_IGNORE_UNKNOWN,
	OPTION_PROXY_JUMP,
	OPTION_PROXY_COMMAND,
	OPTION_PROXY_USE_FDPASS,
	OPTION_CANONICALIZE,
	OPTION_CANONICAL_DOMAINS,
	OPTION_CANONICAL_MAX_DOTS,
	OPTION_CANONICAL_CNAMES,

	OPTION_STRICT_CHECKING,
	OPTION_HOST_KEY_ALIAS,
	OPTION_USER_KNOWN_HOSTS,
	OPTION_GLOBAL_KNOWN_HOSTS,
	OPTION_KNOWN_HOSTS_COMMAND,
	OPTION_HASH_KNOWN_HOSTS,
	OPTION_REVOKED_HOST_KEYS,
	OPTION_CHECK_HOST_IP,
	OPTION_TRUST_LOCALHOST,
	OPTION_VERIFY_BY_DNS,
	OPTION_GSSAPI_KEY_EXCHANGE,
	OPTION_REQUIRED_RSA_SIZE,

	OPTION_KEX_ALGORITHMS,
	OPTION_CIPHERS,
	OPTION_MACS,
	OPTION_HOST_KEY_ALGORITHMS,
	OPTION_USER_KEY_ALGORITHMS,
	OPTION_CA_ALGORITHMS,

	OPTION_IDENTITY_FILE,
	OPTION_CERTIFICATE_FILE,
	OPTION_IDENTITIES_ONLY,
	OPTION_IDENTITY_AGENT,
	OPTION_PREFERRED_METHODS,
	OPTION_PUBKEY_LOGIN,
	OPTION_PASSWORD_LOGIN,
	OPTION_INTERACTIVE_LOGIN,
	OPTION_GSSAPI_LOGIN,
	OPTION_HOSTBASED_LOGIN,
	OPTION_PKCS11_PROVIDER,
	OPTION_BATCH_MODE,
	OPTION_PASSWORD_PROMPTS,
	OPTION_COUNT,
};

struct ssh_options {
	/* No words: it is not set. Choices are in lower case, and true and false are yes and no. */
	struct strlist words[OPTION_COUNT];
	struct strlist places[OPTION_COUNT]; /* for each word, "FILE:LINE: Keyword" */
};

void ssh_options_deinit(struct ssh_options *options);

/*
 * Takes a line, of which @rest follows the keyword. The first value for an option wins. Keywords
 * that mean nothing to us are passed over, unless they look like a misspelt one of ours.
 */
MUST_CHECK struct error *ssh_options_take(struct ssh_options *options, const char *keyword,
					  const char *rest, const char *place);

/* Whether such a line could still change the options. */
bool ssh_options_want(const struct ssh_options *options, const char *keyword);

/* Splits at blanks, as ssh does: with quotes and backslashes, and up to a comment. */
void ssh_options_split(const char *text, struct strlist *words);

/* These two give NULL for an option that is not set. */
const char *option_text(const struct ssh_options *options, enum ssh_keyword keyword);
const char *option_place(const struct ssh_options *options, enum ssh_keyword keyword);

bool option_is(const struct ssh_options *options, enum ssh_keyword keyword, const char *value);

/* Set, and to neither "no" nor "none". */
bool option_is_on(const struct ssh_options *options, enum ssh_keyword keyword);

int option_number(const struct ssh_options *options, enum ssh_keyword keyword, int by_default);
