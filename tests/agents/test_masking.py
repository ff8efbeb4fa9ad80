import json
import random
import runpy
import string

import pytest

from ralph_init.runner.agents import prices
from ralph_init.runner.secrecy import masking, shapes
from ralph_init.runner.system import process
from tests.support import ROOT


@pytest.fixture(autouse=True)
def _forget_afterwards(monkeypatch):
    monkeypatch.setattr(masking, "_known", ())


@pytest.mark.parametrize(
    ("line", "secret"),
    [
        ("export PGPASSWORD='two words 9'", "two words 9"),
        ("DB_PASS=hunter2 # the old one", "hunter2"),
        ('  "apiKey": "abc-123-def",', "abc-123-def"),
        ("secret_key_base: 0f1e2d3c4b5a", "0f1e2d3c4b5a"),
        ("//host/:_authToken=abc123def", "abc123def"),
        ("DATABASE_URL=postgres://app:pa55w0rd@db/app", "pa55w0rd"),
        ("REDIS_URL=redis://:pa55w0rd@cache", "pa55w0rd"),
        ("FEED=https://host/feed?token=abc123def&page=2", "abc123def"),
        ("SLACK_WEBHOOK_URL=https://host/services/T0/made0up0hook0", "made0up0hook0"),
        ("DB_PASSWORD=$2b-made-up", "$2b-made-up"),
        ("AWS_SECRET_ACCESS_KEY=/Made0Up/Key0", "/Made0Up/Key0"),
        ("PORT=5432", None),
        ("MAX_TOKENS=4096", None),
        ("PASSWORD_HASHER=argon2id", None),
        ("TOKEN_ISSUER=login2.shop.internal", None),
        ("AUTH_HOST=login.shop.internal", None),
        ("API_KEY=", None),
        ("API_KEY=your-api-key-here", None),
        ("SECRET=${OTHER_SECRET}", None),
        ("TOKEN_FILE=token.json", None),
        ("SSH_KEY=/home/me/key1.pem", None),
        ("SORT_KEY=created_at", None),
        ("STRIPE_PUBLISHABLE_KEY=pk_0123456789ab", None),
        ("DATABASE_URL=postgres://postgres:postgres@db:5432/app", None),
        ("DATABASE_URL=postgres://shop:shop_dev@localhost:5432/shop_dev", None),
        ("DB_PASSWORD=password123", None),
        ("MAX_TOKEN=128_000", None),
        ("PWD=/home/me", None),
    ],
)
def test_what_counts_as_a_secret(line, secret):
    assert set(shapes.in_settings(".env", f"{line}\nA=b\n")) == ({secret} if secret else set())


def test_a_learnt_secret_is_gone_from_any_text_and_json_stays_json():
    rng = random.Random(15)
    for _ in range(200):
        secret = "Z9" + "".join(rng.choices(string.ascii_letters + '"\\/@:é$', k=10))
        masking.learn([secret])
        pieces = [secret, "x://a:b1@c", "://", ":", "@", "\n", '"', " ", "plain"]
        text = "".join(rng.choices(pieces, k=12))
        assert secret not in (masked := masking.mask(text))
        assert masking.mask(masked) == masked
        assert secret not in json.loads(masking.mask(json.dumps(text)))


def test_a_secret_that_arrives_in_pieces_is_masked_in_the_log(tmp_path):
    masking.learn(["dummy-4711-token"])
    script = "printf 'a dummy-47'; sleep 0.2; printf '11-token\\nb dummy-4711-token'"
    process.run(["sh", "-c", script], cwd=tmp_path, log=tmp_path / "log")
    assert (tmp_path / "log").read_text() == "a ***\nb ***"


def test_prices_agree_with_their_source():
    from genai_prices import Usage, calc_price

    used = Usage(input_tokens=9000, cache_read_tokens=6000, output_tokens=500)
    for model in ("claude-sonnet-4-5-20250929", "gpt-5.1-codex", "gpt-6.3-astra", "gemini-2.5-pro"):
        ours = prices.dollars(f"provider/{model}", prices.Tokens(3000, 6000, 0, 500))
        assert ours == pytest.approx(float(calc_price(used, model).total_price))
        assert ours < prices.dollars("never-heard-of", prices.Tokens(3000, 6000, 0, 500))


def test_the_price_table_is_the_generated_one():
    script = runpy.run_path(ROOT / "scripts/generate_prices.py")
    assert script["TABLE"].read_text() == script["table"]()
