from shop._text import money, name


def lines(order):
    address = [name(order["buyer"]), name(order["street"]), name(order["town"])]
    return [*address, money(order["net"]), money(order["postage"])]
