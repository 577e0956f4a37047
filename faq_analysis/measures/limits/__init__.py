"""What learners play once they stop exploring, and how they answer a deviation."""
