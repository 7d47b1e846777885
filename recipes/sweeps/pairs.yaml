# The score against the number of pairs, with the whole dictionary and text.
data: data
tests: {FLORES: "test/flores-devtest/{language}.txt.xz"}
every: 2
pack:
  language: is
  dictionary: new/{language}/dictionary.tsv.xz
  pairs: ["new/{language}/pairs.tsv.xz", "new/{language}/more-pairs.tsv.xz"]
  text: new/{language}/text.txt.xz
grid:
  pairs_used: [0, 32, 128, 500, 2000]
plots: [{kind: curve, x: pairs_used}]
