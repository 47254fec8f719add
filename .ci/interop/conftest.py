"""Fixtures that start the real S3 server, and a proxy that makes it fail. Both listen on loopback only."""

import contextlib
import http.client
import http.server
import json
import os
import socket
import subprocess
import threading
import time
import uuid

import pytest

HOST = "127.0.0.1"
KEYS = {"AWS_ACCESS_KEY_ID": "dummy", "AWS_SECRET_ACCESS_KEY": "dummy-secret"}


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """Run in an empty folder, with none of the user's AWS settings and no proxy."""
    monkeypatch.chdir(tmp_path)
    for name in list(os.environ):
        if name.startswith("AWS_") or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"):
        monkeypatch.setenv(name, os.devnull)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")


def free_ports(count):
    with contextlib.ExitStack() as stack:
        sockets = [stack.enter_context(socket.create_server((HOST, 0))) for _ in range(count)]
        return [s.getsockname()[1] for s in sockets]


def status_of(port, method, path, body=None):
    try:
        with contextlib.closing(http.client.HTTPConnection(HOST, port, timeout=20)) as connection:
            connection.request(method, path, body)
            return connection.getresponse().status
    except OSError:
        return None


@pytest.fixture(scope="session")
def seaweed(tmp_path_factory):
    """The port of a SeaweedFS server with the bucket "data", which anyone may read and only the dummy keys may write."""
    folder = tmp_path_factory.mktemp("seaweed")
    keys = {"accessKey": KEYS["AWS_ACCESS_KEY_ID"], "secretKey": KEYS["AWS_SECRET_ACCESS_KEY"]}
    identities = [
        {"name": "writer", "credentials": [keys], "actions": ["Admin", "Read", "Write", "List"]},
        {"name": "anonymous", "actions": ["Read", "List"]},
    ]
    (folder / "s3.json").write_text(json.dumps({"identities": identities}))
    names = [f"{service}.port{kind}" for service in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")]
    ports = dict(zip(names, free_ports(len(names)), strict=True))
    command = ["weed", "server", "-s3", f"-dir={folder}", f"-s3.config={folder}/s3.json", "-master.telemetry=false"]
    command += [f"-ip={HOST}", f"-ip.bind={HOST}", f"-s3.ip.bind={HOST}", "-s3.port.iceberg=0"]
    command += ["-master.volumeSizeLimitMB=256", "-master.raftHashicorp", "-master.electionTimeout=1s"]
    command += ["-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock"]
    command += ["-volume.max=16", "-volume.preStopSeconds=0"]
    command += [f"-{name}={port}" for name, port in ports.items()]
    with open(folder / "log", "wb") as log:
        server = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log, env={"PATH": os.environ["PATH"]})
    try:
        # A file that is put through the filer makes the bucket, and shows that data can be stored.
        deadline = time.monotonic() + 120
        while not (
            status_of(ports["filer.port"], "PUT", "/buckets/data/ready", b"x" * 4096) == 201
            and status_of(ports["s3.port"], "GET", "/data/ready") == 200
        ):
            assert server.poll() is None and time.monotonic() < deadline, (folder / "log").read_text()[-2000:]
            time.sleep(0.2)
        yield ports["s3.port"]
    finally:
        server.kill()
        server.wait()


class Proxy(http.server.ThreadingHTTPServer):
    """Passes requests on to the server, and logs them. `fault(method, path)` may return a status, or "cut"."""

    request_queue_size = 128

    def __init__(self, upstream):
        super().__init__((HOST, 0), Relay)
        self.upstream = upstream
        self.log = []
        self.fault = lambda method, path: None
        self.endpoint = f"http://{HOST}:{self.server_port}"
        self.prefix = uuid.uuid4().hex
        self.url = f"s3://data/{self.prefix}"

    def handle_error(self, request, address):
        """Say nothing of a client that was killed."""

    def requests(self, method, part):
        return [path for verb, path in self.log if verb == method and part in path and "?" not in path]


class Relay(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def relay(self):
        length = int(self.headers.get("Content-Length", 0))
        body = self.rfile.read(length)
        if len(body) < length:
            return
        fault = self.server.fault(self.command, self.path)
        self.server.log.append((self.command, self.path))
        if isinstance(fault, int):
            return self.answer(fault, [("Content-Length", "5")], b"fault")
        with contextlib.closing(http.client.HTTPConnection(HOST, self.server.upstream)) as connection:
            connection.request(self.command, self.path, body, dict(self.headers))
            response = connection.getresponse()
            data = response.read()
        headers = [(k, v) for k, v in response.getheaders() if k.lower() not in ("content-length", "transfer-encoding")]
        headers.append(("Content-Length", str(len(data))))
        self.close_connection = fault == "cut"
        return self.answer(response.status, headers, data[: len(data) // 2] if fault == "cut" else data)

    do_GET = do_PUT = do_POST = do_DELETE = relay

    def answer(self, status, headers, data):
        self.send_response_only(status)
        for name, value in headers:
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def s3(seaweed, isolated, monkeypatch):
    """A proxy before the server, which the environment names as the endpoint."""
    with Proxy(seaweed) as proxy:
        threading.Thread(target=proxy.serve_forever, args=(0.01,), daemon=True).start()
        for name, value in {**KEYS, "AWS_ENDPOINT_URL": proxy.endpoint, "AWS_REGION": "us-east-1"}.items():
            monkeypatch.setenv(name, value)
        yield proxy
        proxy.shutdown()
