"""Reaching a board: credentials, host keys, gateways and the user's SSH configuration."""
import os
import shlex
import subprocess
from pathlib import Path

import pytest

from support.lab import announced, device, make_trace, on_terminal, save
from support.programs import run, skip_optional
from support.sshd import PASSWORD, USER, free_port, make_key

NO_KEY = {"publicKeyFilepath": ""}


def log_in(server, status=0, **ssh):
    return run("profile", *save(device(server, ssh=ssh)), make_trace(), status=status)


def home_seen(*flags, status=0):
    """Which board the flags lead to."""
    result = run("profile", *flags, "-target-dir", "traces", "--", "pwd", status=status)
    return (
        result.stderr
        if status
        else Path(Path(result.stdout.strip().split("=")[1]).read_text().strip())
    )


@pytest.mark.parametrize("dropbear", [False, True])
def test_the_password_follows_a_refused_key_and_shows_nowhere(start_server, dropbear):
    server = start_server(dropbear=dropbear)
    config = device(server, ssh={"publicKeyFilepath": make_key("other"), "password": PASSWORD})
    result = run("profile", *save(config), "-verbose", make_trace())
    assert PASSWORD not in result.stdout + result.stderr + announced(result)[0].read_text()


def test_passwords_from_the_environment(server, monkeypatch):
    assert "$LAB_SECRET is not set" in log_in(server, 1, passwordEnv="LAB_SECRET", **NO_KEY).stderr
    monkeypatch.setenv("LAB_SECRET", PASSWORD)
    log_in(server, passwordEnv="LAB_SECRET", **NO_KEY)
    monkeypatch.setenv("BOARDPROF_PASSWORD", PASSWORD)
    log_in(server, **NO_KEY)


def test_a_failed_login_lists_what_was_tried(server):
    said = log_in(server, 1, publicKeyFilepath=f"{server.key}.pub", password="wr0ng").stderr
    assert "key.pub is not a private key" in said and "password was refused" in said
    assert "wr0ng" not in said and said.count("Error:") == 1


def test_keyboard_interactive(start_server):
    server = start_server(
        "UsePAM yes", "PasswordAuthentication no", "KbdInteractiveAuthentication yes", pam=True
    )
    log_in(server, password=PASSWORD, **NO_KEY)
    assert "Accepted keyboard-interactive" in server.log.read_text()


def test_a_locked_key_by_variable_or_agent(server, monkeypatch, tmp_path_factory):
    key = make_key("locked", passphrase="open sesame")
    server.authorize(key)
    assert "needs a passphrase" in log_in(server, 1, publicKeyFilepath=key).stderr
    monkeypatch.setenv("PHRASE", "open sesame")
    log_in(server, publicKeyFilepath=key, passphraseEnv="PHRASE")

    socket = tmp_path_factory.mktemp("agent") / "s"
    with subprocess.Popen(["ssh-agent", "-D", "-a", socket], stdout=subprocess.PIPE) as agent:
        try:
            agent.stdout.readline()  # the socket exists before it listens
            monkeypatch.setenv("SSH_AUTH_SOCK", str(socket))
            subprocess.run(["ssh-add", "-q", server.key], check=True)
            log_in(server, **NO_KEY)
        finally:
            agent.terminate()


@pytest.mark.parametrize("question", ["Passphrase", "Password"])
def test_a_terminal_is_asked_without_echo(server, question):
    key = make_key("locked", passphrase=PASSWORD) if question == "Passphrase" else ""
    if key:
        server.authorize(key)
    flags = save(device(server, ssh={"publicKeyFilepath": key}))
    child = on_terminal("profile", *flags, make_trace())
    for answer in ("first try", PASSWORD):
        child.expect(f"{question} for .*: ")
        child.sendline(answer)
    shown = child.read()
    assert child.wait() == 0 and "OutProfile=" in shown and PASSWORD not in shown


def test_a_changed_host_key_is_refused_before_any_credential(server):
    log_in(server)
    subprocess.run(["ssh-keygen", "-H", "-f", server.known_hosts], check=True, capture_output=True)
    log_in(server, hostKeyPolicy="strict")
    server.stop()
    (server.dir / "host").unlink()
    make_key(server.dir / "host")
    server.start()

    said = log_in(server, 1, password=PASSWORD).stderr
    assert "host key has changed" in said and USER not in server.log.read_text()
    log_in(server, hostKeyPolicy="off")
    subprocess.run(shlex.split(said.splitlines()[-1]), check=True, capture_output=True)
    assert "hostKeyPolicy is strict" in log_in(server, 1, hostKeyPolicy="strict").stderr
    assert "Recorded the new host key" in log_in(server).stderr


def test_a_revoked_key_is_refused(server):
    server.known_hosts.write_text(f"@revoked * {(server.dir / 'host.pub').read_text()}")
    assert "revoked" in log_in(server, 1).stderr


def test_the_type_of_key_on_file_is_the_one_asked_for(start_server):
    rsa = make_key("host_rsa", "rsa").absolute()
    server = start_server(f"HostKey {rsa}")
    server.known_hosts.write_text(f"[127.0.0.1]:{server.port} {Path(f'{rsa}.pub').read_text()}")
    log_in(server, hostKeyPolicy="strict")


def test_sha1_is_an_opt_in(start_server):
    rsa = make_key("rsa", "rsa").absolute()
    old = ["HostKeyAlgorithms ssh-rsa", "PubkeyAcceptedAlgorithms ssh-rsa", "MACs hmac-sha1"]
    server = start_server(
        f"HostKey {rsa}", "KexAlgorithms diffie-hellman-group14-sha1", "Ciphers aes128-cbc", *old
    )
    server.authorize(rsa)
    assert "allowSha1" in log_in(server, 1, publicKeyFilepath=rsa).stderr
    log_in(server, publicKeyFilepath=rsa, allowSha1=True)


def tunnelled(gateway, guest, port=None):
    near_end = free_port()
    config = device(guest, ssh={"addr": "localhost", "port": near_end})
    config["Profile"]["tunnelConfig"] = {
        "server": gateway.ssh_config(password=PASSWORD, **NO_KEY),
        "targetHostAddr": "127.0.0.1",
        "targetPort": port or guest.port,
        "localPort": near_end,
    }
    return config


@pytest.mark.parametrize("dropbear", [False, True])
def test_a_guest_behind_a_gateway(start_server, dropbear):
    gateway, guest = start_server(dropbear=dropbear), start_server()
    config = tunnelled(gateway, guest)
    result = run("profile", *save(config), make_trace(size=5_000_000))
    assert str(guest.traces) in announced(result)[0].read_text()
    assert (
        guest.known_hosts.read_text().split()[0]
        == f"[127.0.0.1]:{gateway.port}+[127.0.0.1]:{guest.port}"
    )
    assert "Recorded" not in run("profile", *save(config), make_trace()).stderr

    said = run(
        "profile", *save(tunnelled(gateway, guest, free_port())), make_trace(), status=1
    ).stderr
    assert "refused" in said and f"via {USER}@127.0.0.1:{gateway.port}" in said


def test_aliases_includes_and_jumps_of_the_users_ssh_config(start_server, private_home):
    jump, board = start_server(), start_server()
    (private_home / ".ssh").mkdir()
    (private_home / ".ssh" / "lab.conf").write_text(
        f'Host my_board\n  Port={board.port}\n  IdentityFile "{board.key}"\n'
        f"Host gate\n  Port {jump.port}\n  IdentityFile {jump.key}\n"
    )
    (private_home / ".ssh" / "config").write_text(
        "Include *.conf\nMatch tagged lab\n  Port 1\nHost * !gate\n  ProxyJump gate\n"
        f"Host *\n  HostName 127.0.0.1\n  User {USER}\n  Port 2\n"
    )
    assert home_seen("-target", "my_board") == board.home
    assert "Accepted publickey" in jump.log.read_text()
    assert len((private_home / ".ssh" / "known_hosts").read_text().splitlines()) == 2
    assert home_seen("-target", f"gate:{board.port}", "-i", board.key) == board.home


def test_a_proxy_command(server):
    Path("ssh.conf").write_text("ProxyCommand busybox nc %h %p\n")
    assert home_seen(*server.target(), "-ssh-config", "ssh.conf") == server.home
    Path("ssh.conf").write_text("ProxyCommand echo no route >&2\n")
    assert "ProxyCommand: no route" in home_seen(
        *server.target(), "-ssh-config", "ssh.conf", status=1
    )


def test_an_ipv6_address(server):
    if not os.path.exists("/proc/net/if_inet6"):
        skip_optional("this kernel has no IPv6")
    assert (
        home_seen("-target", f"{USER}@[::ffff:127.0.0.1]:{server.port}", "-i", server.key)
        == server.home
    )


@pytest.mark.parametrize("shell, rc_file", [("/bin/bash", ".bashrc"), ("/usr/bin/tcsh", ".cshrc")])
def test_a_login_shell_that_talks_or_is_not_posix(start_server, shell, rc_file):
    server = start_server(shell=shell)
    (server.home / rc_file).write_text("echo Welcome; echo size 7; sh -c 'echo Welcome >&2'\n")
    result = log_in(server)
    text = announced(result)[0].read_text()
    assert text.startswith("Rendered 100") and "Welcome" not in text + result.stderr


def test_a_login_without_a_shell(start_server):
    assert "did not start a POSIX sh" in log_in(start_server(shell="/usr/sbin/nologin"), 1).stderr
