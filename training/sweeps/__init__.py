"""Experiments: grids of packs or of bases, scored and drawn."""
