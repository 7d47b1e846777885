# The first of the two runs that make the starter. docs/training.md describes the data folder and every setting.
name: lexgraft-starter-1
data: data

languages: [ar, bn, cs, da, de, el, es, fa, fi, fr, hi, hu, it, pl, ru, ta, uk]
written: {de: 22000}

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
  - {files: "parallel/machine/{language}-en.tsv.xz"}
  - {files: "parallel/mixed/{language}-en.tsv.xz", weight: 0.6}
  - {files: "parallel/tatoeba/{language}-en.tsv.xz", weight: 1.2}
  - {files: "parallel/bible/{language}-en.tsv.xz", weight: 0.2}
  # French has more speech than all the others together.
  - {files: "parallel/speech/{language}-en.tsv.xz", languages: [fr], weight: 0.7}
  - {files: "parallel/speech/{language}-en.tsv.xz", languages: [bn, da, de, el, es, fi, hi, it, ta], weight: 0.7}
  - {files: "monolingual/en/*.txt.xz", objective: pseudo, weight: 1.6}

model:
  encoder_layers: 5
  decoder_layers: 2
  encoder_hidden_size: 320
  decoder_hidden_size: 320
  encoder_ffn_dim: 1024
  decoder_ffn_dim: 1024
  encoder_attention_heads: 5
  decoder_attention_heads: 5
  dropout: 0.0
  output_words: 24000

training:
  steps: 3718
  batch_tokens: 6144
  pool: 8192
  temperature: 5
  from_english: 0.1
  sample_by: corpus
  spelling_dropout: 0.3
  entry_dropout: 0.04
  learning_rate: 3.0e-3
  warmup: 60
  cooldown: 0.7
  validate_every: 300

float8: true
ship: [de]
kits:
  af: {dictionary: [new/af/dictionary.tsv.xz], pairs: [new/af/pairs.tsv.xz], text: [new/af/text.txt.xz]}
  tl: {dictionary: [new/tl/dictionary.tsv.xz], pairs: [new/tl/pairs.tsv.xz], text: [new/tl/text.txt.xz]}
  mk: {dictionary: [new/mk/dictionary.tsv.xz], pairs: [new/mk/pairs.tsv.xz], text: [new/mk/text.txt.xz]}
  war: {dictionary: [new/war/dictionary.tsv.xz], pairs: [new/war/pairs.tsv.xz]}

validation:
  files: test/flores-dev/{language}.txt.xz
  directions: [[de, en], [ru, en], [en, de]]
