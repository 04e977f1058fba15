"""The names that the starter policy takes for files of secrets, and those that it leaves alone."""

import pytest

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
