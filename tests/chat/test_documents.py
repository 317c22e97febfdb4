from contextlib import closing
from pathlib import Path

import pytest

from assistant.chat.citations import reject_invented_citation
from assistant.chat.document_answers import filter_answer, filter_summary
from assistant.events import Notice
from assistant.paths import get_data_directory
from assistant.retrieval.document_index import DocumentIndex
from assistant.retrieval.document_indexer import DocumentIndexer
from assistant.retrieval.document_qa import Evidence
from assistant.retrieval.grounding import DocumentTopic, Excerpt
from assistant.retrieval.reader import PassageReader
from assistant.storage.collections import Store
from tests.support.chat_driver import ChatDriver
from tests.support.dialogue_driver import load_encoder
from tests.support.document_files import write_document
from tests.support.pdf import build_pdf
from tests.support.virtual_sound_card import wait_until

LEASE = """# Flat lease
## Money
The rent is **1,150 euros** a month, due on the third. The deposit is 2,300 euros.
## House rules
No dogs or cats may be kept in the flat. Quiet hours start at 10 pm.
"""


@pytest.fixture
def document_directory(tmp_path):
    (tmp_path / "lease.md").write_text(LEASE)
    (tmp_path / "Lisbon trip.txt").write_text(
        "We fly to Portugal on 4 June.\nThe hotel is the Casa Azul, near the castle."
    )
    (tmp_path / "Oslo trip.PDF").write_bytes(
        build_pdf("We go to Norway on 9 August.\nThe hotel is the Nordlys, by the harbour.")
    )
    return tmp_path


@pytest.fixture
def document_driver(chat_driver, document_directory):
    chat_driver.apply_settings(folders=[document_directory])
    return chat_driver


def test_answers_cite_source_across_follow_up_questions(document_driver):
    assert (
        document_driver("How much is my rent?")
        == "According to lease: The rent is 1,150 euros a month, due on the third."
    )
    assert "the third" in document_driver("When is it due?")
    assert "2,300" in document_driver("And the deposit?")
    assert "Casa Azul" in document_driver("Which hotel are we staying at in Lisbon?")
    assert document_driver("What about Oslo?") == "According to Oslo trip: The hotel is the Nordlys, by the harbour."


def test_semantic_search_finds_passage_without_keyword_match(document_driver):
    assert "No dogs or cats" in document_driver("What does my lease say about pets?")


@pytest.mark.parametrize(
    "question", ["What does my lease say about parking?", 'Search my documents for "NEAR( zebras*']
)
def test_unanswerable_document_question_gets_not_found_reply(document_driver, question):
    assert document_driver(question) == "I can't find that in your documents."


def test_general_questions_bypass_retrieval(document_driver):
    document_driver("How much is my rent?")
    for question in ["Why is it cold in winter?", "What is the capital of Portugal?", "What is a deposit?"]:
        assert "need a language model" in document_driver(question)


def test_rescan_indexes_modified_and_deleted_files(document_driver, document_directory):
    (document_directory / "lease.md").write_text(LEASE.replace("1,150", "1,200"))
    (document_directory / "Lisbon trip.txt").unlink()
    document_driver.chat.documents.request_rescan()
    document_driver.chat.documents.up_to_date.wait()
    assert "1,200" in document_driver("How much is my rent?")
    assert "According" not in document_driver("Which hotel are we staying at in Lisbon?")


def test_unreadable_files_are_reported_and_skipped(chat_driver, document_directory):
    (document_directory / "broken.pdf").write_bytes(b"%PDF-1.4 nothing more")
    (document_directory / "scan.pdf").write_bytes(build_pdf(""))
    (document_directory / "gone.txt").symlink_to(document_directory / "nowhere")
    (document_directory / "empty.txt").touch()
    (document_directory / "photo.jpg").touch()
    chat_driver.apply_settings(folders=[document_directory, document_directory / "missing"])
    assert {path.name for path in chat_driver.chat.documents.skipped_files} == {
        "broken.pdf",
        "scan.pdf",
        "gone.txt",
        "missing",
        "photo.jpg",
    }
    assert "photo.jpg (Harken does not read .jpg files)" in chat_driver.get_events(Notice)[0].text
    assert chat_driver.chat.documents.status == "4 documents indexed, 5 skipped."


def test_relevant_sentence_is_found_in_unrelated_passage(chat_driver, tmp_path):
    (tmp_path / "camp.md").write_text(
        "# Pinewood camp\n\nThe coach leaves the school gate at 7:45 on Sunday and is back by five on Friday.\n\n"
        "Bring a sleeping bag, wellingtons, a torch and two towels. Label everything.\n"
    )
    chat_driver.apply_settings(folders=[tmp_path])
    assert "sleeping bag" in chat_driver("What do the kids pack for Pinewood camp?")
    assert "According" not in chat_driver("Who founded Pinewood camp?")


def test_index_is_private_rebuilt_if_corrupt_and_deleted_with_last_directory(create_chat_driver, document_directory):
    driver = create_chat_driver(store=Store.open_default(), folders=[document_directory])
    (index,) = get_data_directory().glob("documents-*.sqlite3")
    assert index.stat().st_mode & 0o077 == 0
    index.write_bytes(b"damaged" * 1000)
    driver.apply_settings(folders=[document_directory, document_directory])
    assert "1,150" in driver("How much is my rent?")
    driver.apply_settings()
    assert not index.exists()


OFFICE_DOCUMENTS = {
    "bills.csv": """| Bill | Amount | Due | Paid by |
|---|---|---|---|
| Broadband | €32.00 | 3 March | Card |
| Electricity | €84.50 | 14 March | Card |
| Water | €38.75 | 22 March | Cheque |""",
    "meeting notes.docx": """# Team meeting

## Launch

The launch moves to 26 April because the security review is late.

## Budget

Marketing spend is capped at €18,000 for the quarter.

## Action items

- Owen will fix the login timeout.
- Wen will rewrite the onboarding emails.
- Fatima will book the usability lab.""",
    "board minutes.md": "# Board\n\n## Roof\n\nDecision: repair it.\n\n## Fees\n\nDecision: raise them.",
    "Moss quote.eml": "# Boiler quote\n\nThe boiler costs €2,340 in total. The work takes two days.",
    "Heatwise quote.pdf": "# Boiler quote\n\nThe warranty lasts twelve years. Our total price is €2,780.",
}


@pytest.fixture(scope="module")
def _shared_office_driver(tmp_path_factory):
    directory = tmp_path_factory.mktemp("office")
    for name, markdown in OFFICE_DOCUMENTS.items():
        write_document(directory / name, markdown)
    (directory / "travel policy.doc").touch()
    with closing(ChatDriver(folders=[directory])) as driver:
        driver.chat.documents.up_to_date.wait()
        yield driver


@pytest.fixture
def office_driver(_shared_office_driver):
    _shared_office_driver.manager.reset()
    return _shared_office_driver


def test_follow_up_question_stays_on_the_same_table_row(office_driver):
    assert "€84.50" in office_driver("How much is electricity?")
    assert "14 March" in office_driver("When is it due?")
    assert "22 March" in office_driver("And water?")


@pytest.mark.parametrize(
    ("request_text", "expected_parts", "absent_part"),
    [
        ("What are the action items?", ["Owen", "Wen", "Fatima"], "launch"),
        ("List the action items", ["Owen", "Wen", "Fatima"], "launch"),
        ("What were the decisions in the board minutes?", ["repair it", "raise them"], "Owen"),
        ("Summarise the notes", ["26 April", "18,000", "Owen"], "boiler"),
        ("Which bills are paid by card?", ["Broadband", "Electricity"], "Water"),
        ("Which bill is the most expensive?", ["Electricity"], "Water"),
        ("How much do my bills add up to?", ["€155.25"], "March"),
        ("Compare electricity and water", ["84.50", "38.75"], "Broadband"),
        ("Which is cheaper, the Moss quote or the Heatwise quote?", ["2,340", "2,780"], "warranty"),
        ("Compare the two quotes", ["two days", "twelve years"], "Owen"),
    ],
)
def test_lists_summaries_and_comparisons_use_the_whole_document(
    office_driver, request_text, expected_parts, absent_part
):
    reply = office_driver.process_turn(request_text).reply
    assert [part for part in expected_parts if part not in reply] == []
    assert absent_part not in reply


@pytest.mark.parametrize("request_text", ["Open that file", "Open it", "Open the document"])
def test_cited_file_is_reported_and_can_be_opened(office_driver, request_text):
    (source,) = office_driver.process_turn("Why was the launch moved?").sources
    assert Path(source).name == "meeting notes.docx"
    assert office_driver.process_turn(request_text).reply == "Opening meeting notes.docx."
    assert office_driver.desktop.opened_targets[-1] == source


def test_question_about_unindexed_file_gets_no_citation(office_driver):
    for question in ["How much is electricity?", "Why was the launch moved?"]:
        assert office_driver.process_turn(question).sources
    assert not any("According" in turn.reply for turn in office_driver.conversation.turns)
    result = office_driver.process_turn("What is the hotel cap in the travel policy?")
    assert result.reply == "I haven't read travel policy.doc, because Harken does not read .doc files."
    assert result.sources == ()


@pytest.mark.parametrize(
    ("reply", "is_rejected"),
    [
        ("According to travel policy: The hotel cap is 1000 euros.", True),
        ("According to your lease, pets are fine.", True),
        ("According to NASA, Mars has two moons.", False),
        ("Accordions have bellows.", False),
    ],
)
def test_citation_written_by_the_model_is_rejected(reply, is_rejected):
    expected = "I can't find that in your documents." if is_rejected else reply
    assert "".join(reject_invented_citation(reply)) == expected


@pytest.mark.parametrize(
    "request_text", ["Why is the sky blue?", "Who painted the Mona Lisa?", "Summarise the French Revolution"]
)
def test_unrelated_request_runs_no_cross_encoder(office_driver, monkeypatch, request_text):
    monkeypatch.delattr(PassageReader, "score_relevance")
    assert "need a language model" in office_driver(request_text)


@pytest.mark.parametrize(
    ("llm_answer", "is_supported"),
    [
        ("The monthly rent is 900 euros.", True),
        ("The rent is 950 euros.", False),
        ("The rent is not 900 euros.", False),
        ("The deposit is 900 euros.", False),
    ],
)
def test_llm_answer_is_used_only_if_the_quotation_entails_it(office_driver, llm_answer, is_supported):
    quotation, path = "The rent is 900 euros a month, and the deposit is 1,800 euros.", Path("lease.md")
    evidence = Evidence([Excerpt(path, [quotation])], DocumentTopic((path,)), "900 euros")
    reply = "".join(filter_answer(office_driver.chat.documents.reader, evidence, [llm_answer]))
    assert reply == f"According to lease: {llm_answer if is_supported else quotation}"


def test_summary_drops_unsupported_sentences_and_adds_omitted_sections(office_driver):
    documents = office_driver.chat.documents
    passages = documents.index.read_document(documents.directories[0] / "meeting notes.docx")
    llm_summary = "The launch is delayed until 26 April. The team will hire a designer."
    summary = "".join(filter_summary(documents.reader, passages, [llm_summary]))
    assert summary.startswith("According to meeting notes: The launch is delayed until 26 April. Marketing spend")
    assert "designer" not in summary


def test_linked_directory_is_indexed_once(chat_driver, tmp_path):
    (root := tmp_path / "root").mkdir()
    (target := tmp_path / "target").mkdir()
    (target / "lease.md").write_text(LEASE)
    (root / "link").symlink_to(target)
    (target / "cycle").symlink_to(root)
    chat_driver.apply_settings(folders=[root])
    assert chat_driver.chat.documents.status == "1 document indexed."


def test_interrupted_indexing_resumes_and_does_not_block_a_small_file(document_directory, isolated_home, monkeypatch):
    pages = [f"Chapter {number}\n\nValve {number} opens at {number} bar." for number in range(150)]
    (manual := document_directory / "A manual.pdf").write_bytes(build_pdf(*pages))
    encoded_passages, encode_passage = [], DocumentIndex.encode_passage

    def encode_then_pause(index, passage):
        encoded_passages.append(passage)
        if len(encoded_passages) == 100:
            indexer.defer_indexing(600)
        return encode_passage(index, passage)

    monkeypatch.setattr(DocumentIndex, "encode_passage", encode_then_pause)
    encoder = load_encoder()
    with closing(DocumentIndexer([document_directory], isolated_home, encoder, print)) as indexer:
        assert wait_until(lambda: len(encoded_passages) == 100, 60)
        assert "1,150" in indexer.index.search_passages("rent", encoder.encode(["rent"])[0])[0].passage.text
    with closing(DocumentIndexer([document_directory], isolated_home, encoder, print)) as indexer:
        indexer.up_to_date.wait()
        assert set(indexer.index.read_document(manual)) <= set(encoded_passages)
    assert len(encoded_passages) - len(set(encoded_passages)) < 32  # Only the interrupted batch is repeated.


def test_notes_are_found_by_meaning(chat_driver):
    for text in ["the plumber is coming on Thursday at nine", "the spare key is under the blue flowerpot"]:
        chat_driver.process_turn(f"Take a note: {text}")
    assert "plumber" in chat_driver.process_turn("Find my note about the leaking pipe").reply
    assert "flowerpot" in chat_driver("Where did I put the spare key?")
    assert "no notes" in chat_driver.process_turn("Find my note about zebras").reply
    chat_driver.process_turn("Delete my note about the leaking pipe")
    assert len(chat_driver.store.contents()["notes"]) == 2
