"""The rules of each world, as batches of arrays. They know nothing of learning."""
