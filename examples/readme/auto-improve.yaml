goal: Say the same in fewer words
target: guide.md
metric: words
oracle:  # the commands, the options, the link and "60 seconds" stay without being listed
  must_keep: [thread safe]
  wordings:
    60 seconds: [one minute, a minute]
budget: {iterations: 6, minutes: 10}
