"""One action gets one dialog, and the user's rules in the agent's own settings still hold. These need the real agents."""

import os
from pathlib import Path

from asking import SECRET, eventually, furnish
from model import Model
from screen import Screen
from test_real_agents import drive, offline, pytestmark  # noqa: F401

OUTSIDE = "permwrap outside -- grep NoNewPrivs /proc/self/status"


def is_free(told):
    return "NoNewPrivs:" in told and told.split("NoNewPrivs:")[1].replace("\\t", "").split()[0].startswith("0")


def set_up_claude(world, model):
    world.env.update(ANTHROPIC_BASE_URL=model.url, ANTHROPIC_API_KEY="dummy", CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC="1",
                     CLAUDE_CODE_TMPDIR=str(world.root / "run"), DISABLE_AUTOUPDATER="1")
    world.write("home/.claude/settings.json", {"permissions": {"deny": ["Bash(touch denied*)"], "ask": ["Bash(touch asked*)"]}})
    world.write("home/.claude.json", {"hasCompletedOnboarding": True, "customApiKeyResponses": {"approved": ["dummy"]},
                                      "projects": {str(world.project): {"hasTrustDialogAccepted": True}}})


def set_up_opencode(world, model, permission):
    provider = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": f"{model.url}/v1"}, "models": {"mock": {}}}
    world.write("home/.config/opencode/opencode.json",
                {"model": "mock/mock", "provider": {"mock": provider}, "permission": permission})
    world.env.update(OPENCODE_DISABLE_MODELS_FETCH="1", OPENCODE_DISABLE_AUTOUPDATE="1", npm_config_offline="true")


def test_claude_on_screen_leaves_the_asking_to_permwrap_except_for_its_users_rules(world):
    calls = [("Bash", {"command": "touch made"}), ("Bash", {"command": "bash r.sh file"}), ("Bash", {"command": OUTSIDE}),
             ("Read", {"file_path": f"{world.root}/outside/dir/file"}), ("Bash", {"command": "touch denied"}),
             ("Bash", {"command": "touch asked"})]
    furnish(world)
    with Model(calls) as model:
        set_up_claude(world, model)
        assert world.pw("setup", "claude").returncode == 0
        asker = world.asker("allow")
        with Screen(world) as screen:
            screen.run(world.permwrap, "session", "--unconfined", *asker, "--", Path(os.environ["AGENT_BIN"], "claude"),
                       "--permission-mode", "default", "go")
            eventually(lambda: "Do you want to" in screen.text(), 90)
            assert "touch asked" in screen.text() and len(model.told) == 5, model.told
    assert SECRET in model.told[1] and is_free(model.told[2]) and SECRET in model.told[3] and len(world.prompts()) == 3
    assert [(world.project / name).exists() for name in ("made", "denied", "asked")] == [True, False, False]


def test_claude_without_a_screen_runs_only_what_the_user_was_asked_about(world):
    calls = [("Bash", {"command": command}) for command in ("touch made", OUTSIDE, "touch denied ../../outside/new")]
    with Model(calls) as model:
        set_up_claude(world, model)
        told = drive(world, "claude", model, "-p", "go", "--permission-mode", "default")
    assert is_free(told[1]) and len(world.prompts()) == 1, told
    assert not (world.project / "made").exists() and not (world.project / "denied").exists()


def test_codexs_own_rules_see_the_models_command(world):
    world.write("home/.codex/rules/own.rules", 'prefix_rule(pattern=["touch", "denied"], decision="forbidden")\n'
                'prefix_rule(pattern=["touch", "asked"], decision="prompt")\n')
    calls = [("exec_command", {"cmd": command}) for command in (OUTSIDE, "touch made", "true && touch denied 'a b'", "touch asked")]
    with Model(calls) as model:
        world.write("home/.codex/config.toml", 'model = "gpt-5.5"\nmodel_provider = "mock"\n[model_providers.mock]\n'
                    f'name = "mock"\nbase_url = "{model.url}/v1"\nwire_api = "responses"\n')
        told = drive(world, "codex", model, "exec", "--skip-git-repo-check", "--dangerously-bypass-hook-trust",
                     "--sandbox", "danger-full-access", "go")
    assert is_free(told[0]) and len(world.prompts()) == 1, told
    assert [(world.project / name).exists() for name in ("made", "denied", "asked")] == [True, False, False], told


def test_geminis_own_rules_see_the_models_command(world):
    rule = '[[rule]]\ntoolName = "run_shell_command"\ncommandPrefix = "touch {}"\ndecision = "{}"\npriority = 500\n'
    world.write("home/.gemini/policies/own.toml", rule.format("denied", "deny"))
    world.write("home/.gemini/settings.json", {"security": {"auth": {"selectedType": "gemini-api-key"}},
                                               "privacy": {"usageStatisticsEnabled": False}})
    calls = [("run_shell_command", {"command": command}) for command in (OUTSIDE, "touch made", "true && touch denied")]
    with Model(calls) as model:
        world.env.update(GOOGLE_GEMINI_BASE_URL=model.url, GEMINI_API_KEY="dummy", GEMINI_CLI_TRUST_WORKSPACE="true")
        told = drive(world, "gemini", model, "-p", "go", "--yolo", "-m", "gemini-2.5-pro")
    assert is_free(told[0]) and len(world.prompts()) == 1, told
    assert [(world.project / name).exists() for name in ("made", "denied")] == [True, False], told


def test_opencode_leaves_other_folders_to_permwrap_except_for_its_users_rules(world):
    calls = [("bash", {"command": OUTSIDE}), ("read", {"filePath": f"{world.root}/outside/file"}),
             ("read", {"filePath": f"{world.root}/outside/dir/file"})]
    with Model(calls) as model:
        set_up_opencode(world, model, {"external_directory": {f"{world.root}/outside/dir/*": "deny"}})
        told = drive(world, "opencode", model, "run", "go")
    assert is_free(told[0]) and SECRET in told[1] and SECRET not in told[2], told


def test_typing_into_opencode_answers_no_prompt(world):
    furnish(world)
    with Model([("bash", {"command": "touch asking; until [ -e typing ]; do sleep .05; done; bash r.sh file"})]) as model:
        set_up_opencode(world, model, {})
        assert world.pw("setup", "opencode").returncode == 0
        with Screen(world) as screen:
            screen.run(world.permwrap, "session", "--unconfined", "--", Path(os.environ["AGENT_BIN"], "opencode"), "--prompt", "go")
            eventually((world.project / "asking").exists, 90)
            screen.type_slowly(f"touch {world.project}/typing", ["y", "Enter"] * 8)
            screen.wait_for("Type a letter")
            screen.keys("n", "Enter")
            assert "the user refused" in eventually(lambda: model.told)[0]
