"""Fixtures for the end-to-end tests, which run the built program on scratch files."""

import os
import re
import signal
from pathlib import Path

import pytest

from world import HERE, World

OTHER_MODE = re.compile(r"no-|(linux-)?5\.15|docker|preload|abi-|landlock-")
SHORT_TESTS = ("test_held.py", "test_hosts.py", "test_conformance.py", "test_near_misses.py", "test_policy.py")

pytest.register_assert_rewrite("kinds")
# A shell starts a background job with SIGINT ignored, which every program under test would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_addoption(parser):
    parser.addoption("--permwrap", default=HERE / "../../build/bin/permwrap", help="the program to test")
    parser.addoption("--tools", default=HERE / "../../build/tests/tools", help="where tests/tools was built")
    parser.addoption("--user", help="run as this user (needs root, and a build that the user can read)")


def is_repeat(item):
    """Whether a test repeats a case in another mode, on an imitated host, or with one of the two agents that start slowly."""
    parameters = item.callspec.params if hasattr(item, "callspec") else {}
    modes = [parameters.get(name) for name in ("mode", "prefix", "host", "features")]
    return (any(isinstance(mode, str) and OTHER_MODE.match(mode) for mode in modes)
            or ("offline" in item.fixturenames and parameters.get("agent") in ("gemini", "opencode")))


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in filter(is_repeat, items):
        item.add_marker("repeat")
    # The workers end together if the many short tests come last.
    items.sort(key=lambda item: item.path.name in SHORT_TESTS)


@pytest.fixture(scope="session")
def permwrap(request):
    return os.path.abspath(request.config.getoption("--permwrap"))


@pytest.fixture(scope="session")
def tools(request):
    return Path(request.config.getoption("--tools")).resolve()


@pytest.fixture
def world(request, permwrap, tools):
    with World(permwrap, request.config.getoption("--user"), tools) as made:
        yield made
