"""Results of earlier runs, and whether they still hold. Nothing here imports LibCST."""
