goal: Find double-booked rooms faster
target: src/clashes.ts
workload:
  function: src/clashes.ts:findClashes
  inputs: judge/inputs.ts:generate
metric: time
oracle:
  same_as_original: true
  valid: judge/inputs.ts:valid
holdout:
  inputs: judge/holdout.ts:generate
budget: {iterations: 6, minutes: 10}
