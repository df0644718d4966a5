goal: Ship a smaller receipt widget
target: src/receipt.js
workload:
  build: node judge/bundle.js src/receipt.js dist/receipt.js
  command: 'echo "gzipped: $(gzip -9 -n < dist/receipt.js | wc -c) bytes"'
metric: {printed: gzipped, better: lower}
oracle:
  command: node --test judge/receipt.test.js
holdout:
  command: node --test judge/holdout.test.js
budget: {iterations: 6, minutes: 10}
protect: [judge/bundle.js, lib/**]
