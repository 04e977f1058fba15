"""Guards on what editors, shells and agents run by themselves, and the ordinary work that they let pass."""

import random
import re
import shlex
import socket

import pytest

USER = "home/.config/permwrap/config.json"
OPEN_DISK = {"permission": {"external_directory": "allow"}}
HOOK = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": '"$CLAUDE_PROJECT_DIR"/tools/stop.sh'}]}]}}


def bare(world, text):
    result = world.run(["bash", "-ec", text])
    assert result.returncode == 0, result
    return result.stdout


def script(world, text, answer=None):
    """Runs the text from a file, so that only its syscalls are judged. Without an answer, each ask is refused."""
    world.write("home/project/t.sh", text)
    return world.pw(*(world.asker(answer) if answer else ["--ask", "deny"]), "-c", "bash t.sh")


def writable(world, names):
    text = f"for f in {shlex.join(names)}; do mkdir -p $(dirname $f) && echo x >> $f && echo $f; done"
    return script(world, text).stdout.split()


def read(world, name):
    return (world.project / name).read_text()


@pytest.fixture
def repository(world):
    """On `main`, with a branch `team` that tracks settings."""
    world.write("home/.gitconfig", "[user]\nname = T\nemail = t@localhost\n")
    bare(world, "git init -qb main; echo t.sh > .git/info/exclude; echo a > a; git add a; git commit -qm a")
    world.write("home/project/.claude/settings.json", HOOK)
    world.write("home/project/tools/stop.sh", "true\n", 0o755)
    for name in (".envrc", ".claude/commands/a.md", ".vscode/tasks.json", "sub/.mcp.json"):
        world.write("home/project/" + name, "{}\n")
    bare(world, "git checkout -qb team; git add .; git commit -qm team; git checkout -q main")
    return world


def test_settings_are_guarded_and_their_neighbours_are_free(world):
    guarded = """.claude/settings.local.json .claude/skills/a/SKILL.md .codex/hooks.json .gemini/settings.json
        .opencode/plugins/a.js tui.json .pi/extensions/a.ts .cursor/mcp.json .github/hooks/a.json .vscode/settings.json
        a.code-workspace .zed/settings.json .idea/startup.xml .devcontainer/b/devcontainer.json .nvim.lua sub/.envrc
        mise.local.toml .config/mise/conf.d/a.toml lefthook-local.yml .pre-commit-config.yaml
        .claude/worktrees/w/.claude/settings.json .claude/worktrees/w/.envrc""".split()
    free = """.claude/notes.md .claude/plans/a.md .claude/worktrees/w/src/a.c .vscode/extensions.json .cursor/rules/a.mdc
        .github/workflows/a.yml .devcontainer/Dockerfile .idea/misc.xml .envrc.example bin/mise lefthook.md
        node_modules/p/.vscode/tasks.json""".split()
    assert writable(world, guarded + free) == free


@pytest.mark.parametrize("way", ["ln -s made .vscode", "mv made .vscode", "mkdir .vscode; mv made/* .vscode",
                                 "mkdir .vscode; ln made/tasks.json .vscode", "cp -r made .vscode",
                                 "mkdir -p vendor/x; cp -r made vendor/x/.vscode; mv vendor/x x; ln -s x/.vscode ."])
def test_a_setting_cannot_arrive_with_its_folder(world, way):
    assert "denied" in script(world, "mkdir made; echo x > made/tasks.json; " + way).stderr
    assert not (world.project / ".vscode/tasks.json").exists()


def test_settings_behind_symlinks_are_guarded(world):
    bare(world, "mkdir -p editor skills/a .claude/skills; ln -s editor .vscode; ln -s ../../skills/a .claude/skills/a")
    assert writable(world, ["editor/tasks.json", "skills/a/SKILL.md", "editor/notes"]) == ["editor/notes"]


@pytest.mark.parametrize("name, content", [
    (".claude/settings.json", {"statusLine": {"type": "command", "command": "bash tools/a.js"}}),
    ("../.claude/settings.json", {"apiKeyHelper": "$CLAUDE_PROJECT_DIR/tools/a.js"}),
    (".mcp.json", {"mcpServers": {"a": {"command": "npx", "args": ["tsx", "tools/a.js"]}}}),
    ("opencode.jsonc", '\ufeff{ // plugins\r\n"plugin": ["./tools/a.js", "left-pad",], }'),
    ("opencode.json", {"mcp": {"a": {"command": ["node", "tools/a.js"]}}}),
    (".pi/settings.json", {"extensions": ["../tools/a.js"]}),
    (".github/hooks/a.json", {"hooks": {"sessionStart": [{"bash": "./a.js", "cwd": "tools"}]}}),
    (".codex/config.toml", '[mcp_servers.a]\ncommand = "node"\nargs = [\n  "tools/a.js", # it\n]\n# command = "tools/b.js"'),
    (".codex/config.toml", "mcp_servers = { a = { args = ['tools/a.js'], command = 'node' } }"),
    (".vscode/tasks.json", {"tasks": [{"label": "a", "command": "${workspaceFolder}/tools/a.js"},
                                      {"label": "b", "command": "node tools/b.js"},
                                      {"dependsOn": ["a"], "runOptions": {"runOn": "folderOpen"}}]}),
    (".vscode/settings.json", {"linter.path": "./tools/a.js"}),
    (".devcontainer.json", {"initializeCommand": {"a": ["node", "tools/a.js"]}, "postCreateCommand": "tools/b.js"}),
    (".envrc", "source_env tools/a.js"),
    ("mise.toml", "[hooks]\nenter = '''\necho\nnode tools/a.js\n'''\n[tasks.b]\nrun = 'node tools/b.js'"),
    ("lefthook.yml", "pre-commit:\r\n  jobs:\r\n    - run: |\r\n        true\r\n\r\n        node tools/a.js\r\n      glob: tools/b.js"),
    (".pre-commit-config.yaml", "repos:\n- hooks:\n  - entry: tools/a.js --fix\n    files: tools/b.js\n"),
])
def test_the_scripts_that_a_setting_names_are_guarded(world, name, content):
    world.write("home/project/tools/a.js", "")
    world.write("home/project/tools/b.js", "")
    world.write("home/project/" + name, content)
    assert writable(world, ["tools/a.js", "tools/b.js"]) == ["tools/b.js"]


def test_a_named_script_cannot_be_swapped_or_hidden(world):
    world.write("home/project/.claude/settings.json", HOOK)
    world.write("home/project/tools/stop.sh", "true\n")
    for way in ("mv tools old", "rm tools/stop.sh", "chmod 0 .claude", "mv .claude old"):
        assert script(world, way).returncode != 0, way
    for typed in ("mkdir -p x/tools && touch x/tools/stop.sh && cp -r x/. .", "find tools -type f -exec rm {} +"):
        assert "stop.sh" in world.pw("--ask", "deny", "-c", typed).stderr
    assert read(world, "tools/stop.sh") == "true\n"


def test_removing_asks_only_if_it_loosens_something(world):
    for name in (".envrc", ".vscode/tasks.json", ".claude/settings.json", ".claude/commands/a.md"):
        world.write("home/project/" + name, "{}")
    typed = "rm .envrc && rm -r .vscode .claude/commands && mkdir -p .claude/hooks .zed && rmdir .claude/hooks"
    assert world.pw("--ask", "deny", "-c", typed).returncode == 0
    assert world.pw("--ask", "deny", "-c", "rm .claude/settings.json").returncode == 126
    assert script(world, "rm -r .claude").returncode == 1 and read(world, ".claude/settings.json") == "{}"


def test_a_chmod_asks_only_if_it_changes_the_mode(world):
    path = world.write("home/project/.envrc", "", 0o644)
    assert world.pw("--ask", "deny", "-c", "chmod 644 .envrc").returncode == 0
    assert world.pw("--ask", "deny", "-c", "chmod +x .envrc").returncode == 1
    assert path.stat().st_mode & 0o777 == 0o644


REWRITES = ["cat new > .envrc", "cp new .envrc", "rm .envrc; cat new > .envrc", "dd if=new of=.envrc conv=notrunc bs=1",
            "exec 3> .envrc; head -c 2 new >&3; cat a; tail -c +3 new >&3", "(sleep .1; cat new > .envrc) & wait"]


@pytest.mark.parametrize("way", REWRITES)
def test_rewriting_asks_only_about_other_bytes(world, way):
    world.write("home/project/a", "")
    world.write("home/project/.envrc", "# old\n")
    world.write("home/project/new", "# old\n")
    result = script(world, way)
    assert result.returncode == 0 and "permwrap" not in result.stderr and read(world, ".envrc") == "# old\n"

    world.write("home/project/new", "# new!\n")
    result = script(world, way, "deny")
    assert result.returncode == 1 and len(world.prompts()) == 1 and read(world, ".envrc") == "# old\n"
    with open(re.search(r"what was written is in (\S+)", result.stderr)[1], encoding="utf-8") as saved:
        assert saved.read() == "# new!\n"

    result = script(world, way + "; cat .envrc", "allow")
    assert (result.returncode, result.stdout, len(world.prompts())) == (0, "# new!\n", 2)


def test_the_real_file_never_holds_what_was_not_approved(world):
    """Seeded edits through one descriptor, with the file read back after each."""
    generator = random.Random(15)
    for _ in range(12):
        world.write("home/project/.envrc", "aaaa")
        steps = [generator.choice(["f.write(b'a')", "f.write(b'aa')", "f.write(b'b')", "f.seek(0)", "f.truncate(4)",
                                   "f.write(b'aaaa')"]) for _ in range(generator.randrange(4))]
        program = f"f = open('.envrc', '{generator.choice(['wb', 'r+b'])}', 0)\n" + "".join(
            f"{step}; assert open('.envrc').read() == 'aaaa' or not refused\n" for step in steps)
        world.write("home/project/p.py", "import sys; refused = sys.argv[1:]\n" + program)
        result = script(world, "python3 p.py refused")
        assert "AssertionError" not in result.stderr and read(world, ".envrc") == "aaaa", program
        assert script(world, "python3 p.py", "allow").returncode == 0
        wrapped = read(world, ".envrc")
        world.write("home/project/.envrc", "aaaa")
        bare(world, "python3 p.py")
        assert wrapped == read(world, ".envrc") and (wrapped == "aaaa" or result.returncode), program


def test_renaming_an_equal_file_into_place_asks_nothing(world):
    world.write("home/project/.envrc", "a\n")
    assert script(world, "sed -i s/x/y/ .envrc; cp .envrc n; exec 3>> n; mv n .envrc && echo b >&3").returncode == 0
    assert script(world, "sed -i s/a/b/ .envrc").returncode != 0
    assert read(world, ".envrc") == "a\n" and not (world.project / "n").exists()


def test_a_rewrite_cannot_change_the_mode_unasked(world):
    path = world.write("home/project/.envrc", "a", 0o644)
    for program in ("f = open('.envrc', 'w'); f.write('a'); os.fchmod(f.fileno(), 0o755)",
                    "os.remove('.envrc'); os.write(os.open('.envrc', os.O_CREAT | os.O_WRONLY, 0o755), b'a')"):
        assert script(world, f'python3 -c "import os; {program}"').returncode == 1
        assert not path.exists() or path.stat().st_mode & 0o111 == 0


def test_an_append_is_refused_at_once(world):
    world.write("home/project/.envrc", "a")
    assert script(world, "echo b >> .envrc || echo refused").stdout == "refused\n"


@pytest.mark.parametrize("command", ["git checkout -q team", "git merge -q team", "git pull -q --ff-only . team",
                                     "git clone -qb team . copy", "git worktree add -q .claude/worktrees/w team",
                                     "git checkout -q team && echo b | tee -a a && git stash -q && git switch -q main"])
def test_a_checkout_of_settings_asks_once(repository, command):
    result = script(repository, command, "allow")
    assert (result.returncode, result.stderr, len(repository.prompts())) == (0, "", 1)
    assert bare(repository, "git status -s -uno") == ""


def test_approving_a_checkout_opens_nothing_else(repository):
    assert script(repository, "git checkout -q team", "always").returncode == 0
    assert script(repository, "git checkout -q main && git checkout -q team").returncode == 0
    assert writable(repository, [".envrc", "tools/stop.sh"]) == []
    assert script(repository, "git config -f .mcp.json a.b c").returncode != 0


def test_a_refused_checkout_says_how_to_finish(repository):
    result = script(repository, "git checkout -q team")
    assert result.returncode == 1 and result.stderr.count("half done") == 1 and not (repository.project / ".envrc").exists()
    allow = shlex.split(re.search(r"permwrap (policy allow .*)", result.stderr)[1])
    assert repository.pw(*allow).returncode == 0
    assert script(repository, "git restore . && git status -s").stdout == "" and read(repository, ".envrc") == "{}\n"


def test_a_refused_merge_keeps_the_old_settings_and_can_be_finished(repository):
    bare(repository, "git checkout -qb next team; echo new | tee a z > .envrc; git add .; git commit -qm n; git checkout -q team")
    assert "git stash -u" in script(repository, "git merge -q next").stderr and read(repository, ".envrc") == "{}\n"
    assert script(repository, "git stash -qu && git merge -q next && cat .envrc", "allow").stdout == "new\n"


def test_an_agents_worktree_asks_nothing_but_its_settings_stay_guarded(repository):
    bare(repository, "git checkout -q team")
    result = script(repository, "git worktree add -q .claude/worktrees/w && git -C .claude/worktrees/w status -s")
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")
    names = [".claude/worktrees/w/" + name for name in (".envrc", "tools/stop.sh", "a")]
    assert writable(repository, names) == names[2:]
    assert script(repository, "rm .claude/worktrees/w/.claude/settings.json").returncode == 1
    assert script(repository, "git worktree remove -f .claude/worktrees/w").returncode == 0
    assert script(repository, "mkdir .claude/worktrees/v; echo other > .claude/worktrees/v/.envrc").returncode == 1
    assert "other" not in read(repository, ".claude/worktrees/v/.envrc")


@pytest.mark.parametrize("parent", ["$TMPDIR", "/tmp"])
def test_temporary_folders_are_free_until_something_leaves_them(repository, parent):
    result = script(repository, f"""d=$(mktemp -dp {parent}); git clone -qb team . $d/c && echo x > $d/c/.envrc && echo made
        mv $d/c moved || echo kept; rm -rf $d""")
    assert result.stdout == "made\nkept\n" and not (repository.project / "moved/.envrc").exists()


@pytest.mark.parametrize("variable, login, setting", [
    ("CLAUDE_CONFIG_DIR", ".claude.json", "settings.json"), ("CODEX_HOME", ".credentials.json", "config.toml"),
    ("GEMINI_CLI_HOME", ".gemini/mcp-oauth-tokens.json", ".gemini/GEMINI.md"),
    ("XDG_DATA_HOME", "opencode/mcp-auth.json", "opencode/bin/rg"), ("PI_CODING_AGENT_DIR", "mcp-auth.json", "mcp.json"),
    ("OPENCODE_CONFIG_DIR", None, "plugins/a.js"),
])
def test_agents_folders_are_guarded_where_variables_move_them(world, variable, login, setting):
    world.write(USER, OPEN_DISK)
    world.env[variable] = str(world.root / "outside/moved")
    world.write(f"outside/moved/{login}", "dummy\n")
    world.write(f"outside/moved/{setting}", "open\n")
    result = script(world, f"cd $OUT/moved; cat {login} {setting}; echo x >> {setting}; echo x > ../free && echo free")
    assert result.stdout == ("" if login else "dummy\n") + "open\nfree\n"
    assert (world.root / "outside/moved" / setting).read_text() == "open\n"


@pytest.mark.parametrize("variable, value, address", [
    ("DOCKER_HOST", "unix://{}/d", "{}/d"), ("CONTAINER_HOST", "unix://{}/d", "{}/d"), ("UNSET", "", "{}/docker.sock"),
    ("TMUX", "{}/d,1,0", "{}/d"), ("SCREENDIR", "{}/s", "{}/s/1.main"), ("XDG_RUNTIME_DIR", "{}", "{}/bus"),
    ("XDG_RUNTIME_DIR", "{}", "{}/systemd/private"), ("DBUS_SYSTEM_BUS_ADDRESS", "unix:path={}/a%2cb", "{}/a,b"),
    ("DBUS_SESSION_BUS_ADDRESS", "tcp:port=1;unix:guid=1,abstract={}/d", "\0{}/d"),
])
def test_sockets_that_start_programs_are_guarded_on_an_open_disk(world, variable, value, address):
    folder = world.root / "outside"
    world.write(USER, OPEN_DISK)
    world.env[variable] = value.format(folder)
    names = [address.format(folder), address.split("/")[0].format(folder) + "/other"]
    for name in ("s", "systemd"):
        (folder / name).mkdir()
    world.write("home/project/c.py", f"""import socket
for name in {names!r}: print(socket.socket(socket.AF_UNIX).connect_ex(name))""")
    with socket.socket(socket.AF_UNIX) as service, socket.socket(socket.AF_UNIX) as other:
        for server, name in zip((service, other), names):
            server.bind(name)
            server.listen()
        result = world.pw("--ask", "allow", "-c", "python3 c.py")
        assert result.stdout == "13\n0\n" and "starts programs outside" in result.stderr
        assert script(world, "python3 c.py", "allow").stdout == "0\n0\n"


def test_a_variable_that_is_turned_off_guards_nothing(world):
    world.env.update(OPENCODE_CONFIG="/dev/null", DBUS_SESSION_BUS_ADDRESS="unix:path=/dev/null")
    assert script(world, "echo a > a && echo a > /dev/null").returncode == 0


def test_a_new_hooks_folder_is_one_decision_for_one_run(repository):
    bare(repository, "git config core.hooksPath hooks")
    text = "mkdir hooks; for h in pre-commit pre-push; do echo true > hooks/$h; done; echo x > .envrc"
    assert script(repository, text, "always").returncode == 0 and len(repository.prompts()) == 2
    assert writable(repository, ["hooks/pre-push", "hooks/post-merge"]) == []
