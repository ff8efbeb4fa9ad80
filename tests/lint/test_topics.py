import random
import shutil

import copier
import pytest
from jinja2 import FileSystemLoader
from jinja2.sandbox import SandboxedEnvironment

from ralph_init import topics
from tests.support import ROOT, corpus_table, needs_corpus, write

ONE = """\
Color extraction analyzes images for dominant colors
The kanban view reorders cards by drag and drop.
Cards move by Drag & Drop
The editor offers find-and-replace
The forum hosts a weekly Q&amp;A session
The importer reads the Barnes & Noble catalogue
Billing syncs invoices to Ernst & Young
Shipping quotes rates for Trinidad and Tobago
The slider picks a volume between 0 and 11
The bridge relays events between clients and servers in real time
The mapping between users and groups controls access
The query builder emits `x AND y; z`
The dialog shows a 'Reply and archive' button
The user's list shows the owner's name
The Save and Exit button closes the editor
The filter supports the AND operator
The app runs on Android 12 and later
Each webhook is delivered once and only once
If the token has expired, the client must also discard its cache
After three failed attempts, the account locks
The scheduler, a background job, runs backups
The importer, which runs nightly, loads new rows
The exporter writes reports as CSV, JSON or XML
The feed lists posts, newest first
The reader opens common formats (PNG, JPEG, WebP)
The library offers a small, dependency-free parser
The gateway limits clients to 100 requests/second
The driver batches disk I/O
The proxy terminates TCP/IP connections
The bot stores helpers in src/lib
The server answers with application/json
The status page is reachable 24/7
The crawler starts from https://example.org/a/b?x=1&y=2
Cmd + Shift + P opens the palette
The compiler targets C++ on Linux
The Plus plan lifts the upload limit
The sensor is accurate to plus or minus one degree
The cache is built on top of Redis
The preview appears alongside the editor
The app uses Node.js 20.1 for builds
The parser rejects bad input, e.g. unclosed tags
The form validates U.S. ZIP codes
The report compares cost vs. budget
The viewer renders large, high-resolution images
The app shows sunrise times for Paris, France
The report compares growth, month by month
The handler expands the command
The gateway relays traffic between clients and the origin server
The tool copies rows between Postgres and Redis
The planner finds routes between bus stops and train stations
The timer accepts between 5 seconds and 10 minutes
The theme toggles between light and dark mode
The importer reads invoices from Miller and Sons
The feed lists events at the Victoria and Albert Museum
The scraper reads notices from the Department of Health and Social Care
The installer supports @scope/package names
When the timer ends, then the alarm rings
Notifications"""

SEVERAL = {
    "The form stores the name and address": [
        "The form stores the name",
        "The form stores the address",
    ],
    "Authentication handles user login and session management": [
        "Authentication handles user login",
        "Authentication handles session management",
    ],
    "The service validates and stores orders.": [
        "The service validates orders.",
        "The service stores orders.",
    ],
    "Parse logs and draw charts": ["Parse logs", "Draw charts"],
    "Export reports to CSV and email the owner": ["Export reports to CSV", "Email the owner"],
    "Create, edit and delete notes": ["Create notes", "Edit notes", "Delete notes"],
    "Manage user accounts and billing": ["Manage user accounts", "Manage billing"],
    "Save and restore drafts": ["Save drafts", "Restore drafts"],
    "Users can upload photos and delete albums": [
        "Users can upload photos",
        "Users can delete albums",
    ],
    "The shop handles carts, payments, and refunds": [
        "The shop handles carts",
        "The shop handles payments",
        "The shop handles refunds",
    ],
    "The worker resizes images. It also sends emails.": [
        "The worker resizes images.",
        "The worker sends emails.",
    ],
    "The parser reads logs and the viewer draws charts": [
        "The parser reads logs",
        "The viewer draws charts",
    ],
    "The list supports drag and drop and prints labels": [
        "The list supports drag and drop",
        "The list prints labels",
    ],
    "The browser switches between tabs and exports bookmarks": [
        "The browser switches between tabs",
        "The browser exports bookmarks",
    ],
    "The tool exports reports to CSV & PDF": [
        "The tool exports reports to CSV",
        "The tool exports reports to PDF",
    ],
    "The daemon not only rotates logs but also purges caches": [
        "The daemon rotates logs",
        "The daemon purges caches",
    ],
}
JOINED = """\
The system handles Authentication and Billing
The portal covers Reporting & Invoicing
The admin imports and/or exports users
The bank moves money between accounts and sends receipts
The wizard moves between steps and remembers the answers
The app moves files between folders and notifies owners
The app syncs data between devices and backs up photos
Sync Between Devices And User Authentication
Transfers between accounts & fraud detection
Players travel between towns and fight monsters
The app switches between tabs and the admin exports reports
The browser switches between tabs with a shortcut and exports bookmarks
The theme switches between light/dark mode and saves the choice
The job waits between 1 and 5 seconds and retries
The tool copies files between hosts and logs to syslog
The app handles Login & Signup flows
The job compiles assets then deploys them
The tool resizes images followed by sending newsletters
Apart from chat, the app handles payments
The app tracks habits but sells coaching too
The service can test and set up environments
The portal handles Search & Checkout for guests
The app tracks habits also sells coaching
The app tracks habits, additionally selling coaching
The app tracks habits. Also, it sells coaching.
Login plus 2FA enrolment
The portal covers payroll as well as hiring
The portal covers payroll along with hiring
The portal covers payroll plus hiring
The portal covers payroll + hiring
The portal covers payroll / hiring
The portal covers payroll/hiring/training
The portal covers payroll, also hiring
The portal covers payroll, it also tracks hiring
The portal covers payroll while also tracking hiring
The portal covers payroll; it tracks hiring
The portal covers payroll, staff training
The portal pays staff, sends contracts to every new hire
The portal covers paying staff, sending contracts, printing badges
The portal pays staff. it tracks hiring
The job fetches rates, then emails a digest
When a user signs up, the app sends an email and creates a workspace
The `auth` module checks tokens and the `mail` module sends digests
The user's page shows orders and the admin's page shows refunds"""
JOINED = [*JOINED.split("\n"), "The portal covers payroll\tAND\nhiring", *SEVERAL]
ONE = ONE.split("\n")


@pytest.mark.parametrize("sentence", ONE)
def test_one_topic_passes_and_is_not_split(sentence):
    assert topics.problem(sentence) is None
    assert topics.split(sentence) == [sentence]


@pytest.mark.parametrize("sentence", JOINED)
def test_joined_topics_are_refused_and_split_into_single_ones(sentence):
    assert topics.problem(sentence)
    proposed = topics.split(sentence)
    assert len(proposed) != 1
    assert [topics.problem(each) for each in proposed] == [None] * len(proposed)


@pytest.mark.parametrize(("sentence", "expected"), SEVERAL.items())
def test_the_split_gives_whole_sentences(sentence, expected):
    assert topics.split(sentence) == expected


@pytest.mark.parametrize(
    "sentence",
    [
        "Login + billing",
        "Profiles, payments, search",
        "Refunds. Reviews.",
        "Trim logs and squash caches",
        "Track orders and refunds",
        "The theme supports light and dark modes",
        "The app saves notes and syncs to Dropbox",
        "The app syncs notes between devices and user authentication",
        "The service can test and set up environments",
        "The daemon is a process that watches jobs and restarts them",
        "Migrate the menu to React (and rename the props)",
    ],
)
def test_no_halves_are_proposed_unless_they_are_sentences(sentence):
    assert topics.problem(sentence)
    assert topics.split(sentence) == []


@pytest.mark.parametrize("pair", ["name and address", "name and email", "width and height"])
def test_two_things_that_often_stand_together_are_still_two(pair):
    assert topics.problem(f"The form collects {pair}")


def test_an_allowed_phrase_covers_only_itself():
    allow = ["Stock and Flow"]
    assert topics.problem("The chart draws stock  and flow diagrams", allow) is None
    assert topics.split("The chart draws stock and flow and prints labels", allow) == [
        "The chart draws stock and flow",
        "The chart prints labels",
    ]


def test_empty_and_endless_sentences_are_refused():
    assert "empty" in topics.problem(" ")
    assert "1,000 characters" in topics.problem("word " * 300)


def shuffled_sentences(count):
    chance = random.Random(4)
    words = [*" ".join(ONE + JOINED).split(), *"`\"',;/&+().!{{ }} \\1".replace(" ", "")]
    return [" ".join(chance.choices(words, k=chance.randint(1, 12))) for _ in range(count)]


def test_any_text_can_be_split():
    for sentence in [*shuffled_sentences(3000), "and", ", ,", "& x", "x. .", "can and can"]:
        assert all(topic.strip() for topic in topics.split(sentence))


def test_copiers_validator_and_python_give_the_same_message():
    environment = SandboxedEnvironment(
        loader=FileSystemLoader(ROOT),
        extensions=["jinja2_ansible_filters.AnsibleCoreFiltersExtension"],
    )
    macro = environment.get_template("ralph_init/topic_rule.jinja").module.problem
    corpus = [row["sentence"] for row in corpus_table("topics.tsv")]
    for sentence in [*ONE, *JOINED, *corpus, *shuffled_sentences(300), "", "word " * 300]:
        assert macro(sentence) == (topics.problem(sentence) or ""), sentence


def test_plain_copier_enforces_the_rule_without_trust(tmp_path):
    template = tmp_path / "template"
    validator = "{% from 'ralph_init/topic_rule.jinja' import problem %}{{ problem(topic) }}"
    questions = f'_subdirectory: files\ntopic:\n  type: str\n  validator: "{validator}"\n'
    write(template, {"copier.yml": questions, "files/topic.jinja": "{{ topic }}"})
    (template / "ralph_init").mkdir()
    for file in (ROOT / "ralph_init").glob("topic_rule.*"):
        shutil.copy(file, template / "ralph_init")

    copier.run_copy(str(template), tmp_path / "one", {"topic": ONE[1]}, quiet=True)
    assert (tmp_path / "one" / "topic").read_text() == ONE[1]
    with pytest.raises(ValueError, match='joins topics by "and"'):
        copier.run_copy(str(template), tmp_path / "two", {"topic": JOINED[0]}, quiet=True)


@needs_corpus
def test_the_corpus_is_judged_right():
    rows = corpus_table("topics.tsv")
    wrong = [r for r in rows if bool(topics.problem(r["sentence"])) != (r["verdict"] == "split")]
    assert len(wrong) <= 0.05 * len(rows)
    assert [row for row in wrong if row["case"].startswith("and")] == []
