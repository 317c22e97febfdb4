"""Parses spoken or written arithmetic. Precedence, highest first: powers, products, sums."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache

from assistant.builtin_skills.math import arithmetic as op
from assistant.builtin_skills.math import quantities, vocabulary
from assistant.builtin_skills.math.arithmetic import Operation, OperationNode, PreviousResultNode, Term
from assistant.builtin_skills.math.coverage import has_only_carrier_words
from assistant.builtin_skills.math.quantities import QuantityNode, make_quantity_node
from assistant.builtin_skills.math.units import Unit
from assistant.entities.grammar import END_TOKEN, ParserInput, Rule, map_sequence
from assistant.language.en.numbers import NTH, NUMBER

MAX_EXPRESSION_WORDS = 120  # Also bounds the nesting depth of an expression.
_MAX_CONTEXT_WORDS = 12  # Words that an expression may have before its first number and after its last.

# Context showing that a match is only part of the question: "the derivative of ...", "... times x".
_PRECEDING_OPERATOR = re.compile(
    r"(?<!answer )(?<!result )(?<!solution )(?<!the value )\bof$|(?:plus|minus|times|[-+*/^=])$", re.I
)
_FOLLOWING_OPERATOR = re.compile(r"(?:plus|minus|times|divided|multiplied|over|to the|root|x)\b|[-+*/^]", re.I)

_PREVIOUS_RESULT = PreviousResultNode()


@dataclass(frozen=True)
class Expression:
    text: str
    term: Term
    target_unit: Unit | None = None  # The unit requested for the result.

    def __str__(self) -> str:
        return self.text

    @property
    def is_percentage(self) -> bool:
        return isinstance(self.term, OperationNode) and self.term.operation in op.PERCENT_RESULT_OPERATIONS

    @property
    def is_rounded(self) -> bool:
        return isinstance(self.term, OperationNode) and self.term.operation is op.ROUNDED_TO


@lru_cache(maxsize=256)
def parse_expression(text: str) -> Expression | None:
    """Parse all of `text`. Return None if it is not an expression or is only a number."""
    words = vocabulary.tokenize_expression(text)
    if len(words) > MAX_EXPRESSION_WORDS:
        return None
    term, target_unit = _Parser(words).parse_input() or (None, None)
    return Expression(text, term, target_unit) if isinstance(term, OperationNode) and not is_literal(term) else None


def parse_literal(text: str) -> Term | None:
    """Parse all of `text` as one number, fraction, percentage or quantity."""
    words = vocabulary.tokenize_expression(text)
    term, target_unit = (len(words) <= _MAX_CONTEXT_WORDS and _Parser(words).parse_input()) or (None, None)
    if term is None or target_unit or op.uses_previous_result(term):
        return None
    return term if is_literal(term) or (isinstance(term, OperationNode) and term.operation is op.FRACTION) else None


def extract_expression(text: str) -> Expression | None:
    """Return the longest expression in `text` that covers all of its numbers and content words, or None."""
    words = text.split()
    spans = NUMBER.find_spans(["1" if any(map(str.isdecimal, word)) else word for word in words])
    if not spans or len(words) > MAX_EXPRESSION_WORDS:
        return None
    numbers_start, numbers_end = spans[0].start, spans[-1].end
    for start in range(max(0, numbers_start - _MAX_CONTEXT_WORDS), numbers_start + 1):
        for end in range(min(len(words), numbers_end + _MAX_CONTEXT_WORDS), numbers_end - 1, -1):
            if expression := parse_expression(" ".join(words[start:end])):
                prefix, suffix = " ".join(words[:start]), " ".join(words[end:])
                is_partial = _PRECEDING_OPERATOR.search(prefix) or _FOLLOWING_OPERATOR.match(suffix)
                return expression if has_only_carrier_words(f"{prefix} {suffix}") and not is_partial else None
    return None


def is_literal(term: Term) -> bool:
    literal_operations = (op.PERCENT, op.MIXED_QUANTITY, op.NEGATIVE, op.BRACKETS, op.PI)
    return (
        not isinstance(term, OperationNode)
        or isinstance(term, QuantityNode)
        or (term.operation in literal_operations and all(map(is_literal, term.operands)))
    )


def _is_single_step_continuation(term: OperationNode) -> bool:
    return term.operands[0] is _PREVIOUS_RESULT and is_literal(term.operands[-1])


def _is_fractional(term: Term) -> bool:
    """Return whether `term` is a percentage or fraction, which "of" can follow."""
    return (
        term.operation in (op.PERCENT, op.FRACTION, op.DIVIDED_BY)
        if isinstance(term, OperationNode)
        else isinstance(term, Decimal) and term != int(term)
    )


def _is_percent_term(term: Term) -> bool:
    return isinstance(term, OperationNode) and term.operation is op.PERCENT


def _combine_terms(operation: Operation, left: Term, right: Term) -> OperationNode:
    """Apply `operation` with calculator semantics for percentages: "80 plus 10%" is 88."""
    if _is_percent_term(right) and not _is_percent_term(left):
        operation = {op.PLUS: op.PLUS_PERCENT, op.MINUS: op.MINUS_PERCENT}.get(operation, operation)
    return operation(left, right)


def _parenthesize_additive(term: Term) -> Term:
    additive_operations = (op.PLUS, op.MINUS, op.PLUS_PERCENT, op.MINUS_PERCENT)
    return op.BRACKETS(term) if isinstance(term, OperationNode) and term.operation in additive_operations else term


class _ParseError(Exception):
    pass


@lru_cache
def _compile_phrase(pattern: str) -> Rule[bool]:
    return map_sequence(pattern, convert=lambda: True)


class _Parser:
    """Recursive descent parser. Each `_parse_*` method consumes one production or raises `_ParseError`."""

    def __init__(self, words: list[str]) -> None:
        self._input = ParserInput(words)
        self._position = 0
        self._pending_operand: Term | None = None  # Substitutes for an omitted first operand.

    def parse_input(self) -> tuple[Term, Unit | None] | None:
        """Return the term and the unit requested for its result, or None unless they span the whole input."""
        phrase_productions = (
            self._parse_imperative,
            self._parse_aggregate,
            self._parse_percentage,
            self._parse_comparison,
        )
        for production in (self._parse_continuation, self._parse_rounding, self._parse_sum, *phrase_productions):
            self._position, self._pending_operand = 0, None
            target_unit = self._accept_unit("how many", "is|are|make|makes there? in?") or self._accept_unit(
                "how many", "in"
            )
            try:
                term = self._parse_then_clauses(production())
            except _ParseError:
                continue
            self._accept_phrase("=|equal|equals|together|up?")
            target_unit = target_unit or self._accept_unit("is|be? in|into|to|as")
            if self._input.words[self._position] == END_TOKEN:
                return term, target_unit
        return None

    def _parse_then_clauses(self, term: Term) -> Term:
        """Parse trailing "then" clauses. Each takes the whole preceding result as its first operand."""
        while self._accept_phrase("and? then"):
            self._pending_operand = _parenthesize_additive(term)
            term = self._parse_sum()
        decimal_places = self._accept_rule(vocabulary.DECIMAL_PLACES)
        return term if decimal_places is None else op.ROUNDED_TO(_parenthesize_additive(term), decimal_places)

    def _parse_continuation(self) -> Term:
        """Parse an operation on the previous result ("times twelve"). "Minus five plus two" does not match."""
        start = self._position
        self._expect_rule(vocabulary.OPERATOR)
        self._position, self._pending_operand = start, _PREVIOUS_RESULT
        term = self._parse_sum()
        is_conversion = self._input.words[self._position] in ("in", "into", "to", "as", "is")  # "-40 C in F"
        is_single_step = isinstance(term, OperationNode) and _is_single_step_continuation(term)
        if self._input.words[start] == "minus" and (is_conversion or not is_single_step):
            raise _ParseError
        return term

    def _parse_rounding(self) -> Term:
        self._expect_rule(_compile_phrase("round"))
        return op.ROUNDED_TO(_parenthesize_additive(self._parse_sum()), self._expect_rule(vocabulary.DECIMAL_PLACES))

    def _parse_imperative(self) -> Term:
        if "ways" in self._input.words and self._accept_phrase("divide|split|share"):
            return self._parse_sum()
        if self._accept_phrase("subtract|take|deduct|knock away|off?"):
            subtrahend = self._parse_sum()
            return _combine_terms(
                op.MINUS,
                self._parse_sum() if self._accept_phrase("away|off? from|off|of") else _PREVIOUS_RESULT,
                _parenthesize_additive(subtrahend),
            )
        if self._accept_phrase("add on?"):
            addend = self._parse_sum()
            return _combine_terms(
                op.PLUS, self._parse_sum() if self._accept_phrase("to|onto") else _PREVIOUS_RESULT, addend
            )
        if self._accept_phrase("the? difference between|of"):
            return op.DIFFERENCE(*self._parse_operand_pair("and"))
        if self._accept_phrase("the? remainder of|when"):
            return op.MODULO(*self._parse_operand_pair("is? divided by", self._parse_power))
        if self._accept_phrase("how many times does|can|will"):
            return op.DIVIDED_BY(*reversed(self._parse_operand_pair("go|fit into|in")))
        if self._accept_phrase("how many"):
            divisor = self._expect_rule(vocabulary.PLURAL_NUMBER)
            self._expect_rule(_compile_phrase("are|go|fit? there? in|into"))
            return op.DIVIDED_BY(_parenthesize_additive(self._parse_sum()), divisor)
        if self._accept_phrase("is"):
            return op.DIVIDED_BY(*self._parse_operand_pair("divisible by", self._parse_power))
        for verb, operation in (("multiply|times", op.TIMES), ("divide|split|share", op.DIVIDED_BY)):
            if self._accept_phrase(verb):
                return operation(
                    *map(_parenthesize_additive, self._parse_operand_pair("by|with|between|among|into|in"))
                )
        for verb, operation in (("increase", op.PLUS), ("decrease|reduce", op.MINUS)):
            if self._accept_phrase(verb):
                return _combine_terms(operation, *self._parse_operand_pair("by"))
        raise _ParseError

    def _parse_aggregate(self) -> Term:
        operation = self._expect_rule(vocabulary.AGGREGATE_FUNCTION)
        terms = [self._parse_sum()]
        while self._input.words[self._position] not in (END_TOKEN, "together", "up", "then"):
            self._accept_phrase("and")
            terms.append(self._parse_sum())
        if len(terms) == 1:
            return terms[0]
        return operation(len(terms))(*map(_parenthesize_additive, terms))

    def _parse_percentage(self) -> Term:
        if self._accept_phrase("what? percent|percentage of"):
            return op.RATIO_AS_PERCENT(*reversed(self._parse_operand_pair("is")))
        if self._accept_phrase("the? percent|percentage|% increase|decrease|change|rise|drop from"):
            return op.PERCENT_CHANGE(*self._parse_operand_pair("to"))
        if self._accept_phrase("what percent|percentage is?"):
            return op.RATIO_AS_PERCENT(*self._parse_operand_pair("is? out? of", self._parse_power))
        numerator = self._parse_power()
        if self._accept_phrase("is|as what|a percent|percentage of"):
            return op.RATIO_AS_PERCENT(numerator, self._parse_sum())
        if self._accept_phrase("as|in|to a? percent|percentage") and not _is_percent_term(numerator):
            return op.TO_PERCENT(numerator)
        self._expect_rule(_compile_phrase("out of"))
        denominator = self._parse_power()
        self._accept_phrase("as|in a? percent|percentage")
        return op.RATIO_AS_PERCENT(numerator, denominator)

    def _parse_comparison(self) -> Term:
        """Parse a comparative such as "ten less than 75"."""
        difference = self._parse_product()
        operation = self._expect_rule(vocabulary.COMPARATIVE_OPERATOR)
        return _combine_terms(operation, _parenthesize_additive(self._parse_sum()), difference)

    def _parse_operand_pair(self, separator: str, parse_term: Callable[[], Term] | None = None) -> tuple[Term, Term]:
        """Parse two operands around `separator`. The first defaults to the previous result: "divide by four"."""
        parse_term = parse_term or self._parse_sum
        if self._accept_phrase(separator):
            return _PREVIOUS_RESULT, parse_term()
        first = parse_term()
        self._expect_rule(_compile_phrase(separator))
        return first, parse_term()

    def _parse_sum(self) -> Term:
        term = self._parse_product()
        while operation := self._accept_rule(vocabulary.ADDITIVE_OPERATOR):
            term = _combine_terms(operation, term, self._parse_product())
        if surcharge := self._accept_rule(vocabulary.SURCHARGE):
            return op.PLUS_PERCENT(_parenthesize_additive(term), surcharge)
        return term

    def _parse_product(self) -> Term:
        term = self._parse_power()
        while True:
            if operation := self._accept_rule(vocabulary.MULTIPLICATIVE_OPERATOR):
                term = operation(term, self._parse_power())
            elif _is_percent_term(term) and self._accept_phrase("off|discount of|on|from?"):
                term = op.MINUS_PERCENT(self._parse_power(), term)
            elif _is_fractional(term) and self._accept_phrase("tip|tax? of|on|for"):
                term = op.OF(term, self._parse_power())
            elif (split_count := self._accept_rule(vocabulary.SPLIT_COUNT)) is not None:
                term = op.DIVIDED_BY(term, split_count)
            elif self._input.words[self._position] in ("open", "pi"):
                term = op.TIMES(term, self._parse_power())
            else:
                return term

    def _parse_power(self) -> Term:
        if self._pending_operand is None and self._accept_phrase("minus|negative"):
            return op.NEGATIVE(self._parse_power())
        term = self._parse_operand()
        while operation := self._accept_rule(vocabulary.POSTFIX_OPERATOR):
            term = operation(term)
        return self._parse_exponent(term)

    def _parse_exponent(self, base: Term) -> Term:
        """Parse an optional right-associative exponent: "nine to the ninth to the ninth" is 9^(9^9)."""
        start = self._position
        if not self._accept_rule(vocabulary.POWER_OPERATOR):
            return base
        if (ordinal := self._accept_rule(NTH)) is not None:
            self._accept_phrase("power")
            return op.POWER(base, self._parse_exponent(Decimal(ordinal)))
        if self._input.words[self._position - 1] == "to" and self._input.words[start] != "raised":  # "add 5 to 7"
            self._position = start
            return base
        exponent = self._parse_power()
        self._accept_phrase("power")
        return op.POWER(base, exponent)

    def _parse_operand(self) -> Term:
        if self._pending_operand is not None:
            first, self._pending_operand = self._pending_operand, None
            return first
        if quantity := self._accept_quantity():
            return self._parse_subunit(quantity)
        if self._accept_phrase("open|left bracket|parenthesis|paren"):
            inner = self._parse_sum()
            self._expect_rule(_compile_phrase("close|right bracket|parenthesis|paren"))
            return op.BRACKETS(inner)
        if (degree := self._accept_rule(vocabulary.NTH_ROOT)) is not None:
            return op.ROOT(Decimal(degree), self._parse_power())
        if (base := self._accept_rule(vocabulary.LOG_BASE)) is not None:
            return op.LOG_BASE(base, self._parse_power())
        if self._accept_rule(vocabulary.PREVIOUS_RESULT):
            return _PREVIOUS_RESULT
        if self._accept_phrase("pi|π"):
            return op.PI()
        if function := self._accept_rule(vocabulary.PREFIX_FUNCTION):
            return function(
                _parenthesize_additive(self._parse_sum()) if function is op.ABSOLUTE else self._parse_power()
            )
        return self._expect_rule(vocabulary.OPERAND)

    def _parse_subunit(self, quantity: QuantityNode) -> Term:
        """Parse the optional remainder of a mixed quantity: "5 foot 10", "an hour and a half", "2 hours 5 minutes"."""
        start, subunit = self._position, quantities.get_subunit(quantity.unit)
        if self._accept_phrase("and a half"):
            return make_quantity_node(op.evaluate_term(op.PLUS(quantity, Decimal("0.5")), Decimal()), quantity.unit)
        has_conjunction = "between" not in self._input.words and self._accept_phrase("and")
        remainder = self._accept_quantity()
        if subunit and not (remainder or has_conjunction) and (count := self._accept_rule(vocabulary.SUBUNIT_COUNT)):
            remainder = make_quantity_node(count, subunit)
        if remainder and remainder.unit == subunit:
            return op.MIXED_QUANTITY(quantity, remainder)
        self._position = start
        return quantity

    def _accept_quantity(self) -> QuantityNode | None:
        start = self._position
        count = self._accept_rule(vocabulary.UNIT_COUNT)
        if count is not None and (unit := self._accept_unit()):
            return make_quantity_node(count, unit)
        self._position = start
        return None

    def _accept_unit(self, prefix: str = "", suffix: str = "") -> Unit | None:
        """Consume a unit name between the phrases `prefix` and `suffix`, or nothing."""
        start, words = self._position, self._input.words[:-1]
        if (not prefix or self._accept_phrase(prefix)) and (mention := quantities.match_unit(words, self._position)):
            self._position = mention.end
            if not suffix or self._accept_phrase(suffix):
                return mention.value
        self._position = start
        return None

    def _accept_rule[T](self, grammar_rule: Rule[T]) -> T | None:
        """Consume the longest match of `grammar_rule` and return its value, or None if there is no match."""
        can_start = grammar_rule.is_nullable or self._input.keys[self._position] in grammar_rule.first_set
        matches = grammar_rule.match_at(self._input, self._position) if can_start else ()
        self._position, value = max(matches, key=lambda match: match[0], default=(self._position, None))
        return value

    def _accept_phrase(self, pattern: str) -> bool:
        return bool(self._accept_rule(_compile_phrase(pattern)))

    def _expect_rule[T](self, grammar_rule: Rule[T]) -> T:
        if (value := self._accept_rule(grammar_rule)) is None:
            raise _ParseError
        return value
