#include "remote/route.h"

#include "base/path.h"
#include "base/text.h"
#include "config/defaults.h"
#include "remote/openssh_config.h"
#include "remote/prompt.h"

#include <ctype.h>

#define DEFAULT_USER_KNOWN_HOSTS DEFAULT_KNOWN_HOSTS " " DEFAULT_KNOWN_HOSTS "2"
#define DEFAULT_GLOBAL_KNOWN_HOSTS "/etc/ssh/ssh_known_hosts /etc/ssh/ssh_known_hosts2"
#define DEFAULT_IDENTITIES                                                                         \
	"~/.ssh/id_ed25519 ~/.ssh/id_ecdsa ~/.ssh/id_rsa ~/.ssh/id_ed25519_sk ~/.ssh/id_ecdsa_sk"

/* Adds the option's words with their tokens filled in; none of them for "none". */
static struct error *expand(const struct hop *hop, enum ssh_keyword keyword, enum token_use use,
			    struct strlist *values)
{
	const struct strlist *words = &hop->options.words[keyword];
	for (size_t i = 0; i < words->count; i++) {
		STRBUF(value);
		TRY(error_prefix(ssh_tokens_expand(&hop->address, words->items[i], use, &value),
				 "%s", hop->options.places[keyword].items[i]));
		if (strcasecmp(words->items[i], "none"))
			strlist_add(values, strbuf_text(&value));
	}
	return NULL;
}

static struct error *expand_one(struct ssh_route *route, const struct hop *hop,
				enum ssh_keyword keyword, enum token_use use, const char **value)
{
	STRLIST(values);
	TRY(expand(hop, keyword, use, &values));
	*value = values.count ? arena_strdup(&route->arena, values.items[0]) : NULL;
	return NULL;
}

static void add_defaults(const char *names, bool only_existing, struct strlist *paths)
{
	STRLIST(words);
	strlist_split(&words, names, " ");
	for (size_t i = 0; i < words.count; i++) {
		AUTO_FREE char *path = path_expand_home(words.items[i]);
		AUTO_FREE char *public_half = xasprintf("%s.pub", path);
		if (!only_existing || path_exists(path) || path_exists(public_half))
			strlist_add(paths, path);
	}
}

char *route_key_name(const char *host, int port)
{
	char *name = port == 22 ? xstrdup(host) : xasprintf("[%s]:%d", host, port);
	for (char *at = name; *at; at++)
		*at = tolower((unsigned char)*at);
	return name;
}

static const char *key_name(struct ssh_route *route, const char *host, int port)
{
	AUTO_FREE char *name = route_key_name(host, port);
	return arena_strdup(&route->arena, name);
}

/* Our knownHostsFile stands in for the user's files, and for the system's unless they are named. */
static struct error *find_known_hosts(struct ssh_route *route, struct hop *hop)
{
	struct strlist *files = &hop->known_hosts_files;
	const char *ours = hop->login->known_hosts_file;
	if (ours)
		strlist_add(files, ours);
	else if (option_text(&hop->options, OPTION_USER_KNOWN_HOSTS))
		TRY(expand(hop, OPTION_USER_KNOWN_HOSTS, TOKENS_IN_PATH, files));
	else
		add_defaults(DEFAULT_USER_KNOWN_HOSTS, false, files);
	hop->new_keys_file = files->count ? files->items[0] : NULL;

	if (!ours && !option_text(&hop->options, OPTION_GLOBAL_KNOWN_HOSTS))
		add_defaults(DEFAULT_GLOBAL_KNOWN_HOSTS, false, files);
	TRY(expand(hop, OPTION_GLOBAL_KNOWN_HOSTS, TOKENS_IN_PATH, files));
	return expand_one(route, hop, OPTION_REVOKED_HOST_KEYS, TOKENS_IN_PATH,
			  &hop->revoked_keys_file);
}

static struct error *find_identities(struct ssh_route *route, struct hop *hop, bool is_guest)
{
	TRY(expand(hop, OPTION_IDENTITY_FILE, TOKENS_IN_PATH, &hop->identity_files));
	TRY(expand(hop, OPTION_CERTIFICATE_FILE, TOKENS_IN_PATH, &hop->certificate_files));
	/* An IdentityFile for all hosts was not written with a guest in mind. */
	if (!hop->login->key_file &&
	    (is_guest || !option_text(&hop->options, OPTION_IDENTITY_FILE)))
		add_defaults(DEFAULT_IDENTITIES, true, &hop->identity_files);

	const char *agent = option_text(&hop->options, OPTION_IDENTITY_AGENT);
	if (!agent || !strcmp(agent, "SSH_AUTH_SOCK"))
		agent = "$SSH_AUTH_SOCK";
	if (*agent != '$' || agent[1] == '{')
		return expand_one(route, hop, OPTION_IDENTITY_AGENT, TOKENS_IN_PATH,
				  &hop->agent_socket);
	hop->agent_socket = text_or(getenv(agent + 1), NULL);
	return NULL;
}

static struct error *fill_hop(struct ssh_route *route, struct hop *hop, bool is_guest)
{
	const struct ssh_tokens *address = &hop->address;
	hop->label =
		arena_printf(&route->arena, strchr(address->host, ':') ? "%s@[%s]:%d" : "%s@%s:%d",
			     address->user, address->host, address->port);
	hop->certified_name = key_name(route, text_or(address->key_alias, address->host), 22);
	hop->key_name = hop->certified_name;
	if (!address->key_alias && address->port != 22) {
		hop->portless_key_name = is_guest ? NULL : hop->key_name;
		hop->key_name = key_name(route, address->host, address->port);
	}
	TRY(find_known_hosts(route, hop));
	return find_identities(route, hop, is_guest);
}

/* Whether ssh would look the name up, and might then read other blocks and keys for another. */
static bool may_be_renamed(const struct hop *hop)
{
	const struct ssh_options *options = &hop->options;
	const char *host = hop->address.host;
	bool is_address = strchr(host, ':') || !host[strspn(host, "0123456789.")];
	if (is_address || !option_is_on(options, OPTION_CANONICALIZE) ||
	    (!hop->is_direct && !option_is(options, OPTION_CANONICALIZE, "always")))
		return false;
	int dots = 0;
	for (const char *at = host; *at; at++)
		dots += *at == '.';
	return option_is_on(options, OPTION_CANONICAL_CNAMES) ||
	       (option_is_on(options, OPTION_CANONICAL_DOMAINS) &&
		dots <= option_number(options, OPTION_CANONICAL_MAX_DOTS, 1));
}

static struct error *refuse_unsupported(const struct hop *hop)
{
	if (hop->proxy_command && option_is_on(&hop->options, OPTION_PROXY_USE_FDPASS))
		return error_new("%s: boardprof needs a ProxyCommand that passes the bytes itself",
				 option_place(&hop->options, OPTION_PROXY_USE_FDPASS));
	if (may_be_renamed(hop))
		return error_new("%s: boardprof does not look up other names for \"%s\". "
				 "Give its full name, or set this to no for it",
				 option_place(&hop->options, OPTION_CANONICALIZE),
				 hop->address.host);
	return NULL;
}

static struct error *add_hop(struct ssh_route *route, const struct login_config *login, int depth);

/* A jump host follows the target's rules for host keys, but gets none of its secrets. */
static struct error *add_jumps(struct ssh_route *route, const struct login_config *target,
			       const char *jumps, int depth)
{
	STRLIST(names);
	strlist_split(&names, jumps, ",");
	for (size_t i = 0; i < names.count; i++) {
		struct login_config *jump = arena_alloc(&route->arena, sizeof(*jump));
		jump->known_hosts_file = target->known_hosts_file;
		jump->host_key_policy = target->host_key_policy;
		jump->ssh_config_file = target->ssh_config_file;
		TRY(error_prefix(login_config_parse(jump, names.items[i], &route->arena),
				 "ProxyJump"));
		TRY(add_hop(route, jump, depth + 1));
	}
	return NULL;
}

/* Takes what @options holds. */
static struct error *push_hop(struct ssh_route *route, const struct login_config *login,
			      const struct ssh_tokens *address, struct ssh_options *options,
			      struct hop **out)
{
	if (route->count == ROUTE_MAX_HOPS)
		return error_new("more than %d logins in a row to reach %s", ROUTE_MAX_HOPS,
				 address->typed_host);
	*out = &route->hops[route->count++];
	**out = (struct hop){ .login = login, .options = *options, .address = *address };
	*options = (struct ssh_options){ 0 };
	return NULL;
}

static struct error *add_hop(struct ssh_route *route, const struct login_config *login, int depth)
{
	if (depth > ROUTE_MAX_HOPS)
		return error_new("the ProxyJump settings of %s lead round in a circle",
				 login->addr);
	struct ssh_query query = { login->ssh_config_file, text_or(login->addr, ""),
				   login->username, (int)login->port, route->runs_nothing };
	CLEANUP(ssh_options_deinit) struct ssh_options options = { 0 };
	TRY(openssh_config_read(&query, &options));

	/* As in OpenSSH, only the first of a list of jumps has its own way there. */
	if (!route->count && option_is_on(&options, OPTION_PROXY_JUMP))
		TRY(add_jumps(route, login, option_text(&options, OPTION_PROXY_JUMP), depth));

	struct ssh_tokens address;
	TRY(openssh_config_resolve(&query, &options, &route->arena, &address));
	struct hop *hop;
	TRY(push_hop(route, login, &address, &options, &hop));
	if (route->count == 1)
		TRY(expand_one(route, hop, OPTION_PROXY_COMMAND, TOKENS_IN_COMMAND,
			       &hop->proxy_command));
	hop->is_direct = route->count == 1 && !hop->proxy_command;
	TRY(refuse_unsupported(hop));
	return fill_hop(route, hop, false);
}

/* The SSH configuration says how far a guest is trusted, but not where or who it is. */
static struct error *add_guest(struct ssh_route *route, const struct login_config *login,
			       const struct tunnel_config *tunnel)
{
	TRY(add_hop(route, &tunnel->server, 0));
	const struct hop *gateway = &route->hops[route->count - 1];
	struct ssh_query query = { login->ssh_config_file, tunnel->target_addr, login->username,
				   (int)tunnel->target_port, route->runs_nothing };
	CLEANUP(ssh_options_deinit) struct ssh_options options = { 0 };
	TRY(openssh_config_read(&query, &options));
	struct ssh_tokens address;
	TRY(openssh_config_resolve(&query, &(struct ssh_options){ 0 }, &route->arena, &address));
	struct hop *guest;
	TRY(push_hop(route, login, &address, &options, &guest));
	TRY(fill_hop(route, guest, true));
	/* Guests of different gateways tend to have the same private address. */
	guest->key_name = arena_printf(&route->arena, "%s+%s", gateway->key_name, guest->key_name);
	guest->label = arena_printf(&route->arena, "%s via %s", guest->label, gateway->label);
	return NULL;
}

/* Configs name the near end of the tunnel as the address. One that names a third place means it. */
static bool uses_tunnel(const struct login_config *login, const struct tunnel_config *tunnel)
{
	const char *addr = text_or(login->addr, "localhost");
	return tunnel && (!strcasecmp(addr, "localhost") || text_after(addr, "127.") ||
			  !strcmp(addr, "::1") || !strcmp(addr, tunnel->target_addr));
}

struct error *route_plan(struct ssh_route *route, const struct login_config *login,
			 const struct tunnel_config *tunnel)
{
	TRY(uses_tunnel(login, tunnel) ? add_guest(route, login, tunnel)
				       : add_hop(route, login, 0));
	route->hops[route->count - 1].is_target = true;
	return NULL;
}

void route_deinit(struct ssh_route *route)
{
	for (struct hop *hop = route->hops; hop < route->hops + route->count; hop++) {
		strlist_deinit(&hop->known_hosts_files);
		strlist_deinit(&hop->identity_files);
		strlist_deinit(&hop->certificate_files);
		ssh_options_deinit(&hop->options);
		public_key_deinit(&hop->certificate);
		secret_free(hop->typed_password);
		secret_free(hop->typed_passphrase);
	}
	arena_deinit(&route->arena);
}
