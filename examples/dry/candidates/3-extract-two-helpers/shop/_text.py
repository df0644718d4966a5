def name(text):
    return " ".join(text.split()).title()


def money(cents):
    return f"{cents // 100:,}.{cents % 100:02}"
