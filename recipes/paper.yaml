# The first paper's model and training: 101,950,920 trainable parameters, 14 languages, batches of 122,880 tokens.
# The Hub ids and their configurations could not be checked when this was written. The paper also has MIZAN,
# GoURMET, Bianet, ELRC and HPLT, and filters everything by Bicleaner-AI: see `lexgraft audit --score-column`.
# It gives no rate or warm-up, so those are ours.
name: lexgraft-paper
data: data

languages: [ar, bn, da, de, el, es, fa, fr, hi, ru, ta, tr, uk]
written: {ar: &words 200000, bn: *words, da: *words, de: *words, el: *words, es: *words, fa: *words, fr: *words,
          hi: *words, ru: *words, ta: *words, tr: *words, uk: *words}

space: {published: facebook/fasttext-en-vectors, words: *words}

dictionaries: dictionaries/{language}-en.tsv.xz
lexicons:
  - vectors: {published: "facebook/fasttext-{language}-vectors", words: 3000000, bits: 8}

corpora:
  - {datasets: "Helsinki-NLP/opus-100:{pair}"}
  - {datasets: "ahelk/ccaligned_multilingual:{language}", cap: 5000000, codes: {ar: ar_AR, bn: bn_IN, da: da_DK, de: de_DE, el: el_GR,
     es: es_XX, fa: fa_IR, fr: fr_XX, hi: hi_IN, ru: ru_RU, ta: ta_IN, tr: tr_TR, uk: uk_UA}}
  - {datasets: "sentence-transformers/parallel-sentences-talks:en-{language}", columns: &columns [non_english, english], languages: [ar, da, de, el, es, fa, fr, hi, ru, tr, uk]}
  - {datasets: "sentence-transformers/parallel-sentences-tatoeba:en-{language}", columns: *columns}
  - {datasets: "sentence-transformers/parallel-sentences-opensubtitles:en-{language}", columns: *columns, cap: 2000000, languages: [ar, da, de, el, es, fa, fr, hi, ru, tr, uk]}
  - {datasets: "Helsinki-NLP/news_commentary:{pair}", languages: [ar, de, es, fr, ru]}
  - {datasets: "ParaCrawl/para_crawl:en{language}", cap: 15000000, languages: [da, de, el, es, fr]}
  - {datasets: "ai4bharat/samanantar:{language}", columns: [tgt, src], languages: [bn, hi, ta]}  # the largest part of IndicTrans2's data

model:
  encoder_layers: 9
  decoder_layers: 15
  encoder_hidden_size: 300
  decoder_hidden_size: 640
  encoder_ffn_dim: 1200
  decoder_ffn_dim: 2560
  encoder_attention_heads: 6
  decoder_attention_heads: 10
  dropout: 0.1
  output_words: 100000
  word_features: false
  copy_words: false
  predict_shapes: false
  guess_words: false
  block_loops: false

training:
  steps: 110000  # the paper's 100,000, then the stage with noise
  noisy: 0.091
  kappa: 300
  batch_tokens: 5120
  batches: 24
  pool: 131072
  optimizer: adam
  learning_rate: 1.0e-3
  weight_decay: 0.01
  warmup: 4000
  cooldown: null
  validate_every: 2000
  workers: 6

validation:
  files: test/flores-dev/{language}.txt.xz
  directions: [[de, en], [en, de], [ru, en], [en, ru], [hi, en], [en, hi]]
