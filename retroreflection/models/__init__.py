"""The Keras networks that find the plate and the line and judge a frame, each with its targets and loss."""
