# A small base for experiments, which a laptop trains in under an hour. Turkish is left out, to be added as a test.
name: lexgraft-small
data: data

languages: [da, de, es, fi, fr, hi, ru]

space:
  words: 50000
  encoder: sentence-transformers/all-mpnet-base-v2

dictionaries: dictionaries/{language}-en.tsv.xz
text: &all parallel/*/{language}-en.tsv.xz
lexicons:
  - {pairs_from: [*all], pairs: 15000}
  - {pairs_from: &short ["parallel/tatoeba/{language}-en.tsv.xz", *all], words: 30000, missing: 0.1}
  - {pairs_from: *short, words: 5000, missing: 0.1, text: 0}
  - {pairs_from: *short, missing: 0.1, lemmas: true, pairs: 800}

corpora:
  - {files: "parallel/news/{language}-en.tsv.xz", weight: 1.6}
  - {files: "parallel/wiki/{language}-en.tsv.xz"}
  - {files: "parallel/machine/{language}-en.tsv.xz"}
  - {files: "parallel/tatoeba/{language}-en.tsv.xz", weight: 1.2}
  - {files: "parallel/speech/{language}-en.tsv.xz", weight: 0.7}
  - {files: "monolingual/en/*.txt.xz", weight: 1.2}

model:
  encoder_layers: 4
  decoder_layers: 2
  encoder_hidden_size: 320
  decoder_hidden_size: 320
  encoder_ffn_dim: 1280
  decoder_ffn_dim: 1280
  encoder_attention_heads: 5
  decoder_attention_heads: 5
  dropout: 0.0
  output_words: 24000

training:
  steps: 1500
  batch_tokens: 8192
  pool: 16384
  spelling_dropout: 0.3
  entry_dropout: 0.04
  learning_rate: 3.0e-3
  warmup: 50
  validate_every: 500

float8: true

validation:
  files: test/flores-dev/{language}.txt.xz
  directions: [[de, en], [ru, en]]
