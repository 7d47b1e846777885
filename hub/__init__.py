"""Finding packs and describing them for the Hugging Face Hub."""
