# The shape, batch and steps of the second paper's Transformer-Base, on the first paper's data. It has 90M parameters
# there, and fewer here, where no subword embeddings are trained. Adam's settings and the peak rate are ours.
extends: paper.yaml
name: lexgraft-base
model:
  encoder_layers: 6
  decoder_layers: 6
  encoder_hidden_size: 512
  decoder_hidden_size: 512
  encoder_ffn_dim: 2048
  decoder_ffn_dim: 2048
  encoder_attention_heads: 8
  decoder_attention_heads: 8
  dropout: 0.1
training: {steps: 440000, batch_tokens: 5000, batches: 56, learning_rate: 1.0e-3, warmup: 8000, noisy: 0, validate_every: 40000}
