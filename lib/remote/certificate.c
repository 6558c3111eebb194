#include "remote/certificate.h"

#include <openssl/core_names.h>
#include <openssl/ecdsa.h>
#include <openssl/evp.h>
#include <openssl/param_build.h>
#include <time.h>

#define ROLE_HOST 2

struct certificate_terms {
	uint64_t role, valid_after_s, valid_before_s;
	struct wire principals, critical_options, authority, signed_part, signature;
	bool is_whole;
};

static struct certificate_terms read_terms(const struct public_key *key)
{
	struct certificate_terms terms = { .signed_part = wire_of(&key->whole) };
	struct wire rest = terms.signed_part;
	wire_take(&rest, key->terms_offset + 8); /* and the serial number */
	terms.role = wire_take_number(&rest, 4);
	wire_take_string(&rest); /* its id */
	terms.principals = wire_take_string(&rest);
	terms.valid_after_s = wire_take_number(&rest, 8);
	terms.valid_before_s = wire_take_number(&rest, 8);
	terms.critical_options = wire_take_string(&rest);
	wire_take_string(&rest); /* extensions */
	wire_take_string(&rest); /* reserved */
	terms.authority = wire_take_string(&rest);
	terms.signed_part.length -= rest.length;
	terms.signature = wire_take_string(&rest);
	terms.is_whole = !rest.is_cut_short && !rest.length;
	return terms;
}

struct wire certificate_authority(const struct public_key *key)
{
	return public_key_is_certificate(key) ? read_terms(key).authority : wire_of_text("");
}

static const struct signature_scheme {
	const char *name, *key_type, *digest, *curve;
} schemes[] = {
	{ "ssh-ed25519", "ssh-ed25519" },
	{ "ecdsa-sha2-nistp256", "ecdsa-sha2-nistp256", "SHA256", "P-256" },
	{ "ecdsa-sha2-nistp384", "ecdsa-sha2-nistp384", "SHA384", "P-384" },
	{ "ecdsa-sha2-nistp521", "ecdsa-sha2-nistp521", "SHA512", "P-521" },
	{ "rsa-sha2-512", "ssh-rsa", "SHA512" },
	{ "rsa-sha2-256", "ssh-rsa", "SHA256" },
	{ "ssh-rsa", "ssh-rsa", "SHA1" },
};

static BIGNUM *take_bignum(struct wire *wire)
{
	struct wire bytes = wire_take_string(wire);
	return BN_bin2bn(bytes.at, (int)bytes.length, NULL);
}

/* @fields are those that follow the key's type. */
static EVP_PKEY *import_key(const struct signature_scheme *scheme, struct wire fields)
{
	OSSL_PARAM_BLD *builder = OSSL_PARAM_BLD_new();
	BIGNUM *exponent = NULL, *modulus = NULL;
	bool is_rsa = !strcmp(scheme->key_type, "ssh-rsa");
	if (is_rsa) {
		exponent = take_bignum(&fields);
		modulus = take_bignum(&fields);
		OSSL_PARAM_BLD_push_BN(builder, OSSL_PKEY_PARAM_RSA_E, exponent);
		OSSL_PARAM_BLD_push_BN(builder, OSSL_PKEY_PARAM_RSA_N, modulus);
	} else {
		if (scheme->curve) {
			wire_take_string(&fields); /* the curve, again */
			OSSL_PARAM_BLD_push_utf8_string(builder, OSSL_PKEY_PARAM_GROUP_NAME,
							scheme->curve, 0);
		}
		struct wire point = wire_take_string(&fields);
		OSSL_PARAM_BLD_push_octet_string(builder, OSSL_PKEY_PARAM_PUB_KEY, point.at,
						 point.length);
	}
	OSSL_PARAM *parameters = OSSL_PARAM_BLD_to_param(builder);
	const char *family = scheme->curve ? "EC" : "ED25519";
	EVP_PKEY_CTX *context = EVP_PKEY_CTX_new_from_name(NULL, is_rsa ? "RSA" : family, NULL);
	EVP_PKEY *key = NULL;
	if (parameters && EVP_PKEY_fromdata_init(context) == 1)
		EVP_PKEY_fromdata(context, &key, EVP_PKEY_PUBLIC_KEY, parameters);
	EVP_PKEY_CTX_free(context);
	OSSL_PARAM_free(parameters);
	OSSL_PARAM_BLD_free(builder);
	BN_free(exponent);
	BN_free(modulus);
	return key;
}

/* SSH gives ECDSA's two numbers one after the other, and OpenSSL wants them in DER. */
static void add_ecdsa_as_der(struct strbuf *out, struct wire numbers)
{
	ECDSA_SIG *pair = ECDSA_SIG_new();
	BIGNUM *r = take_bignum(&numbers);
	ECDSA_SIG_set0(pair, r, take_bignum(&numbers));
	unsigned char *der = NULL;
	int length = i2d_ECDSA_SIG(pair, &der);
	if (length > 0)
		wire_add(out, (struct wire){ der, length });
	OPENSSL_free(der);
	ECDSA_SIG_free(pair);
}

static bool verify(const struct signature_scheme *scheme, struct wire signer, struct wire signature,
		   struct wire message)
{
	if (!wire_is(wire_take_string(&signer), scheme->key_type))
		return false;
	STRBUF(der);
	if (scheme->curve) {
		add_ecdsa_as_der(&der, signature);
		signature = wire_of(&der);
	}
	EVP_PKEY *key = import_key(scheme, signer);
	EVP_MD_CTX *context = EVP_MD_CTX_new();
	bool is_sound = key &&
			EVP_DigestVerifyInit_ex(context, NULL, scheme->digest, NULL, NULL, key,
						NULL) == 1 &&
			EVP_DigestVerify(context, signature.at, signature.length, message.at,
					 message.length) == 1;
	EVP_MD_CTX_free(context);
	EVP_PKEY_free(key);
	return is_sound;
}

static const char *signature_fault(const struct certificate_terms *terms,
				   const struct strlist *algorithms)
{
	struct wire rest = terms->signature, name = wire_take_string(&rest);
	for (const struct signature_scheme *each = schemes; each < schemes + ARRAY_SIZE(schemes);
	     each++) {
		if (!wire_is(name, each->name))
			continue;
		if (!strlist_has(algorithms, each->name))
			return "is signed with an algorithm that CASignatureAlgorithms does not allow";
		return verify(each, terms->authority, wire_take_string(&rest), terms->signed_part)
			       ? NULL
			       : "has a false signature";
	}
	return "is signed with a DSA or security key, which boardprof cannot check";
}

/* One that names nobody is for every host. */
static bool is_for(struct wire principals, const char *name)
{
	bool found = !principals.length;
	while (principals.length && !found)
		found = wire_is(wire_take_string(&principals), name);
	return found;
}

const char *certificate_fault(const struct public_key *key, const char *name,
			      const struct strlist *algorithms)
{
	struct certificate_terms terms = read_terms(key);
	if (!terms.is_whole)
		return "is damaged";
	const char *fault = signature_fault(&terms, algorithms);
	if (fault)
		return fault;
	uint64_t now_s = time(NULL);
	if (terms.role != ROLE_HOST)
		return "is a user's, not a host's";
	if (now_s < terms.valid_after_s)
		return "is not valid yet";
	if (now_s >= terms.valid_before_s)
		return "has expired";
	if (!is_for(terms.principals, name))
		return "is for other host names";
	return terms.critical_options.length ? "has critical options" : NULL;
}
