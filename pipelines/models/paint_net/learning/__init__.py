"""What only training needs: targets, losses, and examples for the verifier."""
