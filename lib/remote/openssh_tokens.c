#include "remote/openssh_tokens.h"

#include "base/path.h"
#include "base/text.h"
#include "remote/payload.h"

#include <openssl/sha.h>
#include <pwd.h>

const char *local_user_name(void)
{
	static _Thread_local char room[4096];
	struct passwd entry, *found = NULL;
	getpwuid_r(getuid(), &entry, room, sizeof(room), &found);
	return found ? found->pw_name : text_or(getenv("USER"), "root");
}

static char *connection_hash(const struct ssh_tokens *tokens, const char *local_host)
{
	AUTO_FREE char *text = xasprintf("%s%s%d%s%s", local_host, tokens->host, tokens->port,
					 tokens->user, text_or(tokens->jump, ""));
	unsigned char hash[SHA_DIGEST_LENGTH];
	char hex[65];
	digest_to_hex(SHA1((unsigned char *)text, strlen(text), hash), sizeof(hash), hex);
	return xstrdup(hex);
}

/* NULL if there is no such token here. */
static char *value_of(const struct ssh_tokens *tokens, char letter)
{
	char local_host[256] = "";
	gethostname(local_host, sizeof(local_host) - 1);
	switch (letter) {
	case 'C':
		return connection_hash(tokens, local_host);
	case 'd':
		return path_expand_home("~");
	case 'i':
		return xasprintf("%u", getuid());
	case 'L':
		return xstrndup(local_host, strcspn(local_host, "."));
	case 'p':
		return xasprintf("%d", tokens->port);
	case 'u':
		return xstrdup(local_user_name());
	default:
		break;
	}
	const char *const texts[128] = {
		['%'] = "%",
		['f'] = tokens->fingerprint,
		['H'] = tokens->sought_host,
		['h'] = tokens->host,
		['I'] = tokens->reason,
		['j'] = text_or(tokens->jump, ""),
		['K'] = tokens->key_base64,
		['k'] = text_or(tokens->key_alias, tokens->typed_host),
		['l'] = local_host,
		['n'] = tokens->typed_host,
		['r'] = tokens->user,
		['t'] = tokens->key_type,
	};
	const char *text = (unsigned char)letter < 128 ? texts[(unsigned char)letter] : NULL;
	return text ? xstrdup(text) : NULL;
}

static struct error *add_token(const struct ssh_tokens *tokens, char letter, enum token_use use,
			       struct strbuf *out)
{
	AUTO_FREE char *value = value_of(tokens, letter);
	if (!value)
		return error_new("there is no token %%%.1s; write %%%% for a percent sign",
				 &letter);
	if (use == TOKENS_IN_COMMAND && strchr("hknr", letter) &&
	    strpbrk(value, "'\"`$;&|<>(){}\n"))
		return error_new("\"%s\" cannot be passed to a shell as %%%c", value, letter);
	strbuf_adds(out, value);
	return NULL;
}

/* Leaves *@at on the closing brace. */
static struct error *add_variable(const char **at, struct strbuf *out)
{
	const char *start = *at + strlen("${"), *end = strchr(start, '}');
	if (!end)
		return error_new("a \"${\" is not closed");
	AUTO_FREE char *name = xstrndup(start, end - start);
	const char *value = getenv(name);
	if (!value)
		return error_new("$%s is not set", name);
	strbuf_adds(out, value);
	*at = end;
	return NULL;
}

struct error *ssh_tokens_expand(const struct ssh_tokens *tokens, const char *text,
				enum token_use use, struct strbuf *out)
{
	AUTO_FREE char *whole = use == TOKENS_IN_PATH ? path_expand_home(text) : xstrdup(text);
	for (const char *at = whole; *at; at++) {
		if (*at == '%')
			TRY(add_token(tokens, *++at, use, out));
		else if (use == TOKENS_IN_PATH && text_after(at, "${"))
			TRY(add_variable(&at, out));
		else
			strbuf_addc(out, *at);
	}
	return NULL;
}
