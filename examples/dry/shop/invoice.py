def heading(order):
    seller = " ".join(order["seller"].split()).title()
    buyer = " ".join(order["buyer"].split()).title()
    return f"{seller} to {buyer}"


def totals(order):
    return {
        "net": f"{order['net'] // 100:,}.{order['net'] % 100:02}",
        "tax": f"{order['tax'] // 100:,}.{order['tax'] % 100:02}",
        "postage": f"{order['postage'] // 100:,}.{order['postage'] % 100:02}",
        "discount": f"{order['discount'] // 100:,}.{order['discount'] % 100:02}",
    }
