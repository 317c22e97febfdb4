"""Persistent user data: typed collections in one SQLite file.

    notes = store.collection("notes", Note)    # Note: a frozen dataclass, or anything that pydantic can validate
    key = notes.add(Note("buy stamps"))        # durable before it returns
    notes.all()                                # {key: Note}, oldest first; cached until the file changes

A field that is added to a stored type later needs a default.
"""
