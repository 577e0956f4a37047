"""Flows as solvers and searches see them: coordinates, their rates, and the policies they stand for."""
