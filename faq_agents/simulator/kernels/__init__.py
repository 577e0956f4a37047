"""The learners' loops. Each reads as the code of one run, but its values have a lane for each of many."""
