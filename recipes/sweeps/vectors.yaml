# The first paper's analysis: mapped fastText vectors by corpus, dictionary and amount of text, and whether their
# nearest-neighbour accuracy foretells BLEU. It needs the base of ../paper-small.yaml.
data: data
tests: {FLORES: "test/flores-devtest/{language}.txt.xz"}
pack:
  model: ~/.cache/lexgraft/paper-small/base
  language: af
  vectors: {epochs: 40}
grid:
  corpus:
    kit: {text: "new/{language}/text.txt.xz"}
    more: {text: "new/{language}/more-text.txt.xz"}
  dictionary:
    whole: {dictionary: "new/{language}/dictionary.tsv.xz"}
    5,000 words: {dictionary: "dictionaries/splits/{language}-en.train.tsv.xz"}
  text_used: [4000, 8000, 16000, 31250]
plots:
  - {kind: curve, x: text_used, by: corpus}
  - {kind: curve, x: corpus, by: text_used}
  - {kind: curve, x: dictionary, by: text_used}
  - {kind: accuracy, by: corpus}
