"""What all networks share: backbones, weights, the training loop and LiteRT."""
