"""Decides whom Harken answers: addressee detection and speaker verification."""
