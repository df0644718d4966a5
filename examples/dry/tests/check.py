from shop import invoice, label

ORDER = {"seller": "tea  house", "buyer": " ada LOVELACE", "street": "1 mill\tlane", "town": "bath "}
ORDER |= {"net": 123405, "tax": 24681, "postage": 100500, "discount": 7}

assert invoice.heading(ORDER) == "Tea House to Ada Lovelace"
assert invoice.totals(ORDER) == {"net": "1,234.05", "tax": "246.81", "postage": "1,005.00", "discount": "0.07"}
assert label.lines(ORDER) == ["Ada Lovelace", "1 Mill Lane", "Bath", "1,234.05", "1,005.00"]
