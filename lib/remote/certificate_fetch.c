/* RFC 4253, sections 4.2, 6 and 7.1, and RFC 5656, section 4. */
#include "remote/certificate_fetch.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "base/text.h"

#include <errno.h>
#include <openssl/evp.h>
#include <poll.h>
#include <sys/socket.h>

#define OUR_BANNER "SSH-2.0-boardprof\r\n"
#define MAX_HEARD_BYTES (256 << 10)
#define COOKIE_BYTES 16
#define OTHER_LISTS 8 /* ciphers, MACs, compressions and languages, for each direction */

enum ssh_message {
	MESSAGE_KEXINIT = 20,
	MESSAGE_ECDH_INIT = 30,
	MESSAGE_ECDH_REPLY = 31,
};

static const struct key_exchange {
	const char *name, *family, *curve;
} exchanges[] = {
	{ "curve25519-sha256", "X25519" },	 { "curve25519-sha256@libssh.org", "X25519" },
	{ "ecdh-sha2-nistp256", "EC", "P-256" }, { "ecdh-sha2-nistp384", "EC", "P-384" },
	{ "ecdh-sha2-nistp521", "EC", "P-521" },
};

struct plain_transport {
	int socket;
	int64_t deadline_ns;
	struct strbuf heard;
	size_t done; /* of those bytes */
};

static struct error *hear_more(struct plain_transport *transport)
{
	if (transport->heard.length > MAX_HEARD_BYTES)
		return error_new("no SSH handshake: the server says too much");
	while (poll(&(struct pollfd){ transport->socket, POLLIN }, 1, 100) <= 0) {
		TRY(interrupt_check());
		if (clock_now_ns() > transport->deadline_ns)
			return error_of(ERROR_LINK, "no SSH handshake: the server is silent");
	}
	char block[4096];
	ssize_t length = recv(transport->socket, block, sizeof(block), MSG_DONTWAIT);
	if (length > 0)
		strbuf_add(&transport->heard, block, length);
	else if (!length || (errno != EAGAIN && errno != EINTR))
		return error_of(ERROR_BUSY, "no SSH handshake: the server hung up");
	return NULL;
}

static struct wire unread(const struct plain_transport *transport)
{
	struct wire rest = wire_of(&transport->heard);
	wire_take(&rest, transport->done);
	return rest;
}

/* Other lines may come before it. */
static struct error *hear_banner(struct plain_transport *transport)
{
	for (;;) {
		struct wire rest = unread(transport);
		const unsigned char *end = memchr(rest.at, '\n', rest.length);
		if (!end) {
			TRY(hear_more(transport));
			continue;
		}
		transport->done += end + 1 - rest.at;
		if (text_after((const char *)rest.at, "SSH-"))
			return NULL;
	}
}

/* Passes over other messages. @body, with the packet's padding, lasts until more is heard. */
static struct error *hear_message(struct plain_transport *transport, enum ssh_message type,
				  struct wire *body)
{
	for (;;) {
		struct wire rest = unread(transport);
		*body = wire_take_string(&rest);
		if (rest.is_cut_short) {
			TRY(hear_more(transport));
			continue;
		}
		transport->done = transport->heard.length - rest.length;
		wire_take(body, 1); /* the length of the padding */
		if (wire_take_number(body, 1) == type)
			return NULL;
	}
}

/* So little fits any socket's buffer. A failure shows as the lack of an answer. */
static void say(const struct plain_transport *transport, const struct strbuf *message)
{
	static const char zeros[16];
	size_t padding = 4 + (8 - (4 + 1 + message->length + 4) % 8) % 8;
	STRBUF(packet);
	wire_add_u32(&packet, 1 + message->length + padding);
	strbuf_addc(&packet, (char)padding);
	wire_add(&packet, wire_of(message));
	strbuf_add(&packet, zeros, padding);
	send(transport->socket, packet.data, packet.length, MSG_NOSIGNAL | MSG_DONTWAIT);
}

static void take_names(struct wire *message, struct strlist *names)
{
	struct wire list = wire_take_string(message);
	AUTO_FREE char *text = xstrndup((const char *)list.at, list.length);
	strlist_split(names, text, ",");
}

/* For all that is of no matter here, the server's own lists go back. */
static void propose(const struct plain_transport *transport, const char *exchange,
		    const char *algorithm, struct wire other_lists)
{
	static const char zeros[COOKIE_BYTES];
	STRBUF(message);
	strbuf_addc(&message, MESSAGE_KEXINIT);
	strbuf_add(&message, zeros, COOKIE_BYTES);
	wire_add_string(&message, wire_of_text(exchange));
	wire_add_string(&message, wire_of_text(algorithm));
	for (int i = 0; i < OTHER_LISTS; i++)
		wire_add_string(&message, wire_take_string(&other_lists));
	strbuf_add(&message, zeros, 1 + 4); /* no guess follows; reserved */
	say(transport, &message);
}

static void begin_exchange(const struct plain_transport *transport,
			   const struct key_exchange *exchange)
{
	EVP_PKEY *key = EVP_PKEY_Q_keygen(NULL, NULL, exchange->family, exchange->curve);
	unsigned char *point = NULL;
	size_t length = key ? EVP_PKEY_get1_encoded_public_key(key, &point) : 0;
	STRBUF(message);
	strbuf_addc(&message, MESSAGE_ECDH_INIT);
	wire_add_string(&message, length ? (struct wire){ point, length } : wire_of_text(""));
	say(transport, &message);
	OPENSSL_free(point);
	EVP_PKEY_free(key);
}

static struct error *fetch(struct plain_transport *transport, const struct strlist *algorithms,
			   struct public_key *certificate)
{
	send(transport->socket, OUR_BANNER, strlen(OUR_BANNER), MSG_NOSIGNAL);
	TRY(hear_banner(transport));
	struct wire message;
	TRY(hear_message(transport, MESSAGE_KEXINIT, &message));
	wire_take(&message, COOKIE_BYTES);
	STRLIST(their_exchanges);
	STRLIST(their_algorithms);
	take_names(&message, &their_exchanges);
	take_names(&message, &their_algorithms);

	char **algorithm = algorithms->items;
	while (*algorithm && !strlist_has(&their_algorithms, *algorithm))
		algorithm++;
	if (!*algorithm || !text_ends_with(*algorithm, CERTIFICATE_SUFFIX))
		return NULL;
	const struct key_exchange *exchange = exchanges;
	while (!strlist_has(&their_exchanges, exchange->name))
		if (++exchange == exchanges + ARRAY_SIZE(exchanges))
			return error_new(
				"boardprof gets a host certificate only by an elliptic-curve "
				"key exchange, and the server offers none");

	propose(transport, exchange->name, *algorithm, message);
	begin_exchange(transport, exchange);
	TRY(hear_message(transport, MESSAGE_ECDH_REPLY, &message));
	if (!public_key_parse(wire_take_string(&message), certificate))
		return error_new("the server's host certificate is damaged");
	return NULL;
}

struct error *certificate_fetch(int socket, int64_t timeout_ns, const struct strlist *algorithms,
				struct public_key *certificate)
{
	struct plain_transport transport = { socket, clock_now_ns() + timeout_ns };
	struct error *err = fetch(&transport, algorithms, certificate);
	strbuf_deinit(&transport.heard);
	return err;
}
