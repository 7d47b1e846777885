# The shape, batch and steps of the second paper's Transformer-Big, on the first paper's data. It has 370M parameters
# there, and fewer here, where no subword embeddings are trained. Adam's settings and the peak rate are ours.
extends: paper.yaml
name: lexgraft-big
model:
  encoder_layers: 6
  decoder_layers: 6
  encoder_hidden_size: 1024
  decoder_hidden_size: 1024
  encoder_ffn_dim: 8192
  decoder_ffn_dim: 8192
  encoder_attention_heads: 16
  decoder_attention_heads: 16
  dropout: 0.3
training: {steps: 360000, batch_tokens: 5000, batches: 64, learning_rate: 7.0e-4, warmup: 8000, noisy: 0, validate_every: 40000}
