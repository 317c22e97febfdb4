"""The model catalogue and the local model store."""

from assistant_models.catalog import MODEL_KINDS, MULTILINGUAL_ENCODER, CatalogEntry, ModelKind, format_size
from assistant_models.errors import ModelError
from assistant_models.store import AUTO, ModelStore

__all__ = [
    "AUTO",
    "MODEL_KINDS",
    "MULTILINGUAL_ENCODER",
    "CatalogEntry",
    "ModelError",
    "ModelKind",
    "ModelStore",
    "format_size",
]
