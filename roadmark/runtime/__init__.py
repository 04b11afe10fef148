"""Networks behind one interface: writing and running LiteRT models and SavedModels, and describing them."""
