"""Preloads the cuBLAS of the `gpu` extra, because CTranslate2 searches only the system library path."""

import ctypes
import importlib.metadata


def load_cublas() -> None:
    for package in importlib.metadata.distributions(name="nvidia-cublas-cu12"):
        for pattern in ("*cublasLt*12*", "*cublas[.6]*12*"):  # cuBLAS depends on cuBLASLt, so the order matters.
            for library in package.files or ():
                if library.match(pattern) and "dist-info" not in str(library):
                    ctypes.CDLL(str(library.locate()))
