"""The mean fields: each update, weighted by how often it happens."""
