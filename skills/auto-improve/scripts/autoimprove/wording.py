"""Shorten lists, texts and numbers for a message."""


def listing(paths: list[str], most: int = 5) -> str:
    return ", ".join(paths[:most]) + (f" and {len(paths) - most} more" if len(paths) > most else "")


def clip(text: str, width: int = 240) -> str:
    return text if len(text) <= width else f"{text[: width * 2 // 3]} ... {text[-width // 3 :]}"


def power_of_ten_above(count: float) -> int:
    return int(10 ** len(str(int(count))))
