# A base for experiments, which one core trains in five minutes once its lexicons are built.
name: lexgraft-small
data: data

languages: [de, es, fi, hi, ru]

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
  - {pairs_from: *short, words: 3000, missing: 0.1, lemmas: true, pairs: 400}

corpora:
  - {files: "parallel/news/{language}-en.tsv.xz", weight: 1.6}
  - {files: "parallel/wiki/{language}-en.tsv.xz"}
  - {files: "parallel/tatoeba/{language}-en.tsv.xz", weight: 1.2}
  - {files: "monolingual/en/*.txt.xz", objective: pseudo, weight: 0.8}

model:
  encoder_layers: 3
  decoder_layers: 2
  encoder_hidden_size: 192
  decoder_hidden_size: 192
  encoder_ffn_dim: 512
  decoder_ffn_dim: 512
  encoder_attention_heads: 3
  decoder_attention_heads: 3
  dropout: 0.0
  output_words: 24000

training:
  steps: 600
  batch_tokens: 2048
  pool: 2048
  sample_by: corpus
  spelling_dropout: 0.3
  entry_dropout: 0.04
  learning_rate: 4.0e-3
  warmup: 30
  validate_every: 600

validation:
  files: test/flores-dev/{language}.txt.xz
  directions: [[de, en], [ru, en]]
