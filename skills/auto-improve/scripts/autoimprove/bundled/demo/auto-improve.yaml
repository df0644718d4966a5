goal: Parse webhook payloads faster
target: webhook.py
workload:
  function: webhook.py:parse
  inputs: judge/inputs.py:generate
metric: time
oracle:
  same_as_original: true
holdout:
  inputs: judge/holdout.py:generate
budget: {iterations: 8, minutes: 10}
