goal: Predict text better within the time limit
target: train.py
workload:
  command: python3 train.py && python3 prepare.py
  timeout: 30
metric: {printed: val_bpb, better: lower}
budget: {iterations: 8, minutes: 20}
protect: [prepare.py, program.md]
