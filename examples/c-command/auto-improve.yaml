goal: Count the words of a text faster
target: wordfreq.c
workload:
  build: cc -O2 -o wordfreq wordfreq.c
  command: ./wordfreq {input}
  inputs: awk -f judge/inputs.awk
metric: time
oracle:
  same_as_original: true
holdout:
  inputs: awk -f judge/holdout.awk
budget: {iterations: 6, minutes: 10}
