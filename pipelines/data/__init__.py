"""From a dataset or records to augmented batches."""
