"""Train a base: accelerate launch scripts/train.py recipes/starter.yaml data=FOLDER"""

import sys

from lexgraft.training.launch import main

if __name__ == "__main__":
    try:
        main()
    except (ValueError, OSError, ModuleNotFoundError, FloatingPointError) as error:
        sys.exit(f"lexgraft: {error}")
