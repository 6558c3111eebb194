#include "remote/algorithms.h"

#include "base/text.h"
#include "remote/patterns.h"
#include "remote/public_key.h"

#define SIGNATURES(suffix)                                                                         \
	"ssh-ed25519" suffix ",ecdsa-sha2-nistp256" suffix ",ecdsa-sha2-nistp384" suffix           \
	",ecdsa-sha2-nistp521" suffix ",rsa-sha2-512" suffix ",rsa-sha2-256" suffix
#define SECURITY_KEYS(suffix) "sk-ssh-ed25519" suffix ",sk-ecdsa-sha2-nistp256" suffix
#define KEYS SIGNATURES(CERTIFICATE_SUFFIX) "," SIGNATURES("")
#define OLD_KEYS "ssh-rsa" CERTIFICATE_SUFFIX ",ssh-rsa"

/* libssh drops the names that its version does not know. */
static const struct {
	const char *usual, *old;
} sets[OPTION_COUNT] = {
	[OPTION_KEX_ALGORITHMS] = {
		"curve25519-sha256,curve25519-sha256@libssh.org,ecdh-sha2-nistp256,"
		"ecdh-sha2-nistp384,ecdh-sha2-nistp521,diffie-hellman-group14-sha256,"
		"diffie-hellman-group16-sha512,diffie-hellman-group18-sha512,"
		"diffie-hellman-group-exchange-sha256,mlkem768x25519-sha256,"
		"sntrup761x25519-sha512,sntrup761x25519-sha512@openssh.com",
		"diffie-hellman-group14-sha1,diffie-hellman-group-exchange-sha1,"
		"diffie-hellman-group1-sha1",
	},
	/* AES-GCM is the fastest wherever there are AES instructions; Dropbear has only the others. */
	[OPTION_CIPHERS] = {
		"aes128-gcm@openssh.com,aes256-gcm@openssh.com,chacha20-poly1305@openssh.com,"
		"aes128-ctr,aes192-ctr,aes256-ctr",
		"aes128-cbc,aes192-cbc,aes256-cbc",
	},
	[OPTION_MACS] = {
		"hmac-sha2-256-etm@openssh.com,hmac-sha2-512-etm@openssh.com,hmac-sha2-256,"
		"hmac-sha2-512",
		"hmac-sha1-etm@openssh.com,hmac-sha1",
	},
	[OPTION_HOST_KEY_ALGORITHMS] = { KEYS, OLD_KEYS },
	[OPTION_USER_KEY_ALGORITHMS] = {
		KEYS "," SECURITY_KEYS(CERTIFICATE_SUFFIX) "," SECURITY_KEYS("@openssh.com"),
		OLD_KEYS,
	},
	[OPTION_CA_ALGORITHMS] = { SIGNATURES(""), "ssh-rsa" },
};

/* Adds those of @candidates that match @wanted, in its order, and do not match @unwanted. */
static void add_matching(struct strlist *names, const char *candidates, const char *wanted,
			 const char *unwanted)
{
	STRLIST(all);
	STRLIST(patterns);
	strlist_split(&all, candidates, ",");
	strlist_split(&patterns, wanted, ",");
	for (size_t i = 0; i < patterns.count; i++) {
		for (char **name = all.items; *name; name++)
			if (pattern_list_matches(patterns.items[i], *name) &&
			    !pattern_list_matches(unwanted, *name) && !strlist_has(names, *name))
				strlist_add(names, *name);
	}
}

struct error *algorithms_choose(const struct hop *hop, enum ssh_keyword keyword,
				struct strlist *names)
{
	const char *line = text_or(option_text(&hop->options, keyword), "+");
	const char *usual = sets[keyword].usual;
	AUTO_FREE char *all = xasprintf("%s,%s", usual, sets[keyword].old);
	if (*line == '+' || *line == '-')
		add_matching(names, usual, "*", *line == '-' ? line + 1 : "");
	if (*line != '-')
		add_matching(names, all, line + (*line == '+' || *line == '^'), "");
	if (*line == '^')
		add_matching(names, usual, "*", "");
	if (hop->login->allow_sha1)
		add_matching(names, sets[keyword].old, "*", "");
	if (names->count)
		return NULL;
	return error_new("%s: this leaves none of the algorithms that boardprof has (%s)",
			 option_place(&hop->options, keyword), usual);
}

struct error *algorithms_explain(const struct hop *hop, struct error *err)
{
	for (int keyword = OPTION_KEX_ALGORITHMS; keyword <= OPTION_HOST_KEY_ALGORITHMS; keyword++)
		if (option_place(&hop->options, keyword))
			err = error_append(err, ". See also %s",
					   option_place(&hop->options, keyword));
	return err;
}
