from shop._text import money, name


def heading(order):
    return f"{name(order['seller'])} to {name(order['buyer'])}"


def totals(order):
    return {key: money(order[key]) for key in ("net", "tax", "postage", "discount")}
