"""Files to images, labels and models, and back."""
