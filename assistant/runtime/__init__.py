"""Threads, supervised worker processes and inter-process communication."""
