"""Points editable installs at the workspace. They name the checkout, whose code is not under test.

The project's own Python, of any version, loads this from the workspace's git directory.
"""

import os
import sys
from importlib.machinery import PathFinder

HERE = os.path.dirname(os.path.abspath(__file__))
WORKSPACE = os.path.dirname(os.path.dirname(HERE))
with open(os.path.join(HERE, "checkout"), "rb") as file:
    CHECKOUT = os.fsdecode(file.read())


def moved(path: str) -> str:
    real = os.path.realpath(path)
    is_installed = "site-packages" in real or (real + os.sep).startswith(sys.base_prefix + "/lib")
    if is_installed or not (real + os.sep).startswith(CHECKOUT + os.sep):
        return path
    return WORKSPACE + real[len(CHECKOUT) :]


sys.path[:] = [moved(entry) if os.path.isabs(entry) else entry for entry in sys.path]
for name, module in list(sys.modules.items()):
    if name.startswith("__editable___"):  # The finder that setuptools installs.
        for package, place in getattr(module, "MAPPING", {}).items():
            module.MAPPING[package] = moved(place)
        for package, places in getattr(module, "NAMESPACES", {}).items():
            module.NAMESPACES[package] = [moved(place) for place in places]

# This file hides any other of its name, so it runs that one too.
other = PathFinder.find_spec("sitecustomize", [entry for entry in sys.path if entry != HERE])
if __name__ == "sitecustomize" and other and other.loader:
    from importlib.util import module_from_spec

    other.loader.exec_module(module_from_spec(other))
