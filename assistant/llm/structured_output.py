"""JSON generation under schema-constrained decoding."""

import json
from collections.abc import Callable
from typing import Any

from assistant.llm.base import GenerationRequest, LanguageModel
from assistant.runtime.job import Cancellable

type RegisterJob = Callable[[Cancellable], object]


def generate_json_object(
    model: LanguageModel, request: GenerationRequest, register_job: RegisterJob = lambda job: None
) -> dict[str, Any] | None:
    """Return the generated object, or None if it is cancelled or reaches `max_tokens` before it is complete. Blocks.

    Text around the object is ignored, because a remote server may not enforce `request.schema`.
    """
    stream = model.generate_text(request)
    register_job(stream)
    _, brace, remainder = "".join(stream).partition("{")
    try:
        parsed: dict[str, Any] = json.JSONDecoder().raw_decode(brace + remainder)[0]
    except ValueError:
        return None
    return parsed
