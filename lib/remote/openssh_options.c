#include "remote/openssh_options.h"

#include "base/text.h"
#include "remote/patterns.h"

#include <ctype.h>

#define BLANKS " \t\r"
#define YES_NO "yes,no"
/* Shorter keywords lie too near to others that ssh has. */
#define LEAST_MISSPELT_LENGTH 12

enum option_form {
	FORM_WORD,
	FORM_NUMBER,
	FORM_WORDS,
	FORM_COMMAND,  /* the rest of the line, as it is */
	FORM_REPEATED, /* each line adds a word */
};

static const struct option_syntax {
	const char *name;
	enum option_form form;
	const char *choices, *old_name;
} syntaxes[OPTION_COUNT] = {
	[OPTION_HOST_NAME] = { "HostName" },
	[OPTION_PORT] = { "Port", FORM_NUMBER },
	[OPTION_USER] = { "User" },
	[OPTION_TAG] = { "Tag" },
	[OPTION_IGNORE_UNKNOWN] = { "IgnoreUnknown" },
	[OPTION_PROXY_JUMP] = { "ProxyJump" },
	[OPTION_PROXY_COMMAND] = { "ProxyCommand", FORM_COMMAND },
	[OPTION_PROXY_USE_FDPASS] = { "ProxyUseFdpass", .choices = YES_NO },
	[OPTION_CANONICALIZE] = { "CanonicalizeHostname", .choices = YES_NO ",always" },
	[OPTION_CANONICAL_DOMAINS] = { "CanonicalDomains", FORM_WORDS },
	[OPTION_CANONICAL_MAX_DOTS] = { "CanonicalizeMaxDots", FORM_NUMBER },
	[OPTION_CANONICAL_CNAMES] = { "CanonicalizePermittedCNAMEs", FORM_WORDS },
	[OPTION_STRICT_CHECKING] = { "StrictHostKeyChecking",
				     .choices = YES_NO ",off,ask,accept-new" },
	[OPTION_HOST_KEY_ALIAS] = { "HostKeyAlias" },
	[OPTION_USER_KNOWN_HOSTS] = { "UserKnownHostsFile", FORM_WORDS },
	[OPTION_GLOBAL_KNOWN_HOSTS] = { "GlobalKnownHostsFile", FORM_WORDS },
	[OPTION_KNOWN_HOSTS_COMMAND] = { "KnownHostsCommand", FORM_WORDS },
	[OPTION_HASH_KNOWN_HOSTS] = { "HashKnownHosts", .choices = YES_NO },
	[OPTION_REVOKED_HOST_KEYS] = { "RevokedHostKeys" },
	[OPTION_CHECK_HOST_IP] = { "CheckHostIP", .choices = YES_NO },
	[OPTION_TRUST_LOCALHOST] = { "NoHostAuthenticationForLocalhost", .choices = YES_NO },
	[OPTION_VERIFY_BY_DNS] = { "VerifyHostKeyDNS", .choices = YES_NO ",ask" },
	[OPTION_GSSAPI_KEY_EXCHANGE] = { "GSSAPIKeyExchange", .choices = YES_NO },
	[OPTION_REQUIRED_RSA_SIZE] = { "RequiredRSASize", FORM_NUMBER, .old_name = "RSAMinSize" },
	[OPTION_KEX_ALGORITHMS] = { "KexAlgorithms" },
	[OPTION_CIPHERS] = { "Ciphers" },
	[OPTION_MACS] = { "MACs" },
	[OPTION_HOST_KEY_ALGORITHMS] = { "HostKeyAlgorithms" },
	[OPTION_USER_KEY_ALGORITHMS] = { "PubkeyAcceptedAlgorithms",
					 .old_name = "PubkeyAcceptedKeyTypes" },
	[OPTION_CA_ALGORITHMS] = { "CASignatureAlgorithms" },
	[OPTION_IDENTITY_FILE] = { "IdentityFile", FORM_REPEATED, .old_name = "IdentityFile2" },
	[OPTION_CERTIFICATE_FILE] = { "CertificateFile", FORM_REPEATED },
	[OPTION_IDENTITIES_ONLY] = { "IdentitiesOnly", .choices = YES_NO },
	[OPTION_IDENTITY_AGENT] = { "IdentityAgent" },
	[OPTION_PREFERRED_METHODS] = { "PreferredAuthentications" },
	[OPTION_PUBKEY_LOGIN] = { "PubkeyAuthentication", .choices = YES_NO ",unbound,host-bound" },
	[OPTION_PASSWORD_LOGIN] = { "PasswordAuthentication", .choices = YES_NO },
	[OPTION_INTERACTIVE_LOGIN] = { "KbdInteractiveAuthentication", .choices = YES_NO,
				       .old_name = "ChallengeResponseAuthentication" },
	[OPTION_GSSAPI_LOGIN] = { "GSSAPIAuthentication", .choices = YES_NO },
	[OPTION_HOSTBASED_LOGIN] = { "HostbasedAuthentication", .choices = YES_NO },
	[OPTION_PKCS11_PROVIDER] = { "PKCS11Provider", .old_name = "SmartcardDevice" },
	[OPTION_BATCH_MODE] = { "BatchMode", .choices = YES_NO },
	[OPTION_PASSWORD_PROMPTS] = { "NumberOfPasswordPrompts", FORM_NUMBER },
};

void ssh_options_deinit(struct ssh_options *options)
{
	for (int i = 0; i < OPTION_COUNT; i++) {
		strlist_deinit(&options->words[i]);
		strlist_deinit(&options->places[i]);
	}
}

const char *option_text(const struct ssh_options *options, enum ssh_keyword keyword)
{
	return options->words[keyword].count ? options->words[keyword].items[0] : NULL;
}

const char *option_place(const struct ssh_options *options, enum ssh_keyword keyword)
{
	return options->places[keyword].count ? options->places[keyword].items[0] : NULL;
}

bool option_is(const struct ssh_options *options, enum ssh_keyword keyword, const char *value)
{
	return !strcasecmp(text_or(option_text(options, keyword), ""), value);
}

bool option_is_on(const struct ssh_options *options, enum ssh_keyword keyword)
{
	return option_text(options, keyword) && !option_is(options, keyword, "no") &&
	       !option_is(options, keyword, "none");
}

int option_number(const struct ssh_options *options, enum ssh_keyword keyword, int by_default)
{
	int64_t number;
	return text_to_int(text_or(option_text(options, keyword), ""), &number) ? (int)number
										: by_default;
}

void ssh_options_split(const char *text, struct strlist *words)
{
	while (*(text += strspn(text, BLANKS)) && *text != '#') {
		STRBUF(word);
		for (char quote = 0; *text && (quote || !strchr(BLANKS, *text)); text++) {
			if (*text == '\\' && text[1] && strchr(quote ? "'\"\\" : "'\"\\ ", text[1]))
				strbuf_addc(&word, *++text);
			else if (quote ? *text == quote : *text == '"' || *text == '\'')
				quote = quote ? 0 : *text;
			else
				strbuf_addc(&word, *text);
		}
		strlist_add(words, strbuf_text(&word));
	}
}

/* OPTION_COUNT if it is none of ours. */
static enum ssh_keyword find(const char *name)
{
	enum ssh_keyword keyword = 0;
	while (keyword < OPTION_COUNT && strcasecmp(name, syntaxes[keyword].name) &&
	       strcasecmp(name, text_or(syntaxes[keyword].old_name, syntaxes[keyword].name)))
		keyword++;
	return keyword;
}

bool ssh_options_want(const struct ssh_options *options, const char *name)
{
	enum ssh_keyword keyword = find(name);
	if (keyword == OPTION_PROXY_JUMP || keyword == OPTION_PROXY_COMMAND)
		return !option_text(options, OPTION_PROXY_JUMP) &&
		       !option_text(options, OPTION_PROXY_COMMAND);
	return keyword < OPTION_COUNT &&
	       (syntaxes[keyword].form == FORM_REPEATED || !option_text(options, keyword));
}

/* ssh refuses all keywords that it does not know, but it may be newer than we are. */
static struct error *refuse_misspelt(const struct ssh_options *options, const char *name)
{
	const char *ignored = text_or(option_text(options, OPTION_IGNORE_UNKNOWN), "");
	if (strlen(name) < LEAST_MISSPELT_LENGTH || text_ends_with(name, "File2") ||
	    pattern_list_matches(ignored, name))
		return NULL;
	struct suggestion suggestion = { name };
	for (int i = 0; i < OPTION_COUNT; i++)
		suggestion_offer(&suggestion, syntaxes[i].name);
	if (!suggestion.best || suggestion.distance > 2)
		return NULL;
	return error_new("there is no such option; did you mean %s?", suggestion.best);
}

static struct error *check_value(enum ssh_keyword keyword, char **value)
{
	const struct option_syntax *syntax = &syntaxes[keyword];
	int64_t number = -1;
	if (syntax->form == FORM_NUMBER &&
	    (!text_to_int(*value, &number) || number < (keyword == OPTION_PORT) || number > 65535))
		return error_new("expected a %s, found \"%s\"",
				 keyword == OPTION_PORT ? "port" : "number", *value);
	if (!syntax->choices)
		return NULL;
	for (char *at = *value; *at; at++)
		*at = tolower((unsigned char)*at);
	if (!strcmp(*value, "true") || !strcmp(*value, "false")) {
		char *plain = xstrdup(**value == 't' ? "yes" : "no");
		free(*value);
		*value = plain;
	}
	if (!pattern_list_matches(syntax->choices, *value))
		return error_new("expected one of %s, found \"%s\"", syntax->choices, *value);
	return NULL;
}

struct error *ssh_options_take(struct ssh_options *options, const char *name, const char *rest,
			       const char *place)
{
	enum ssh_keyword keyword = find(name);
	if (keyword == OPTION_COUNT)
		return refuse_misspelt(options, name);
	if (!ssh_options_want(options, name))
		return NULL;

	enum option_form form = syntaxes[keyword].form;
	STRLIST(words);
	if (form == FORM_COMMAND)
		strlist_add(&words, rest);
	else
		ssh_options_split(rest, &words);
	if (!words.count || !*words.items[0])
		return error_new("expected a value");
	if (words.count > 1 && form != FORM_WORDS)
		return error_new("expected one value, found %zu", words.count);
	TRY(check_value(keyword, &words.items[0]));
	if (form == FORM_REPEATED && strlist_has(&options->words[keyword], words.items[0]))
		return NULL;
	strlist_add_all(&options->words[keyword], &words);
	for (size_t i = 0; i < words.count; i++)
		strlist_add(&options->places[keyword], place);
	return NULL;
}
