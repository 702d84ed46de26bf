"""Train adversarial text models on your own sentences, and find out whether they are any good."""
