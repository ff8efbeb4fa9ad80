import random

import pytest

from ralph_init.runner.memory.words import stem, wording, words

FORMS = [
    "migrate migrates migrated migrating migration migrations",
    "retry retries retried retrying",
    "try tries tried",
    "cache caches cached caching",
    "validate validation validator validating",
    "authenticate authentication authenticated",
    "configure configuration configured config",
    "connect connection connections connected",
    "run runs running",
    "add adds added adding",
    "class classes",
    "status statuses",
    "index indexes indexing",
    "parse parser parsing parses",
    "serialize serialization serializer",
    "notify notification notifications",
    "deploy deployment deploying deploys",
    "key keys",
    "id ids",
    "api apis",
    "string strings",
    "embed embeds embedded embedding",
    "verify verification verified",
    "paginate pagination",
    "expire expiry expiration expired",
    "cancel cancelled cancellation canceling",
]
SAME = [
    ("Run migrations before the tests", "run migration, before the TEST."),
    ("Use `IF NOT EXISTS` for migrations", "**Use** if not exists for migrations!"),
    ("Don't mock the database", "Don’t mock the databases"),
    ("Retry failed queries", "Retrying failing query"),
    ("Cache the parsed files", "Caching the parse file"),
    ("Stop running the classes", "Stopped runs the class"),
    ("Add notes when using boxes", "Adding note when used box"),
    ("The price is thread-safe (mostly)", "The prices are thread safe — mostly"),
    ("Größe in Cent, nie in Euro", "GRÖSSE IN CENT; NIE IN EURO"),
    ("先迁移，再测试。", "先迁移, 再测试"),
]
DIFFERENT = [
    ("Always wipe the database", "Always wipe the scratch database"),
    ("Always wipe the database", "Wipe the database"),
    ("Wipe a database", "Wipe the database"),
    ("Run migrations before seeding", "Before seeding, run migrations"),
    ("Do note the order id", "Do not the order id"),
    ("Strip tokens first", "Stripe tokens first"),
    ("File the form", "Fill the form"),
    ("It needs Python 3.1", "It needs Python 3.10"),
    ("The offset is -1", "The offset is 1"),
    ("Compare with != here", "Compare with = here"),
    ("Keys live in .env", "Keys live in env"),
    ("It is written in C", "It is written in C#"),
    ("Call it if !ready", "Call it if ready"),
    ("✅ Mock the clock", "❌ Mock the clock"),
    ("Use the cache for user session lookups", "Never use the cache for user session lookups"),
    ("The shared session cache is thread safe", "The shared session cache isn't thread safe"),
    ("Run migrations before seeding the db", "Run migrations after seeding the db"),
    ("Run migrations before seeding", "Run seeding before migrations"),
    ("Use pnpm instead of npm", "Use npm instead of pnpm"),
    ("Don't use npm, use pnpm", "Use npm, don't use pnpm"),
    ("Prefer tabs over spaces in make files", "Prefer spaces over tabs in make files"),
    ("Convert dollars to cents in the API", "Convert cents to dollars in the API"),
    ("Copy the fixtures from staging", "Copy the fixtures to staging"),
    ("Config files override env variables", "Env variables override config files"),
    ("Enable strict mode in the test config", "Disable strict mode in the test config"),
    ("Turn query caching on for admin pages", "Turn query caching off for admin pages"),
    ("Run the slow tests with the network", "Run the slow tests without the network"),
    ("Mock the clock in scheduler tests", "Mocking the clock in scheduler tests is pointless"),
    ("Mock the clock in scheduler unit tests", "Stop mocking the clock in scheduler unit tests"),
    ("The dev server listens on port 3000", "The dev server listens on port 3001"),
    ("Compare user ids with == in views", "Compare user ids with === in views"),
    ("Pass --cache to the docker build step", "Pass --no-cache to the docker build step"),
    ("Migrationen bitte vor den Tests starten", "Migrationen bitte nicht vor den Tests starten"),
    ("Seed the user table inside the transaction", "Seed the user table outside the transaction"),
    ("Use tabs in Go and spaces in Python", "Use spaces in Go and tabs in Python"),
    ("The retry limit applies to all requests", "The retry limit applies to some requests"),
    ("Do not run the tests in parallel", "Run the tests, not in parallel with builds"),
    ("Sort invoices before export, newest first", "Sort invoices before export, oldest first"),
    ("Call flush() then close() on the writer", "Call close() then flush() on the writer"),
    ("The parser uses the lexer", "The lexer uses the parser"),
    ("Commit if the checks pass", "Commit unless the checks pass"),
    ("Use the shared cache for user lookups", "Use the shared cache sparingly for user lookups"),
    ("In unit tests use the real database", "In unit tests shun the real database"),
    ("In unit tests use real clocks", "In unit tests shun real clocks"),
    ("Mock the gateway in checkout tests", "Mock everything but the gateway in checkout tests"),
    ("Retry requests with a backoff on errors", "Retry requests with zero backoff on errors"),
    ("Take the first matching row of a table", "Take the second matching row of a table"),
]


@pytest.mark.parametrize("forms", FORMS)
def test_forms_of_a_word_share_a_stem(forms):
    assert len(set(map(stem, forms.split()))) == 1, list(map(stem, forms.split()))


def test_unrelated_words_keep_their_own_stems():
    some = "car cart string strip state status test text comment commit user use".split()  # noqa: SIM905
    assert len(set(map(stem, some))) == len(some)


def test_identifiers_are_split_and_kept_whole():
    assert words("parseHTTPHeader") == ["parsehttpheader", "parse", "http", "header"]
    assert words("src/add_item.py Café") == ["src", "add", "item", "py", "cafe"]


@pytest.mark.parametrize(("one", "other"), SAME)
def test_case_punctuation_and_word_forms_make_no_difference(one, other):
    assert wording(one) == wording(other)


@pytest.mark.parametrize(("one", "other"), DIFFERENT)
def test_other_advice_is_never_a_repeat(one, other):
    assert wording(one) != wording(other)


def test_any_sentence_repeats_itself_and_none_with_another_word():
    chance = random.Random(1)
    pool = " ".join(sentence for pair in DIFFERENT for sentence in pair).split()
    for _ in range(500):
        chosen = chance.sample(pool, chance.randint(1, 12))
        sentence = " ".join(chosen)
        chosen.insert(chance.randint(0, len(chosen)), chance.choice(pool))
        assert wording(sentence) == wording(f"“{sentence.upper()}”.") != wording(" ".join(chosen))
