"""Tokens work for real tools, and no command holds one. Every server is on loopback, and every other host is refused."""

import base64
import contextlib
import hashlib
import json
import os
import random
import re
import shutil
import signal
import socket
import ssl
import subprocess
import zipfile
from pathlib import Path

import pytest

from network.lab import NAMES, laboratory
from tokens.servers import TOKEN, Handler, Proxy, make_certificates, serving
from world import HERE

CONFIG = "home/.config/permwrap/config.json"
BEARER = 'curl -sS -H "Authorization: Bearer $API_TOKEN"'
REQUESTS = """python3 -c 'import sys; from os import environ as e; from pip._vendor import requests
print(requests.get(e["URL"], auth=("me", e["API_TOKEN"]), verify=e[sys.argv[1]]).text, end="")' """
PYTHON = """import os, socket, ssl, sys, urllib.request
TOKEN, HOST = os.environ["API_TOKEN"], os.environ["HOST"]
def connect(context=None):
    return (context or ssl.create_default_context()).wrap_socket(socket.create_connection(HOST.split(":")), server_hostname="localhost")
def head(path="/", more="", method="GET"):
    return f"{method} {path} HTTP/1.1\\r\\nHost: {HOST}\\r\\nAuthorization: Bearer {TOKEN}\\r\\n{more}\\r\\n".encode()
"""


def needs(*programs):
    return pytest.mark.skipif(not all(map(shutil.which, programs)), reason=f"needs {' and '.join(programs)}")


@pytest.fixture(scope="module")
def certificates(tmp_path_factory):
    folder = tmp_path_factory.mktemp("certificates")
    make_certificates(folder)
    return folder


@pytest.fixture
def serve(certificates):
    with contextlib.ExitStack() as stack:
        yield lambda name="good", handler=Handler: stack.enter_context(serving(handler, name and certificates / name))


@pytest.fixture
def trusting(world, certificates):
    """The user trusts the good authority, and says so to each kind of client."""
    store = str(world.write("home/project/trusted.crt", (certificates / "good-ca.pem").read_text()))
    names = "SSL_CERT_FILE CURL_CA_BUNDLE NODE_EXTRA_CA_CERTS GIT_SSL_CAINFO REQUESTS_CA_BUNDLE"
    world.env.update(dict.fromkeys(names.split(), store), GIT_TERMINAL_PROMPT="0", GH_NO_UPDATE_NOTIFIER="1")
    world.env["NODE_OPTIONS"] = "--dns-result-order=ipv4first"  # Node 18 tries only one address, and the servers are not on ::1.
    world.env["PATH"] = f"{Path(shutil.which('node') or '/usr/bin/node').parent}:{world.env['PATH']}"


def bind(world, *hosts, **permission):
    world.env.update(API_TOKEN=TOKEN, HOST=hosts[0])
    world.write(CONFIG, {"sandbox": {"secrets": {"API_TOKEN": {"hosts": hosts}}}, "append": permission})


@pytest.fixture
def server(world, trusting, serve):
    made = serve()
    bind(world, made.host)
    world.env["URL"] = made.url
    return made


def run(world, script, *options):
    world.write("home/project/t.sh", script)
    result = world.pw("--ask", "deny", *options, "--", "bash", "t.sh", limit=90)
    assert TOKEN[4:] not in result.stdout + result.stderr
    return result


def python(world, code):
    world.write("home/project/t.py", PYTHON + code)
    return run(world, "python3 t.py")


def uses(world):
    return [(record["reason"], record["value"]) for record in world.audit() if record["event"] == "secret"]


# Stand-ins

def test_known_tokens_get_stand_ins_of_the_same_shape_in_every_run(world):
    tokens = {"GITHUB_TOKEN": TOKEN, "GITLAB_TOKEN": "glpat-dummyDUMMY0123456789", "HF_TOKEN": "hf_" + "dummy" * 7,
              "NPM_TOKEN": "01234567-89ab-cdef-0123-456789abcdef", "TWINE_PASSWORD": "pypi-" + "Dummy0" * 20}
    world.env.update(tokens, COPY=f"https://me:{TOKEN}@example.test/")
    first, second = (dict(line.split("=", 1) for line in run(world, "printenv").stdout.splitlines()) for _ in range(2))
    for name, token in tokens.items():
        assert first[name] == second[name] != token and len(first[name]) == len(token)
    assert re.fullmatch("ghp_permwrap[A-Za-z0-9]+", first["GITHUB_TOKEN"]) and re.fullmatch("[0-9a-f-]+", first["NPM_TOKEN"])
    assert first["COPY"] == f"https://me:{first['GITHUB_TOKEN']}@example.test/"
    assert TOKEN not in world.pw("-c", "cat /proc/self/environ").stdout


def test_what_has_no_known_host_or_is_kept_by_name_stays(world):
    world.env.update(TWINE_PASSWORD="for-our-own-index", GH_TOKEN="kept-by-its-name", HF_TOKEN="kept-by-a-pattern", NPM_TOKEN="x" * 20)
    world.write(CONFIG, {"sandbox": {"env": {"*_TOKEN": "allow", "GH_TOKEN": "allow", "NPM_*": "deny"}}})
    shown = run(world, "printenv").stdout
    assert "=for-our-own-index" in shown and "=kept-by-its-name" in shown
    assert "HF_TOKEN=permwrap" in shown and "NPM_TOKEN" not in shown


def test_a_run_without_tokens_is_as_before(world):
    assert not re.search("SSL_CERT_FILE|NODE_EXTRA", run(world, "printenv").stdout)
    assert not re.search("libssl|libcrypto|nghttp2", subprocess.check_output(["ldd", world.permwrap], text=True))


def test_policy_show_lists_names_treatments_and_hosts(world):
    world.env.update(GITHUB_TOKEN=TOKEN, OPENAI_API_KEY="dummy", DB_PASSWORD="x7Kq92mPz4Lw", GH_HOST="git.example.test")
    world.write(CONFIG, {"sandbox": {"secrets": {"UNSET": {"hosts": ["*.example.test"]}}}})
    npmrc = world.write("home/.npmrc", f"//npm.example.test:8443/:_authToken={TOKEN}\n")
    shown = {row["name"]: row for row in json.loads(world.pw("policy", "show", "--json").stdout)["secrets"]}
    assert {name: row["treatment"] for name, row in shown.items()} == {
        "GITHUB_TOKEN": "stand-in", str(npmrc): "stand-in", "UNSET": "not set", "OPENAI_API_KEY": "removed", "DB_PASSWORD": "masked"}
    assert {"github.com:443", "git.example.test:443"} < set(shown["GITHUB_TOKEN"]["hosts"])
    assert shown[str(npmrc)]["hosts"] == ["npm.example.test:8443"] and shown["UNSET"]["hosts"] == ["*.example.test:443"]
    text = world.pw("policy", "show").stdout
    assert re.search(r"GITHUB_TOKEN +stand-in +github.com:443", text) and TOKEN not in text


@pytest.mark.parametrize("secrets", [[], {"A": {}}, {"A": {"hosts": []}}, {"A": {"hosts": "a.test"}}, {"A": {"host": ["a.test"]}},
                                     {"A*": {"hosts": ["a.test"]}}, *({"A": {"hosts": [host]}} for host in
                                                                      ("https://a.test", "*", "*.com", "a.test:0", "a*.test"))])
def test_a_bad_entry_stops_the_run(world, secrets):
    world.write(CONFIG, {"sandbox": {"secrets": secrets}})
    result = world.pw("-c", "true")
    assert result.returncode == 125 and "config.json:" in result.stderr


# The swap

def test_bearer_basic_and_custom_headers_on_one_connection(world, server):
    result = run(world, f"""{BEARER} $URL $URL --next -u "me:$API_TOKEN" $URL --next -u "$API_TOKEN:" $URL \\
        --next -H "Private-Token: $API_TOKEN" -A "$API_TOKEN" "$URL/open" """)
    assert result.stdout == "ok\n" * 4 + "open\n" and len(set(server.requests)) == 1
    assert server.seen[-1]["Private-Token"] == TOKEN != server.seen[-1]["User-Agent"]
    assert uses(world) == [("API_TOKEN", server.host)] * 5 and TOKEN[4:] not in json.dumps(world.audit())
    assert f"secret {server.host}" in world.pw("audit").stdout


@pytest.mark.parametrize("command", [
    pytest.param('wget -qO- --header "Authorization: Bearer $API_TOKEN" $URL', marks=needs("wget")),
    pytest.param("node -e 'fetch(process.env.URL, {headers: {authorization: `Bearer ${process.env.API_TOKEN}`}})"
                 ".then(r => r.text()).then(t => process.stdout.write(t))'", marks=needs("node")),
    f"{REQUESTS} SSL_CERT_FILE",
    f"{BEARER} -k $URL", f"{BEARER} --tlsv1.2 --tls-max 1.2 $URL", f"{BEARER} --http1.0 $URL", f"{BEARER} -x $PERMWRAP_PROXY $URL",
    f"cp trusted.crt mine.pem; {BEARER} --cacert mine.pem $URL",
    f"cp trusted.crt mine.pem; MINE=mine.pem {REQUESTS} MINE"])
def test_clients(world, server, command):
    result = run(world, command)
    assert (result.stdout, result.stderr) == ("ok\n", "")


@pytest.mark.parametrize("launcher", [["landlock-6"], ["linux-5.15"], ["docker", "landlock-4"]])
def test_older_kernels_and_containers(world, server, launcher):
    world.hide(*launcher)
    assert run(world, f"{BEARER} $URL").stdout == "ok\n"


def test_the_preload_engine(world, server):
    assert run(world, f"{BEARER} $URL", "--engine", "preload").stdout == "ok\n"


def test_when_every_host_is_allowed(world, server):
    world.write(CONFIG, {"sandbox": {"secrets": {"API_TOKEN": {"hosts": [server.host]}}}, "permission": {"network": "allow"}})
    assert run(world, f"{BEARER} $URL").stdout == "ok\n"


def test_network_rules_still_apply(world, server):
    bind(world, server.host, network={server.host: "deny"})
    assert run(world, f"{BEARER} $URL").returncode == 7 and not server.seen


def test_a_host_that_is_an_address(world, server):
    address = server.host.replace("localhost", "127.0.0.1")
    bind(world, address)
    assert run(world, f"{BEARER} https://{address}; wget -qO- https://{address}/open || echo open").stdout == "ok\nopen\n"


def test_a_server_that_is_down_refuses_as_usual(world, trusting):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        bind(world, f"localhost:{unused.getsockname()[1]}")
        assert run(world, f"{BEARER} https://$HOST").returncode == 7


def test_large_and_streamed_bodies(world, server):
    data = random.Random(1).randbytes(24 << 20)
    server.files["/large"] = data
    result = run(world, f"""{BEARER} -o large $URL/large; {BEARER} -T large $URL/sum; echo; {BEARER} -T - $URL/sum <large; echo
        {BEARER} --limit-rate 100M $URL/large | sha256sum""")
    assert result.stdout.split()[:3] == [hashlib.sha256(data).hexdigest()] * 3


def test_requests_split_anywhere_or_sent_at_once(world, server):
    result = python(world, """import random
body = head()
stream = (head("/echo", f"Content-Length: {len(body)}\\r\\n", "POST") + body + b"\\r\\n" +
          head("/", "Transfer-Encoding: chunked\\r\\n", "POST") + b"3\\r\\nabc\\r\\n0\\r\\n\\r\\n" + head("/", "Connection: close\\r\\n"))
for seed in range(8):
    peer, at, choice = connect(), 0, random.Random(seed)
    while at < len(stream):
        size = choice.choice([1, 2, 7, 50]) if seed else len(stream)
        at += peer.send(stream[at:at + size])
    reply = peer.makefile("rb").read()
    print(reply.count(b"200 OK"), body in reply)""")
    assert result.stdout == "3 True\n" * 8 and len(uses(world)) == 24


def test_an_upgraded_connection_goes_both_ways(world, server):
    result = python(world, """peer = connect().makefile("rwb", 0)
peer.write(head("/socket", "Connection: Upgrade\\r\\nUpgrade: websocket\\r\\n"))
while peer.readline().strip():
    pass
for word in b"one\\n", b"two\\n":
    peer.write(word)
    print(peer.readline().decode(), end="")""")
    assert result.stdout == "ONE\nTWO\n"


def test_a_cut_response_shows_as_one(world, server):
    assert run(world, f"{BEARER} $URL/cut").returncode in (18, 56)


def test_an_echo_of_the_token_is_the_stand_in(world, server):
    shown = run(world, f'echo $API_TOKEN; {BEARER} -i $URL/echo; curl -si -u "me:$API_TOKEN" $URL/echo').stdout
    assert shown.count(shown.split()[0]) == 3 and base64.b64encode(f"me:{TOKEN}".encode()).decode()[12:] not in shown


def test_many_connections_at_once(world, server):
    assert run(world, f'{BEARER} --parallel --parallel-immediate --no-progress-meter "$URL/[1-200]"').stdout == "ok\n" * 200


@needs("go")
def test_a_static_go_program(world, server, go_program):
    shutil.copy(go_program, world.project)
    assert run(world, "./get $URL").stdout == "HTTP/1.1\nok\n"


@pytest.fixture(scope="module")
def go_program(tmp_path_factory):
    folder = tmp_path_factory.mktemp("go")
    subprocess.run(["go", "build", "-ldflags=-s -w", "-o", folder / "get", HERE / "tokens/get.go"], check=True, cwd=folder,
                   env={"PATH": os.environ["PATH"], "HOME": folder, "CGO_ENABLED": "0", "GOPROXY": "off"})
    return folder / "get"


@needs("java", "javac")
@pytest.mark.parametrize("kind", ["JKS", "PKCS12"])
def test_java(world, server, kind):
    shutil.copy(HERE / "tokens/Get.java", world.project)
    result = run(world, f"""keytool -importcert -noprompt -file trusted.crt -keystore cacerts -storetype {kind} -storepass changeit
        java -Djavax.net.ssl.trustStore=cacerts -Djavax.net.ssl.trustStorePassword=changeit Get.java $URL""")
    assert result.stdout == "ok\n", result.stderr


@pytest.fixture
def http2(world, trusting, certificates):
    command = ["node", HERE / "tokens/http2.js", certificates / "good", TOKEN]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        bind(world, f"localhost:{process.stdout.readline().strip()}")
        yield
        process.kill()


@needs("node", "go")
def test_http2(world, http2, go_program):
    shutil.copy(go_program, world.project)
    world.write("home/project/only.js", """const session = require("http2").connect("https://" + process.env.HOST);
        const ask = (host) => session.request({authorization: "Bearer " + process.env.API_TOKEN, ":authority": host}).setEncoding("utf8");
        const one = (host) => new Promise((done) => ask(host).on("data", process.stdout.write.bind(process.stdout))
            .on("trailers", (trailers) => console.log(trailers["grpc-status"])).on("close", done));
        one(process.env.HOST).then(() => one("other.localhost")).then(() => one(process.env.HOST)).then(() => session.close());""")
    result = run(world, f"""./get https://$HOST; node only.js; head -c 3000000 /dev/zero >large
        {BEARER} -w '%{{http_version}}\\n' -D head -T large -H "x-large: $(seq -s~ 6000)" https://$HOST
        grep -c "x-seen: Bearer $API_TOKEN" head""")
    assert result.stdout.splitlines() == ["HTTP/2.0", "ok 0 0",
                                          "ok 0 0", "0", "no token 0 0", "0", "ok 0 0", "0",
                                          "ok 3000000 28892", "2", "1"]


# Where the token must not go

def test_another_port_or_name_gets_the_stand_in_and_its_own_certificate(world, server, serve):
    other = serve()
    result = run(world, f"{BEARER} -v {other.url} {server.url.replace('localhost', 'other.localhost')}")
    assert result.stdout == "no token\n" * 2 and result.stderr.count("issuer: CN=good") == 2 and not uses(world)


def test_a_redirect_elsewhere(world, server, serve):
    other, plain = serve(), serve(None)
    for far in other, plain:
        assert run(world, f'{BEARER} --location-trusted "$URL/redirect?{far.url}"').stdout == "no token\n"
        assert far.seen and not far.got_token()


@pytest.mark.parametrize("options", ["-H 'Host: other.localhost'", "-H 'Host: localhost:1'", "-H Host:", "-X TRACE",
                                     "--request-target https://other.localhost/"])
def test_a_request_that_names_another_site(world, server, options):
    result = run(world, f"{BEARER} {options} $URL")
    assert result.stdout == "no token\n" and not server.got_token() and "names another site" in result.stderr


def test_two_hosts_in_one_request(world, server):
    python(world, 'peer = connect(); peer.send(head("/", "Host: other.localhost\\r\\n")); peer.recv(1)')
    assert server.seen and not server.got_token()


def test_an_impostor(world, trusting, serve):
    impostor = serve("bad")
    bind(world, impostor.host)
    assert run(world, f"{BEARER} {impostor.url}").returncode == 60
    result = run(world, f"{BEARER} -k {impostor.url}")
    assert result.stdout == "no token\n" and "did not prove to be that host" in result.stderr and not impostor.got_token()


def test_a_trusted_certificate_for_another_name(world, server):
    host = server.host.replace("localhost", "unnamed.localhost")
    bind(world, host)
    assert run(world, f"{BEARER} -k https://{host}").stdout == "no token\n"


def test_plain_http_on_loopback(world, serve):
    plain = serve(None)
    bind(world, plain.host)
    assert run(world, f"{BEARER} --http2 {plain.url} {plain.url}; {BEARER} -x $PERMWRAP_PROXY {plain.url}").stdout == "ok\n" * 3


def test_a_command_that_listens_in_the_servers_place(world):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        bind(world, f"localhost:{unused.getsockname()[1]}")
    world.write("home/project/listen.py", PYTHON + """server = socket.create_server(("127.0.0.1", int(HOST.split(":")[1])))
print(flush=True)
for _ in range(2):
    print(TOKEN.encode() in server.accept()[0].recv(999), flush=True)""")
    first = world.start([world.permwrap, "--", "bash", "-c", f"python3 listen.py | (read; {BEARER} http://$HOST; cat)"])
    assert first.stdout.readline() == "True\n"
    run(world, f"{BEARER} http://$HOST")
    assert first.stdout.readline() == "True\n" and not uses(world)


@pytest.fixture
def proxy(world, trusting, serve):
    made = serve(None, Proxy)
    world.env.update(dict.fromkeys(["https_proxy", "http_proxy"], f"http://me:word@127.0.0.1:{made.server_address[1]}"))
    return made


def test_behind_the_users_proxy(world, proxy, serve):
    good, bad = (server.host.replace("localhost", "api.example.test") for server in (serve(), serve("bad")))
    bind(world, good.replace("api", "*"), bad, network={"*.example.test": "allow"})
    result = run(world, f"{BEARER} https://{good} https://{good}; {BEARER} -k https://{bad}; {BEARER} http://{good}")
    assert result.stdout == "ok\nok\nno token\nno token\n" and not proxy.got_token()
    assert [headers["Proxy-Authorization"] for headers in proxy.seen] == ["Basic bWU6d29yZA=="] * 4


@pytest.mark.parametrize("source", ["variable", "settings"])
def test_a_tool_that_goes_to_the_users_proxy_by_itself(world, proxy, serve, source):
    good, plain = serve().host.replace("localhost", "api.example.test"), serve(None)
    url = f"http://{proxy.host}"
    bind(world, good, plain.host, network={proxy.host: "allow"})
    if source == "settings":
        del world.env["https_proxy"], world.env["http_proxy"]
        world.write("home/.curlrc", f"proxy = {url}\n")
    option = f"-x {url}" if source == "variable" else ""
    assert run(world, f"{BEARER} {option} https://{good}; {BEARER} {option} -p {plain.url}").stdout == "ok\nno token\n"


def test_an_authority_that_only_gits_config_names(world, serve, certificates, tmp_path):
    server = serve()
    server.repositories = tmp_path
    subprocess.run(["git", "init", "-q", "--bare", tmp_path / "r.git"], check=True)
    world.write("home/ours.crt", (certificates / "good-ca.pem").read_text())
    world.write("home/.gitconfig", "[http]\nsslCAInfo = ~/ours.crt\n")
    bind(world, server.host)
    assert run(world, f"git ls-remote https://me:$API_TOKEN@{server.host}/git/r.git").returncode == 0 and server.got_token()


def test_the_authority_vouches_only_for_the_tokens_hosts_and_only_inside(world, server):
    before = (world.project / "trusted.crt").read_text()
    shown = run(world, """cp trusted.crt copy.pem; python3 -c "import shutil; shutil.copy('copy.pem', 'other')"
        openssl storeutl -noout -text trusted.crt""").stdout
    assert "Name Constraints: critical" in shown
    assert re.findall(r"(?:DNS|IP):([^/\s]+)", shown) == ["invalid", "0.0.0.0", "localhost", "127.0.0.1", "0:0:0:0:0:0:0:1"]
    assert (world.project / "trusted.crt").read_text() == (world.project / "copy.pem").read_text() == before
    assert (world.project / "other").read_text() == before


# Hosts that are not on loopback, in namespaces that have no way out

@pytest.fixture
def far(trusting, certificates):
    """good.test and api.good.test have one address, which serves HTTPS on 443 and plain HTTP on 8000."""
    with contextlib.ExitStack() as stack:
        try:
            lab = stack.enter_context(laboratory())
        except PermissionError:
            pytest.skip("needs the right to make namespaces")
        lab.secure, lab.plain = (stack.enter_context(serving(Handler, certificate, (NAMES["good.test"], port)))
                                 for certificate, port in [(certificates / "good", 443), (None, 8000)])
        yield lab


@needs("go")
@pytest.mark.parametrize("network", [{"*good.test": "allow"}, "allow"], ids=["some", "all"])
def test_a_host_that_shares_its_address(world, far, go_program, network):
    shutil.copy(go_program, world.project)
    world.env["API_TOKEN"] = TOKEN
    world.write(CONFIG, {"sandbox": {"secrets": {"API_TOKEN": {"hosts": ["api.good.test"]}}}, "permission": {"network": network}})
    result = run(world, f"""./get https://api.good.test; ./get https://good.test; {BEARER} -v https://api.good.test https://good.test
        {BEARER} -H 'Host: api.good.test' https://good.test; {BEARER} -H 'Host: good.test' https://api.good.test""")
    assert result.stdout.replace("HTTP/1.1\n", "") == "ok\nno token\n" * 2 + "no token\n" * 2
    assert re.findall(r"issuer: \w+=(\w+)", result.stderr) == ["permwrap", "good"]


def test_never_over_plain_http_to_another_machine(world, far):
    bind(world, "good.test:8000", network={"good.test": "allow"})
    assert run(world, f"{BEARER} http://$HOST; {BEARER} -x $PERMWRAP_PROXY http://$HOST").stdout == "no token\n" * 2


def test_an_ipv6_address_that_does_not_answer(world, far):
    silent = (NAMES["six.good.test"], 443)
    with open(far.folder / "hosts", "a") as hosts:
        hosts.write(f"{silent[0]} both.good.test\n{NAMES['good.test']} both.good.test\n")
    bind(world, "both.good.test", network={"both.good.test": "allow"})
    # With its backlog full, the kernel drops each further attempt.
    with socket.create_server(silent, family=socket.AF_INET6, backlog=0), socket.create_connection(silent):
        assert run(world, f"{BEARER} -6 https://$HOST").stdout == "ok\n"


def test_netrc(world, far):
    world.write(CONFIG, {"append": {"network": {"*good.test": "allow"}}})
    world.write("home/.netrc", f"machine good.test login me password {TOKEN}\ndefault login me password {TOKEN}\n", 0o600)
    result = run(world, """curl -sn https://good.test https://api.good.test; python3 -c 'import netrc; print(netrc.netrc().hosts)'""")
    assert result.stdout.startswith("ok\nno token\n{'good.test': ('me', '', 'ghp_permwrap")


# Clients that would not trust the authority work as they do elsewhere

def test_a_client_with_an_authority_that_the_user_has_not_named(world, trusting, serve, certificates):
    private = serve("bad")
    bind(world, private.host)
    world.write("home/project/mine.pem", (certificates / "bad-ca.pem").read_text())
    result = run(world, f"curl -sS --cacert mine.pem {private.url}/open; {BEARER} --cacert mine.pem {private.url}")
    assert result.stdout == "open\nno token\n"


@needs("node")
@pytest.mark.parametrize("node", sorted({shutil.which("node", path=path) for path in (None, os.defpath)} - {None}))
def test_a_node_script_that_chooses_its_authorities(world, server, node):
    result = run(world, f"""cp trusted.crt mine.pem; {node} -e 'require("https").get(process.env.URL + "/open",
        {{ca: require("fs").readFileSync("mine.pem")}}, (reply) => reply.pipe(process.stdout))'""")
    assert result.stdout == "open\n"


def test_a_client_that_rejects_the_authority_gets_through_next_time(world, server):
    result = python(world, """context = ssl.create_default_context(cadata=os.popen("cat trusted.crt").read())
import contextlib
first = socket.create_connection(HOST.split(":"))
try:
    context.wrap_socket(first.dup(), server_hostname="localhost")
except ssl.SSLError:
    # The helper hangs up once it has passed the rejection on. Until then, it would take the next connection too.
    with contextlib.suppress(ConnectionResetError):
        first.makefile("rb").read()
    print(connect(context).getpeercert()["issuer"])""")
    assert "good" in result.stdout and "did not trust" in result.stderr


def test_a_client_with_a_certificate(world, server, certificates):
    server.context.verify_mode = ssl.CERT_OPTIONAL
    server.context.load_verify_locations(certificates / "good-ca.pem")
    assert run(world, f"{BEARER} $URL").stdout == "ok\n"
    server.context.verify_mode = ssl.CERT_REQUIRED
    world.write("home/project/me.pem", (certificates / "good.pem").read_text() + (certificates / "good.key").read_text())
    assert run(world, "curl -sS --cert me.pem $URL/open").stdout == "open\n"


def test_another_protocol_inside_tls(world, server):
    server.context.set_alpn_protocols(["mqtt"])
    result = python(world, """context = ssl.create_default_context()
context.set_alpn_protocols(["mqtt"])
print(connect(context).getpeercert())""")
    assert "'good'" in result.stdout


# Bad input and failure

@pytest.mark.parametrize("code, status", [
    ('b"nonsense\\r\\n\\r\\n"', 400), ('head("/", "A: b\\r\\n c\\r\\n")', 400), ('head("/", "A: b\\nHost: x\\r\\n")', 400),
    ('head("/", "Content-Length: 1\\r\\nTransfer-Encoding: chunked\\r\\n")', 400), ('head()[:-2] + b"A: " + b"a" * 70000', 431),
    ('b"GET / HTTP/1.1\\nHost: x\\n\\n"', 400), ('b"\\r\\n" * 40000', 400), ("head()[:-2]", 408)])
def test_a_bad_request_is_refused(world, server, code, status):
    result = python(world, f"peer = connect(); peer.sendall({code}); print(peer.makefile().read())")
    assert result.stdout.startswith(f"HTTP/1.1 {status} ") and "permwrap: " in result.stdout and not server.seen


@pytest.mark.parametrize("start", ["0\\r\\nA: ", "1;a="])
def test_a_body_that_goes_on_without_data_is_refused(world, server, start):
    result = python(world, f"""peer = connect()
peer.sendall(head("/", "Transfer-Encoding: chunked\\r\\n", "POST") + b"{start}" + b"a" * 300000)
print(peer.makefile().read())""")
    assert result.stdout.startswith("HTTP/1.1 400 ") and "64 KiB" in result.stdout


def helper_of(process):
    children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
    return next((int(pid) for pid in children if Path(f"/proc/{pid}/comm").read_text() == "permwrap-tls\n"), None)


def test_the_helper_starts_on_first_use_is_confined_and_fails_closed(world, server):
    process = world.start([world.permwrap, "--", "bash", "-c", f"echo; read; {BEARER} $URL; read; {BEARER} -k $URL; echo $?"])
    process.stdout.readline()
    assert helper_of(process) is None
    print(file=process.stdin, flush=True)
    assert process.stdout.readline() == "ok\n"
    helper = helper_of(process)
    status = Path(f"/proc/{helper}/status").read_text()
    assert "Seccomp:\t2" in status and "CapEff:\t0000000000000000" in status
    os.kill(helper, signal.SIGKILL)
    out, err = process.communicate("\n", timeout=30)
    assert int(out) != 0 and "the TLS helper" in err and len(server.seen) == 1


# Tools and their settings files

@pytest.mark.parametrize("helper", ["store", "variable", pytest.param("gh", marks=needs("gh"))])
def test_git_clone_and_push(world, trusting, serve, tmp_path, helper):
    server = serve()
    server.repositories = tmp_path
    subprocess.run(["git", "init", "-q", "--bare", tmp_path / "r.git"], check=True)
    helpers = {"store": "store", "gh": "!gh auth git-credential", "variable": "!echo username=me; echo password=$API_TOKEN #"}
    world.write("home/.gitconfig", f'[user]\nname = T\nemail = t@localhost\n[credential]\nhelper = "{helpers.get(helper, "")}"\n')
    saved = {"store": ("home/.git-credentials", f"https://me:{TOKEN}@{server.host.replace(':', '%3a')}\n"),
             "gh": ("home/.config/gh/hosts.yml", f"{server.host}:\n    user: me\n    oauth_token: {TOKEN}\n")}.get(helper)
    path = world.write(*saved) if saved else bind(world, server.host)
    result = run(world, f"""set -e; git clone -q {server.url}/git/r.git 2>&1 | grep -v 'empty repo' || :; cd r
        head -c 3000000 /dev/urandom >large; git add .; git commit -qm first; git push -q origin HEAD; cd ..
        git clone -q {server.url}/git/r.git again; cmp r/large again/large; printf 'url={server.url}\\n' | git credential fill""")
    assert (result.returncode, result.stderr) == (0, "") and result.stdout.startswith("protocol=https") and "=ghp_permwrap" in result.stdout
    assert not saved or path.read_text() == saved[1]


@needs("gh")
@pytest.mark.parametrize("source", ["file", "variable"])
def test_gh(world, trusting, serve, source):
    server = serve()
    server.files["/api/v3/user"] = {"login": "me"}
    world.env["GH_HOST"] = server.host
    world.write("home/.config/gh/config.yml", 'version: "1"\neditor: ed\naliases:\n    who: api user --jq .login\n')
    if source == "file":
        world.write("home/.config/gh/hosts.yml", f"{server.host}:\n    users:\n        me:\n            oauth_token: {TOKEN}\n"
                                                 f"    git_protocol: https\n    oauth_token: {TOKEN}\n    user: me\n")
    else:
        world.env["GH_ENTERPRISE_TOKEN"] = TOKEN
    result = run(world, "gh who; gh config get editor; gh auth token -h $GH_HOST")
    assert result.stdout.startswith("me\ned\nghp_permwrap") and result.stderr == ""


@needs("npm")
@pytest.mark.parametrize("login", [
    f"_authToken={TOKEN}", "_authToken=${NPM_TOKEN}", "_auth=" + base64.b64encode(f"me:{TOKEN}".encode()).decode(),
    '_password="' + base64.b64encode(TOKEN.encode()).decode() + '"\n//HOST/:username=me'], ids=["token", "variable", "auth", "password"])
def test_npm_install(world, trusting, serve, login):
    server = serve()
    world.write("outside/package/package.json", {"name": "private", "version": "1.0.0"})
    server.files["/private.tgz"] = subprocess.check_output(["tar", "cz", "-C", world.root / "outside", "package"])
    server.files["/private"] = {"name": "private", "dist-tags": {"latest": "1.0.0"}, "versions": {
        "1.0.0": {"name": "private", "version": "1.0.0", "dist": {"tarball": f"{server.url}/private.tgz"}}}}
    cafile = world.env["SSL_CERT_FILE"]
    world.env = {name: value for name, value in world.env.items() if value != cafile}
    world.env.update({"NPM_TOKEN": TOKEN} if "$" in login else {})
    world.write("home/.npmrc", f"registry={server.url}/\ncafile={cafile}\nsave-exact=true\naudit=false\nfetch-retries=0\n"
                               f"update-notifier=false\n//HOST/:{login}\n".replace("HOST", server.host))
    world.write("home/project/package.json", {})
    result = run(world, "npm install private && cat ~/.npmrc")
    assert result.returncode == 0 and login not in result.stdout.replace("${", ""), result.stderr
    assert json.loads((world.project / "package.json").read_text())["dependencies"] == {"private": "1.0.0"}


def test_pip_install(world, trusting, serve, tmp_path):
    server = serve()
    with zipfile.ZipFile(tmp_path / "wheel", "w") as wheel:
        wheel.writestr("private.py", "")
        for name, text in {"METADATA": "Metadata-Version: 2.1\nName: private\nVersion: 1\n", "RECORD": "",
                           "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n"}.items():
            wheel.writestr(f"private-1.dist-info/{name}", text)
    server.files["/private-1-py3-none-any.whl"] = (tmp_path / "wheel").read_bytes()
    server.files["/simple/private/"] = b'<!DOCTYPE html><a href="/private-1-py3-none-any.whl">private</a>'
    world.write("home/.config/pip/pip.conf", f"[global]\nindex-url = https://me:{TOKEN.replace('_', '%5F')}@{server.host}/simple\n")
    result = run(world, "python3 -m pip install --no-input --disable-pip-version-check --target here private; cat ~/.config/pip/pip.conf")
    assert (world.project / "here/private.py").exists(), result.stderr


def test_the_project_cannot_give_a_token_another_host(world, trusting, serve):
    server = serve()
    world.env["NPM_TOKEN"] = TOKEN
    (world.root / "home/.npmrc").symlink_to(world.write("home/project/.npmrc", f"//{server.host}/:_authToken=${{NPM_TOKEN}}\n"))
    result = run(world, f'curl -sf -H "Authorization: Bearer $NPM_TOKEN" {server.url}')
    assert server.seen and not server.got_token() and "sandbox.secrets" in result.stderr


@pytest.mark.parametrize("file, rules, is_sent", [
    (".yarnrc.yml", {}, True), (".yarnrc.yml", {"external_directory": "allow"}, False), (".config/uv/uv.toml", {}, False)])
def test_settings_that_a_command_could_have_written_add_no_host(world, trusting, serve, file, rules, is_sent):
    server = serve()
    world.env["NPM_TOKEN"] = TOKEN
    world.write(CONFIG, {"permission": rules})
    world.write(f"home/{file}", f'url{" =" if "toml" in file else ":"} "https://me:${{NPM_TOKEN}}@{server.host}"\n')
    run(world, f'curl -s -u "me:$NPM_TOKEN" {server.url}')
    assert server.seen and server.got_token() == is_sent


@pytest.mark.parametrize("variable, own, rules, is_sent", [
    ("NPM_TOKEN", "@corp:registry=https://{}/npm/", {}, True), ("NODE_AUTH_TOKEN", "registry=https://{}", {}, True),
    ("NPM_TOKEN", "//{}/other/:_authToken=dummy-of-another-path", {}, True), ("NPM_TOKEN", "registry=https://localhost:1", {}, False),
    ("HF_TOKEN", "registry=https://{}", {}, False),
    ("NPM_TOKEN", "registry=https://{}", {"path_write": {"~/.npmrc": "allow"}, "external_directory": "allow"}, False)])
def test_the_project_may_send_npms_token_to_a_registry_of_the_users(world, trusting, serve, variable, own, rules, is_sent):
    server = serve()
    world.env[variable] = TOKEN
    world.write(CONFIG, {"permission": rules})
    world.write("home/.npmrc", own.format(server.host) + "\n")
    script = f'curl -s -H "Authorization: Bearer ${variable}" {server.url}'
    assert run(world, script).stdout == "no token\n"
    world.write("home/project/.npmrc", f"//{server.host}/:_authToken=${{{variable}}}\n")
    assert run(world, script).stdout == ("ok\n" if is_sent else "no token\n")


def test_a_command_of_a_confined_agent(world, server):
    result = world.pw("session", "--ask", "deny", "--", "bash", "-c", f"bash -c 'echo $API_TOKEN; {BEARER} $URL'; true")
    assert re.fullmatch(r"ghp_permwrap\w+\nok\n", result.stdout), result.stderr


def test_a_token_in_a_denied_file_or_variable_is_not_sent(world, trusting, serve):
    server = serve()
    world.env.update(GH_HOST=server.host, GH_ENTERPRISE_TOKEN=TOKEN)
    world.write("home/.npmrc", f"//{server.host}/:_authToken={TOKEN}\n")
    stand_ins = run(world, "echo $GH_ENTERPRISE_TOKEN; cut -d= -f2 ~/.npmrc").stdout.split()
    script = "".join(f"curl -s -H 'Authorization: Bearer {stand_in}' {server.url}\n" for stand_in in stand_ins)
    assert run(world, script).stdout == "ok\n" * 2
    world.write(CONFIG, {"permission": {"path": {"~/.npmrc": "deny"}}, "sandbox": {"env": {"GH_*": "deny"}}})
    assert run(world, script).stdout == "no token\n" * 2
