"""Cards, and pushing and finding packs and bases on the Hugging Face Hub."""
