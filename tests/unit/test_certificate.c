/* What no server of OpenSSH would show: certificates of ssh-keygen's that have been tampered with.
 */
#include "base/text.h"
#include "io/textfile.h"
#include "remote/certificate.h"
#include "unit.h"

#include <stdlib.h>

static const char *fault_of(const struct strbuf *bytes)
{
	STRLIST(algorithms);
	strlist_split(&algorithms, "ssh-ed25519 ecdsa-sha2-nistp256 rsa-sha2-512", " ");
	PUBLIC_KEY(key);
	if (!public_key_parse(wire_of(bytes), &key) || !public_key_is_certificate(&key))
		return "is none";
	return certificate_fault(&key, "nickname", &algorithms);
}

TEST(a_change_to_any_byte_spoils_a_certificate)
{
	AUTO_FREE char *path =
		xasprintf("%s/../fuzz/seeds/host_certificates", getenv("BOARDPROF_TEST_DATA"));
	AUTO_FREE char *text = NULL;
	assert_ok(textfile_read(path, &text));
	STRLIST(lines);
	strlist_split(&lines, text, "\n");
	assert_int_equal(lines.count, 3); /* signed with Ed25519, RSA and ECDSA */
	for (size_t i = 0; i < lines.count; i++) {
		PUBLIC_KEY(key);
		assert_true(public_key_parse_line(lines.items[i], &key));
		assert_null(fault_of(&key.whole));
		for (size_t at = 0; at < key.whole.length; at++) {
			key.whole.data[at] ^= 4;
			assert_non_null(fault_of(&key.whole));
			key.whole.data[at] ^= 4;
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_change_to_any_byte_spoils_a_certificate),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
