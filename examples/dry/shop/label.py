def lines(order):
    return [
        " ".join(order["buyer"].split()).title(),
        " ".join(order["street"].split()).title(),
        " ".join(order["town"].split()).title(),
        f"{order['net'] // 100:,}.{order['net'] % 100:02}",
        f"{order['postage'] // 100:,}.{order['postage'] % 100:02}",
    ]
