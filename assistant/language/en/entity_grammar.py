"""Binds an entity's rules to the English tokenizer and to the words that can surround a short answer."""

from assistant.entities.grammar import Grammar, Rule, match_any, match_sequence
from assistant.language.en.entity_normalizer import normalize_text, scan_tokens


def build_grammar[T](main_rule: Rule[T], answer_rule: Rule[T] | None = None) -> Grammar[T]:
    """`answer_rule` holds the forms that are valid only where the entity is expected, such as a bare "seven"."""
    full_text_rule: Rule[T] = match_sequence(
        "ok|okay|well|so? let's|make|how|what? say|it|that|about? maybe|just? for|to|by|of|at?",
        "about|around|like|roughly|exactly?",
        match_any(main_rule, answer_rule) if answer_rule else main_rule,
        "or? so|please|thanks|then|instead?",
    )
    return Grammar(main_rule, full_text_rule, scan_tokens, normalize_text)
