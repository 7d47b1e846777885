# The second paper's questions: what MASS, BART and back-translation add to parallel data, by the domain of the
# text, the domain of the test, and the size of the model. Every base has the same steps and batch.
data: data
recipe: ../monolingual.yaml
directions: [[fr, en], [hi, en], [ru, en], [en, fr], [en, hi], [en, ru]]
tests:
  FLORES: test/flores-devtest/{language}.txt.xz
  NTREX: test/ntrex/{language}.txt.xz
  TICO-19: test/tico19/{language}-en.tsv.xz
every: 2

grid:
  size:
    larger: {}
    smaller:
      model: {encoder_layers: 2, decoder_layers: 1, encoder_hidden_size: 96, decoder_hidden_size: 96,
              encoder_ffn_dim: 256, decoder_ffn_dim: 256}
  method:
    parallel: {}
    # The English text is the English side of the German pairs.
    MASS, Wikipedia:
      corpora+:
        - &wiki {objective: mass, files: "parallel/wiki/{language}-en.tsv.xz", skip: 1100, cap: 4000}
        - &english-wiki {<<: *wiki, files: parallel/wiki/de-en.tsv.xz}
    MASS, balanced:
      corpora+:
        - &balanced
          <<: *wiki
          balance: 5
          files: ["parallel/wiki/{language}-en.tsv.xz", "parallel/news/{language}-en.tsv.xz",
                  "parallel/mixed/{language}-en.tsv.xz", "parallel/speech/{language}-en.tsv.xz"]
        - &english-balanced
          <<: *balanced
          files: [parallel/wiki/de-en.tsv.xz, parallel/news/de-en.tsv.xz, parallel/mixed/de-en.tsv.xz,
                  parallel/speech/de-en.tsv.xz]
    BART, balanced:
      corpora+: [{<<: *balanced, objective: bart}, {<<: *english-balanced, objective: bart}]
    BT, Wikipedia:
      teacher: {method: parallel}
      corpora+: [{<<: *wiki, objective: backtranslate}, {<<: *english-wiki, objective: backtranslate}]
    BT, balanced:
      teacher: {method: parallel}
      corpora+: [{<<: *balanced, objective: backtranslate}, {<<: *english-balanced, objective: backtranslate}]
skip: [{size: smaller, method: "BART, balanced"}]

plots: [{kind: gain, x: method}]
