"""Where traces come from: compressed files, game archives, servers on loopback, and the cache."""
import base64
import bz2
import gzip
import hashlib
import http.server
import io
import json
import lzma
import os
import re
import shutil
import ssl
import subprocess
import tarfile
import threading
import zipfile
from pathlib import Path

import pytest

from support.lab import HASHING, HERE, Background, device, lab, results, save
from support.programs import run
from support.sshd import wait_for

TRACE = b"#" + hashlib.shake_128(b"trace").digest(300_000)
GAME = json.dumps({"game_name": "Tom &amp; Jerry's <2>?/$(x)&#233;", "gameid": "42"}).encode()
GAME_NAME = "Tom_And_Jerrys_Lt2Gt-$(x)é-42.trace"


def zstd(data):
    return subprocess.run(["zstd", "-c"], input=data, capture_output=True, check=True).stdout


def tar(members):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, data in members.items():
            info = tarfile.TarInfo(name)
            if isinstance(data, str):
                info.type, info.linkname, data = tarfile.SYMTYPE, data, b""
            info.size = len(data)
            archive.addfile(info, io.BytesIO(data))
    return buffer.getvalue()


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def md5_info(data):
    return json.dumps({"trace_file_md5": hashlib.md5(data).hexdigest()}).encode()


def flipped(data):
    middle = len(data) // 2
    return data[:middle] + bytes([data[middle] ^ 1]) + data[middle + 1 :]


def put(name, data):
    Path("src").mkdir(exist_ok=True)
    Path("src", name).write_bytes(data)
    return f"src/{name}"


def harvest(*traces, status=0, **keys):
    shutil.rmtree("out", ignore_errors=True)
    return run(
        "harvest",
        *save(lab(device(HERE), traces=traces, traceCacheDir="cache", **keys)),
        status=status,
    ).stderr


def replayed(data=TRACE):
    """The names under which these bytes were replayed."""
    wanted = hashlib.sha256(data).hexdigest() + "  -"
    return [
        re.sub(r"\.\d{8}-.*", "", path.name) for path in results() if wanted in path.read_text()
    ]


def test_compressed_files_and_archives():
    game = {"game_info.json": GAME, "game.trace": TRACE}
    files = {
        "a.b.trace.bz2": bz2.compress(TRACE),
        "c.zst": zstd(TRACE),
        "d.trace.xz": lzma.compress(TRACE),
        "e.trace.GZ": gzip.compress(TRACE),
        "f.zip": zipped({"żółw/ż.trace": TRACE, "__MACOSX/żółw/._ż.trace": b"x"}),
        "g.tar": tar(game),
        "h.zip": zipped(game),
        "i.v2.tar.bz2": bz2.compress(
            tar(
                {
                    "./top/z.zst": zstd(b"no"),
                    "./top/game.trace": b"no",
                    "./top/a.zst": zstd(TRACE),
                    "./top/game_info.json": GAME,
                    "./top/trace_info.json": md5_info(TRACE),
                }
            )
        ),
    }
    harvest(*(put(name, data) for name, data in files.items()))
    assert replayed() == [GAME_NAME] * 3 + ["a.b.trace", "c.trace", "d.trace", "e.trace", "ż.trace"]
    assert sorted(os.listdir("src")) == sorted(files)


BAD = {
    "a.rar": (b"x", "expected a name that ends in"),
    "b.gz": (flipped(gzip.compress(TRACE)), "gzip"),
    "c.xz": (lzma.compress(TRACE)[:-40], "xz"),
    "d.bz2": (TRACE, "it is not gzip, zstd"),
    "e.tar": (tar({"game.trace": TRACE}), "expected game_info.json"),
    "f.tar": (
        tar({"game_info.json": GAME, "game.trace": "/etc/passwd"}),
        "expected a .zst file or game.trace",
    ),
    "g.tar": (
        tar({"game_info.json": GAME, "game.trace": TRACE, "trace_info.json": md5_info(b"")}),
        "MD5",
    ),
    "h.tar": (
        tar({"../escaped": b"x", "game_info.json": GAME, "game.trace": TRACE}),
        "outside the archive",
    ),
    "i.tar": (tar({"game_info.json": GAME, "game.trace": TRACE})[:100_000], "damaged"),
    "j.tar.gz": (
        flipped(gzip.compress(tar({"game_info.json": GAME, "game.trace": TRACE}))),
        "gzip",
    ),
    "k.tar": (tar({"game_info.json": GAME, "t.zst": zstd(TRACE)[:-9]}), "t.zst: "),
    "l.tar": (tar({"game_info.json": b"{}", "game.trace": TRACE}), "game_name and gameid"),
    "m.zip": (flipped(zipped({"m.trace": TRACE})), "damaged"),
    "n.zst": (zstd(bytes(50_000_000)), "limit of 1.1 MB (unpackLimitGiB)"),
}


def test_each_bad_file_gets_its_own_error_and_leaves_nothing():
    said = harvest(
        *(put(name, data) for name, (data, _) in BAD.items()), unpackLimitGiB=0.001, status=1
    )
    errors = [line for line in said.splitlines() if line.startswith("Error:")]
    assert len(errors) == len(BAD)
    for line, (name, (_, cause)) in zip(errors, BAD.items()):
        assert f"src/{name}" in line and cause in line
    assert (
        sorted(os.listdir("src")) == sorted(BAD)
        and results() == []
        and not Path("escaped").exists()
    )


def test_an_unpacked_trace_is_kept_verified_and_never_replaces_the_users_file():
    source = put("a.trace.gz", gzip.compress(TRACE))
    assert "unpacking" in harvest(source, keepTracesInCache=True)
    assert Path("src/a.trace").read_bytes() == TRACE
    assert "unpacking" not in harvest(source, keepTracesInCache=True)

    put("a.trace.gz", gzip.compress(b"#newer"))
    harvest(source, keepTracesInCache=True)
    assert replayed(b"#newer") == ["a.trace"]

    put("a.trace", b"#the user's own")
    harvest(source)
    assert (
        replayed(b"#newer") == ["a.trace"]
        and Path("src/a.trace").read_bytes() == b"#the user's own"
    )
    assert sorted(os.listdir("src")) == ["a.trace", "a.trace.gz"]


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        web = self.server
        web.requests.append((self.path, self.headers["Range"]))
        data = web.files.get(self.path.split("?")[0])
        fault = web.faults.pop(0) if web.faults else None
        if callable(fault):
            fault = fault()
        if data is None or isinstance(fault, int):
            return self.send_error(fault or 404)
        start = int(re.search(r"\d+", self.headers["Range"] or "0")[0]) if web.ranges else 0
        self.send_response(206 if start else 200)
        self.send_header("Content-Length", len(data) - start)
        self.send_header("ETag", hashlib.sha1(data).hexdigest())
        self.send_header(
            "x-goog-hash", "md5=" + base64.b64encode(hashlib.md5(data).digest()).decode()
        )
        if start:
            self.send_header("Content-Range", f"bytes {start}-{len(data) - 1}/{len(data)}")
        self.end_headers()
        self.wfile.write(
            {"cut": data[start : start + 100_000], "flip": flipped(data)}.get(fault, data[start:])
        )

    def log_message(self, *_):
        pass


@pytest.fixture
def web(monkeypatch, request):
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.files, server.requests, server.faults, server.ranges = {"/a.trace": TRACE}, [], [], True
    scheme = getattr(request, "param", "http")
    if scheme == "https":
        make = (
            "openssl req -x509 -newkey ed25519 -nodes -keyout key.pem -out cert.pem -subj /CN=test"
        )
        subprocess.run(
            [*make.split(), "-addext", "subjectAltName=IP:127.0.0.1"],
            check=True,
            capture_output=True,
        )
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain("cert.pem", "key.pem")
        server.socket = context.wrap_socket(server.socket, server_side=True)
    server.url = f"{scheme}://127.0.0.1:{server.server_port}"
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("STORAGE_EMULATOR_HOST", f"127.0.0.1:{server.server_port}")
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


@pytest.mark.parametrize("web", ["https"], indirect=True)
def test_https_checks_the_certificate_retries_and_resumes(web, monkeypatch):
    assert "certificate" in harvest(f"{web.url}/a.trace", status=1)
    monkeypatch.setenv("CURL_CA_BUNDLE", "cert.pem")
    web.faults = [503, "cut", "cut"]
    said = harvest(f"{web.url}/a.trace?signature=s3cret")
    assert [asked for _, asked in web.requests] == [None, None, "bytes=100000-", "bytes=200000-"]
    assert replayed() == ["a.trace"] and "s3cret" not in said and os.listdir("cache") == []


def test_a_download_starts_over_if_it_must(web):
    web.faults, web.ranges = ["cut"], False
    harvest(f"{web.url}/a.trace")
    assert replayed() == ["a.trace"]

    newer = flipped(TRACE[:1000]) + TRACE[1000:]
    web.faults, web.ranges = [lambda: web.files.update({"/a.trace": newer}) or "cut"], True
    harvest(f"{web.url}/a.trace")
    assert replayed(newer) == ["a.trace"]


def test_failed_downloads(web):
    web.faults = ["flip"]
    said = harvest(f"{web.url}/a.trace", f"{web.url}/b.trace", status=1)
    assert "MD5" in said and "b.trace: HTTP status 404" in said and len(web.requests) == 2
    assert os.listdir("cache") == []


def test_the_cache_goes_by_url_and_content(web):
    web.files["/other/a.trace"] = b"#other"
    urls = [f"{web.url}/a.trace", f"{web.url}/other/a.trace"]
    for _ in range(2):
        harvest(*urls, keepTracesInCache=True)
        assert replayed() == replayed(b"#other") == ["a.trace"] and len(web.requests) == 2
    Path("cache/a.trace").write_bytes(flipped(TRACE))
    assert "has changed" in harvest(urls[0], keepTracesInCache=True) and replayed() == ["a.trace"]


def test_a_cache_record_of_version_1_is_honoured(web):
    url = f"{web.url}/a.trace"
    key, digest = hashlib.sha256(url.encode()).hexdigest()[:16], hashlib.sha256(TRACE).hexdigest()
    Path("cache").mkdir()
    Path("cache/a.trace").write_bytes(TRACE)
    Path(f"cache/.boardprof-{key}.record").write_text(
        f"boardprof-cache 1\n{digest}\n\nplain\na.trace"
    )
    harvest(url)
    assert replayed() == ["a.trace"] and web.requests == []


def test_two_harvests_share_one_download(web, start_server):
    release = threading.Event()
    web.faults = [lambda: release.wait(600) and None]
    one, two = (
        save(
            lab(
                device(start_server(), name), traces=[f"{web.url}/a.trace"], keepTracesInCache=True
            ),
            name,
        )
        for name in "ab"
    )
    with Background("harvest", *one, name="a") as first, Background(
        "harvest", *two, name="b"
    ) as second:
        wait_for(
            lambda: "Waiting for another harvest" in first.said() + second.said(), "the second"
        )
        release.set()
        first.finish(), second.finish()
    assert len(web.requests) == 1 and len(replayed()) == 2


def test_the_next_trace_is_fetched_during_a_replay(web, server):
    web.files["/b.trace"] = b"#b"
    command = f"until [ -e {Path.cwd()}/b.trace ]; do sleep 0.05; done; ls traces >>seen; {HASHING}"
    run(
        "harvest",
        *save(
            lab(
                device(server, profCommand=command),
                traces=[f"{web.url}/{n}.trace" for n in "ab"],
            )
        ),
    )
    assert (server.home / "seen").read_text() == "a.trace\nb.trace\n"


IDS = {
    "chromeos-gfx/traces/Steam/steam.game.reports/x/570.v1.trace": "tvc_570",
    "chromeos-gfx-traces-incoming/steam.copied/b.trace": "tvc_uncurated_b",
    "chromeos-gfx-traces-incoming/bob/c.trace": "tvc_uncurated_bob_c",
    "chromeos-gfx/traces/steam/STEAM.sona.incoming/d.trace": "tvc_uncurated_sona_d",
    "chromeos-gfx/traces/LunarG/2020/e.trace": "lunarg_2020_e",
    "chromeos-gfx/traces/LunarG/v2/f.trace": "lunarg_f",
    "chromeos-gfx/traces/demos/g.tar": "misc_demos_g",
    "other/h i.trace": "",
}


@pytest.fixture
def tools(monkeypatch):
    """A PATH without Google's tools, so that nothing can reach beyond this machine."""
    Path("path").mkdir()
    for program in Path(shutil.which("sed")).parent.iterdir():
        if program.name not in ("gsutil", "gcloud"):
            Path("path", program.name).symlink_to(program)
    monkeypatch.setenv("PATH", str(Path("path").absolute()))
    return Path("path")


def test_buckets_by_public_http_and_their_trace_ids(web, tools):
    game = tar({"game_info.json": GAME, "game.trace": TRACE})
    web.files = {"/" + name.replace(" ", "%20"): game if ".tar" in name else TRACE for name in IDS}
    harvest(*(f"gs://{name}" for name in IDS))
    found = [re.search("^TRACE_ID: (.*)", path.read_text(), re.M)[1] for path in results()]
    assert sorted(found) == sorted(IDS.values()) and "misc_demos_g.trace" in replayed()
    assert [path.name for path in Path("cache").glob("[!.]*")] == ["g.tar"]
    assert "needs gcloud or gsutil" in harvest("gs://private/a.trace", status=1)


@pytest.mark.parametrize("tool, verb", [("gsutil", "-q cp"), ("gcloud", "storage cp")])
def test_buckets_by_the_users_own_tool(web, tools, tool, verb):
    (tools / tool).write_text(f'#!/bin/sh\necho "$1 $2 $3" >called; cp {put("data", TRACE)} "$4"\n')
    (tools / tool).chmod(0o755)
    harvest("gs://b/$(x) y.trace")
    assert Path("called").read_text() == f"{verb} gs://b/$(x) y.trace\n"
    assert replayed() == ["$(x) y.trace"] and web.requests == []
