"""Files to texts and labels, splits, tokenisers and batches."""
