# The parallel-only base of sweeps/monolingual.yaml: three languages both ways, from few pairs.
extends: small.yaml
name: lexgraft-monolingual

languages: &languages [fr, hi, ru]
written: {fr: 12000, hi: 12000, ru: 12000}
ship: *languages

lexicons:
  - {pairs_from: ["parallel/tatoeba/{language}-en.tsv.xz"], pairs: 2000}

# About 1,000 pairs of each domain. Later rows are withheld, to be monolingual text.
corpora:
  - files: ["parallel/wiki/{language}-en.tsv.xz", "parallel/news/{language}-en.tsv.xz",
            "parallel/mixed/{language}-en.tsv.xz", "parallel/tatoeba/{language}-en.tsv.xz"]
    cap: 4000
    balance: 1000

training: {sample_by: language, spelling_dropout: 0, entry_dropout: 0}
validation: {directions: [[fr, en], [en, fr], [hi, en], [en, hi]], sentences: 100}
