import json

import pytest

from ralph_init.scaffold.detect import Folder, stack_and_checks
from tests.support import write


def package(**scripts):
    return {"package.json": json.dumps({"scripts": scripts})}


PYTEST = "[dependency-groups]\ndev = ['pytest>=8']\n"
CASES = [
    (
        package(test="jest", lint="eslint .", typecheck="tsc", dev="vite"),
        ("node", ["npm run lint", "npm run typecheck", "npm test"]),
    ),
    (package(test="vitest") | {"pnpm-lock.yaml": ""}, ("node", ["pnpm test"])),
    (package(test="jest") | {"yarn.lock": ""}, ("node", ["yarn test"])),
    (package(test="vitest run") | {"bun.lock": ""}, ("node", ["bun run test"])),
    (package() | {"bun.lock": "", "src/a.test.ts": ""}, ("node", ["bun test"])),
    (package(test='echo "Error: no test specified" && exit 1'), ("node", [])),
    (package(test="jest --watch", **{"test:ci": "jest"}), ("node", ["npm run test:ci"])),
    (package(test="jest --watchAll=false"), ("node", ["npm test"])),
    (
        {
            "package.json": '\ufeff{"packageManager": "pnpm@9.1.0",\r\n'
            '"devDependencies": {"typescript": "5"}}',
            "tsconfig.json": "{}",
        },
        ("node", ["pnpm exec tsc --noEmit"]),
    ),
    ({"package.json": "{broken"}, ("node", [])),
    ({"package.json": '{"scripts": []}'}, ("node", [])),
    (
        {"pyproject.toml": PYTEST + "[tool.ruff]\n[tool.mypy]\nfiles = ['a']\n", "uv.lock": ""},
        ("python", ["uv run ruff check .", "uv run mypy", "uv run pytest"]),
    ),
    (
        {"pyproject.toml": "[tool.poetry.group.dev.dependencies]\npytest = '*'\n"},
        ("python", ["poetry run pytest"]),
    ),
    (
        {"pyproject.toml": "[project]\ndescription = 'A ruff sea'\n" + PYTEST},
        ("python", ["python3 -m pytest"]),
    ),
    (
        {"requirements-dev.txt": "PyTest==8\r\nmypy\r\n# ruff\r\n", "src/a/b.py": ""},
        ("python", ["mypy src", "python3 -m pytest"]),
    ),
    ({"requirements.txt": "mypy-extensions\nruffus\n"}, ("python", [])),
    ({"pytest.ini": "", ".venv/bin/python": ""}, ("python", [".venv/bin/python -m pytest"])),
    ({"tox.ini": "[tox]\nenvlist = py\n[testenv]\ndeps = pytest\n ruff\n"}, ("python", ["tox"])),
    ({"tests/test_a.py": "def test_a(): ...\n"}, ("python", ["python3 -m pytest"])),
    (
        {"a.py": "", "tests/test_a.py": "import unittest\n"},
        ("python", ["python3 -m unittest discover -s tests"]),
    ),
    ({"go.mod": ""}, ("go", ["go vet ./...", "go test ./..."])),
    ({"Cargo.toml": "[package]\n"}, ("rust", ["cargo test"])),
    (
        {"Cargo.toml": "[workspace]\n[workspace.lints.clippy]\n"},
        ("rust", ["cargo clippy --workspace", "cargo test --workspace"]),
    ),
    ({"Makefile": "lint := no\n.PHONY: lint\ncheck: all\n\t./t\n"}, ("other", ["make check"])),
    ({"Makefile": "all test:\r\n", "go.mod": ""}, ("go", ["go vet ./...", "make test"])),
    (package(test="jest") | {"requirements.txt": "mkdocs\n"}, ("node", ["npm test"])),
    ({"main.c": ""}, ("other", [])),
]


@pytest.mark.parametrize(("files", "expected"), CASES)
def test_finds_the_stack_and_its_real_commands(tmp_path, files, expected):
    write(tmp_path, files)
    assert stack_and_checks(Folder(tmp_path, None)) == expected


def test_a_monorepo_lends_its_package_manager(tmp_path):
    write(tmp_path, {"pnpm-lock.yaml": ""})
    write(tmp_path / "apps/web", package(test="jest"))
    assert stack_and_checks(Folder(tmp_path / "apps/web", tmp_path)) == ("node", ["pnpm test"])
