import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from piper_tts.phonemize_espeak import EspeakPhonemizer

from assistant.language.en.tts_normalizer import normalize_for_tts
from assistant.tts.chunker import split_into_chunks
from assistant.tts.markup import strip_markup


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("7:00, 7:05 p.m. or 6 AM.", "seven o'clock, seven oh five P-M or six A-M."),
        ("Open 9:30-17:00", "Open nine thirty to seventeen hundred"),
        ("Mar. 3, 2027", "March third, twenty twenty-seven"),
        ("on 2027-03-10", "on March tenth, twenty twenty-seven"),
        ("on 4 July 1776", "on the fourth of July seventeen seventy-six"),
        ("the 1990s and 1905", "the nineteen nineties and nineteen oh five"),
        ("1939–1945", "nineteen thirty-nine to nineteen forty-five"),
        ("By 2030 cars run on 1s and 0s", "By twenty thirty cars run on ones and zeros"),
        ("1250 people", "one thousand two hundred and fifty people"),
        ("$4.50", "four dollars and fifty cents"),
        ("$1, £0.99 or 20€", "one dollar, ninety-nine pence or twenty euros"),
        ("$1.2 million", "one point two million dollars"),
        ("$5-$10", "five to ten dollars"),
        ("-5°C", "minus five degrees Celsius"),
        ("10-15 km/h", "ten to fifteen kilometers per hour"),
        ("a 5 km run, 1 kg, 3 m²", "a five kilometer run, one kilogram, three square meters"),
        ("1 1/2 cups, 2¾ hours, 2/3", "one and a half cups, two and three quarters hours, two thirds"),
        ("the 21st", "the twenty-first"),
        ("18% of 2,450", "eighteen percent of two thousand four hundred and fifty"),
        ("1.5 × 10^30", "one point five times ten to the power of thirty"),
        ("12 - 100 = -88", "twelve minus one hundred equals minus eighty-eight"),
        ("Call 555-0123 or dial 911.", "Call five five five, zero one two three or dial nine one one."),
        ("COVID-19, MP3, v1.2.3", "COVID-nineteen, MP three, v one point two point three"),
        (
            "Dr. Lee of Baker St. met Henry VIII, e.g. here",
            "Doctor Lee of Baker Street met Henry the eighth, for example here",
        ),
        ("Room No. 5 is R&D.", "Room number five is R and D."),
        ("**Bold** and _it_ 😀👍🏽 with `ls`", "Bold and it with ls"),
        ("# Plan\n- eggs\n- milk", "Plan. eggs. milk"),
        ("| a | b |\n|---|---|\n| c | d |", "a, b. c, d"),
        ("See https://example.org/a_(b)?c=1, or [the docs](http://x.y/z).", "See a link, or the docs."),
        ("Run:\n```sh\nrm x\n```\nDone.", "Run: Done."),
        ("<think>Hmm, 2+2.</think>Four.", "Four."),
        ("🎉 ...", ""),
    ],
)
def test_text_is_normalized_to_spoken_form(text, expected):
    assert normalize_for_tts(strip_markup(text)) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("He lives at 221B Baker St, NW1 6XE", "He lives at two twenty-one B Baker Street N W one six X E"),
        (
            "1600 N. Main St. in Salem, OR 97301",
            "sixteen hundred North Main Street in Salem OR nine seven three zero one",
        ),
        ("Go to flat 5L with a 5L bottle", "Go to flat five L with a five liter bottle"),
        ("Seat 12B, room 101", "Seat twelve B room one oh one"),
        ("1h 15m, 2h30 or 5m 30s", "one hour fifteen minutes two hours thirty minutes or five minutes thirty seconds"),
        ("8m people and 8m of rope", "eight million people and eight meters of rope"),
        ("The code for the front door is 1984", "The code for the front door is one nine eight four"),
        ("Your PIN: **7391**", "Your PIN seven three nine one"),
        ("The code has 1500 lines", "The code has one thousand five hundred lines"),
        ("ZIP 90210 or 94103-1234", "zip nine zero two one zero or nine four one zero three one two three four"),
        ("4155550199", "four one five five five five zero one nine nine"),
        ("Call 20 people or call Tom at 10:30", "Call twenty people or call Tom at ten thirty"),
        ("$x^2$ costs $5 or $10", "x squared costs five dollars or ten dollars"),
        (r"So $2m + 3 = \frac{y}{\sqrt{z}}$", "So two m plus three equals y over the square root of z"),
        (r"\(E = mc^2\), \frac{1}{2}", "E equals m c squared one half"),
        (r"$$\sum_{i=1}^{n} x_i$$", "the sum from i equals one to n of x sub i"),
        (r"C:\Users\left", "C Users left"),
        ("10.0.0.5:3000", "ten dot zero dot zero dot five port three thousand"),
        ("localhost:8080", "localhost port eighty eighty"),
        ("You need Python 3.10 or 3.11", "You need Python three point ten or three point eleven"),
        ("Pi is 3.14, and Rome 2.25 miles off", "Pi is three point one four and Rome two point two five miles off"),
        ("Open Tue-Sat, Jan–Mar", "Open Tuesday to Saturday January to March"),
        ("Sat/Sun in the Sun", "Saturday and Sunday in the Sun"),
        ("10 µg, 5 mg/dL, 20 μs", "ten micrograms five milligrams per deciliter twenty microseconds"),
    ],
)
def test_identifiers_and_formulas_are_spoken_the_same_across_chunks(text, expected):
    spoken_text = " ".join(chunk.tts_text for chunk in split_into_chunks(text))
    assert re.sub(r"[,.:]", "", spoken_text) == expected


def phonemize_sentences(text):
    return ["".join(sentence) for sentence in EspeakPhonemizer().phonemize("en-us", text)]


def test_normalized_abbreviations_are_phonemized_in_one_sentence():
    (sentence,) = phonemize_sentences(normalize_for_tts("Dr. Lee of the U.S. Navy comes at 7:00 a.m. sharp."))
    assert "ˈeɪˈɛm" in sentence
    assert "dˈɑːktɚ" in sentence


FRAGMENTS = [
    "[[",
    "]]",
    "[",
    "](",
    ")",
    "*",
    "`",
    "```",
    "<think>",
    "</think>",
    "\n",
    " ",
    ".",
    ",",
    "-",
    "/",
    ":",
    "$",
]
FRAGMENTS += ["PIN ", "flat ", "Python ", "h ", " Baker St", "Tue", "\\frac", "\\sqrt", "{", "}", "_", "\\("]
FRAGMENTS += [
    "0",
    "1",
    "12",
    "2027",
    "9" * 40,
    "%",
    "°",
    "m",
    "pm",
    "st",
    "s",
    "e",
    "^",
    "²",
    "½",
    "May",
    "http://a.b",
    "😀",
]


@settings(max_examples=500)
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=12).map("".join) | st.text(max_size=30))
def test_normalized_text_has_no_digits_or_markup(text):
    assert not set(normalize_for_tts(strip_markup(text))) & set("0123456789[]*`#$<>😀")
