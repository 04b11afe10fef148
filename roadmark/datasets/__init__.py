"""Labelled datasets: finding, loading, checking and converting them."""
