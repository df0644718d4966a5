"""Bodies like the ones that arrive every day, with the odd awkward field."""

KEYS = ["event", "repo", "tag", "user+name", "ref", "id", "label%5B%5D"]
PIECES = ["push", "main", "release", "alpha", "2027", "v1.4", "+", "%20", "%2F", "%c3%a9"]
AWKWARD = ["", "empty=", "sum=1%2B1", "pad=YQ==", "rate=100%", "cut=%4", "bad=%zz", "twice=%2541"]


def generate(rng):
    fields = []
    for _ in range(rng.randint(20, 60)):
        key = rng.choice(KEYS) if rng.random() < 0.3 else f"field{rng.randrange(500)}"
        fields.append(f"{key}={''.join(rng.choices(PIECES, k=rng.randint(1, 5)))}")
    if rng.random() < 0.3:
        fields.insert(rng.randrange(len(fields)), rng.choice(AWKWARD))
    if rng.random() < 0.03:
        fields.append("no-value")
    return ("&".join(fields),)
