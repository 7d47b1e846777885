# The shape, batch and steps of the second paper's Transformer-XL, on the first paper's data. It has 1.6B parameters
# there, and fewer here, where no subword embeddings are trained. Adam's settings and the peak rate are ours.
extends: paper.yaml
name: lexgraft-xl
model:
  encoder_layers: 12
  decoder_layers: 12
  encoder_hidden_size: 2048
  decoder_hidden_size: 2048
  encoder_ffn_dim: 8192
  decoder_ffn_dim: 8192
  encoder_attention_heads: 32
  decoder_attention_heads: 32
  dropout: 0.3
training: {steps: 120000, batch_tokens: 3583, batches: 240, learning_rate: 4.0e-4, warmup: 8000, noisy: 0, validate_every: 10000}
