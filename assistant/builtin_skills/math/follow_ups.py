"""Repeat the previous sum with one operand replaced: "And of 120?", "What about 25%?"."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal

from assistant.builtin_skills.math import arithmetic, parser
from assistant.builtin_skills.math.arithmetic import OperationNode, Term
from assistant.builtin_skills.math.quantities import QuantityNode, make_quantity_node
from assistant.language.en.math_cues import OPERAND_PREPOSITION

type _Path = tuple[int, ...]  # The operand indices from the root of a term to one of its nodes.


@dataclass(frozen=True)
class Operand:
    text: str
    term: Term
    is_last: bool  # A preposition identifies it as the last operand: "of 120", "by 5".

    def __str__(self) -> str:
        return self.text


def parse_operand(text: str) -> Operand | None:
    literal_text = OPERAND_PREPOSITION.sub("", text)
    term = parser.parse_literal(literal_text)
    return None if term is None else Operand(text, term, is_last=literal_text != text)


def substitute_operand(term: Term, operand: Operand) -> Term | None:
    """Return `term` with `operand` in place of the literal of the same type, or None if that is ambiguous."""
    literals = dict(_iter_literals(term, ()))
    paths = [path for path, literal in literals.items() if _is_rate(literal) == _is_rate(operand.term)]
    if not paths or (len(paths) > 1 and not operand.is_last) or arithmetic.uses_previous_result(term):
        return None
    old_literal, new_literal = literals[paths[-1]], operand.term
    if isinstance(old_literal, QuantityNode) and isinstance(new_literal, Decimal):
        new_literal = make_quantity_node(new_literal, old_literal.unit)
    return _replace_node(term, paths[-1], new_literal)


def _is_rate(term: Term) -> bool:
    return isinstance(term, OperationNode) and term.operation in (arithmetic.PERCENT, arithmetic.FRACTION)


def _iter_literals(term: Term, path: _Path) -> Iterator[tuple[_Path, Term]]:
    if isinstance(term, OperationNode) and not (parser.is_literal(term) or _is_rate(term)):
        for index, operand in enumerate(term.operands[: 1 if term.operation is arithmetic.ROUNDED_TO else None]):
            yield from _iter_literals(operand, (*path, index))
    else:
        yield path, term


def _replace_node(term: Term, path: _Path, replacement: Term) -> Term:
    if not (path and isinstance(term, OperationNode)):
        return replacement
    operands = list(term.operands)
    operands[path[0]] = _replace_node(operands[path[0]], path[1:], replacement)
    return replace(term, operands=tuple(operands))
