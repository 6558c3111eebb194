#include "remote/host_keys.h"

#include "base/log.h"
#include "base/shell.h"
#include "base/text.h"
#include "remote/algorithms.h"
#include "remote/certificate.h"
#include "remote/command.h"
#include "remote/known_hosts.h"
#include "remote/prompt.h"
#include "remote/revoked_keys.h"

#include <netdb.h>

enum host_key_policy {
	POLICY_UNSTATED, /* like the next, but a certificate that fails is not made up for */
	POLICY_ACCEPT_NEW,
	POLICY_ASK,
	POLICY_STRICT,
	POLICY_WARN, /* ssh's "no" */
	POLICY_OFF,  /* ours, under which nothing is looked at */
};

static enum host_key_policy policy_of(const struct hop *hop)
{
	const char *ours = hop->login->host_key_policy;
	const char *word = text_or(ours, option_text(&hop->options, OPTION_STRICT_CHECKING));
	if (!word)
		return POLICY_UNSTATED;
	if (!strcmp(word, "accept-new"))
		return POLICY_ACCEPT_NEW;
	if (!strcmp(word, "ask"))
		return POLICY_ASK;
	if (!strcmp(word, "strict") || !strcmp(word, "yes"))
		return POLICY_STRICT;
	return ours ? POLICY_OFF : POLICY_WARN;
}

/* @key is NULL before the server has shown one. */
static struct error *run_known_hosts_command(const struct hop *hop, const char *reason,
					     const struct public_key *key,
					     struct known_hosts *known)
{
	AUTO_FREE char *print = key ? public_key_fingerprint(key) : xstrdup("NONE");
	AUTO_FREE char *type = key ? public_key_line(wire_of(&key->whole)) : xstrdup("NONE NONE");
	char *base64 = type;
	struct ssh_tokens tokens = hop->address;
	tokens.sought_host = known->name;
	tokens.reason = reason;
	tokens.fingerprint = print;
	tokens.key_type = strsep(&base64, " ");
	tokens.key_base64 = base64;

	STRBUF(script);
	strbuf_adds(&script, "exec");
	for (char **word = hop->options.words[OPTION_KNOWN_HOSTS_COMMAND].items; *word; word++) {
		STRBUF(value);
		TRY(ssh_tokens_expand(&tokens, *word, TOKENS_IN_PATH, &value));
		strbuf_addc(&script, ' ');
		shell_add_word(&script, strbuf_text(&value));
	}
	AUTO(board) *here = board_create_local();
	STRBUF(lines);
	TRY(board_run(here, script.data, &lines));
	strbuf_addc(&lines, '\n');
	FILE *stream = fmemopen(lines.data, lines.length, "r");
	if (!stream)
		return error_errno("cannot read its output");
	known_hosts_read_stream(known, stream, NULL);
	fclose(stream);
	return NULL;
}

/* @reason is the command's %I. Lines that come from the command have no file. */
static struct error *look_up(const struct hop *hop, const char *reason,
			     const struct public_key *key, struct known_hosts *known)
{
	for (size_t i = 0; i < hop->known_hosts_files.count; i++)
		known_hosts_read(known, hop->known_hosts_files.items[i]);
	if (!option_is_on(&hop->options, OPTION_KNOWN_HOSTS_COMMAND))
		return NULL;
	return error_prefix(run_known_hosts_command(hop, reason, key, known), "%s",
			    option_place(&hop->options, OPTION_KNOWN_HOSTS_COMMAND));
}

static bool signs_with(const char *algorithm, const char *key_type)
{
	return text_after(text_after(algorithm, "rsa-sha2-") ? "ssh-rsa" : algorithm, key_type);
}

static bool can_vouch_for(const struct known_hosts *known, const char *algorithm)
{
	for (size_t i = 0; i < known->count; i++) {
		const struct known_key *entry = &known->keys[i];
		if (entry->kind == KNOWN_AS_HOST && signs_with(algorithm, entry->key.type))
			return true;
	}
	return text_ends_with(algorithm, CERTIFICATE_SUFFIX) &&
	       known_hosts_find(known, KNOWN_AS_AUTHORITY, NULL);
}

static bool has_marked_line(const struct known_hosts *known)
{
	return known_hosts_find(known, KNOWN_AS_AUTHORITY, NULL) ||
	       known_hosts_find(known, KNOWN_AS_REVOKED, NULL);
}

struct error *host_keys_algorithms(const struct hop *hop, struct strlist *names,
				   bool *certificate_matters)
{
	STRLIST(allowed);
	TRY(algorithms_choose(hop, OPTION_HOST_KEY_ALGORITHMS, &allowed));
	KNOWN_HOSTS(known, hop->key_name);
	KNOWN_HOSTS(known_portless, hop->portless_key_name);
	bool is_checked = policy_of(hop) != POLICY_OFF;
	if (is_checked)
		TRY(look_up(hop, "ORDER", NULL, &known));
	if (is_checked && hop->portless_key_name)
		TRY(look_up(hop, "ORDER", NULL, &known_portless));

	const char *line = text_or(option_text(&hop->options, OPTION_HOST_KEY_ALGORITHMS), "+");
	bool is_ordered = *line != '+' && *line != '-';
	for (int wanted = 1; wanted >= 0; wanted--) {
		for (size_t i = 0; i < allowed.count; i++)
			if ((is_ordered || can_vouch_for(&known, allowed.items[i])) == wanted)
				strlist_add(names, allowed.items[i]);
	}
	*certificate_matters =
		is_checked && (has_marked_line(&known) || has_marked_line(&known_portless) ||
			       hop->revoked_keys_file || strstr(line, "cert"));
	return NULL;
}

void host_keys_plain_algorithms(const struct hop *hop, const struct strlist *names,
				struct strlist *plain)
{
	const char *certified = hop->certificate.type;
	for (int round = 0; round < 2; round++) {
		for (char **name = names->items; *name; name++) {
			const char *suffix = strstr(*name, CERTIFICATE_SUFFIX);
			AUTO_FREE char *bare =
				suffix ? xstrndup(*name, suffix - *name) : xstrdup(*name);
			bool is_first = certified ? signs_with(bare, certified) : !suffix;
			if ((round || is_first) && !strlist_has(plain, bare))
				strlist_add(plain, bare);
		}
	}
}

/* What makes a key unfit, whoever vouches for it. */
static struct error *check_key_itself(const struct hop *hop, const struct public_key *key)
{
	const struct ssh_options *options = &hop->options;
	STRLIST(allowed);
	TRY(algorithms_choose(hop, OPTION_HOST_KEY_ALGORITHMS, &allowed));
	bool is_allowed = false;
	for (size_t i = 0; i < allowed.count; i++)
		is_allowed |= signs_with(allowed.items[i], key->type) &&
			      text_ends_with(allowed.items[i], CERTIFICATE_SUFFIX) ==
				      public_key_is_certificate(key);
	if (!is_allowed)
		return error_new("%s: the host's plain %s key is not among these",
				 text_or(option_place(options, OPTION_HOST_KEY_ALGORITHMS),
					 "host key algorithms"),
				 key->type);

	int bits = (int)public_key_rsa_bits(key);
	if (bits && bits < option_number(options, OPTION_REQUIRED_RSA_SIZE, 0))
		return error_new("%s: the host key has only %d bits",
				 option_place(options, OPTION_REQUIRED_RSA_SIZE), bits);
	if (!hop->revoked_keys_file)
		return NULL;
	return error_prefix(revoked_keys_check(hop->revoked_keys_file, key), "%s",
			    option_place(options, OPTION_REVOKED_HOST_KEYS));
}

/* What the lines for one name say about a key. */
struct key_standing {
	bool is_certified, is_listed;
	const char *certificate_fault;		 /* if its authority is trusted */
	const struct known_key *revoked, *other; /* lines */
};

static struct error *weigh(const struct hop *hop, const char *reason, const struct public_key *key,
			   struct known_hosts *known, struct key_standing *standing)
{
	TRY(look_up(hop, reason, key, known));
	struct wire plain = wire_of(&key->plain), authority = certificate_authority(key);
	standing->revoked = known_hosts_find(known, KNOWN_AS_REVOKED, &plain);
	if (!standing->revoked)
		standing->revoked = known_hosts_find(known, KNOWN_AS_REVOKED, &authority);
	if (standing->revoked)
		return NULL;
	standing->is_listed = known_hosts_find(known, KNOWN_AS_HOST, &plain);
	standing->other = standing->is_listed ? NULL : known_hosts_find(known, KNOWN_AS_HOST, NULL);
	if (!known_hosts_find(known, KNOWN_AS_AUTHORITY, &authority))
		return NULL;
	STRLIST(algorithms);
	TRY(algorithms_choose(hop, OPTION_CA_ALGORITHMS, &algorithms));
	standing->certificate_fault = certificate_fault(key, hop->certified_name, &algorithms);
	standing->is_certified = !standing->certificate_fault;
	return NULL;
}

static struct error *describe_conflict(const struct key_standing *standing, const char *name,
				       const char *print)
{
	const struct known_key *entry = standing->revoked ? standing->revoked : standing->other;
	AUTO_FREE char *place = entry->file ? xasprintf("%s:%d", entry->file, entry->line)
					    : xstrdup("the output of KnownHostsCommand");
	if (standing->revoked)
		return error_new("the host key %s is revoked in %s", print, place);
	struct error *err = error_new("the host key has changed: it is now %s, not the one at %s",
				      print, place);
	if (standing->certificate_fault)
		err = error_append(err, ", and its certificate %s", standing->certificate_fault);
	if (!entry->file)
		return err;
	char *const words[] = { "ssh-keygen", "-R", (char *)name, "-f", (char *)entry->file };
	STRBUF(command);
	shell_add_words(&command, words, ARRAY_SIZE(words));
	return error_append(err, ".\nIf the board was reflashed, forget the old key with:\n  %s",
			    command.data);
}

static bool user_accepts(const struct hop *hop, const char *print)
{
	AUTO_FREE char *answer =
		hop_may_ask(hop)
			? prompt_ask(true, "%s has the unknown key %s. Trust it (yes/no)? ",
				     hop->key_name, print)
			: NULL;
	return answer && (!strcasecmp(answer, "yes") || !strcmp(answer, print));
}

/* NULL if an unknown key may be recorded. */
static struct error *object_to_new_key(const struct hop *hop, const char *print, bool has_fault)
{
	const struct ssh_options *options = &hop->options;
	enum host_key_policy policy = policy_of(hop);
	const char *ours = hop->login->host_key_policy;
	if (ours && policy == POLICY_STRICT)
		return error_new("hostKeyPolicy is strict. Log in once with accept-new, or add the "
				 "key under the name %s",
				 hop->key_name);
	static const enum ssh_keyword elsewhere[] = { OPTION_VERIFY_BY_DNS,
						      OPTION_GSSAPI_KEY_EXCHANGE };
	for (size_t i = 0; i < ARRAY_SIZE(elsewhere) && !ours; i++)
		if (option_is_on(options, elsewhere[i]))
			return error_new("boardprof cannot check it by %s. Add it to the known "
					 "hosts under the name %s",
					 option_place(options, elsewhere[i]), hop->key_name);
	if (!hop->new_keys_file)
		return error_new("%s names no file to record it in",
				 option_place(options, OPTION_USER_KNOWN_HOSTS));
	if (policy == POLICY_STRICT || (policy == POLICY_ASK && !user_accepts(hop, print)))
		return error_new("%s is %s. Add the key to %s under the name %s",
				 option_place(options, OPTION_STRICT_CHECKING),
				 option_text(options, OPTION_STRICT_CHECKING), hop->new_keys_file,
				 hop->key_name);
	if (policy == POLICY_UNSTATED && has_fault)
		return error_new("only a hostKeyPolicy of accept-new would record it");
	return NULL;
}

static struct error *meet_new_key(const struct hop *hop, const struct public_key *key,
				  const char *print, const char *fault)
{
	struct error *err = object_to_new_key(hop, print, fault);
	if (err)
		return error_prefix(err, "the host key %s is not known%s%s", print,
				    fault ? ", and its certificate " : "", text_or(fault, ""));
	if (fault)
		log_warning("the certificate of %s %s", hop->key_name, fault);
	bool hashed = !hop->login->known_hosts_file &&
		      option_is_on(&hop->options, OPTION_HASH_KNOWN_HOSTS);
	AUTO(error) *failure = known_hosts_record(hop->new_keys_file, hop->key_name, hashed, key);
	if (failure)
		log_warning("cannot record the host key of %s (%s): %s", hop->key_name, print,
			    failure->message);
	else if (strcmp(hop->new_keys_file, "/dev/null"))
		log_note("Recorded the new host key of %s (%s) in %s", hop->key_name, print,
			 hop->new_keys_file);
	return NULL;
}

/* CheckHostIP: a key that is filed under the address must agree too. */
static struct error *check_address(const struct hop *hop, const struct public_key *key,
				   const char *print, const char *address)
{
	AUTO_FREE char *name = route_key_name(address, hop->address.port);
	KNOWN_HOSTS(known, name);
	struct key_standing standing = { 0 };
	TRY(weigh(hop, "ADDRESS", key, &known, &standing));
	if (!standing.other || policy_of(hop) == POLICY_WARN)
		return NULL;
	return error_prefix(describe_conflict(&standing, name, print), "%s",
			    option_place(&hop->options, OPTION_CHECK_HOST_IP));
}

/* @address is the one that we dialled, or empty. */
static struct error *judge(const struct hop *hop, const struct public_key *key, const char *address,
			   bool *is_in_doubt)
{
	TRY(check_key_itself(hop, key));
	bool is_loopback = text_after(address, "127.") || !strcmp(address, "::1");
	if (is_loopback && option_is_on(&hop->options, OPTION_TRUST_LOCALHOST) &&
	    !hop->address.key_alias && !hop->login->host_key_policy)
		return NULL;

	KNOWN_HOSTS(known, hop->key_name);
	KNOWN_HOSTS(known_portless, hop->portless_key_name);
	struct key_standing standing = { 0 }, portless = { 0 };
	TRY(weigh(hop, "HOSTNAME", key, &known, &standing));
	if (hop->portless_key_name && !standing.revoked && !standing.is_certified &&
	    !standing.is_listed)
		TRY(weigh(hop, "HOSTNAME", key, &known_portless, &portless));
	if (standing.is_certified || portless.is_certified)
		return NULL;
	standing.certificate_fault =
		text_or(standing.certificate_fault, portless.certificate_fault);

	AUTO_FREE char *print = public_key_fingerprint(key);
	if (standing.revoked || standing.other) {
		AUTO(error) *conflict = describe_conflict(&standing, hop->key_name, print);
		if (policy_of(hop) != POLICY_WARN || !hop->new_keys_file)
			return error_prefix(TAKE(conflict), "no credentials were sent");
		log_warning("%s gets no password: %s", hop->label, conflict->message);
		*is_in_doubt = true;
		return NULL;
	}
	if (*address && !is_loopback && option_is_on(&hop->options, OPTION_CHECK_HOST_IP))
		TRY(check_address(hop, key, print, address));
	if (standing.is_listed || portless.is_listed)
		return NULL;
	return meet_new_key(hop, key, print, standing.certificate_fault);
}

struct error *host_keys_verify(const struct hop *hop, ssh_session session, bool *is_in_doubt)
{
	if (policy_of(hop) == POLICY_OFF)
		return NULL;
	ssh_key shown = NULL;
	PUBLIC_KEY(key);
	bool has_key =
		!ssh_get_server_publickey(session, &shown) && public_key_from_libssh(shown, &key);
	ssh_key_free(shown);
	if (!has_key)
		return error_new("the server showed no host key");

	struct sockaddr_storage peer;
	socklen_t length = sizeof(peer);
	char address[NI_MAXHOST] = "";
	if (hop->is_direct && !getpeername(ssh_get_fd(session), (struct sockaddr *)&peer, &length))
		getnameinfo((struct sockaddr *)&peer, length, address, sizeof(address), NULL, 0,
			    NI_NUMERICHOST);
	bool has_certificate = public_key_is(&hop->certificate, wire_of(&key.plain));
	return judge(hop, has_certificate ? &hop->certificate : &key, address, is_in_doubt);
}
