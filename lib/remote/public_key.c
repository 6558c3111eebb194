#include "remote/public_key.h"

#include "base/text.h"
#include "io/textfile.h"

#include <openssl/evp.h>
#include <openssl/sha.h>

#define MAX_KEY_TEXT_BYTES (1 << 20)

static const struct public_key_type {
	const char *name, *certificate_name;
	int fields;
} key_types[] = {
	{ "ssh-ed25519", "ssh-ed25519" CERTIFICATE_SUFFIX, 1 },
	{ "ecdsa-sha2-nistp256", "ecdsa-sha2-nistp256" CERTIFICATE_SUFFIX, 2 },
	{ "ecdsa-sha2-nistp384", "ecdsa-sha2-nistp384" CERTIFICATE_SUFFIX, 2 },
	{ "ecdsa-sha2-nistp521", "ecdsa-sha2-nistp521" CERTIFICATE_SUFFIX, 2 },
	{ "ssh-rsa", "ssh-rsa" CERTIFICATE_SUFFIX, 2 },
	{ "ssh-dss", "ssh-dss" CERTIFICATE_SUFFIX, 4 },
	{ "sk-ssh-ed25519@openssh.com", "sk-ssh-ed25519" CERTIFICATE_SUFFIX, 2 },
	{ "sk-ecdsa-sha2-nistp256@openssh.com", "sk-ecdsa-sha2-nistp256" CERTIFICATE_SUFFIX, 3 },
};

void public_key_deinit(struct public_key *key)
{
	strbuf_deinit(&key->whole);
	strbuf_deinit(&key->plain);
	*key = (struct public_key){ 0 };
}

bool public_key_parse(struct wire bytes, struct public_key *key)
{
	struct wire rest = bytes, name = wire_take_string(&rest);
	const struct public_key_type *type = key_types;
	while (!wire_is(name, type->name) && !wire_is(name, type->certificate_name))
		if (++type == key_types + ARRAY_SIZE(key_types))
			return false;

	bool is_certificate = wire_is(name, type->certificate_name);
	if (is_certificate)
		wire_take_string(&rest); /* a nonce */
	struct wire fields = rest;
	for (int i = 0; i < type->fields; i++)
		wire_take_string(&rest);
	if (rest.is_cut_short || (rest.length && !is_certificate))
		return false;
	fields.length -= rest.length;

	key->type = type->name;
	key->terms_offset = is_certificate ? bytes.length - rest.length : 0;
	wire_add(&key->whole, bytes);
	wire_add_string(&key->plain, wire_of_text(type->name));
	wire_add(&key->plain, fields);
	return true;
}

char *base64_encode(struct wire bytes)
{
	unsigned char *text = xcalloc(bytes.length / 3 * 4 + 5, 1);
	EVP_EncodeBlock(text, bytes.at, (int)bytes.length);
	return (char *)text;
}

bool base64_decode(const char *text, size_t length, struct strbuf *bytes)
{
	if (length < 4 || length > MAX_KEY_TEXT_BYTES)
		return false;
	AUTO_FREE unsigned char *room = xcalloc(length, 1);
	int count = EVP_DecodeBlock(room, (const unsigned char *)text, (int)length);
	count -= (text[length - 1] == '=') + (text[length - 2] == '=');
	if (count > 0)
		wire_add(bytes, (struct wire){ room, count });
	return count > 0;
}

static bool parse_base64(const char *text, struct public_key *key)
{
	STRBUF(bytes);
	return base64_decode(text, strcspn(text, " \t\r\n"), &bytes) &&
	       public_key_parse(wire_of(&bytes), key);
}

bool public_key_parse_line(const char *line, struct public_key *key)
{
	line += strspn(line, " \t");
	line += strcspn(line, " \t");
	return parse_base64(line + strspn(line, " \t"), key);
}

bool public_key_from_libssh(ssh_key theirs, struct public_key *key)
{
	AUTO_FREE char *text = NULL;
	return ssh_pki_export_pubkey_base64(theirs, &text) == SSH_OK && parse_base64(text, key);
}

bool public_key_read(const char *path, struct public_key *key)
{
	AUTO_FREE char *text = NULL;
	AUTO(error) *err = textfile_read_up_to(path, MAX_KEY_TEXT_BYTES, &text);
	if (err)
		return false;
	if (public_key_parse_line(text, key))
		return true;
	/* A private key in OpenSSH's format shows its public half without a passphrase. */
	ssh_key theirs = NULL;
	bool found =
		!ssh_pki_import_pubkey_file(path, &theirs) && public_key_from_libssh(theirs, key);
	ssh_key_free(theirs);
	return found;
}

unsigned public_key_rsa_bits(const struct public_key *key)
{
	struct wire fields = wire_of(&key->plain);
	if (!wire_is(wire_take_string(&fields), "ssh-rsa"))
		return 0;
	wire_take_string(&fields); /* the exponent */
	struct wire modulus = wire_take_string(&fields);
	unsigned first = 0;
	while (modulus.length && !first)
		first = wire_take_number(&modulus, 1);
	return first ? 8 * modulus.length + 32 - __builtin_clz(first) : 1;
}

char *public_key_fingerprint(const struct public_key *key)
{
	unsigned char hash[SHA256_DIGEST_LENGTH];
	SHA256(wire_of(&key->plain).at, key->plain.length, hash);
	AUTO_FREE char *text = base64_encode((struct wire){ hash, sizeof(hash) });
	return xasprintf("SHA256:%.*s", (int)strcspn(text, "="), text);
}

char *public_key_line(struct wire bytes)
{
	AUTO_FREE char *text = base64_encode(bytes);
	struct wire type = wire_take_string(&bytes);
	return xasprintf("%.*s %s", (int)type.length, type.at, text);
}

void public_keys_add(struct public_keys *keys, struct public_key *key)
{
	*ARRAY_PUSH(keys->items, keys->count) = *key;
	*key = (struct public_key){ 0 };
}

void public_keys_deinit(struct public_keys *keys)
{
	for (size_t i = 0; i < keys->count; i++)
		public_key_deinit(&keys->items[i]);
	free(keys->items);
}
