"""The same work in other tools, written as a careful user of each would."""
