"""The home of retroreflection estimation, which this release does not include."""
