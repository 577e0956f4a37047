"""What learners did, as arrays, files and tables."""
