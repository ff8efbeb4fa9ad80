"""Dependencies install themselves. The toolchains are real, and their packages are local."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tarfile
import venv
import zipfile
from pathlib import Path

import pytest

from tests.support import ROOT, require, use_tool, write

REAL_HOME = Path.home()
NO_TESTS = {"tests/test_app.py": None, "tests/__init__.py": None, "app.py": None}
IGNORED = {".gitignore": ".venv/\nnode_modules/\n__pycache__/\n*.egg-info/\ntarget/\n"}
PYPROJECT = (
    '[project]\nname = "shop"\nversion = "1"\nrequires-python = ">=3.11"\ndependencies = []\n'
)
SETUPTOOLS = '[build-system]\nrequires = ["setuptools"]\nbuild-backend = "setuptools.build_meta"\n'


def test_setup_runs_in_a_new_workspace_and_after_a_manifest_changes(project, tmp_path):
    setup = f"echo $RALPH_WORKER >>{tmp_path}/runs; mkdir -p deps; cp Gemfile deps/; ! touch ~/x"
    files = {"Gemfile": "a\n", ".gitignore": "deps/\n"}
    tasks = ["alpha", "beta", "gamma", "delta"]
    loop = project(tasks=tasks, files=files, setup=[setup], checks=["cmp Gemfile deps/Gemfile"])
    loop.agent(
        "honest; case $NAME in beta) echo b >>Gemfile;; delta) git clean -fdxq; honest;; esac"
    )
    for iterations, code, runs in [(1, 3, 1), (2, 3, 2), (1, 0, 4)]:
        loop.run(iterations, expect=code)
        assert (tmp_path / "runs").read_text() == "1\n" * runs


def test_a_setup_that_fails_at_the_start_names_its_cause(project):
    loop = project(setup=["echo 'error: no such mirror'; false"])
    assert "error: no such mirror" in loop.run(expect=2).splitlines()[-1]
    assert loop.calls == []


def test_a_setup_that_breaks_down_blames_no_task(project, tmp_path):
    loop = project(setup=[f"! cat {tmp_path}/down"])
    output = loop.agent(f"honest; touch Gemfile; echo 'no network' >{tmp_path}/down").run(expect=4)
    assert "No task is to blame" in output and "no network" in output
    (tmp_path / "down").unlink()
    loop.agent("tick").run(expect=0)
    assert "Attempt 1 of 3" in loop.prompt(2)
    assert "alpha.py" in loop.tracked


def test_a_manifest_that_does_not_install_goes_back_to_the_agent(project):
    loop = project(setup=["! grep typo Gemfile"], files={"Gemfile": ""})
    loop.agent("honest; if first; then echo typo; fi >Gemfile").run(expect=0)
    assert "the set-up command `! grep typo Gemfile` failed\n\n```\ntypo" in loop.prompt(2)


@pytest.fixture
def wheels(tmp_path, monkeypatch):
    """The only package that pip and uv can find is `tinydep`."""
    wheel = tmp_path / "wheels/tinydep-1.0-py3-none-any.whl"
    wheel.parent.mkdir()
    with zipfile.ZipFile(wheel, "w") as archive:
        archive.writestr("tinydep.py", "ANSWER = 42\n")
        info = "tinydep-1.0.dist-info"
        archive.writestr(f"{info}/METADATA", "Metadata-Version: 2.1\nName: tinydep\nVersion: 1.0\n")
        archive.writestr(
            f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
        )
        archive.writestr(f"{info}/RECORD", "")
    settings = {"PIP_NO_INDEX": "1", "PIP_NO_BUILD_ISOLATION": "0", "UV_OFFLINE": "1"}
    settings |= dict.fromkeys(["PIP_FIND_LINKS", "UV_FIND_LINKS"], str(wheel.parent))
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable), prepend=os.pathsep)
    return wheel


def persons_venv(folder, *install, cwd=None):
    venv.create(folder, symlinks=True)
    [packages] = folder.glob("lib/*/site-packages")
    (packages / "tools.pth").write_text(sysconfig.get_path("purelib"))
    command = [folder / "bin/python", "-m", "pip", "install", "-q", *install]
    subprocess.run(command, cwd=cwd, check=True)
    return packages


def test_a_new_python_project_gains_its_first_dependency_without_uv(project, wheels):
    loop = project(checks=["python3 -m pytest -q"], files=NO_TESTS | IGNORED)
    test = "echo 'import tinydep\ndef test(): assert tinydep.ANSWER' >test_it.py"
    loop.agent(f"pip install -q tinydep && echo tinydep >requirements.txt && {test} && tick")
    assert "1 done" in loop.run(expect=0)
    assert "`pip install NAME`" in loop.prompt(1)
    assert subprocess.run([sys.executable, "-c", "import tinydep"], capture_output=True).returncode


@pytest.mark.parametrize("layout", ["src", "."])
@pytest.mark.parametrize("place", ["inside", "elsewhere"])
def test_an_editable_install_does_not_hide_broken_code(project, wheels, tmp_path, layout, place):
    folder = tmp_path / ("repo/.venv" if place == "inside" else "elsewhere")
    python = "PYTHONPATH= .venv/bin/python" if place == "inside" else folder / "bin/python"
    manifest = SETUPTOOLS + PYPROJECT + '[tool.setuptools]\npackages = ["shop"]\n' * (layout == ".")
    files = {
        "pyproject.toml": manifest,
        f"{layout}/shop/__init__.py": "",
        f"{layout}/shop/a.py": "",
    }
    loop = project(checks=[f"{python} -P -c 'import shop.a'"], files=files | IGNORED, setup=[])
    packages = persons_venv(folder, "-e", ".", cwd=loop.root)
    before = {path: path.read_bytes() for path in packages.glob("*.p*")}
    assert "No module named" in loop.agent(f"tick; rm {layout}/shop/a.py").run(1, expect=3)
    assert {path: path.read_bytes() for path in packages.glob("*.p*")} == before


def test_pip_adds_a_dependency_to_an_editable_install(project, wheels, monkeypatch):
    files = {"pyproject.toml": SETUPTOOLS + PYPROJECT, "src/shop/__init__.py": ""}
    files["tests/test_shop.py"] = "import shop\ndef test(): pass\n"
    loop = project(
        checks=["pytest -q tests/test_shop.py"], files=files | IGNORED | {"app.py": None}
    )
    packages = persons_venv(loop.root / ".venv", "-e", ".", cwd=loop.root)
    (loop.root / ".venv/bin/pytest").write_text('#!/bin/sh\nexec python -m pytest "$@"\n')
    (loop.root / ".venv/bin/pytest").chmod(0o755)
    monkeypatch.setenv("PATH", str(loop.root / ".venv/bin"), prepend=os.pathsep)
    before = sorted(packages.iterdir())
    declare = """edit 's/dependencies = ../dependencies = ["tinydep"]/' pyproject.toml"""
    loop.agent(f"echo 'import tinydep' >src/shop/__init__.py; {declare}; tick").run(expect=0)
    assert (loop.modes, sorted(packages.iterdir())) == (["build"], before)


def test_what_the_person_installed_by_hand_still_serves(project, wheels):
    checks = [".venv/bin/python -c 'import tinydep'", "test -e web/node_modules/by-hand"]
    loop = project(checks=checks, files=IGNORED | {"requirements.txt": "gone\n", "web/a.js": ""})
    persons_venv(loop.root / ".venv", "tinydep")
    loop.write({"web/node_modules/by-hand": ""})
    loop.run(expect=0)


@pytest.mark.parametrize("tool", ["uv", "poetry"])
def test_python_package_managers(project, wheels, tmp_path, monkeypatch, tool):
    if tool == "poetry":
        use_tool(monkeypatch, tmp_path, "poetry", "poetry")
    require(tool)
    manifest = PYPROJECT + "[tool.poetry]\npackage-mode = false\n" * (tool == "poetry")
    files = {"pyproject.toml": manifest, "main.py": "", **IGNORED}
    loop = project(checks=[f"{tool} run python main.py"], files=files)
    add = f"{tool} add {'tinydep' if tool == 'uv' else wheels}"
    loop.agent(f"{add} && echo 'import tinydep' >main.py && tick").run(expect=0)
    assert "tinydep" in loop.committed(f"{tool}.lock")
    assert f"`{tool} add NAME`" in loop.prompt(1)
    assert not (loop.root / ".venv").exists()


def npm_package(tmp_path):
    write(tmp_path, {"dep/package.json": '{"name": "dep", "version": "1.0.0"}', "dep/index.js": ""})
    return packed(tmp_path / "dep", tmp_path / "dep.tgz")


def packed(folder, tarball):
    with tarfile.open(tarball, "w:gz") as archive:
        archive.add(folder, "package")
    return tarball


@pytest.mark.parametrize(
    ("add", "lock"),
    [("npm install", "package-lock.json"), ("yarn add", "yarn.lock"), ("bun add", "bun.lock")],
)
def test_node_package_managers(project, tmp_path, add, lock):
    require(add.split()[0])
    files = {"package.json": '{"name": "shop"}', "main.js": "", **IGNORED}
    loop = project(checks=["node main.js"], files=files)
    loop.agent(f"{add} {npm_package(tmp_path)} && echo 'require(\"dep\")' >main.js && tick")
    assert f"set-up: {'YARN' if lock == 'yarn.lock' else add.split()[0]}" in loop.run(expect=0)
    assert "dep" in loop.committed(lock)


def test_a_pnpm_workspace_with_husky(project, tmp_path):
    require("pnpm", "husky")
    husky = packed(ROOT / ".tools/node_modules/husky", tmp_path / "husky.tgz")
    files = {"package.json": '{"name": "api"}', "main.js": ""}
    loop = project(checks=["node main.js"], files=files, subfolder="packages/api")
    manifest = {"scripts": {"prepare": "husky"}, "devDependencies": {"husky": f"file:{husky}"}}
    top = {"package.json": json.dumps(manifest), "pnpm-workspace.yaml": "packages: [packages/*]\n"}
    write(
        loop.top, top | IGNORED | {".husky/pre-commit": "! grep console.log packages/api/main.js\n"}
    )
    loop.set_up("cd ../..; pnpm install --offline")
    add = f"pnpm add --offline {npm_package(tmp_path)}"
    loop.agent(
        f"{add}; tick; echo 'require(\"dep\")' >main.js; ! first || echo 'console.log()' >>main.js"
    )
    assert "No commit can hold" not in loop.run(expect=0)
    assert "pre-commit script failed" in loop.prompt(2).partition("what went before")[2]
    assert "dep.tgz" in loop.committed("../../pnpm-lock.yaml")
    assert (loop.dirty, (loop.root / "node_modules/dep").exists()) == ("", False)
    assert loop.check_each_commit("pnpm install --offline --frozen-lockfile && node main.js") == 1


def test_go(project, tmp_path, monkeypatch):
    require("go")
    module, versions = "example.invalid/dep", tmp_path / "proxy/example.invalid/dep/@v"
    write(versions, {"list": "v1.0.0\n", "v1.0.0.info": '{"Version": "v1.0.0"}'})
    write(versions, {"v1.0.0.mod": f"module {module}\n"})
    with zipfile.ZipFile(versions / "v1.0.0.zip", "w") as archive:
        archive.writestr(f"{module}@v1.0.0/dep.go", "package dep\n")
    settings = {"GOPROXY": f"file://{tmp_path}/proxy", "GOSUMDB": "off", "GOFLAGS": "-modcacherw"}
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    files = {"go.mod": "module shop\n\ngo 1.21\n", "shop.go": "package shop\n"}
    loop = project(checks=["go build ./..."], files=files)
    loop.agent(f"go get {module} && echo 'import _ \"{module}\"' >>shop.go && tick")
    assert "set-up: go mod download" in loop.run(expect=0)
    assert module in loop.committed("go.sum")
    assert loop.check_each_commit() == 1


def test_cargo(project, tmp_path, monkeypatch):
    if not shutil.which("cargo"):
        pytest.skip("cargo is not installed")
    monkeypatch.setenv("RUSTUP_HOME", os.environ.get("RUSTUP_HOME", str(REAL_HOME / ".rustup")))
    manifest = '[package]\nname = "%s"\nversion = "1.0.0"\nedition = "2021"\n'
    write(tmp_path, {"dep/Cargo.toml": manifest % "dep", "dep/src/lib.rs": ""})
    files = {"Cargo.toml": manifest % "shop", "src/lib.rs": "", **IGNORED}
    loop = project(checks=["cargo check --offline"], files=files)
    loop.agent("cargo add --offline --path ../dep && echo 'pub use dep;' >src/lib.rs && tick")
    assert "set-up: cargo fetch" in loop.run(expect=0)
    assert '"dep"' in loop.committed("Cargo.lock")


def test_a_cmake_build_tree_is_configured_anew_rather_than_copied(project):
    require("cmake", "make")
    lists = "project(a NONE)\nadd_custom_target(t ALL cmp ${CMAKE_SOURCE_DIR}/app.py ../app.py)\n"
    files = {"CMakeLists.txt": lists, ".gitignore": "build/\n"}
    loop = project(files=files, checks=["cmake --build build"])
    loop.sh("cmake -B build >/dev/null")
    assert "set-up: cmake -B build" in loop.agent("echo '# more' >>app.py; tick").run(expect=0)
