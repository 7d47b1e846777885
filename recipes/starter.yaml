# The base that ships with lexgraft. It goes on from starter-1.yaml, whose base also guesses words for its lexicons.
extends: starter-1.yaml
name: lexgraft-starter-2
start: ~/.cache/lexgraft/starter-1/base

phrases: 4000000

lexicons:
  - {pairs_from: [&all "parallel/*/{language}-en.tsv.xz"], pairs: 15000}
  - {pairs_from: &short ["parallel/tatoeba/{language}-en.tsv.xz", *all], words: 30000, missing: 0.1, guesses: true}
  - {pairs_from: *short, words: 8000, missing: 0.1, text: 0}
  - {pairs_from: *short, missing: 0.1, lemmas: true, pairs: 800, guesses: true}
  - {pairs_from: *short, words: 4000, missing: 0.1, pairs: 500, guesses: true}

training:
  steps: 2547
  batch_tokens: 2048
  batches: 4
  pool: 4096
  learning_rate: 2.0e-3
  warmup: 40
  cooldown: 0.8
  validate_every: 150
  seed: 1
