"""Pipeline configs and their schema."""
