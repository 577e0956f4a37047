"""The environments that play games, for PettingZoo and Gymnasium."""
