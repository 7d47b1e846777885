# The first paper's lexicons at the size of a laptop: fastText vectors from little text, mapped by RCSLS, and a last
# stage with von Mises-Fisher noise. The network can copy, since so short a run would lose every name and number.
name: lexgraft-paper-small
data: data

languages: [de, es, fr, hi, it, ru]

space: {method: cbow, text: "monolingual/en/*.txt.xz", sentences: 1000000, epochs: 5}

dictionaries: dictionaries/{language}-en.tsv.xz
text: parallel/*/{language}-en.tsv.xz
lexicons:
  - {vectors: {epochs: 25}, text: 100000}

corpora:
  - {files: "parallel/news/{language}-en.tsv.xz", weight: 1.6}
  - {files: "parallel/wiki/{language}-en.tsv.xz", weight: 1.3}
  - {files: "parallel/machine/{language}-en.tsv.xz", weight: 0.6}
  - {files: "parallel/speech/{language}-en.tsv.xz", weight: 0.5, cap: 50000}
  - {files: "parallel/tatoeba/{language}-en.tsv.xz", weight: 1.2}

model:
  encoder_layers: 3
  decoder_layers: 2
  encoder_hidden_size: 300
  decoder_hidden_size: 256
  encoder_ffn_dim: 600
  decoder_ffn_dim: 512
  encoder_attention_heads: 5
  decoder_attention_heads: 4
  dropout: 0.0
  output_words: 24000
  guess_words: false

training:
  steps: 1500
  batch_tokens: 2048
  pool: 2048
  sample_by: corpus
  noisy: 0.25
  learning_rate: 3.0e-3
  warmup: 40
  validate_every: 375

validation:
  files: test/flores-dev/{language}.txt.xz
  directions: [[de, en], [ru, en]]
