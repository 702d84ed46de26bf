"""Starting, resuming and loading runs."""
