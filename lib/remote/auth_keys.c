/* Logging in with a key, from a file or an agent: first with its certificates, then plain. */
#include "remote/login_attempt.h"

#include "base/path.h"
#include "base/text.h"
#include "remote/algorithms.h"
#include "remote/prompt.h"

#include <errno.h>
#include <sys/stat.h>

/* libssh calls this only for an encrypted key, which is how we tell one from a wrong file. */
static int note_locked(const char *prompt, char *buffer, size_t length, int echo, int verify,
		       void *locked)
{
	(void)prompt, (void)buffer, (void)length, (void)echo, (void)verify;
	*(bool *)locked = true;
	return -1;
}

static ssh_key load_key(const char *path, const char *passphrase, bool *locked)
{
	ssh_key key = NULL;
	ssh_pki_import_privkey_file(path, passphrase, note_locked, locked, &key);
	return key;
}

/* A key takes one certificate for good. ssh_key_dup() came with libssh 0.10. */
static ssh_key copy_key(ssh_key private)
{
#if LIBSSH_VERSION_INT >= SSH_VERSION_INT(0, 10, 0)
	return ssh_key_dup(private);
#else
	char *text = NULL;
	ssh_key copy = NULL;
	if (ssh_pki_export_privkey_base64(private, NULL, NULL, NULL, &text))
		return NULL;
	ssh_pki_import_privkey_base64(text, NULL, NULL, NULL, &copy);
	explicit_bzero(text, strlen(text));
	ssh_string_free_char(text);
	return copy;
#endif
}

static int sign_in(struct login_attempt *attempt, const struct public_key *shown, ssh_key private)
{
	if (!private)
		return agent_log_in(attempt->agent, shown);
	if (!public_key_is_certificate(shown))
		return ssh_userauth_publickey(attempt->session, NULL, private);

	AUTO_FREE char *line = public_key_line(wire_of(&shown->whole));
	char *base64 = line;
	enum ssh_keytypes_e type = ssh_key_type_from_name(strsep(&base64, " "));
	ssh_key certificate = NULL, certified = copy_key(private);
	int result = SSH_AUTH_DENIED;
	if (!ssh_pki_import_cert_base64(base64, type, &certificate) &&
	    !ssh_pki_copy_cert_to_privkey(certificate, certified))
		result = ssh_userauth_publickey(attempt->session, NULL, certified);
	ssh_key_free(certificate);
	ssh_key_free(certified);
	return result;
}

/* Some servers announce SHA-2, yet refuse it. */
static int sign_in_with_sha1(struct login_attempt *attempt, const struct public_key *shown,
			     ssh_key private)
{
	STRLIST(names);
	error_destroy(algorithms_choose(attempt->hop, OPTION_USER_KEY_ALGORITHMS, &names));
	AUTO_FREE char *usual = strlist_join(&names, ",");
	ssh_options_set(attempt->session, SSH_OPTIONS_PUBLICKEY_ACCEPTED_TYPES,
			"ssh-rsa,ssh-rsa" CERTIFICATE_SUFFIX);
	int result = sign_in(attempt, shown, private);
	ssh_options_set(attempt->session, SSH_OPTIONS_PUBLICKEY_ACCEPTED_TYPES, usual);
	return result;
}

/* Without a @private key, the agent signs. Nothing is offered twice: a server counts the tries. */
static bool offer(struct login_attempt *attempt, const struct public_key *shown, ssh_key private,
		  const char *name)
{
	const struct hop *hop = attempt->hop;
	AUTO_FREE char *line = public_key_line(wire_of(&shown->whole));
	if (!login_methods(attempt, SSH_AUTH_METHOD_PUBLICKEY) ||
	    strlist_has(&attempt->offered, line))
		return false;
	strlist_add(&attempt->offered, line);
	int bits = (int)public_key_rsa_bits(shown);
	if (bits && bits < option_number(&hop->options, OPTION_REQUIRED_RSA_SIZE, 0)) {
		strlist_addf(&attempt->tried, "the key %s is too short for %s", name,
			     option_place(&hop->options, OPTION_REQUIRED_RSA_SIZE));
		return false;
	}
	int result = sign_in(attempt, shown, private);
	if (result == SSH_AUTH_DENIED && bits && hop->login->allow_sha1)
		result = sign_in_with_sha1(attempt, shown, private);
	return login_accepted(attempt, result,
			      public_key_is_certificate(shown) ? "a certificate for " : "the key ",
			      name);
}

static bool offer_with_certificates(struct login_attempt *attempt, const struct public_key *key,
				    ssh_key private, const char *name)
{
	for (size_t i = 0; i < attempt->certificates.count; i++) {
		const struct public_key *certificate = &attempt->certificates.items[i];
		if (public_key_is(certificate, wire_of(&key->plain)) &&
		    offer(attempt, certificate, private, name))
			return true;
	}
	return offer(attempt, key, private, name);
}

/* Takes @private. */
static bool offer_private(struct login_attempt *attempt, ssh_key private, const char *path)
{
	PUBLIC_KEY(key);
	bool in = public_key_from_libssh(private, &key) &&
		  offer_with_certificates(attempt, &key, private, path);
	ssh_key_free(private);
	return in;
}

static bool add_certificate(struct login_attempt *attempt, const char *path)
{
	PUBLIC_KEY(key);
	bool found = public_key_read(path, &key) && public_key_is_certificate(&key);
	if (found)
		public_keys_add(&attempt->certificates, &key);
	return found;
}

/* An identity may be a certificate itself. The one beside it counts unless others are named. */
static void add_certificates_of(struct login_attempt *attempt, const char *identity)
{
	AUTO_FREE char *beside = xasprintf("%s-cert.pub", identity);
	if (text_ends_with(identity, ".pub"))
		add_certificate(attempt, identity);
	if (!attempt->hop->certificate_files.count)
		add_certificate(attempt, beside);
}

void login_prepare_keys(struct login_attempt *attempt)
{
	const struct hop *hop = attempt->hop;
	for (size_t i = 0; i < hop->certificate_files.count; i++)
		if (!add_certificate(attempt, hop->certificate_files.items[i]))
			strlist_addf(&attempt->tried, "the CertificateFile %s holds no certificate",
				     hop->certificate_files.items[i]);
	if (hop->login->key_file)
		add_certificates_of(attempt, hop->login->key_file);
	for (size_t i = 0; i < hop->identity_files.count; i++)
		add_certificates_of(attempt, hop->identity_files.items[i]);
}

/* Only once it is needed: an agent may be slow, or ask to be unlocked. */
static struct ssh_agent *agent_of(struct login_attempt *attempt)
{
	const char *path = attempt->hop->agent_socket;
	if (path && !attempt->has_sought_agent) {
		AUTO(error) *err = agent_connect(path, attempt->session, &attempt->agent);
		if (err)
			strlist_add(&attempt->tried, err->message);
	}
	attempt->has_sought_agent = true;
	return attempt->agent;
}

static bool is_exposed(const char *path)
{
	struct stat status;
	return !stat(path, &status) && status.st_uid == getuid() && status.st_mode & 077;
}

/* NULL, and then *@why, if the file does not give one without a question. */
static ssh_key open_key_file(struct login_attempt *attempt, const char *path, bool *locked,
			     const char **why)
{
	if (access(path, R_OK)) {
		*why = errno == ENOENT ? "does not exist" : "cannot be read";
		return NULL;
	}
	ssh_key key = load_key(path, NULL, locked);
	if ((key || *locked) && path != attempt->hop->login->key_file && is_exposed(path)) {
		ssh_key_free(key);
		*locked = false;
		*why = "is open to other users, so ssh passes over it too (chmod 600 mends that)";
		return NULL;
	}
	*why = "is not a private key that boardprof can use, and no agent holds it";
	if (!*locked)
		return key;
	const char *passphrase = text_or(
		attempt->hop->typed_passphrase,
		login_secret(attempt, attempt->hop->login->passphrase_env, "BOARDPROF_PASSPHRASE"));
	*why = passphrase ? "was not unlocked by the passphrase"
			  : "needs a passphrase (use ssh-agent, or set BOARDPROF_PASSPHRASE)";
	return passphrase ? load_key(path, passphrase, locked) : NULL;
}

static bool try_key_file(struct login_attempt *attempt, const char *path)
{
	if (!login_methods(attempt, SSH_AUTH_METHOD_PUBLICKEY))
		return false;
	bool locked = false;
	const char *why;
	ssh_key private = open_key_file(attempt, path, &locked, &why);
	if (private)
		return offer_private(attempt, private, path);

	PUBLIC_KEY(key);
	AUTO_FREE char *beside = xasprintf("%s.pub", path);
	if ((public_key_read(path, &key) || public_key_read(beside, &key)) &&
	    agent_find_signer(agent_of(attempt), &key))
		return offer_with_certificates(attempt, &key, NULL, path);
	if (locked)
		strlist_add(&attempt->locked_keys, path);
	strlist_addf(&attempt->tried, "the key %s %s", path, why);
	return false;
}

bool login_try_configured_key(struct login_attempt *attempt)
{
	const char *path = attempt->hop->login->key_file;
	return path && try_key_file(attempt, path);
}

bool login_try_identity_files(struct login_attempt *attempt)
{
	const struct strlist *files = &attempt->hop->identity_files;
	for (size_t i = 0; i < files->count; i++)
		if (attempt->allowed_methods & SSH_AUTH_METHOD_PUBLICKEY &&
		    try_key_file(attempt, files->items[i]))
			return true;
	return false;
}

static bool is_named(const struct login_attempt *attempt, const struct public_key *key)
{
	for (size_t i = 0; i < attempt->certificates.count; i++)
		if (wire_equals(wire_of(&attempt->certificates.items[i].whole),
				wire_of(&key->whole)))
			return true;
	return false;
}

bool login_try_agent(struct login_attempt *attempt)
{
	bool only_named = option_is_on(&attempt->hop->options, OPTION_IDENTITIES_ONLY);
	if (!login_methods(attempt, attempt->allowed_methods & SSH_AUTH_METHOD_PUBLICKEY) ||
	    !agent_of(attempt))
		return false;
	const struct public_keys *keys = agent_keys(attempt->agent);
	for (size_t i = 0; i < keys->count; i++) {
		const struct public_key *key = &keys->items[i];
		AUTO_FREE char *name = xasprintf("number %zu of ssh-agent", i + 1);
		if ((!only_named || is_named(attempt, key)) &&
		    offer_with_certificates(attempt, key, NULL, name))
			return true;
	}
	return false;
}

bool login_ask_passphrases(struct login_attempt *attempt)
{
	struct hop *hop = attempt->hop;
	for (size_t i = 0; i < attempt->locked_keys.count && hop_may_ask(hop) &&
			   login_methods(attempt, SSH_AUTH_METHOD_PUBLICKEY);
	     i++) {
		const char *path = attempt->locked_keys.items[i];
		ssh_key key = NULL;
		for (int try = 0; try < PROMPT_TRIES && !key; try++) {
			secret_free(hop->typed_passphrase);
			hop->typed_passphrase = prompt_ask(false, "Passphrase for %s: ", path);
			if (text_is_empty(hop->typed_passphrase))
				break;
			key = load_key(path, hop->typed_passphrase, &(bool){ false });
		}
		if (key && offer_private(attempt, key, path))
			return true;
	}
	return false;
}
