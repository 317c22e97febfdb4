"""The English that chat sends to the language model, and the fixed sentences that it adds to a reply."""

# The system prompt is the same for every turn, so that it stays in the KV cache. It lists no limitations, which
# make a small model refuse every request.
SYSTEM_PROMPT = (
    "You are {name}, a knowledgeable assistant. {profile} "
    "Answer a question directly, in one or two plain sentences, unless asked for more. "
    "Write a draft, a plan or code in full."
)
NAME_PREFERENCE = "The user's name is {name}."
CLOCK_PREFERENCE = "Write times in 24-hour format."
INSTRUCTION_PREFERENCE = 'Follow the user\'s standing instruction: "{text}"'

# Without exchanges to imitate, the smallest models talk about themselves. A reply that repeats one is discarded.
PRIMER = (
    ("Who writes dictionaries?", "Lexicographers write dictionaries."),
    ("Why do sentences end with punctuation?", "Sentences end with punctuation because it separates ideas."),
)

# Hints and notes follow the user's words, which may already be in the KV cache.
SHORTER_HINT = "(Say it again in one short sentence.)"
WRITTEN_HINT = "(Give a complete answer.)"
FULL_HINT = "(Answer in a few spoken sentences.)"
LONG_HINT = "(Answer at length, in plain paragraphs.)"
CONTINUATION_HINT = "(Continue from where you stopped.)"
MEMORY_NOTE = "(Bear in mind: {text})"
RECALL_NOTE = '(Earlier I said: "{text}")'
DATE_NOTE = "(Today is {now:%A, %B %d, %Y}.)"
NO_ACTIONS_NOTE = "(You can only reply with text. If this needs an action, say that you can't do it.)"
NO_LIVE_DATA_NOTE = "(You are offline. If this needs live data, say that you can't look it up.)"

STORY_OPENING = "Once upon a time,"
REST_ON_SCREEN = "The rest is on your screen."
ALL_ON_SCREEN = "It's on your screen."
CUT_OFF_NOTICE = "\n\n(The reply was cut off.)"
