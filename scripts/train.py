"""Train a base: accelerate launch scripts/train.py recipes/starter.yaml data=FOLDER"""

from lexgraft.training.launch import main

if __name__ == "__main__":
    main()
