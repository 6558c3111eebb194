#include "experiment/settings.h"

#include "base/path.h"
#include "base/secrets.h"
#include "base/text.h"
#include "config/keys.h"
#include "run/template.h"

#include <inttypes.h>
#include <openssl/evp.h>

#define DIGEST_DIGITS 16
/* Makes each guess at a secret, from its digest, cost as much as so many hashes. */
#define SECRET_ROUNDS 100000

static void add_setting(struct strlist *settings, const char *key, const char *value,
			bool is_secret)
{
	unsigned char digest[DIGEST_DIGITS / 2] = { 0 };
	char hex[65];
	PKCS5_PBKDF2_HMAC(value, -1, (const unsigned char *)key, (int)strlen(key),
			  is_secret ? SECRET_ROUNDS : 1, EVP_sha256(), sizeof(digest), digest);
	digest_to_hex(digest, sizeof(digest), hex);
	strlist_addf(settings, "%s %s", key, hex);
}

/* Empty for a file that cannot be read, which its upload will report. */
static const char *digest_of(struct payload *payload)
{
	const char *digest = "";
	if (payload)
		error_destroy(payload_sha256(payload, &digest));
	return digest;
}

/* NULL for a key that is not set. A file counts by its content. */
static char *value_of(const struct key *key, const void *field)
{
	const char *text = NULL;
	switch (key->type) {
	case KEY_TEXT:
	case KEY_WORD:
	case KEY_FREQUENCY:
	case KEY_COMMAND:
		text = *(const char *const *)field;
		return text ? xstrdup(text) : NULL;
	case KEY_PATH: {
		AUTO(payload) *file = NULL;
		if ((text = *(const char *const *)field))
			error_destroy(payload_open(text, &file));
		return text ? xstrdup(digest_of(file)) : NULL;
	}
	case KEY_BOOL:
		return *(const bool *)field ? xstrdup("true") : NULL;
	case KEY_INT:
	case KEY_RUNS:
		return *(const int64_t *)field ? xasprintf("%" PRId64, *(const int64_t *)field)
					       : NULL;
	case KEY_OPTIONAL_INT: {
		const struct optional_int *number = field;
		return number->given ? xasprintf("%" PRId64, number->value) : NULL;
	}
	case KEY_NUMBER:
		return *(const double *)field != 0 ? xasprintf("%.17g", *(const double *)field)
						   : NULL;
	case KEY_TEXTS:
	case KEY_PATHS:
	case KEY_ENV:
		return ((const struct strlist *)field)->count ? strlist_join(field, "\n") : NULL;
	default: /* a section, which is listed by itself */
		return NULL;
	}
}

static void add_section(struct strlist *settings, const char *prefix, const struct key *keys,
			const void *section)
{
	for (const struct key *key = keys; key->name; key++) {
		AUTO_FREE char *value =
			key->may_change ? NULL : value_of(key, (const char *)section + key->offset);
		if (!value)
			continue;
		AUTO_FREE char *name = xasprintf("%s%s", prefix, key->name);
		AUTO_FREE char *masked = secrets_mask(value, NULL);
		add_setting(settings, name, value, strcmp(masked, value) != 0);
	}
}

void settings_record(const struct plan *plan, const struct side *side, struct side_record *record)
{
	const struct testbed *testbed = side->testbed;
	add_section(&record->settings, "", harvest_keys, &plan->settings);
	add_section(&record->settings, "", profiler_keys, testbed->profiler);
	add_section(&record->settings, "", control_keys, testbed->control);
	add_section(&record->settings, "variant.", variant_keys, side->variant);
	STRBUF(tools);
	for (size_t i = 0; i < testbed->tool_count; i++)
		strbuf_addf(&tools, "%s %s\n", path_base(testbed->tools[i].path),
			    digest_of(testbed->tools[i].upload.payload));
	if (tools.length)
		add_setting(&record->settings, "localProfAppPath", tools.data, false);
	STRBUF(sent);
	for (size_t i = 0; i < testbed->sent.count; i++)
		strbuf_addf(&sent, "%s %s\n", testbed->sent.files[i].name,
			    digest_of(testbed->sent.files[i].upload.payload));
	if (sent.length)
		add_setting(&record->settings, "send", sent.data, false);

	AUTO_FREE char *joined = strlist_join(&record->settings, "\n");
	char hex[65];
	sha256_of_text(joined, hex);
	record->settings_sha256 = xstrdup(hex);
}

/* Version 1 of the manifest has one hash, of these settings alone. */
static void hash_as_version_1(const struct plan *plan, const struct side *side, char hex[65])
{
	const struct testbed *testbed = side->testbed;
	const struct variant_config *variant = side->variant;
	const char *texts[] = {
		template_of_replay(side),
		testbed->profiler->replayer,
		variant->replayer,
		variant->setup,
		variant->cleanup,
		testbed->control->cpu_frequency,
		testbed->control->gpu_frequency,
	};
	STRLIST(parts);
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		strlist_add(&parts, text_or(texts[i], ""));
	strlist_add_all(&parts, &testbed->profiler->passes);
	strlist_add_all(&parts, &testbed->profiler->collect);
	strlist_add_all(&parts, &side->env);
	if (plan->settings.command)
		strlist_addf(&parts, "%s\n%g", side->command, testbed->profiler->duration_s);
	for (size_t i = 0; i < testbed->tool_count; i++)
		strlist_add(&parts, digest_of(testbed->tools[i].upload.payload));
	AUTO_FREE char *joined = strlist_join(&parts, "\n");
	sha256_of_text(joined, hex);
}

static void list_unmatched(const struct strlist *settings, const struct strlist *others,
			   struct strlist *keys)
{
	for (size_t i = 0; i < settings->count; i++) {
		AUTO_FREE char *key =
			xstrndup(settings->items[i], strcspn(settings->items[i], " "));
		if (!strlist_has(others, settings->items[i]) && !strlist_has(keys, key))
			strlist_add(keys, key);
	}
}

struct error *settings_compare(const struct plan *plan, const struct side *side,
			       const struct side_record *now, const struct side_record *earlier)
{
	char old_hash[65];
	hash_as_version_1(plan, side, old_hash);
	const char *hash = text_or(earlier->settings_sha256, "");
	if (!strcmp(hash, now->settings_sha256) || !strcmp(hash, old_hash))
		return NULL;
	STRLIST(keys);
	list_unmatched(&now->settings, &earlier->settings, &keys);
	list_unmatched(&earlier->settings, &now->settings, &keys);
	AUTO_FREE char *listed = strlist_join(&keys, ", ");
	return error_new("the settings of %s have changed: %s", side->name,
			 earlier->settings.count ? listed
						 : "its command, passes, tools, env or control");
}
