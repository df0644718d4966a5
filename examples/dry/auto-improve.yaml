goal: Make the package more DRY
target: shop/
metric: nodes
oracle:
  command: python3 -m tests.check
budget: {iterations: 6, minutes: 10}
