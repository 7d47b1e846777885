# The score against the lines of plain text, with the whole dictionary and 500 pairs.
data: data
tests: {FLORES: "test/flores-devtest/{language}.txt.xz"}
every: 2
pack:
  language: is
  dictionary: new/{language}/dictionary.tsv.xz
  pairs: new/{language}/pairs.tsv.xz
  text: ["new/{language}/text.txt.xz", "new/{language}/more-text.txt.xz"]
grid:
  text_used: [0, 1000, 4000, 16000, 60000]
plots: [{kind: curve, x: text_used}]
