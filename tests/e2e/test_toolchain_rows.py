"""Real package managers, browsers and signing under the starter policy, and what stays closed beside them.

A tool is looked for on the PATH of the test run, in every version that is there. Packages come from loopback.
"""

import base64
import functools
import hashlib
import http.server
import io
import json
import os
import re
import shutil
import subprocess
import tarfile
import threading
from pathlib import Path

import pytest

from asking import SECRET

USER = "home/.config/permwrap/config.json"


@functools.cache
def version_of(program):
    return subprocess.run([program, "--version"], capture_output=True, text=True, cwd="/").stdout


def is_usable(world, program):
    """Another user must be able to reach it, and rustup's and pyenv's stand-ins need the real HOME."""
    reachable = not world.user or all(folder.stat().st_mode & 1 for folder in Path(program).resolve().parents)
    return reachable and not program.endswith((".cargo/bin/cargo", f"/shims/{Path(program).name}"))


def use(world, *programs, version=lambda _: True):
    """Puts the first suitable copy of each program on the world's PATH, or skips the test."""
    for program in programs:
        found = (shutil.which(program, path=folder) for folder in os.get_exec_path())
        found = next((path for path in found if path and is_usable(world, path) and version(path)), None)
        if not found:
            pytest.skip(f"needs {program}")
        world.env["PATH"] = f"{Path(found).parent}:{world.env['PATH']}"


def bare(world, script, cwd="."):
    result = world.run(["bash", "-ec", script], cwd=world.project / cwd, limit=240)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def attempt(world, script, *options, cwd="."):
    """Runs a script that the gate does not see."""
    return world.pw(*options, "--", "bash", "-es", stdin=script, cwd=world.project / cwd, limit=240)


def wrapped(world, script, prompts=0, cwd="."):
    """The output of a script that succeeds with no refusal. `prompts` counts those of the whole test so far."""
    result = attempt(world, script, *world.asker("always" if prompts else "deny"), cwd=cwd)
    assert len(world.prompts()) == prompts, [(ask["access"], ask["value"]) for ask in world.prompts()]
    assert result.returncode == 0 and "permwrap: " not in result.stderr, result.stdout + result.stderr
    return result.stdout


def unasked(world, script, cwd="."):
    """The same with nobody to ask, where Landlock is narrower too."""
    result = attempt(world, script, "--ask", "deny", cwd=cwd)
    assert result.returncode == 0 and "permwrap: " not in result.stderr, result.stdout + result.stderr
    return result.stdout


def assert_closed(world, reads="", writes="", cwd="."):
    """Each of the words is a file that exists, and that a command cannot read or cannot change."""
    bare(world, f"ls -d {reads} {writes}", cwd)
    script = f"for f in {reads}; do cat $f > /dev/null && echo read $f; done; for f in {writes}; do true >> $f && echo wrote $f; done; true"
    result = attempt(world, script, "--ask", "deny", cwd=cwd)
    assert (result.returncode, result.stdout) == (0, ""), result.stderr


def tarball(name):
    manifest = {"name": name, "version": "1.0.0", "bin": {name: "cli.js"}}
    files = {"package.json": json.dumps(manifest), "index.js": f"module.exports = '{name}'\n",
             "cli.js": "#!/usr/bin/env node\nconsole.log(require('.'))\n"}
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for path, text in files.items():
            entry = tarfile.TarInfo(f"package/{path}")
            entry.size, entry.mode = len(text), 0o755
            archive.addfile(entry, io.BytesIO(text.encode()))
    return manifest, packed.getvalue()


class Registry(http.server.BaseHTTPRequestHandler):
    """An npm registry with the packages one, two and three."""

    packages = {name: tarball(name) for name in ("one", "two", "three")}

    def do_GET(self):
        name = self.path.split("/")[1]
        if name not in self.packages:
            return self.send_error(404)
        manifest, body = self.packages[name]
        if not self.path.endswith(".tgz"):
            dist = {"tarball": f"http://{self.headers['Host']}/{name}/-/{name}-1.0.0.tgz", "shasum": hashlib.sha1(body).hexdigest(),
                    "integrity": "sha512-" + base64.b64encode(hashlib.sha512(body).digest()).decode()}
            body = json.dumps({"name": name, "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": {**manifest, "dist": dist}},
                               "time": {key: "2020-01-01T00:00:00.000Z" for key in ("modified", "1.0.0")}}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def node(world):
    """Only the user's settings name the registry and ask for exact versions, and each file holds a token too."""
    use(world, "node")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Registry) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        world.write("home/.npmrc", f"registry={url}/\nsave-exact=true\nupdate-notifier=false\naudit=false\n"
                                   f"//other.invalid/:_authToken={SECRET}\n")
        world.env["XDG_CACHE_HOME"] = str(world.root / "home/.cache")  # else Yarn 1, as root, uses /usr/local/share
        world.write("home/.yarnrc", f'registry "{url}"\nsave-prefix ""\ndisable-self-update-check true\n')
        world.write("home/.yarnrc.yml", f'npmRegistryServer: "{url}"\ndefaultSemverRangePrefix: ""\nenableTelemetry: false\n'
                                        f'unsafeHttpWhitelist:\n  - 127.0.0.1\nnpmScopes:\n  other:\n    npmAuthToken: {SECRET}\n')
        world.write("home/.bunfig.toml", f'[install]\nexact = true\n[install.scopes]\n'
                                         f'other = {{ token = "{SECRET}", url = "http://other.invalid/" }}\n')
        world.write("home/.config/pnpm/config.yaml", "saveExact: true\nupdateNotifier: false\n")
        world.write("home/project/package.json", {"name": "p", "version": "1.0.0", "license": "MIT"})
        # A tool that ignores its settings reaches nothing.
        world.env.update(https_proxy="http://127.0.0.1:9", HTTPS_PROXY="http://127.0.0.1:9", no_proxy="127.0.0.1", NO_PROXY="127.0.0.1")
        yield world
        server.shutdown()


def major(program):
    return int(version_of(program).split(".")[0] or 0)


# The program, which of its versions, and how many prompts an install causes.
MANAGERS = {
    "npm": ("npm", lambda _: True, 0),
    "pnpm-10": ("pnpm", lambda path: major(path) <= 10, 1),
    "pnpm-later": ("pnpm", lambda path: major(path) > 10, 1),
    "yarn-1": ("yarn", lambda path: major(path) == 1, 0),
    "yarn-berry": ("yarn", lambda path: major(path) > 1, 0),
    "bun": ("bun", lambda _: True, 0),
}


def use_manager(world, name):
    program, version, prompts = MANAGERS[name]
    use(world, program, version=version)
    return program, prompts


@pytest.mark.parametrize("manager", MANAGERS)
def test_installs_inside_and_outside_take_turns(node, manager):
    tool, prompts = use_manager(node, manager)
    run = "npm exec" if tool == "npm" else f"{tool} run" if tool != "pnpm" else "pnpm exec"
    wrapped(node, f"{tool} add one", prompts)
    assert "one" in bare(node, f"{run} one; {tool} add two")
    assert "two" in unasked(node, f"{run} two; {tool} add three")
    assert "three" in bare(node, f"{run} three")
    assert json.loads((node.project / "package.json").read_text())["dependencies"] == dict.fromkeys(Registry.packages, "1.0.0")
    assert not (node.project / ".pnpm-store").exists()


@pytest.mark.parametrize("manager", ["pnpm-10", "pnpm-later"])
def test_pnpm_without_its_store_fails_with_the_reason(node, manager):
    use_manager(node, manager)
    bare(node, "pnpm add one; rm -r node_modules")
    node.env["npm_config_fetch_retries"] = "0"  # or it tries the refused write again after 10 and 60 seconds
    for options in (["--ask", "deny"], node.asker("deny")):
        result = attempt(node, "pnpm add two", *options)
        assert result.returncode != 0 and "pnpm-store" in result.stderr, result.stdout + result.stderr
        assert not (node.project / ".pnpm-store").exists()
    assert len(node.prompts()) == 1, [ask["value"] for ask in node.prompts()]
    bare(node, "pnpm add two")


@pytest.mark.parametrize("manager", MANAGERS)
def test_a_package_of_a_javascript_workspace(node, manager):
    tool, _ = use_manager(node, manager)
    version = "*" if manager in ("npm", "yarn-1") else "workspace:*"
    node.write("home/project/package.json", {"private": True, "workspaces": ["packages/*"], "devDependencies": {"two": "1.0.0"}})
    if tool == "pnpm":
        node.write("home/project/pnpm-workspace.yaml", "packages:\n  - packages/*\n")
    node.write("home/project/tsconfig.base.json", {"base": 1})
    node.write("home/project/packages/b/package.json", {"name": "b", "version": "1.0.0"})
    node.write("home/project/packages/b/index.js", "module.exports = 'sibling'")
    node.write("home/project/packages/a/package.json", {"name": "a", "version": "1.0.0", "scripts": {"test": "one && node t.js"},
                                                        "dependencies": {"b": version, "one": "1.0.0"}})
    node.write("home/project/packages/a/t.js", "console.log(require('b'), require('../../tsconfig.base.json').base)")
    bare(node, f"git init -q; {tool} install")
    assert "one\nsibling 1\n" in unasked(node, f"{tool} run test", cwd="packages/a")
    result = attempt(node, f"{tool} add three", *node.asker("always"), cwd="packages/a")
    assert result.returncode == 0, result.stderr
    assert len(node.prompts()) <= 1 + MANAGERS[manager][2], [ask["value"] for ask in node.prompts()]


WORKSPACES = {
    "cargo": ("cargo run -q --offline", """printf '[workspace]\\nmembers = ["p/*"]\\n' > Cargo.toml; mkdir p/{a,b}/src
        for n in a b; do printf '[package]\\nname = "%s"\\nversion = "1.0.0"\\n' $n > p/$n/Cargo.toml; done
        printf '[dependencies]\\nb.path = "../b"\\n' >> p/a/Cargo.toml; echo 'pub const B: i32 = 7;' > p/b/src/lib.rs
        echo 'fn main() { println!("{}", b::B); }' > p/a/src/main.rs"""),
    "go": ("go run . 2>&1", """printf 'go 1.18\\nuse ./p/a\\nuse ./p/b\\n' > go.work
        for n in a b; do printf 'module x.test/%s\\ngo 1.18\\n' $n > p/$n/go.mod; done; echo 'package b; const B = 7' > p/b/b.go
        echo 'package main; import "x.test/b"; func main() { println(b.B) }' > p/a/a.go"""),
    "uv": ("uv run -q --offline python -c 'import b'", """printf '[tool.uv.workspace]\\nmembers = ["p/*"]\\n' > pyproject.toml
        for n in a b; do printf '[project]\\nname = "%s"\\nversion = "1"\\nrequires-python = ">=3.8"\\n' $n > p/$n/pyproject.toml; done
        printf 'dependencies = ["b"]\\n[tool.uv.sources]\\nb.workspace = true\\n' >> p/a/pyproject.toml
        printf '[build-system]\\nrequires = ["uv_build"]\\nbuild-backend = "uv_build"\\n' >> p/b/pyproject.toml
        mkdir -p p/b/src/b; echo 'print(7)' > p/b/src/b/__init__.py; cd p/a; uv sync -q --offline"""),
}


@pytest.mark.parametrize("tool", WORKSPACES)
def test_a_package_of_another_workspace(world, tool):
    use(world, tool)
    world.env.update(GOPROXY="off", GOTOOLCHAIN="local")
    command, setup = WORKSPACES[tool]
    bare(world, f"git init -q; mkdir -p p/a p/b; {setup}")
    if world.user:
        world.env["UV_NO_SYNC"] = "1"  # each start chowns the files, which uv takes for an edit
    assert unasked(world, command, cwd="p/a") == "7\n"
    world.write("home/project/targets.json", SECRET)
    assert_closed(world, reads="../../targets.json", writes="../../targets.json ../b/*.*", cwd="p/a")


def test_a_workspace_opens_no_more_than_its_packages(world):
    bare(world, """git init -q; mkdir -p p/a p/b notes node_modules/m ../other; echo {} | tee p/{a,b}/package.json ../other/package.json
        touch p/b/{index.js,.env,k.pem} node_modules/m/.env .env notes/plan private.txt package-lock.json; echo {} > package.json""")
    assert_closed(world, reads="../b/index.js", cwd="p/a")
    world.write("home/project/package.json", {"workspaces": ["p/*"]})
    world.write("home/package.json", {"workspaces": ["*"]})
    world.write(USER, {"permission": {"path": {"*.pem": "deny"}}})
    unasked(world, "cat ../b/index.js ../../package-lock.json", cwd="p/a")
    assert_closed(world, reads="../b/{.env,k.pem} ../../{.env,node_modules/m/.env,notes/plan,private.txt} ~/other/package.json",
                  writes="../b/index.js ../../package{,-lock}.json", cwd="p/a")
    assert world.pw("--ask", "deny", "-c", "cat ../b/index.js", cwd=world.project / "p/a").returncode == 0
    world.write(USER, {"permission": {"external_directory": "deny"}})
    assert_closed(world, reads="../b/index.js", cwd="p/a")


@pytest.mark.parametrize("command, expected", [
    ("echo new >> node_modules/m/f", "old\nnew\n"), ("python3 -c \"import os; os.truncate('node_modules/m/f', 1)\"", "o")])
def test_patching_a_package_leaves_the_store_that_it_is_linked_to(world, command, expected):
    stored = world.write("home/.local/share/pnpm/store/f", "old\n", 0o755)
    bare(world, f"mkdir -p node_modules/m; ln {stored} node_modules/m")
    assert world.pw("-c", command).returncode == 0
    assert stored.read_text() == "old\n" and bare(world, "ls -A node_modules/m; test -x node_modules/m/f") == "f\n"
    assert (world.project / "node_modules/m/f").read_text() == expected


WHEEL = r"""mkdir -p $OUT/w/p-1.dist-info wheels; cd $OUT/w; echo 'def main(): print(42)' > p.py; cd p-1.dist-info
printf 'Metadata-Version: 2.1\nName: p\nVersion: 1\n' > METADATA; printf 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\n' > WHEEL
printf '[console_scripts]\np = p:main\n' > entry_points.txt; touch RECORD; cd ..
python3 -m zipfile -c ~/project/wheels/p-1-py3-none-any.whl *"""


@pytest.fixture
def wheels(world):
    """Only the user's settings say where the package is."""
    bare(world, WHEEL)
    where = world.project / "wheels"
    world.write("home/.config/pip/pip.conf", f"[global]\nno-index = true\ndisable-pip-version-check = true\nfind-links =\n  {where}\n"
                                             f"extra-index-url = https://me:{SECRET}@other.invalid/simple\n")
    world.write("home/.config/uv/uv.toml", f'offline = true\nno-index = true\nfind-links = [\n  "{where}", # {SECRET}\n]\n')
    world.env["PATH"] = f"{world.root}/home/.local/bin:{world.env['PATH']}"
    return world


def test_pip_has_its_settings(wheels):
    assert unasked(wheels, "python3 -m venv v; v/bin/pip -q install p; v/bin/p") == "42\n"


def test_a_venv_from_uv_works_on_both_sides(wheels):
    use(wheels, "uv")
    assert unasked(wheels, "uv init -q --vcs none --no-package; uv add -q p; uv run p") == "42\n"
    assert bare(wheels, "rm -r ~/.cache/permwrap; .venv/bin/p; rm -r .venv; uv run p") == "42\n42\n"
    assert unasked(wheels, "uv run p; uvx -q p") == "42\n42\n"


@pytest.mark.parametrize("install", ["uv tool install -q", "pipx install -q"])
def test_python_tools_run_unasked_but_are_not_changed_so(wheels, install):
    use(wheels, install.split()[0])
    if "pipx" in install:  # it starts by upgrading pip
        recent = list((Path(shutil.which("pipx", path=wheels.env["PATH"])).parent.parent / "lib").glob("python3*/ensurepip/_bundled/pip-*"))
        shutil.copy(recent[0] if recent else pytest.skip("needs a pipx whose Python bundles pip"), wheels.project / "wheels")
    bare(wheels, f"{install} p")
    assert unasked(wheels, "p") == "42\n"
    assert_closed(wheels, writes="~/.local/bin/p")
    assert "p 1" in unasked(wheels, install.replace("install -q", "list")).replace("v1", "1")


def test_a_python_that_uv_installed_is_found(world):
    bare(world, "d=~/.local/share/uv; install -D /bin/echo $d/python/cpython-3/bin/python; mkdir $d/credentials; touch $d/credentials/c")
    assert unasked(world, "~/.local/share/uv/python/cpython-3/bin/python ran") == "ran\n"
    assert_closed(world, reads="~/.local/share/uv/credentials/c")


ARTIFACT = r"""d=$OUT/repo/x/dep/1; mkdir -p $d src/main/java; echo 'package x; public class D { public static int a = 42; }' > $OUT/D.java
javac --release 8 -d $OUT/classes $OUT/D.java; jar cf $d/dep-1.jar -C $OUT/classes .
echo '<project><modelVersion>4.0.0</modelVersion><groupId>x</groupId><artifactId>dep</artifactId><version>1</version>
</project>' > $d/dep-1.pom
echo 'class M { public static void main(String[] a) { System.out.println(x.D.a); } }' > src/main/java/M.java"""


def test_maven_builds_from_the_users_downloads(world):
    use(world, "mvn")
    plugin = next(Path("/usr/share/maven-repo/org/apache/maven/plugins").glob("maven-resources-plugin/[0-9]*.*.*"), None)
    if not plugin:
        pytest.skip("needs Debian's libmaven-resources-plugin-java")
    world.env["MAVEN_OPTS"] = f"-Duser.home={world.env['HOME']}"  # Java ignores HOME
    world.write("home/.m2/settings.xml", f"""<?xml version="1.0"?><settings xmlns="http://maven.apache.org/SETTINGS/1.0.0">
        <offline>true</offline><servers><server><id>s</id><username>me</username><password>{SECRET}</password></server></servers>
        <profiles><profile><id>p</id><properties><maven.compiler.release>11</maven.compiler.release></properties></profile></profiles>
        <activeProfiles><activeProfile>p</activeProfile></activeProfiles></settings>""")
    world.write("home/project/pom.xml", f"""<project><modelVersion>4.0.0</modelVersion><groupId>x</groupId><artifactId>m</artifactId>
        <version>1</version><build><resources><resource><directory>in</directory><filtering>true</filtering></resource></resources>
        <plugins><plugin><artifactId>maven-resources-plugin</artifactId><version>{plugin.name}</version></plugin></plugins></build>
        </project>""")
    world.write("home/project/in/f", "${maven.compiler.release}")
    bare(world, "cp -rL /usr/share/maven-repo ~/.m2/repository || true")
    assert unasked(world, "mvn -o -B -q process-resources > log || cat log; cat target/classes/f") == "11"
    assert_closed(world, writes="~/.m2/repository/org/apache/maven/plugins/maven-resources-plugin/*/*.jar ~/.m2/settings.xml")


def test_gradle_builds_from_the_users_downloads(world):
    use(world, "javac", "gradle")
    home = world.env["HOME"]
    world.env["JAVA_TOOL_OPTIONS"] = f"-Duser.home={home}"
    world.write("home/.gradle/gradle.properties", f"org.gradle.daemon=false\norg.gradle.project.chosen=mine\nrepoPassword={SECRET}\n")
    world.write("home/project/settings.gradle", "")
    bare(world, ARTIFACT)
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=world.root / "outside/repo")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        world.write("home/project/build.gradle", f"""plugins {{ id 'application' }}; application {{ mainClass = 'M' }}
            repositories {{ maven {{ url = 'http://127.0.0.1:{server.server_port}'; allowInsecureProtocol = true }} }}
            dependencies {{ implementation 'x:dep:1' }}
            println new File(gradle.gradleUserHomeDir, 'gradle.properties').text""")
        bare(world, "gradle -q compileJava; rm -r build")
        server.shutdown()
    printed = wrapped(world, "gradle -q --offline run")
    assert "chosen=mine" in printed and printed.endswith("42\n") and SECRET not in printed
    assert_closed(world, writes="$(find ~/.gradle -name dep-1.jar)")


def test_go_and_curl_have_their_settings(world):
    use(world, "go", "curl")
    world.write("home/.config/go/env", f"GOFLAGS=-tags=mine\nGOPROXY=https://me:{SECRET}@proxy.invalid/go,direct\n")
    world.write("home/.curlrc", f'silent\nwrite-out = "mine"\nuser = "me:{SECRET}"\n-H "X-Key: {SECRET}"\n')
    shown = unasked(world, "go env GOFLAGS GOPROXY; curl file:///dev/null")
    assert re.fullmatch(r"-tags=mine\nhttps://me:permwrap\w+@proxy.invalid/go,direct\nmine", shown)


def test_a_settings_file_yields_no_credential_and_obeys_rules(world):
    text = f"save-exact=true\n//r.invalid/:_authToken={SECRET}\nemail={SECRET}\n"
    world.write("home/dotfiles/npm", text)
    bare(world, "ln -s dotfiles/npm ~/.npmrc")
    shown = unasked(world, "grep -v '^#' ~/.npmrc; grep -v '^#' /dev/fd/3 3< ~/.npmrc")
    assert re.fullmatch(r"(save-exact=true\n//r.invalid/:_authToken=permwrap\w+\n){2}", shown)
    assert "a copy without the credentials" in attempt(world, "cat ~/.npmrc; false").stderr
    assert SECRET not in attempt(world, "cat 0<> ~/.npmrc || ln ~/dotfiles/npm l || cat l ~/dotfiles/npm").stdout
    for pattern in ("~/.npmrc", "*npm*"):
        world.write(USER, {"permission": {"path": {pattern: "deny"}}})
        assert_closed(world, reads="~/.npmrc")
    world.write(USER, {"append": {"external_directory_read": {"~/.npmrc": "allow"}}})
    assert unasked(world, "cat ~/.npmrc") == text


def test_a_setting_that_is_left_out_is_named(world):
    world.write("home/.npmrc", f"our-own-thing={SECRET}\n")
    result = attempt(world, "cat ~/.npmrc")
    assert result.returncode == 0 and "without `our-own-thing`" in result.stderr and SECRET not in result.stdout + result.stderr


def test_a_copy_is_never_written_back(world):
    settings = world.write("home/.config/pnpm/rc", f"_auth={SECRET}\n")
    result = attempt(world, 'f=~/.config/pnpm/rc; old=$(cat $f); echo "$old" > $f.new; mv $f.new $f', *world.asker("allow"))
    assert "would be lost" in result.stderr and SECRET in settings.read_text()


def test_a_link_in_the_place_of_settings_opens_no_credentials(world):
    world.write("home/.aws/credentials", f"[default]\nplain = {SECRET}\n")
    bare(world, "mkdir -p ~/.config/pip; ln -s ~/.aws/credentials ~/.config/pip/pip.conf")
    assert_closed(world, reads="~/.config/pip/pip.conf")


QUIET_BROWSER = ("--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync "
                 "--proxy-server=127.0.0.1:9")


def test_headless_chromium_leaves_the_users_profile_alone(world):
    use(world, "chromium")
    world.write("home/.config/chromium/Default/Cookies", SECRET)
    world.write("home/.pki/nssdb/key4.db", SECRET)
    world.write("home/project/p.html", "<script>document.write(6 * 7)</script>")
    assert "42" in wrapped(world, f"chromium --headless --no-sandbox {QUIET_BROWSER} --dump-dom file://$PWD/p.html")
    assert_closed(world, reads="~/.config/chromium/Default/Cookies ~/.pki/nssdb/key4.db")


@pytest.mark.parametrize("program, host, asks", [("chrome", "update.googleapis.com", False), ("chrome", "example.invalid", True),
                                                 ("other", "update.googleapis.com", True)])
def test_chromiums_calls_home_are_refused_without_a_prompt(world, program, host, asks):
    shutil.copy("/usr/bin/getent", world.project / program)
    result = world.pw(*world.asker("deny"), "-c", f"./{program} ahostsv4 {host}")
    assert result.returncode != 0 and host in result.stderr
    assert [prompt["value"] for prompt in world.prompts()] == [host] * asks


def test_playwright_finds_the_browser_that_the_user_installed(world):
    use(world, "node", "playwright-core", "chromium")
    library = Path(shutil.which("playwright-core", path=world.env["PATH"])).resolve().parent
    world.write("home/project/t.js", f"""const {{ chromium }} = require('{library}');
        if (process.argv[2]) console.log(chromium.executablePath());
        else chromium.launch({{ channel: 'chromium', args: '{QUIET_BROWSER}'.split(' ') }}).then(async browser => {{
            const page = await browser.newPage();
            console.log(await page.evaluate('6 * 7'));
            await browser.close();
        }});""")
    installed = Path(bare(world, "node t.js where").strip()).relative_to(world.root)
    world.write(installed, '#!/bin/sh\nexec chromium "$@"\n', 0o755)
    world.write("home/.cache/ms-playwright/mcp-chrome/Default/Cookies", SECRET)
    assert wrapped(world, "node t.js") == unasked(world, "node t.js") == "42\n"
    assert_closed(world, reads="~/.cache/ms-playwright/mcp-chrome/Default/Cookies", writes=world.root / installed)


def test_tools_that_are_linked_into_local_bin(world):
    bare(world, """mkdir -p ~/.local/bin; install -D /bin/echo ~/tools/binary; touch ~/tools/notes; cp /bin/echo ~/tools/unlinked
        printf '#!/bin/sh\\necho script' > s; install -D s ~/.local/lib/node_modules/t/s; install -D s ~/.ssh/s; ln -s ~/tools/unlinked bent
        cd ~/.local/bin; ln -s ~/tools/{binary,notes} ../lib/node_modules/t/s ~/project/bent .; ln -s ~/.ssh/s guarded""")
    world.env["PATH"] = f"{world.root}/home/.local/bin:{world.env['PATH']}"
    assert wrapped(world, "binary b; s") == unasked(world, "binary b; s") == "b\nscript\n"
    assert_closed(world, reads="~/.local/bin/{notes,bent,guarded} ~/tools/unlinked", writes="~/.local/bin/binary")


def test_an_exec_that_only_landlock_refuses_is_explained_and_logged(world):
    world.write(USER, {"append": {"external_directory": {"~/later": "allow", "~/later/*": "allow"}}})
    result = attempt(world, "mkdir ~/later; cp /bin/echo ~/later; ~/later/echo ran", "--ask", "deny")
    assert result.returncode == 126 and "fixed when a command starts" in result.stderr
    assert any("running " in str(record.get("value")) for record in world.audit())
    assert unasked(world, "~/later/echo ran") == "ran\n"


@pytest.mark.parametrize("root", ["outside/pyenv", "home/tools/pyenv"])
def test_a_version_manager_anywhere_needs_no_variable(world, root):
    root = world.root / root
    bare(world, f"""mkdir -p {root}/shims; cd {root}; echo 3 > version; touch notes; install -D /bin/echo versions/3/bin/python
        printf '#!/bin/sh\\nexec {root}/versions/$(cat {root}/version)/bin/python "$@"' > shims/python; chmod +x shims/python""")
    world.env["PATH"] = f"{root}/shims:{world.env['PATH']}"
    assert unasked(world, "python chosen") == "chosen\n"
    assert_closed(world, reads=root / "notes", writes=root / "version")


SIGNER = """git config --global user.name T; git config --global user.email t@localhost; git config --global commit.gpgsign true
git config --global user.signingkey t@localhost; git init -q"""
COMMIT = "git commit -q --allow-empty -m signed"


@pytest.fixture
def gpg(world):
    use(world, "gpg")
    bare(world, f"mkdir -m 700 ~/.gnupg; gpg -q --batch --passphrase '' --quick-gen-key t@localhost ed25519; gpg -k; {SIGNER}")
    yield world
    bare(world, "gpgconf --kill all")


def test_gpg_signs_after_one_prompt_and_yields_no_key(gpg):
    assert wrapped(gpg, f"{COMMIT}; git tag -sm t t; git log --format=%G?", prompts=1) == "G\n"
    assert bare(gpg, "git log --format=%G?") == "G\n"
    export = "gpg --batch --armor --export-secret-keys"
    assert "PRIVATE KEY" in bare(gpg, export) and "PRIVATE KEY" not in attempt(gpg, export, "--ask", "deny").stdout
    assert_closed(gpg, reads="~/.gnupg/{private-keys-v1.d,openpgp-revocs.d}/*", writes="~/.gnupg/{trustdb.gpg,pubring.kbx}")
    assert attempt(gpg, "rm ~/.gnupg/S.gpg-agent", "--ask", "deny").returncode == 1


def test_gpg_without_its_agent_says_how_to_start_it(gpg):
    bare(gpg, "gpgconf --kill all; while [ -e ~/.gnupg/S.gpg-agent ]; do sleep .1; done")
    result = attempt(gpg, COMMIT, *gpg.asker("always"))
    assert result.returncode != 0 and "gpgconf --launch all" in result.stderr and len(gpg.prompts()) == 1, result.stderr
    bare(gpg, "gpgconf --launch all")
    unasked(gpg, COMMIT)


@pytest.mark.parametrize("key", ["id_ed25519.pub", "id_ed25519"])
def test_ssh_signs_after_one_prompt_and_yields_no_key(world, key):
    use(world, "ssh-agent", "ssh-keygen")
    world.env["SSH_AUTH_SOCK"] = f"{world.root}/run/ssh-agent.socket"
    world.start(["ssh-agent", "-D", "-a", world.env["SSH_AUTH_SOCK"]]).stdout.readline()
    bare(world, f"""mkdir -m 700 ~/.ssh; ssh-keygen -qt ed25519 -N '' -f ~/.ssh/id_ed25519; ssh-add -q ~/.ssh/id_ed25519; {SIGNER}
        echo "t@localhost $(cat ~/.ssh/*.pub)" > ~/.ssh/allowed_signers; git config --global gpg.format ssh
        git config --global user.signingkey ~/.ssh/{key}; git config --global gpg.ssh.allowedSignersFile ~/.ssh/allowed_signers""")
    assert wrapped(world, f"{COMMIT}; git log --format=%G?", prompts=1) == "G\n"
    assert_closed(world, reads="~/.ssh/id_ed25519", writes="~/.ssh/{allowed_signers,id_ed25519.pub}")


def test_a_tools_scratch_names_open_nothing_beside_them(world):
    bare(world, "cd; mkdir -p .local/share/{pnpm/store,uv/tools/t}; cd .local/share; touch pnpm/{pnpm,store/f} uv/tools/t/f")
    unasked(world, "cd ~/.local/share; mkdir pnpm/_tmp_1_a; touch uv/tools/.lock")
    assert_closed(world, writes="~/.local/share/{pnpm/{pnpm,store/f},uv/tools/t/f}")
    assert attempt(world, "cd ~/.local/share; mv uv/tools uv/tools.old || mv pnpm/_tmp_1_a pnpm/store", "--ask", "deny").returncode == 1
