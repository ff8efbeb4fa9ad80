"""What a path's name says about the file."""

import re

_TEST = re.compile(
    r"^checks/|(^|/)(tests?|__tests__|spec|e2e|testdata|__snapshots__)/"
    r"|(^|/)(\w*|[^/]+\.\w*)Tests/|\.bats$"
    r"|(^|/)(test[-_][^/]*|tests?|conftest)\.\w+$"
    r"|[-_.](test|spec|cy)s?\.\w+$"
    r"|[a-z0-9]Tests?\.\w+$"
)
_CHECK_CONFIG = re.compile(
    r"(^|/)(\.husky/.*|\.githooks/.*|\.cargo/config(\.toml)?|\.config/nextest\.toml"
    r"|conftest\.py|noxfile\.py|sitecustomize\.py|\.?(pytest|tox|mypy)\.(ini|toml)|setup\.cfg"
    r"|pyproject\.toml|\.?(ruff|clippy|rustfmt|bunfig)\.toml|\.flake8|\.?pylintrc|\.coveragerc"
    r"|package\.json|(tsconfig|biome|deno|pyrightconfig|turbo)[^/]*\.jsonc?"
    r"|(jest|vitest|vite|playwright|cypress|eslint|prettier|karma|ava)\.(config|conf|setup)\.\w+"
    r"|\.(eslint|prettier|mocha|nyc|c8)(rc|ignore)(\.\w+)?|\.golangci\.\w+|Cargo\.toml"
    r"|(GNU)?[Mm]akefile|[Jj]ustfile|Taskfile\.ya?ml|Rakefile|\.rspec|phpunit\.xml(\.dist)?"
    r"|pom\.xml|build\.gradle(\.kts)?|\.pre-commit-config\.yaml|lefthook\.ya?ml"
    r"|\.(rubocop|swiftlint)\.ya?ml|\.simplecov|\.?tarpaulin\.toml|Directory\.Build\.props"
    r"|[^/]+\.(runsettings|csproj))$"
)
_INSTALLED = re.compile(
    r"(?:^|/)(node_modules|bower_components|\.venv|^venv|site-packages|__pycache__|\.tox|\.nox"
    r"|\.(mypy|pytest|ruff)_cache|\.hypothesis|\.pnpm-store|\.gradle|\.next|\.turbo"
    r"|\.yarn/(cache|unplugged)"
    r"|[^/]+\.egg-info)/|(?:^|/)(\.DS_Store|\.coverage|[^/]+\.(pyc|ralph-tmp)"
    r"|\.yarn/install-state\.gz|\.eslintcache)$"
)
_OUTPUT_TO_KEEP = re.compile(r"(\.lockb?|\.snap|-lock\.(json|yaml)|(^|/)go\.sum)$")
_MANIFEST = re.compile(
    r"(^|/)(package\.json|npm-shrinkwrap\.json|pnpm-workspace\.yaml|pyproject\.toml|setup\.(py|cfg)"
    r"|[^/]*requirements[^/]*\.(txt|in)|requirements/[^/]+\.txt|Pipfile|go\.(mod|sum|work)"
    r"|Cargo\.toml|Gemfile|[^/]+\.(gemspec|[cf]sproj|cabal)|composer\.json|mix\.exs|pom\.xml"
    r"|(build|settings)\.gradle(\.kts)?|Package\.(swift|resolved)|pubspec\.yaml|deno\.jsonc?"
    r"|environment\.ya?ml|[^/]+(\.lockb?|[-.]lock\.(json|yaml)))$"
)
_BUILT = re.compile(r"(^|(?<!src)/)(dist|build|out|target|obj|vendor|coverage|htmlcov|\.cache)/")
_GENERATED = re.compile(
    r"(\.lockb?|[-.]lock\.(json|yaml)|go\.sum|Package\.resolved|npm-shrinkwrap\.json|\.min\.(js|css)"
    r"|\.(map|svg|pbxproj|tsbuildinfo|pb\.go|[dD]esigner\.cs)|_pb2(_grpc)?\.pyi?|(\.gen|[._]generated)\.\w+)$"
    r"|(^|/)(dist|vendor|node_modules|_*generated_*)/"
)
_SOURCE = re.compile(
    r"\.(py|[cm]?[jt]sx?|vue|svelte|go|rs|rb|php|java|kt|scala|swift|cs|c|cc|cpp|exs?|dart|zig"
    r"|sh|bash|bats)$"
)


def is_test(path: str) -> bool:
    return bool(_TEST.search(path)) and not path.endswith(".md")


def is_check_config(path: str) -> bool:
    """Whether the file can decide what a test runner, linter or hook looks at."""
    return bool(_CHECK_CONFIG.search(path))


def installed_root(path: str) -> str | None:
    """The dependency folder or cache that holds the path, if any."""
    match = _INSTALLED.search(path)
    return path[: match.end()] if match else None


def is_disposable(path: str) -> bool:
    """Whether a tool can make this ignored file again."""
    return bool(_INSTALLED.search(path) or _BUILT.search(path))


def is_output_to_keep(path: str) -> bool:
    """A lock file or a snapshot: the checks may make one, and it belongs in git."""
    return bool(_OUTPUT_TO_KEEP.search(path))


def is_generated(path: str) -> bool:
    """Whether a tool wrote the file, so that reading it tells nothing about the work."""
    return bool(_GENERATED.search(path))


def is_manifest(path: str) -> bool:
    """Whether the file says which dependencies to install. Lock files count."""
    return bool(_MANIFEST.search(path))


def is_source(path: str) -> bool:
    return bool(_SOURCE.search(path))
