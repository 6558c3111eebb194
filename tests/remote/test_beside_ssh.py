"""profile gets in exactly where OpenSSH's ssh does, given the same config and the same server.

The server's log is the witness. In a case's lines, $K is the directory of keys, $HOST the name
under which the board is filed, and @name@ the public key of that name.
"""
import os
import pwd
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from support.lab import on_terminal
from support.programs import run
from support.sshd import PASSWORD, USER, Server, make_key

IN = None  # in place of what our refusal must say

# How the host's key is certified: by which key, and with which arguments of ssh-keygen.
FOR_HOST = "-h -n 127.0.0.1,nickname"
CERTIFICATES = {
    "certified": ("host", "ca", FOR_HOST),
    "for-all": ("host", "ca", "-h"),
    "rsa": ("host_rsa", "ca_rsa", FOR_HOST),
    "ecdsa": ("host_ecdsa", "ca_ecdsa", FOR_HOST),
    "sha1": ("host", "ca_rsa", f"{FOR_HOST} -t ssh-rsa"),
    "expired": ("host", "ca", f"{FOR_HOST} -V -2d:-1d"),
    "early": ("host", "ca", f"{FOR_HOST} -V +1d:+2d"),
    "misnamed": ("host", "ca", "-h -n other"),
}


class Lab:
    """Keys, an agent that holds two of them, and servers that are started when first needed."""

    def __init__(self, directory):
        self.dir, self.servers = directory, {}
        for name in "host ca ca_rsa ca_ecdsa host_ecdsa user signed held held_signed other".split():
            make_key(directory / name, name.split("_")[-1] if "sa" in name else "ed25519")
        for suffix in ("", ".pub"):  # RSA keys are slow to make
            for name in ("host_rsa", "signed_rsa"):
                shutil.copy(directory / f"ca_rsa{suffix}", directory / f"{name}{suffix}")
        for name in ("signed", "signed_rsa", "held_signed"):
            self.keygen(f"-s ca -I {name} -n {USER} {name}.pub")
        self.keygen("-k -f host.krl host.pub")
        self.keygen("-k -f other.krl other.pub")
        (directory / "serial").write_text("serial: 7\n")
        self.keygen("-k -f serial.krl -s ca.pub serial")
        (directory / "held_signed-cert.pub").rename(directory / "elsewhere.pub")
        shutil.copy(directory / "signed", directory / "bare")
        shutil.copy(directory / "user", directory / "exposed")
        (directory / "exposed").chmod(0o644)
        command = ["setpriv", "--pdeathsig", "TERM", "ssh-agent", "-D", "-a", directory / "agent"]
        self.agent = subprocess.Popen(command, stdout=subprocess.PIPE)
        self.agent.stdout.readline()
        env = {**os.environ, "SSH_AUTH_SOCK": str(directory / "agent")}
        held = ["held_signed", "held"]
        subprocess.run(["ssh-add", "-q", *held], cwd=directory, env=env, check=True)
        for name in held:
            (directory / name).unlink()

    def keygen(self, arguments):
        subprocess.run(["ssh-keygen", "-q", *arguments.split()], cwd=self.dir, check=True)

    def server(self, kind):
        if kind not in self.servers:
            key, authority, terms = CERTIFICATES.get(kind, ("host", None, None))
            exchange = "ecdh-sha2-nistp384" if kind == "ecdsa" else "curve25519-sha256"
            options = [f"HostKey {self.dir / key}", f"TrustedUserCAKeys {self.dir}/ca.pub"]
            options += ["ForceCommand true", f"KexAlgorithms {exchange}"]
            options += ["Ciphers aes128-ctr,aes256-ctr", "MACs hmac-sha2-256,hmac-sha1"]
            if authority:
                self.keygen(f"-s {authority} -I board -z 7 {terms} {key}.pub")
                (self.dir / f"{key}-cert.pub").rename(self.dir / f"{kind}.cert")
                options.append(f"HostCertificate {self.dir}/{kind}.cert")
            self.servers[kind] = Server(self.dir / f"server-{kind}", *options)
            for name in ("user", "held"):
                self.servers[kind].authorize(self.dir / name)
        return self.servers[kind]

    def stop(self):
        for server in self.servers.values():
            server.stop()
        self.agent.terminate()
        self.agent.communicate()


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    lab = Lab(tmp_path_factory.mktemp("keys"))
    yield lab
    lab.stop()


class Case:
    """A home with a config for the host "board". Later lines fill in what `lines` leave open."""

    def __init__(self, lab, lines, known="", server="plain", identity="user"):
        self.lab, self.server, self.home = lab, lab.server(server), Path(os.environ["HOME"])
        self.config = f"{lines}\nHost *\nHostName 127.0.0.1\nPort {self.server.port}\nUser {USER}\n"
        self.config += f"IdentityFile $K/{identity}\n" if identity else ""
        self.files = {".ssh/config": self.config, ".ssh/known_hosts": ""}
        self.files.update(known if isinstance(known, dict) else {".ssh/known_hosts": known})

    def fill(self, text):
        text = re.sub(r"@(\w+)@", lambda m: (self.lab.dir / f"{m[1]}.pub").read_text(), text)
        text = text.replace("$HOST", f"[127.0.0.1]:{self.server.port}")
        return text.replace("$K", str(self.lab.dir)).replace("$PORT", str(self.server.port))

    def set_up(self):
        shutil.rmtree(self.home)
        (self.home / ".ssh").mkdir(parents=True)
        for name, text in self.files.items():
            (self.home / name).write_text(self.fill(text))

    def attempt(self, client):
        """How it got in, if it did; the size of each file afterwards; and what it said."""
        self.set_up()
        start = len(self.server.log.read_text())
        said = client().stderr
        accepted = re.findall(r"Accepted (\S+) .*ssh2(.*)", self.server.log.read_text()[start:])
        files = [path for path in [*self.home.rglob("*"), *Path().rglob("*")] if path.is_file()]
        return accepted, {path: path.stat().st_size for path in files}, said

    def ssh(self):
        """ssh finds its home in the user database, so it is given one of its own."""
        me = pwd.getpwuid(os.getuid())
        (self.lab.dir / "passwd").write_text(
            f"{me.pw_name}:x:{me.pw_uid}:{me.pw_gid}::{self.home}:/bin/sh\n"
        )
        env = {"LD_PRELOAD": "libnss_wrapper.so", "NSS_WRAPPER_GROUP": "/etc/group"}
        env["NSS_WRAPPER_PASSWD"] = str(self.lab.dir / "passwd")
        if "BOARDPROF_PASSWORD" in os.environ:
            asker = self.lab.dir / "asker"
            asker.write_text('#!/bin/sh\ncase $1 in *assword*) echo "$BOARDPROF_PASSWORD"; esac\n')
            asker.chmod(0o755)
            env.update(SSH_ASKPASS=str(asker), SSH_ASKPASS_REQUIRE="force")
        return subprocess.run(
            ["ssh", "-o", "UpdateHostKeys no", "board", "true"],
            env={**os.environ, **env},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            start_new_session=True,
        )

    def profile(self, *flags):
        return run("profile", "-target", "board", *flags, "--", "true", status=1)

    def check(self, refusal):
        *theirs, they_said = self.attempt(self.ssh)
        *ours, we_said = self.attempt(self.profile)
        assert bool(theirs[0]) == (refusal is IN), they_said
        assert ours == theirs, (we_said, they_said)
        assert refusal is IN or re.search(refusal, we_said), we_said


def cases(*rows):
    return pytest.mark.parametrize("row", [pytest.param(row[1:], id=row[0]) for row in rows])


STRICT, NEW, NO = (f"StrictHostKeyChecking {word}\n" for word in ("yes", "accept-new", "no"))
RIGHT, STALE, TRUSTED = "$HOST @host@", "$HOST @other@", "@cert-authority $HOST @ca@"
CHANGED, UNKNOWN = "host key has changed", r"config:1: StrictHostKeyChecking is yes"
GLOBAL = "GlobalKnownHostsFile ~/global\n"
REVOKED = "config:1: RevokedHostKeys: .* is revoked in"


# fmt: off
@cases(
    ("strict-unknown", STRICT, "", UNKNOWN),
    ("strict-known", STRICT, RIGHT, IN),
    ("ask-with-nobody-there", "StrictHostKeyChecking=Ask", "", "StrictHostKeyChecking is ask"),
    ("new-hashed", NEW + "HashKnownHosts yes", "", IN),
    ("new-unhashed", NEW + "HashKnownHosts no", "", IN),
    ("new-changed", NEW, STALE, CHANGED),
    ("no-changed", NO, STALE, IN),
    ("bad-value", "StrictHostKeyChecking strict", RIGHT, 'config:1: .*found "strict"'),
    ("misspelt", "StrictHostKeyCheking yes", RIGHT, "config:1: .*did you mean StrictHostKeyC"),
    ("ignored", "IgnoreUnknown Strict*\nStrictHostKeyCheking yes", RIGHT, IN),
    ("negated-pattern", STRICT, "*,!$HOST,!127.* @host@", UNKNOWN),
    ("filed-without-port", STRICT, "127.0.0.? @host@", IN),
    ("global-known", STRICT + GLOBAL, {"global": RIGHT}, IN),
    ("global-changed", NEW + GLOBAL, {"global": STALE}, "not the one at .*global:1"),
    ("global-revoked", GLOBAL, {"global": "@revoked * @host@", ".ssh/known_hosts": RIGHT},
     "revoked in .*global:1"),
    ("second-file", STRICT, {".ssh/known_hosts2": RIGHT}, IN),
    ("revoked-list", "RevokedHostKeys $K/host.pub", RIGHT, REVOKED),
    ("revoked-even-with-no", "RevokedHostKeys $K/host.krl\n" + NO, RIGHT, REVOKED),
    ("not-in-list", "RevokedHostKeys $K/other.pub", RIGHT, IN),
    ("not-in-krl", "RevokedHostKeys $K/other.krl", RIGHT, IN),
    ("list-missing", "RevokedHostKeys $K/lost", RIGHT, "config:1: RevokedHostKeys: .*lost"),
    ("list-damaged", "RevokedHostKeys $K/serial", RIGHT, "serial:1: expected a public key"),
    ("token-k", NEW + "UserKnownHostsFile ~/%k.keys", {"board.keys": STALE}, CHANGED),
    ("token-k-alias", NEW + "HostKeyAlias nick\nUserKnownHostsFile %d/%k.keys",
     {"nick.keys": "nick @other@"}, CHANGED),
    ("other-tokens", NEW + "UserKnownHostsFile ~/%C-%h-%i-%L-%l-%n-%p-%r-%u-%%", "", IN),
    ("bad-token", NEW + "UserKnownHostsFile ~/%z", "", "config:2: UserKnownHostsFile: .*%z"),
    ("variable", NEW + "UserKnownHostsFile ${HOME}/keys", {"keys": STALE}, CHANGED),
    ("variable-unset", NEW + "UserKnownHostsFile ${UNSET}/keys", "", r"config:2: .*\$UNSET is not"),
    ("none", NEW + "UserKnownHostsFile none", RIGHT, "config:2: UserKnownHostsFile names no file"),
    ("none-with-no", NO + "UserKnownHostsFile none", RIGHT, "names no file"),
    ("none-but-global", GLOBAL + "UserKnownHostsFile none", {"global": RIGHT}, IN),
    ("null", NO + "UserKnownHostsFile /dev/null", STALE, IN),
    ("command", STRICT + 'KnownHostsCommand /bin/echo "%H" %t %K', "", IN),
    ("command-changed", NEW + "KnownHostsCommand /bin/cat ${HOME}/keys", {"keys": STALE}, CHANGED),
    ("command-fails", "KnownHostsCommand /bin/false", RIGHT, "config:1: KnownHostsCommand: exit"),
    ("localhost", STRICT + "NoHostAuthenticationForLocalhost yes", STALE, IN),
    ("address-differs", "CheckHostIP yes\nHostKeyAlias nick\nHostName ::ffff:127.0.0.1\n" + STRICT,
     "nick @host@[::ffff:127.0.0.1]:$PORT @other@", "config:1: CheckHostIP: .*has changed"),
    ("host-key-type", "HostKeyAlgorithms -*ed25519*", RIGHT, "config:1: HostKeyAlgorithms"),
    ("only-certificates", "HostKeyAlgorithms *-cert-*", RIGHT, "config:1: HostKeyAlgorithms"),
    ("cipher", "Ciphers -*-ctr", RIGHT, "config:1: Ciphers"),
    ("key-exchange", "KexAlgorithms ecdh-sha2-nistp256", RIGHT, "config:1: KexAlgorithms"),
    ("old-mac", "MACs hmac-sha1\nCiphers ^aes256-ctr", RIGHT, IN),
    ("exec-true", f'Match exec "test %h:%n:%k = board:board:board"\n{STRICT}Match all\n{NEW}', "",
     "config:2: Strict"),
    ("exec-false", f"Match exec false\n{STRICT}Match !exec false\n{NEW}", "", IN),
    ("exec-is-not-reached", 'Match host other exec "touch ran"', RIGHT, IN),
    ("match-user", f"User {USER}\nMatch user {USER} localuser *\n{STRICT}", "", "config:3: Strict"),
    ("match-final", f"Match final host 127.0.0.1\n{STRICT}", "", "config:2: Strict"),
    ("second-pass", f"CanonicalizeHostname yes\nHost 127.0.0.1\n{STRICT}", "", "config:3: Strict"),
    ("unknown-condition", f"Match localnetwork 10.0.0.0/8\n{STRICT}", "",
     'config:2: StrictHostKeyChecking: .*"Match localnetwork"'),
)
# fmt: on
def test_which_host_key_is_trusted(lab, row):
    lines, known, refusal = row
    Case(lab, lines, known).check(refusal)


# fmt: off
@cases(
    ("valid", "certified", STRICT, TRUSTED, IN),
    ("beside-a-stale-key", "certified", STRICT, STALE + TRUSTED, IN),
    ("authority-without-port", "certified", STRICT, STALE + "@cert-authority 127.* @ca@", IN),
    ("alias", "certified", STRICT + "HostKeyAlias NickName", "@cert-authority nick* @ca@", IN),
    ("for-all", "for-all", STRICT, TRUSTED, IN),
    ("rsa", "rsa", STRICT, "@cert-authority * @ca_rsa@", IN),
    ("ecdsa", "ecdsa", STRICT, "@cert-authority * @ca_ecdsa@", IN),
    ("only-certificates", "certified", STRICT + "HostKeyAlgorithms *-cert-*", TRUSTED, IN),
    ("plain-key-known", "expired", STRICT, RIGHT + TRUSTED, IN),
    ("plain-key-recorded", "certified", NEW, "", IN),
    ("other-authority", "certified", STRICT, "@cert-authority * @other@", UNKNOWN),
    ("authority-of-others", "certified", STRICT, "@cert-authority *.lab @ca@", UNKNOWN),
    ("authority-as-host-key", "certified", STRICT, "$HOST @ca@", CHANGED),
    ("expired", "expired", "", TRUSTED, "certificate has expired"),
    ("early", "early", STRICT, TRUSTED, "not valid yet"),
    ("misnamed", "misnamed", STRICT, TRUSTED, "for other host names"),
    ("sha1", "sha1", STRICT, "@cert-authority * @ca_rsa@", "CASignatureAlgorithms"),
    ("sha1-allowed", "sha1", STRICT + "CASignatureAlgorithms +ssh-rsa",
     "@cert-authority * @ca_rsa@", IN),
    ("authority-revoked", "certified", "", RIGHT + TRUSTED + "@revoked * @ca@", "is revoked"),
    ("key-revoked", "certified", "", TRUSTED + "@revoked * @host@", "is revoked"),
    ("authority-in-list", "certified", "RevokedHostKeys $K/ca.pub", TRUSTED, REVOKED),
    ("serial-in-krl", "certified", "RevokedHostKeys $K/serial.krl", TRUSTED, REVOKED),
    ("short-rsa", "rsa", "RequiredRSASize 2049", "$HOST @host_rsa@", "config:1: .*only 2048 bits"),
)
# fmt: on
def test_host_certificates(lab, row):
    server, lines, known, refusal = row
    Case(lab, lines, known, server).check(refusal)


ONLY, FAILED = "IdentitiesOnly yes\n", "login failed"


# fmt: off
@cases(
    ("agent", "", True, IN),
    ("no-agent", "IdentityAgent none", True, FAILED),
    ("agent-by-path", "IdentityAgent ${KEYS}/agent", False, IN),
    ("agent-by-variable", "IdentityAgent $LAB_AGENT", False, IN),
    ("other-agent", "IdentityAgent ~/lost", True, "the agent at .*lost"),
    ("public-half", ONLY + "IdentityFile $K/held.pub", True, IN),
    ("public-half-beside", ONLY + "IdentityFile $K/held", True, IN),
    ("only-that-key-of-the-agent", ONLY + "IdentityFile $K/held_signed.pub", True, "was refused"),
    ("variable", "IdentityFile ${KEYS}/user", False, IN),
    ("certificate-beside", "IdentityFile $K/signed", False, IN),
    ("rsa-certificate", "IdentityFile $K/signed_rsa", False, IN),
    ("no-certificate", "IdentityFile $K/bare", False, "bare was refused"),
    ("certificate-file", "IdentityFile $K/bare\nCertificateFile $K/signed-cert.pub", False, IN),
    ("certificate-for-agent", ONLY + "IdentityFile $K/held_signed.pub\n"
     "CertificateFile $K/elsewhere.pub", True, IN),
    ("exposed-key", "IdentityFile $K/exposed", False, "chmod 600"),
    ("no-keys", "PubkeyAuthentication no", True, "config:1: PubkeyAuthentication rules out"),
    ("other-methods", "PreferredAuthentications password", True, "config:1: Preferred"),
    ("other-key-types", "PubkeyAcceptedKeyTypes rsa-*", True, "config:1: PubkeyAccepted"),
    ("short-rsa", "RequiredRSASize 3072\nIdentityFile $K/signed_rsa", False, "too short"),
)
# fmt: on
def test_which_keys_are_offered(lab, monkeypatch, row):
    lines, has_agent, refusal = row
    monkeypatch.setenv("KEYS", str(lab.dir))
    monkeypatch.setenv("SSH_AUTH_SOCK" if has_agent else "LAB_AGENT", str(lab.dir / "agent"))
    Case(lab, lines, RIGHT, identity=None).check(refusal)


@cases(
    ("sent", NO, RIGHT, IN),
    ("not-to-a-changed-key", NO, STALE, "gets no password"),
    ("ruled-out", "PasswordAuthentication no\nKbdInteractiveAuthentication no", RIGHT, "config:1"),
)
def test_where_a_password_goes(lab, monkeypatch, row):
    lines, known, refusal = row
    monkeypatch.setenv("BOARDPROF_PASSWORD", PASSWORD)
    Case(lab, lines, known, identity=None).check(refusal)


def test_a_certified_board_behind_a_jump_host(lab, start_server):
    gate = start_server()
    lines = f"{STRICT}Host board\nProxyJump gate\n"
    lines += f"Host gate\nPort {gate.port}\nIdentityFile {gate.key}"
    known = f"{TRUSTED}[127.0.0.1]:{gate.port} {(gate.dir / 'host.pub').read_text()}"
    Case(lab, lines, known, "certified").check(IN)


def test_a_config_that_others_can_change_runs_nothing(lab):
    case = Case(lab, 'Match exec "touch ran"', RIGHT)
    set_up = case.set_up
    case.set_up = lambda: (set_up(), (case.home / ".ssh/config").chmod(0o666))
    case.check("other users can change this file")


@cases(
    ("dns", "VerifyHostKeyDNS yes", "cannot check it by .*config:1: VerifyHostKeyDNS"),
    ("gssapi", "GSSAPIKeyExchange yes", "cannot check it by .*config:1: GSSAPIKeyExchange"),
    ("renaming", "CanonicalizeHostname yes\nCanonicalDomains lab\nHostName localhost", "config:1"),
    ("descriptor", "ProxyUseFdpass yes\nProxyCommand true", "config:1: ProxyUseFdpass"),
    ("algorithm", "MACs umac-64@openssh.com", "config:1: MACs: this leaves none"),
    ("smart-card", "PKCS11Provider card.so", "config:1: PKCS11Provider asks for a smart card"),
    ("shell", "User a;b\nProxyCommand relay %r", '"a;b" cannot be passed to a shell'),
)
def test_a_line_that_cannot_be_honoured_is_named(lab, row):
    case = Case(lab, row[0], identity=None)
    accepted, _, said = case.attempt(case.profile)
    assert not accepted and re.search(row[1], said), said


def test_our_own_flags_win(lab):
    case = Case(lab, STRICT + "UserKnownHostsFile none\nPubkeyAuthentication no", identity=None)
    flags = "-host-key-policy", "accept-new", "-known-hosts", "ours", "-i", lab.dir / "signed"
    [(_, key)], _, _ = case.attempt(lambda: case.profile(*flags))
    assert "CERT" in key and Path("ours").read_text().split() == case.fill(RIGHT).split()[:3]


def test_ssh_reads_the_hashed_line_that_we_wrote(lab):
    case = Case(lab, NEW + "HashKnownHosts yes")
    case.attempt(case.profile)
    line = (case.home / ".ssh/known_hosts").read_text()
    assert line.startswith("|1|")
    Case(lab, STRICT, line).check(IN)


@pytest.mark.parametrize("answer", ["yes", "no"])
def test_a_terminal_is_asked_about_a_new_key(lab, answer):
    case = Case(lab, "StrictHostKeyChecking ask")
    case.set_up()
    listed = subprocess.check_output(["ssh-keygen", "-l", "-f", lab.dir / "host.pub"], text=True)
    child = on_terminal("profile", "-target", "board", "--", "true")
    child.expect_exact(f"{listed.split()[1]}. Trust it")
    child.sendline(answer)
    child.read()
    assert bool((case.home / ".ssh/known_hosts").read_text()) == (answer == "yes")
