import random

import pytest

from ralph_init.runner.memory.repeats import Repeats, gist
from ralph_init.runner.memory.words import stem, words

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
    ("Always run migrations before running the tests", "Run the migrations before you run tests."),
    ("Run migrations before seeding", "Before seeding, run the migrations"),
    ("Run migrations before the tests", "Migrations must be run before the tests"),
    ("Use IF NOT EXISTS for migrations", "For migrations, always use `IF NOT EXISTS`"),
    ("Use pnpm, not npm", "Use pnpm instead of npm"),
    ("Never mock the database in unit tests", "In unit tests, don’t mock the DB"),
    ("The API needs a key on every request", "Gotcha: the API requires a key for each request"),
    ("Don't forget to close the pool after tests", "Remember to close the pool after each test"),
    ("Run migrations before starting the server", "Run database migrations before starting server"),
    ("Prices are stored in cents, not dollars", "Prices are stored as integer cents, not dollars"),
    ("Avoid using floats for money", "Do not use floats for money"),
    ("Prices are stored in cents", "Keep in mind that prices are stored in integer cents"),
    ("Export the token before you deploy", "Note that the token must be exported before deploying"),
    ("Run the migrations before the tests", "Run the migrations first, before the tests"),
    ("Clear the cache after a build", "Gotchas encountered: clear the cache after a build again"),
]
DIFFERENT = [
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


def merges(first, second):
    stored, added = Repeats({0: first}), Repeats({})
    added.add(0, first)
    assert stored.find(second) == added.find(second)
    return added.find(second) == 0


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
def test_a_light_rewording_is_a_repeat(one, other):
    assert merges(one, other) and merges(other, one)


@pytest.mark.parametrize(("one", "other"), DIFFERENT)
def test_other_advice_is_never_a_repeat(one, other):
    assert not merges(one, other) and not merges(other, one)


def test_any_sentence_repeats_itself_and_never_its_denial():
    chance = random.Random(1)
    pool = " ".join(sentence for pair in SAME for sentence in pair).split()
    pool = [word for word in pool if not gist(word).terms[0].startswith(("not", "forget"))]
    for _ in range(500):
        chosen = chance.sample(pool, chance.randint(1, 12))
        sentence = " ".join(chosen)
        chosen.insert(chance.randint(0, len(chosen)), chance.choice(["not", "never", "avoid"]))
        assert merges(sentence, sentence.upper())
        assert not merges(sentence, " ".join(chosen))


def test_a_repeat_is_found_before_and_after_every_sentence_is_filed():
    repeats = Repeats({row: f"Widget {row} needs paint" for row in range(500)})
    assert [repeats.find(f"Widgets {row} require painting") for row in range(500)] == [*range(500)]
