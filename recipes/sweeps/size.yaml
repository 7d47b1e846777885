# What a larger base gains on the same words, and what a smaller one gains from more words in the same time.
data: data
recipe: ../small.yaml
directions: [[de, en], [es, en], [fi, en], [hi, en], [ru, en]]
tests:
  FLORES dev: test/flores-dev/{language}.txt.xz
every: 2

grid:
  size:
    6 + 2 layers, 448 wide:
      <<: &starters-space {start: api/starter, new_weights: true}
      model: {encoder_layers: 6, encoder_hidden_size: 448, decoder_hidden_size: 448, encoder_ffn_dim: 1536,
              decoder_ffn_dim: 1536, encoder_attention_heads: 7, decoder_attention_heads: 7}
    5 + 2 layers, 320 wide:
      <<: *starters-space
      model: {encoder_layers: 5, encoder_hidden_size: 320, decoder_hidden_size: 320, encoder_ffn_dim: 1024,
              decoder_ffn_dim: 1024, encoder_attention_heads: 5, decoder_attention_heads: 5}
    3 + 2 layers, 192 wide: *starters-space
  training.steps: [300, 900]
skip:
  - {size: "6 + 2 layers, 448 wide", training.steps: 900}
  - {size: "5 + 2 layers, 320 wide", training.steps: 900}
