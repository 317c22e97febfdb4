from dataclasses import fields
from string import Formatter
from typing import get_args

from assistant.nlg.generator import load_templates, render_act
from assistant.nlg.system_acts import DescribeCapabilities, FixedAct, RequestChoice, SystemAct


def test_templates_match_acts_and_their_fields():
    expected = {act.name: set() for act in FixedAct} | {
        act_type.__name__: {field.name for field in fields(act_type)}
        for act_type in get_args(SystemAct.__value__)
        if act_type is not FixedAct
    }
    placeholders = {
        key: {name for _, name, _, _ in Formatter().parse(template) if name}
        for key, template in load_templates().items()
    }
    assert placeholders == expected


def test_choice_list_is_capitalized_and_truncated():
    act = RequestChoice("Which {one}?", ["tea", "rice", "eggs", "pasta", "sauce", "bread"])
    assert render_act(act) == "Which {one}? Tea, rice, eggs, pasta or 2 more?"


def test_capabilities_list_every_title_in_lower_case():
    act = DescribeCapabilities(["Timers", "Notes"])
    assert render_act(act) == "Quite a lot. I can help with timers and notes, or we can just chat."
