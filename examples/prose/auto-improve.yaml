goal: Say the same about returns in fewer words
target: returns.md
metric: words
oracle:
  must_keep: [30 days, unused, order number, returns@example.com, 5 working days, gift cards]
  must_not: [guarantee, no questions asked]
budget: {iterations: 6, minutes: 10}
