/* A board behind SSH: one link for each hop of its route, each carried by the one before. */
#include "remote/board.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "base/text.h"
#include "config/defaults.h"
#include "remote/certificate_fetch.h"
#include "remote/handshake.h"
#include "remote/host_keys.h"
#include "remote/link.h"
#include "remote/random.h"

#include <sys/socket.h>

#define TRIES_WHEN_BUSY 3

struct hop_connection {
	/* What the session runs over: a TCP socket, a ProxyCommand, or a forwarded port. */
	struct process carrier;
	bool has_carrier;
	struct ssh_link *link;
};

struct ssh_board {
	struct board board;
	struct ssh_route route;
	struct hop_connection connections[ROUTE_MAX_HOPS];
	struct board *here; /* runs a ProxyCommand */
};

static struct error *open_carrier(struct ssh_board *ssh, size_t index)
{
	const struct hop *hop = &ssh->route.hops[index];
	struct process *carrier = &ssh->connections[index].carrier;
	if (index)
		return link_open(ssh->connections[index - 1].link,
				 &(struct stream_request){ .host = hop->address.host,
							   .port = hop->address.port },
				 carrier);
	if (hop->proxy_command)
		return ssh->here->ops->start(ssh->here, hop->proxy_command, false, carrier);
	carrier->errors = -1;
	return handshake_dial(hop, ssh->board.link_timeout_ns, &carrier->io);
}

/* Returns what the carrier has to say about a failure, if anything. */
static struct error *close_connection(struct ssh_board *ssh, size_t index)
{
	struct hop_connection *connection = &ssh->connections[index];
	link_destroy(TAKE(connection->link));
	if (!connection->has_carrier)
		return NULL;
	connection->has_carrier = false;
	if (index)
		return link_finish(ssh->connections[index - 1].link, &connection->carrier, NULL);
	if (!ssh->route.hops[0].proxy_command) {
		process_close_sockets(&connection->carrier);
		return NULL;
	}
	char said[512] = "";
	recv(connection->carrier.errors, said, sizeof(said) - 1, MSG_DONTWAIT);
	return error_first(ssh->here->ops->finish(ssh->here, &connection->carrier, NULL),
			   *said ? error_of(ERROR_LINK, "ProxyCommand: %s", text_trim(said))
				 : NULL);
}

static void ssh_board_disconnect(struct board *board)
{
	struct ssh_board *ssh = (struct ssh_board *)board;
	for (size_t i = ssh->route.count; i-- > 0;)
		error_destroy(close_connection(ssh, i));
}

/* Puts what the carrier has to say, if anything, in the place of a failure of the link. */
static struct error *blame_carrier(struct ssh_board *ssh, size_t index, struct error *err)
{
	if (err && (err->kind == ERROR_LINK || err->kind == ERROR_BUSY))
		return error_first(close_connection(ssh, index), err);
	return err;
}

static struct error *open_connection(struct ssh_board *ssh, size_t index)
{
	struct hop *hop = &ssh->route.hops[index];
	struct hop_connection *connection = &ssh->connections[index];
	int64_t timeout_ns = ssh->board.link_timeout_ns;
	/* A slow board is silent while it computes keys or looks up our name. */
	int64_t patience_ns = MAX(timeout_ns, DEFAULT_LINK_TIMEOUT_S * NS_PER_S);

	STRLIST(algorithms);
	bool certificate_matters;
	TRY(host_keys_algorithms(hop, &algorithms, &certificate_matters));
	public_key_deinit(&hop->certificate);
	if (certificate_matters) {
		TRY(open_carrier(ssh, index));
		connection->has_carrier = true;
		TRY(blame_carrier(ssh, index,
				  certificate_fetch(connection->carrier.io, patience_ns,
						    &algorithms, &hop->certificate)));
		error_destroy(close_connection(ssh, index));
	}

	TRY(open_carrier(ssh, index));
	connection->has_carrier = true;
	ssh_session session = NULL;
	TRY(blame_carrier(
		ssh, index,
		handshake_log_in(hop, &algorithms, connection->carrier.io, patience_ns, &session)));
	connection->link = link_create(session, timeout_ns);
	return NULL;
}

static struct ssh_link *last_link(const struct board *board)
{
	const struct ssh_board *ssh = (const struct ssh_board *)board;
	return ssh->connections[ssh->route.count - 1].link;
}

static struct error *connect_all_hops(struct board *board)
{
	struct ssh_board *ssh = (struct ssh_board *)board;
	for (size_t i = 0; !last_link(board); i++) {
		struct error *err = open_connection(ssh, i);
		if (err) {
			ssh_board_disconnect(board);
			return error_prefix(err, "%s", ssh->route.hops[i].label);
		}
	}
	return NULL;
}

/* Dropbear turns some of a burst of logins away. */
static struct error *ssh_board_connect(struct board *board)
{
	for (int try = 1;; try++) {
		struct error *err = connect_all_hops(board);
		if (!err || err->kind != ERROR_BUSY)
			return err;
		if (try == TRIES_WHEN_BUSY) {
			err->kind = ERROR_LINK;
			return err;
		}
		error_destroy(err);
		TRY(interrupt_sleep(100 * NS_PER_MS + random_bits() % (500 * NS_PER_MS)));
	}
}

static struct error *ssh_board_start(struct board *board, const char *command, bool heartbeat,
				     struct process *process)
{
	if (!last_link(board))
		return error_of(ERROR_LINK, "not connected");
	struct stream_request request = { .command = command };
	if (heartbeat)
		request.heartbeat_ns = board->link_timeout_ns / BOARD_HEARTBEATS_PER_TIMEOUT;
	return link_open(last_link(board), &request, process);
}

static struct error *ssh_board_finish(struct board *board, struct process *process, int *status)
{
	link_describe(last_link(board), &board->round_trip_ns, &board->window_bytes);
	return link_finish(last_link(board), process, status);
}

static void ssh_board_destroy(struct board *board)
{
	struct ssh_board *ssh = (struct ssh_board *)board;
	ssh_board_disconnect(board);
	board_destroy(ssh->here);
	route_deinit(&ssh->route);
	free(board->label);
	free(ssh);
}

static struct error *create(const struct login_config *login, const struct tunnel_config *tunnel,
			    struct board **out)
{
	static const struct board_ops ops = {
		.connect = ssh_board_connect,
		.disconnect = ssh_board_disconnect,
		.start = ssh_board_start,
		.finish = ssh_board_finish,
		.destroy = ssh_board_destroy,
	};
	struct ssh_board *ssh = xcalloc(1, sizeof(*ssh));
	AUTO(board) *board = &ssh->board;
	board->ops = &ops;
	board->link_timeout_ns =
		(login->link_timeout_s ? login->link_timeout_s : DEFAULT_LINK_TIMEOUT_S) * NS_PER_S;
	ssh->here = board_create_local();
	TRY(route_plan(&ssh->route, login, tunnel));
	board->label = xstrdup(ssh->route.hops[ssh->route.count - 1].label);
	*out = TAKE(board);
	return NULL;
}

struct error *board_create(const struct device_config *device, struct board **out)
{
	if (!device_is_local(device))
		return create(device->profile.ssh, device->profile.tunnel, out);
	*out = board_create_local();
	return NULL;
}

struct error *board_create_host(const struct device_config *device, struct board **out)
{
	const struct tunnel_config *tunnel = device->profile.tunnel;
	return tunnel ? create(&tunnel->server, NULL, out) : board_create(device, out);
}

struct error *board_advise(struct error *err)
{
	if (!err || err->kind != ERROR_LINK)
		return err;
	return error_append(
		err,
		". Check the address and port, and that the board is up and runs an SSH server");
}
