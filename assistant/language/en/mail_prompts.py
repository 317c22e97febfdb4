"""The English with which the language model is asked to summarise a thread or to write a draft. Model-written."""

SUMMARY_INSTRUCTION = "Summarise these emails in two or three sentences: who said what, and what they ask for."
DRAFT_INSTRUCTION = "Write the email that the text describes. Add no facts."
DRAFT_PRIMER = tuple(
    (description, DRAFT_INSTRUCTION, email)
    for description, email in {
        "My email to Noor Haddad asking if she still has my ladder.": (
            "Hi Noor,\n\nDo you still have my ladder?\n\nThanks"
        ),
        "My reply to Lars Vik, on the subject of “Choir”, accepting the offer.": (
            "Hi Lars,\n\nThank you for the offer. I am happy to accept it.\n\nBest regards"
        ),
        "My email to Kofi about the late delivery.": (
            "Hi Kofi,\n\nI am writing about the late delivery. Could you look into it?\n\nBest regards"
        ),
    }.items()
)
