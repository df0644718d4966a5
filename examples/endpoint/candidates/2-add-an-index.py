"""A WSGI application that reports what each customer has spent."""

import json
import sqlite3

db = sqlite3.connect("shop.db")
db.execute("create index if not exists orders_by_customer on orders (customer, cents)")


def spending():
    total = "select sum(cents) from orders where customer = ?"
    customers = db.execute("select id from customers order by id").fetchall()
    return {customer: db.execute(total, [customer]).fetchone()[0] for (customer,) in customers}


def app(environment, start_response):
    start_response("200 OK", [("Content-Type", "application/json")])
    return [json.dumps(spending()).encode()]
