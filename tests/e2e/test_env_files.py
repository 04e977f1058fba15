"""The names that the starter policy takes for files of secrets, and those that it leaves alone."""

import pytest

from world import GLOBAL

SECRET = [".env", ".env.local", "prod.env", ".env~", ".env_backup", ".env-prod", "prod.env.bak", ".dev.vars", "#.env#", "#.env.local#",
          "#prod.env#", ".env copy", ".env (1)", ".env2", ".env.local~", ".env.swp", ".prod.env.swp", "prod.env~", "prod.env.~1~",
          "prod.env.orig", "prod.env.old", "prod.env-backup-2024", "prod.env.save.1", "app.env.production", ".dev.vars.staging",
          ".dev.vars~", ".env-cmdrc", "a/b/.env_local", ".env-3.12/.env", ".env-3.12/.env-prod", ".env.d/keys", ".envbak"]
PLAIN = [".env.example", ".env-example", ".env_sample", ".env.local.template", ".env-prod.dist", "example.env", "prod.env.example",
         ".dev.vars.example", ".envrc", "env.py", "environment.yml", "vite.env.d.ts", "jest.env.js", "webpack.env.prod.js", "next-env.d.ts",
         ".env-3.12/lib/os.py", ".env_py/bin/activate", ".environment", "dev.vars", "app.env.backend.ts", ".envoy/config"]


@pytest.mark.parametrize("shortcuts", [[], ["--no-shortcuts"]])
def test_a_search_reads_only_the_files_without_secrets(world, shortcuts):
    for name in SECRET + PLAIN:
        world.write(f"home/project/{name}", "KEY=value\n")
    found = world.pw("--ask", "deny", *shortcuts, "-c", "grep -rl KEY .").stdout
    assert sorted(line.removeprefix("./") for line in found.splitlines()) == sorted(PLAIN)


def test_a_virtualenv_may_have_such_a_name(world):
    text = "for name in .env .env-3 .env_py .env3; do python3 -m venv --without-pip $name && $name/bin/python -c 1 && rm -r $name; done"
    result = world.pw(*world.asker("deny"), "-c", text)
    assert (result.returncode, world.prompts()) == (0, []), result.stderr


def test_a_link_of_such_a_name_asks_too(world):
    (world.project / ".env-prod").symlink_to(world.write("home/project/values", "KEY=value\n"))
    result = world.pw("--ask", "deny", "-c", "cat $(echo .env-prod)")
    assert result.stdout == "" and "*/.env-*" in result.stderr


def commit_secrets(world, index_version=2):
    """A repository that tracks two protected files, whose times make git read them again."""
    world.write("home/.gitconfig", "[user]\nname = T\nemail = t@localhost\n")
    for name in (".env", "a", "app/" + "long" * 40, "app/prod.env"):
        world.write(f"home/project/{name}", f"KEY=in-{name}\n")
    setup = f"git init -q && git add . && git commit -qm first && git update-index --index-version {index_version}"
    assert world.run(["sh", "-c", f"{setup} && touch -d yesterday .env app/prod.env && echo more >> a"]).returncode == 0


@pytest.mark.parametrize("index_version", [2, 4])
@pytest.mark.parametrize("text", [
    "git status --short", "git diff --name-status", "git add . && git status -s", "cd app && git status -s ..",
    "git stash -q && git stash show --name-status", "git commit -qam more && git show --name-status --format="])
def test_git_asks_nothing_about_a_tracked_one_that_is_unchanged(world, text, index_version):
    commit_secrets(world, index_version)
    result = world.pw(*world.asker("deny"), "-c", text)
    assert (result.stdout.replace("../", "").split(), result.stderr, world.prompts()) == (["M", "a"], "", [])


@pytest.mark.parametrize("text", ["git grep -e KEY -e more", "git -C app grep --untracked -e KEY -e more ..", "git --no-pager grep -n ."])
def test_git_grep_skips_them_like_any_search(world, text):
    commit_secrets(world)
    world.write("home/project/new.env", "KEY=in-new.env\n")
    result = world.pw(*world.asker("allow"), "-c", text)
    assert "more" in result.stdout and ".env" not in result.stdout and "a search skips it" in result.stderr and not world.prompts()


@pytest.mark.parametrize("case", ["changed", "untracked", "another program", "denied", "upstream"])
def test_git_gets_nothing_that_the_repository_lacks(world, case):
    commit_secrets(world)
    if case == "changed":
        world.write("home/project/.env", "KEY=in-.enw\n")
    elif case == "untracked":
        world.run(["git", "rm", "-q", "--cached", ".env"])
    elif case == "denied":
        world.write("home/.config/permwrap/config.json", {"permission": {"path": {"*.env": "deny"}}})
    elif case == "upstream":
        world.write(GLOBAL, {"permission": {"*": "allow", "path": {"*.env": "ask"}}})
    text = "cat $(echo .e)nv" if case == "another program" else "git hash-object $(echo .e)nv"
    result = world.pw("--ask", "deny", "-c", text)
    assert result.stdout == "" and f"denied reading {world.project}/.env" in result.stderr


def test_a_command_cannot_try_guesses_against_the_index(world):
    commit_secrets(world)
    world.write("home/project/guess.sh", """for guess; do
        git update-index --cacheinfo 100644,$(echo KEY=$guess | git hash-object -w --stdin),.env
        git hash-object .env > /dev/null && echo $guess
    done""")
    assert world.pw("--ask", "deny", "-c", "sh guess.sh wrong in-.env").stdout == ""
    assert world.pw("--ask", "deny", "-c", "sh guess.sh in-.env").stdout == "in-.env\n"


def test_an_index_that_may_not_be_read_vouches_for_nothing(world):
    commit_secrets(world)
    (world.project / ".git").rename(world.root / "outside/other.git")
    world.run(["git", "init", "-q"])
    world.write("home/project/app/.git", f"gitdir: {world.root}/outside/other.git\n")
    (world.project / ".env").rename(world.project / "app/.env")
    result = world.pw("--ask", "deny", "-c", "git hash-object $(echo app/.e)nv")
    assert result.stdout == "" and f"denied reading {world.project}/app/.env" in result.stderr


def test_a_refused_git_add_names_a_way_on_that_works(world):
    commit_secrets(world)
    world.run(["git", "rm", "-q", "--cached", ".env"])
    assert "pathspec such as ':!.env'" in world.pw(*world.asker("deny"), "-c", "git add .").stderr
    result = world.pw(*world.asker("deny"), "-c", "git add . ':!.env' && git diff --cached --name-only --diff-filter=AM")
    assert (result.stdout, result.stderr, len(world.prompts())) == ("a\n", "", 1)
