"""The command that a refusal offers really allows what was refused."""

import pytest


@pytest.mark.parametrize("name, word",
                         [("home/.ssh/id", "credentials"), ("outside/a.env", "*.env"), ("outside/a b", "external")])
@pytest.mark.parametrize("typed", [True, False])
def test_following_the_hint_allows_the_read(world, name, word, typed):
    text = f"cat '{world.write(name, 'content')}'"
    world.write("home/project/t.sh", text)
    command = ["-c", text if typed else "bash t.sh"]
    lines = [line for line in world.pw(*command).stderr.splitlines() if line.startswith("permwrap:")]
    assert len(lines) == 1 and word in lines[0]
    hint = lines[0].split("can run: ")[1]
    assert world.run(["bash", "-c", f'permwrap() {{ "$0" "$@"; }}; {hint}', world.permwrap]).returncode == 0
    assert world.pw(*command).stdout == "content"
