"""Bodies made another way: random text, encoded by the standard library, then sometimes damaged."""

import string
from urllib.parse import urlencode

ALPHABET = string.ascii_letters * 6 + string.digits * 3 + string.punctuation + "  éß"


def generate(rng):
    def text(most):
        return "".join(rng.choices(ALPHABET, k=rng.randint(0, most)))

    keys = [text(10) for _ in range(rng.randint(1, 40))]
    body = urlencode([(rng.choice(keys), text(24)) for _ in range(rng.randint(0, 80))])
    if rng.random() < 0.2:
        cut = rng.randint(0, len(body))
        body = body[:cut] + rng.choice(["%", "&", "=", "&&", "é"]) + body[cut:]
    return (body,)
