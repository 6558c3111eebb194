#include "remote/agent.h"

#include "base/thread.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>

#define MAX_MESSAGE_BYTES (256 << 10)

/* Of draft-miller-ssh-agent. */
enum agent_message {
	AGENT_FAILURE = 5,
	AGENT_LIST_KEYS = 11,
	AGENT_KEYS = 12,
	AGENT_SIGN = 13,
};

struct ssh_agent {
	int real_fd, stand_in_fd;
	struct public_keys keys;
	ssh_session session; /* set once the thread runs */
	pthread_t thread;
	const struct public_key *_Atomic offered;
};

static bool send_message(int fd, const struct strbuf *message)
{
	STRBUF(framed);
	wire_add_string(&framed, wire_of(message));
	return send(fd, framed.data, framed.length, MSG_NOSIGNAL) == (ssize_t)framed.length;
}

static bool receive_message(int fd, struct strbuf *message)
{
	unsigned char head[4];
	if (recv(fd, head, sizeof(head), MSG_WAITALL) != sizeof(head))
		return false;
	size_t length = wire_take_number(&(struct wire){ head, sizeof(head) }, sizeof(head));
	if (!length || length > MAX_MESSAGE_BYTES)
		return false;
	AUTO_FREE char *body = xcalloc(length, 1);
	if (recv(fd, body, length, MSG_WAITALL) != (ssize_t)length)
		return false;
	strbuf_add(message, body, length);
	return true;
}

static void answer(struct ssh_agent *agent, struct wire request, struct strbuf *reply)
{
	const struct public_key *offered = agent->offered;
	uint64_t type = wire_take_number(&request, 1);
	if (type == AGENT_LIST_KEYS) {
		strbuf_addc(reply, AGENT_KEYS);
		wire_add_u32(reply, 1);
		wire_add_string(reply, wire_of(&offered->whole));
		wire_add_string(reply, wire_of_text("key")); /* its comment */
		return;
	}
	STRBUF(passed_on);
	strbuf_addc(&passed_on, AGENT_SIGN);
	wire_take_string(&request); /* the key, as it was offered */
	wire_add_string(&passed_on, wire_of(&agent_find_signer(agent, offered)->whole));
	wire_add(&passed_on, request);
	if (type != AGENT_SIGN || !send_message(agent->real_fd, &passed_on) ||
	    !receive_message(agent->real_fd, reply))
		strbuf_addc(reply, AGENT_FAILURE);
}

static void *stand_in(void *argument)
{
	struct ssh_agent *agent = argument;
	for (;;) {
		STRBUF(request);
		STRBUF(reply);
		if (!receive_message(agent->stand_in_fd, &request))
			break;
		answer(agent, wire_of(&request), &reply);
		send_message(agent->stand_in_fd, &reply);
	}
	shutdown(agent->stand_in_fd, SHUT_RDWR);
	return NULL;
}

static struct error *list_keys(struct ssh_agent *agent, const char *socket_path)
{
	struct sockaddr_un address = { AF_UNIX };
	snprintf(address.sun_path, sizeof(address.sun_path), "%s", socket_path);
	if (connect(agent->real_fd, (struct sockaddr *)&address, sizeof(address)))
		return error_errno("the agent at %s", socket_path);
	STRBUF(request);
	STRBUF(reply);
	strbuf_addc(&request, AGENT_LIST_KEYS);
	if (!send_message(agent->real_fd, &request) || !receive_message(agent->real_fd, &reply) ||
	    reply.data[0] != AGENT_KEYS)
		return error_new("the agent at %s lists no keys", socket_path);
	struct wire list = wire_of(&reply);
	wire_take(&list, 1 + 4); /* the type, and their number */
	while (list.length) {
		PUBLIC_KEY(key);
		if (public_key_parse(wire_take_string(&list), &key))
			public_keys_add(&agent->keys, &key);
		wire_take_string(&list); /* its comment */
	}
	return NULL;
}

struct error *agent_connect(const char *socket_path, ssh_session session, struct ssh_agent **out)
{
	struct ssh_agent *agent = xcalloc(1, sizeof(*agent));
	agent->real_fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	int pair[2] = { -1, -1 };
	struct error *err = list_keys(agent, socket_path);
	if (!err && socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair))
		err = error_errno("cannot make a socket pair");
	agent->stand_in_fd = pair[0];
	if (err) {
		agent_destroy(agent);
		return err;
	}
	ssh_set_agent_socket(session, pair[1]); /* closed by ssh_free() */
	agent->session = session;
	agent->thread = thread_start(stand_in, agent);
	*out = agent;
	return NULL;
}

void agent_destroy(struct ssh_agent *agent)
{
	if (!agent)
		return;
	if (agent->session) {
		shutdown(agent->stand_in_fd, SHUT_RDWR);
		shutdown(agent->real_fd, SHUT_RDWR);
		pthread_join(agent->thread, NULL);
	}
	cleanup_close(&agent->stand_in_fd);
	cleanup_close(&agent->real_fd);
	public_keys_deinit(&agent->keys);
	free(agent);
}

const struct public_keys *agent_keys(const struct ssh_agent *agent)
{
	return &agent->keys;
}

const struct public_key *agent_find_signer(const struct ssh_agent *agent,
					   const struct public_key *key)
{
	for (size_t i = 0; agent && i < agent->keys.count; i++)
		if (public_key_is(key, wire_of(&agent->keys.items[i].plain)))
			return &agent->keys.items[i];
	return NULL;
}

int agent_log_in(struct ssh_agent *agent, const struct public_key *key)
{
	agent->offered = key;
	return ssh_userauth_agent(agent->session, NULL);
}
