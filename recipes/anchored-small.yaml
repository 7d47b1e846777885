# paper-small.yaml with the starter's shared space and an anchored lexicon like a new language's, and so no noise.
extends: paper-small.yaml
name: lexgraft-anchored-small

space: {method: spread, text: [], sentences: null, epochs: 3, encoder: sentence-transformers/all-mpnet-base-v2}
lexicons:
  - {pairs_from: ["parallel/tatoeba/{language}-en.tsv.xz"], words: 30000}
training: {noisy: 0}
