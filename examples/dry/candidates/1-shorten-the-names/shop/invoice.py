def heading(order):
    s = " ".join(order["seller"].split()).title()
    b = " ".join(order["buyer"].split()).title()
    return f"{s} to {b}"


def totals(order):
    return {
        "net": f"{order['net'] // 100:,}.{order['net'] % 100:02}",
        "tax": f"{order['tax'] // 100:,}.{order['tax'] % 100:02}",
        "postage": f"{order['postage'] // 100:,}.{order['postage'] % 100:02}",
        "discount": f"{order['discount'] // 100:,}.{order['discount'] % 100:02}",
    }
