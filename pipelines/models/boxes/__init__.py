"""What the Object Detection API's architectures share. Boxes are (ymin, xmin, ymax, xmax), as in the API."""
