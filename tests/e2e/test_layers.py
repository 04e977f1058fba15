"""The check that keeps the source's dependencies running one way."""

import subprocess
import sys

import pytest

from world import HERE

LAYERS = "policy/a:\npolicy/b: policy/a\npolicy/c: policy/b\n"


@pytest.mark.parametrize("files, complaint", [
    ({"policy/c/x.c": '#include "policy/a/x.h"'}, ""),
    ({"policy/a/x.c": '#include "policy/b/x.h"'}, "policy/a may not include policy/b/x.h"),
    ({"policy/a/x.c": "# include <policy/c/x.h>"}, "policy/a may not include"),
    ({"policy/b/x.c": '#include "../c/x.h"'}, "policy/b may not include"),
    ({"policy/d/x.c": '#include "policy/a/x.h"'}, "its folder is not in .layers"),
    ({".layers": "policy/a: policy/c\n" + LAYERS}, "before the folders that use it"),
    ({"policy/a/x.h": "struct s {", "policy/c/x.h": "enum s {"}, "already has a type named s"),
])
def test_the_check_finds(world, files, complaint):
    for name, text in {".layers": LAYERS, **{f"policy/{folder}/x.h": "" for folder in "abc"}, **files}.items():
        world.write(name, text)
    result = subprocess.run([sys.executable, HERE / "../../scripts/check_layers.py", world.root], capture_output=True, text=True)
    assert complaint in result.stderr and result.returncode == bool(complaint)
