#include "remote/route.h"

#include "base/path.h"
#include "base/text.h"
#include "remote/openssh_config.h"
#include "remote/prompt.h"

#include <ctype.h>
#include <pwd.h>

static const char *local_user(struct arena *arena)
{
	const struct passwd *entry = getpwuid(getuid());
	return arena_strdup(arena, entry ? entry->pw_name : text_or(getenv("USER"), "root"));
}

/* Fills in OpenSSH's %h, %p, %r, %n, %u and %d. */
static const char *expand(struct ssh_route *route, const struct hop *hop, const char *pattern)
{
	STRBUF(text);
	for (const char *at = pattern; *at; at++) {
		if (*at != '%' || !at[1]) {
			strbuf_addc(&text, *at);
			continue;
		}
		AUTO_FREE char *home = path_expand_home("~");
		const char *values[] = { hop->host,
					 arena_printf(&route->arena, "%d", hop->port),
					 hop->user,
					 text_or(hop->login->addr, ""),
					 local_user(&route->arena),
					 home,
					 "%" };
		static const char tokens[] = "hprnud%";
		const char *token = strchr(tokens, *++at);
		if (token)
			strbuf_adds(&text, values[token - tokens]);
		else
			strbuf_add(&text, at - 1, 2);
	}
	return arena_strdup(&route->arena, strbuf_text(&text));
}

static void add_paths(struct ssh_route *route, const struct hop *hop,
		      const struct strlist *patterns, struct strlist *paths)
{
	for (size_t i = 0; i < patterns->count; i++) {
		AUTO_FREE char *path = path_expand_home(expand(route, hop, patterns->items[i]));
		strlist_add(paths, path);
	}
}

/* As OpenSSH writes it in known_hosts. */
static const char *key_name(struct ssh_route *route, const char *host, int port)
{
	char *name = port == 22 ? arena_strdup(&route->arena, host)
				: arena_printf(&route->arena, "[%s]:%d", host, port);
	for (char *at = name; *at; at++)
		*at = tolower((unsigned char)*at);
	return name;
}

static void fill_hop(struct ssh_route *route, struct hop *hop, struct host_settings *settings)
{
	const struct login_config *login = hop->login;
	struct arena *arena = &route->arena;
	hop->user = arena_strdup(
		arena, text_or(login->username, text_or(settings->user, local_user(arena))));
	if (!hop->port)
		hop->port = settings->port ? settings->port : 22;
	if (settings->host_name)
		hop->host = expand(route, hop, settings->host_name);
	hop->label = arena_printf(arena, strchr(hop->host, ':') ? "%s@[%s]:%d" : "%s@%s:%d",
				  hop->user, hop->host, hop->port);
	hop->key_name = settings->key_alias ? key_name(route, settings->key_alias, 22)
					    : key_name(route, hop->host, hop->port);
	hop->identities_only = !strcasecmp(text_or(settings->identities_only, "no"), "yes");
	add_paths(route, hop, &settings->identity_files, &hop->identity_files);

	if (login->known_hosts_file) {
		strlist_add(&hop->known_hosts_files, login->known_hosts_file);
		return;
	}
	if (!settings->known_hosts_files.count)
		strlist_add(&settings->known_hosts_files, "~/.ssh/known_hosts");
	strlist_add(&settings->known_hosts_files, "/etc/ssh/ssh_known_hosts");
	add_paths(route, hop, &settings->known_hosts_files, &hop->known_hosts_files);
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

static struct error *push_hop(struct ssh_route *route, const struct login_config *login,
			      const char *host, int64_t port, struct hop **out)
{
	if (route->count == ROUTE_MAX_HOPS)
		return error_new("more than %d logins in a row to reach %s", ROUTE_MAX_HOPS, host);
	*out = &route->hops[route->count++];
	**out = (struct hop){ .login = login, .host = host, .port = (int)port };
	return NULL;
}

static struct error *add_hop(struct ssh_route *route, const struct login_config *login, int depth)
{
	if (depth > ROUTE_MAX_HOPS)
		return error_new("the ProxyJump settings of %s lead round in a circle",
				 login->addr);
	HOST_SETTINGS(settings);
	TRY(openssh_config_read(login->ssh_config_file, login->addr, &settings));

	/* As in OpenSSH, only the first of a list of jumps has its own way there. */
	bool has_proxy = !route->count && settings.proxy && strcasecmp(settings.proxy, "none");
	if (has_proxy && !settings.proxy_is_command)
		TRY(add_jumps(route, login, settings.proxy, depth));

	struct hop *hop;
	TRY(push_hop(route, login, login->addr, login->port, &hop));
	fill_hop(route, hop, &settings);
	if (has_proxy && settings.proxy_is_command)
		hop->proxy_command = expand(route, hop, settings.proxy);
	return NULL;
}

static struct error *add_guest(struct ssh_route *route, const struct login_config *login,
			       const struct tunnel_config *tunnel)
{
	TRY(add_hop(route, &tunnel->server, 0));
	const struct hop *gateway = &route->hops[route->count - 1];
	struct hop *guest;
	TRY(push_hop(route, login, tunnel->target_addr, tunnel->target_port, &guest));
	HOST_SETTINGS(none);
	fill_hop(route, guest, &none);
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
		secret_free(hop->typed_password);
		secret_free(hop->typed_passphrase);
	}
	arena_deinit(&route->arena);
}
