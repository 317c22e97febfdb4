"""A citation is attached to retrieved text by this module alone, and never comes from the language model."""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence

from assistant.chat.reply_kind import RefusalDelta
from assistant.language.en import document_cues
from assistant.retrieval.grounding import Excerpt
from assistant.retrieval.passage import format_spoken_name

MAX_LISTED_ITEMS = 100
_MAX_CITATION_CHARS = 100


def cite_excerpts(excerpts: Sequence[Excerpt]) -> str:
    """Return a Markdown paragraph or list for each run of `excerpts` from one file, introduced by the file's name."""
    paragraphs = []
    for path, group in itertools.groupby(excerpts, lambda excerpt: excerpt.path):
        items = [item for excerpt in group for item in excerpt.items]
        body = f" {items[0]}" if len(items) == 1 else "\n" + "".join(f"\n- {item}" for item in items[:MAX_LISTED_ITEMS])
        paragraphs.append(document_cues.format_citation(format_spoken_name(path)) + body)
        if len(items) > MAX_LISTED_ITEMS:
            paragraphs.append(document_cues.format_omitted_count(len(items) - MAX_LISTED_ITEMS))
    return "\n\n".join(paragraphs)


def strip_citations(reply: str) -> str:
    """Return a cited `reply` as it enters the history, where a small model would imitate its citations."""
    return re.sub(f"(?m)^{document_cues.CITATION.pattern}", "", reply, flags=re.IGNORECASE)


def reject_invented_citation(deltas: Iterable[str]) -> Iterator[str]:
    """Yield `deltas`, or only a refusal if they open by citing a document. Any other opening is not delayed."""
    deltas, opening = iter(deltas), ""
    for delta in deltas:
        opening += delta
        if document_cues.cites_user_document(opening):
            yield RefusalDelta(document_cues.NOT_FOUND_REPLY)
            return
        if len(opening) > _MAX_CITATION_CHARS or not document_cues.is_incomplete_citation(opening):
            break
    if opening:
        yield opening
    yield from deltas
