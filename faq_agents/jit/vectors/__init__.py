"""SIMD vectors: many numbers, worked on by one instruction."""
