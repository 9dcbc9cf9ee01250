"""Uniform sampling and volume of sets cut from products of simplices."""
