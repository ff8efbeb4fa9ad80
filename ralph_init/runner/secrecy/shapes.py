"""What a secret looks like, and which files may hold one."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

# Line ends may be escaped, as in JSON. A header with no key after it is only code about keys.
PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:[\w-]+: [\w,. -]+|\s|\\+[nr]){0,12}+"
    r"(?P<secret>[A-Za-z0-9+/]{40,}+={0,2}(?:(?:[\r\n]|\\+[nr])++[ \t]*+[A-Za-z0-9+/=]++)*+)"
)
URL_PASSWORD = re.compile(
    r"""://(?P<user>[^\s:/"'\\]{0,200}):(?P<secret>[^\s/"'\\]{1,500})@(?P<host>[\w.\[-]+)"""
)
_ASSIGNMENT = re.compile(
    r"""(?<![\w.-])(?P<name>[\w.-]{1,100})["']?[ \t]*(?:=>?|:(?!//))[ \t]*"""
    r"""(?:"(?P<double>[^"\n]*)"|'(?P<single>[^'\n]*)'|(?P<bare>[^\s"'{\[][^\s]*))"""
)
_TOKEN = re.compile(r"(gh[pousr]_|github_pat_|glpat-|xox[abp]-|sk[-_]|AKIA|AIza|npm_)[\w-]{16,}")
_SECRET_NAME = re.compile(
    r"(token|secret|passw(or)?d|passphrase|credentials?|(api|access|private|master|secret)_?key"
    r"|(^|_)(pass|pw|pat|auth|salt)|_pwd)(_(\d+|prod|production|staging|dev))?$"
)
# Names such as SORT_KEY and TOKEN_EXPIRY match too, so the value must also look random.
_DOUBTFUL_NAME = re.compile(r"token|secret|passw|(^|_)keys?(_|$)")
_HOST = re.compile(r"([a-z\d-]+\.)+[a-z]+(:\d+)?")
_ABOUT_A_SECRET = re.compile(
    r"(^|_)(public|publishable|cache|gpg)_|_(file|path|dir|ur[il]|endpoint|id|name|host|port|sock"
    r"|user(name)?|email|type|method|mode|provider|domain|header|prefix|ttl|length|algorithm)$"
)
_NO_VALUE = re.compile(
    r"\d{1,5}$|\d{1,3}([_,]\d{3}){1,3}$|\$[A-Z_]+$|\$[{(]|[{<%].*[}>)]$|%(\(\w+\))?s$"
    r"|(~|\.\.?|/[a-z]+|/Users|/Library)/"
)
_STOCK_WORDS = re.compile(
    r"(?i)(?:(?:your|my|the|a|an|some|api|access|key|token|secret|pass|password|passwd|pwd|here|goes"
    r"|change|changeme|replace|me|this|in|to|production|not|set|todo|placeholder|example|sample"
    r"|dummy|fake|test|testing|dev|development|local|default|admin|root|guest|user|postgres|mysql"
    r"|redis|true|false|none|null|sk|x+)(?:[\W_]+|(?:1|12|123|1234|12345)?!?$)|[\W_])*+"
)
_DOTENV = re.compile(r"(^|/)(\.env(rc|[.-][^/]+)?|[^/]+\.env)$")
_SAMPLE = re.compile(r"(?i)(^|[/._-])(examples?|samples?|template|dist|tests?|fixtures?)([/._-]|$)")
_SETTINGS = re.compile(
    r"(?i)(\.(json|ya?ml|toml|ini|cfg|conf|properties|tfvars|vars|pem|key|npmrc|pypirc)"
    r"|(secret|credential|token|password|settings|config|local|key|id_)[^/]*)$"
)


def is_placeholder(value: str) -> bool:
    """Whether a value is empty, a phrase like `your-key-here`, a variable, a path or a number."""
    return bool(_STOCK_WORDS.fullmatch(value) or _NO_VALUE.match(value))


def is_distinct(value: str) -> bool:
    """Whether a value is too long to turn up in other text by chance."""
    return len(value) >= (12 if re.fullmatch(r"[a-z]+|[A-Z]+|[\d.]+", value) else 7)


def is_random(value: str) -> bool:
    return len(value) >= 12 and bool(re.search(r"\d", value) and re.search("[A-Za-z]", value))


def is_password(url: re.Match[str]) -> bool:
    """Whether a match of URL_PASSWORD holds a real password, not a name or a placeholder."""
    database = re.match(r"[:\d]*/([\w-]+)", url.string[url.end() : url.end() + 200])
    is_a_name = url["secret"] in (url["user"], database and database[1])
    return not (is_a_name or is_placeholder(url["secret"]))


def in_variable(name: str, value: str) -> Iterator[str]:
    """The secrets in one variable or setting, judged by its name and its value."""
    name = re.sub(r"(?<=[a-z])(?=[A-Z])|[.-]", "_", name).lower()
    yield from _in_any_text(value)
    if is_placeholder(value) or "PRIVATE KEY" in value:
        return
    if "://" in value:
        if "webhook" in name and is_random(last := value.rstrip("/").rpartition("/")[2]):
            yield last
        for key, given in re.findall(r"[?&;]([\w-]+)=([^&;\s]+)", value):
            yield from in_variable(key, given)
    elif not _ABOUT_A_SECRET.search(name):
        is_suspect = _DOUBTFUL_NAME.search(name) or _TOKEN.fullmatch(value)
        is_opaque = is_random(value) and not _HOST.fullmatch(value)
        if _SECRET_NAME.search(name) or (is_suspect and is_opaque):
            yield value


def in_settings(path: str, text: str) -> Iterator[str]:
    """The secrets in a file of `NAME=value` or the like: dotenv, JSON, YAML, TOML or INI."""
    yield from _in_any_text(text)
    for found in _ASSIGNMENT.finditer(text):
        value = found["double"] or found["single"] or (found["bare"] or "").rstrip(",;")
        yield from in_variable(found["name"], value)
    if re.fullmatch(r"[^\s=]+=*", whole := text.strip()):  # Such as Rails's master.key.
        yield from in_variable(path.rpartition("/")[2], whole)


def is_dotenv(path: str) -> bool:
    return bool(_DOTENV.search(path))


def is_sample(path: str) -> bool:
    return bool(_SAMPLE.search(path))


def may_hold_settings(path: str) -> bool:
    return is_dotenv(path) or bool(_SETTINGS.search(path))


def _in_any_text(text: str) -> Iterator[str]:
    for url in filter(is_password, URL_PASSWORD.finditer(text)):
        yield from {url["secret"], unquote(url["secret"])}
    for key in PRIVATE_KEY.finditer(text):
        lines = [line for line in re.split(r"\s|\\+[nr]", key["secret"]) if len(line) >= 40]
        yield from lines[1:] or lines  # Keys of one type may share their first line.
