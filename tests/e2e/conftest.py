"""Fixtures for the end-to-end tests, which run the built program on scratch files."""

import os
import signal
from pathlib import Path

import pytest

from world import HERE, World

pytest.register_assert_rewrite("kinds")
# A shell starts a background job with SIGINT ignored, which every program under test would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_addoption(parser):
    parser.addoption("--permwrap", default=HERE / "../../build/bin/permwrap", help="the program to test")
    parser.addoption("--tools", default=HERE / "../../build/tests/tools", help="where tests/tools was built")
    parser.addoption("--user", help="run as this user (needs root, and a build that the user can read)")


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
