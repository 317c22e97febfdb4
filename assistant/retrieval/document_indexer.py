"""Synchronizes the document index with the configured directories on a background thread."""

import contextlib
import threading
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from assistant.embeddings.encoder import Encoder
from assistant.errors import HarkenError
from assistant.events import Event, EventCallback, Notice
from assistant.language.en.formatting import format_count
from assistant.language.en.lexicon import extract_stems
from assistant.language.en.reply_formatting import listing
from assistant.retrieval.directory_scanner import ScanResult, scan_directories
from assistant.retrieval.document_index import INDEX_FILE_PATTERN, DocumentIndex, get_index_path
from assistant.retrieval.document_parser import SUPPORTED_SUFFIXES
from assistant.retrieval.document_qa import DocumentQa
from assistant.retrieval.parser_process import ParserSandbox
from assistant.retrieval.passage import Passage
from assistant.retrieval.reader import PassageReader, load_passage_reader
from assistant.runtime.threads import start_daemon_thread

_MIN_RESCAN_INTERVAL_SECONDS = 10.0
_MIN_RESCAN_TO_SCAN_TIME_RATIO = 50  # Limits scanning to 2% of one core.
_RETRY_INTERVAL_SECONDS = 60.0
# During a pass, partial snapshots may take this long in total, plus this fraction of the pass's duration.
_PUBLISH_BUDGET_SECONDS, _PUBLISH_BUDGET_FRACTION = 0.2, 0.02
_EMBEDDING_BATCH_SIZE = 32  # Each batch is committed, so an interrupted pass resumes after it.
_DOCUMENT_SUFFIXES = SUPPORTED_SUFFIXES | {".doc", ".rtf", ".xls", ".ppt", ".odp", ".pages", ".numbers", ".key", ".msg"}


class _IndexerClosedError(Exception):
    """The indexer was closed during a pass."""


class DocumentIndexer:
    """If `cache_directory` is None, the index is kept in memory."""

    def __init__(
        self, directories: Sequence[Path], cache_directory: Path | None, encoder: Encoder, emit: EventCallback
    ) -> None:
        self.directories = tuple(directories)
        self._roots = [directory.expanduser().absolute() for directory in directories]
        self.index: DocumentIndex | None = None
        self.reader: PassageReader | None = None  # None until its models are downloaded and loaded.
        self.skipped_files: dict[Path, str] = {}  # The skip reason by path.
        self.status = "Looking for documents." if directories else ""
        self.up_to_date = threading.Event()  # Set when a pass ends with no rescan pending.
        self._index_path = get_index_path(cache_directory, encoder.fingerprint) if cache_directory else None
        self._encoder = encoder
        self._emit = emit
        self._deferred_until = 0.0
        self._published_stamps: dict[Path, str] = {}  # The version stamps of the files in the searchable snapshot.
        self._publish_budget_seconds = 0.0
        self._last_budget_time = 0.0
        self._unread_documents: list[tuple[set[str], Path]] = []  # With the stems of each name.
        self._last_error = ""
        self._is_closed = False
        self._wake_event = threading.Event()
        self._parser = ParserSandbox()
        self._parser_idle = threading.Event()
        self._parser_idle.set()
        self._thread = start_daemon_thread(self._run_indexing, name="documents")
        self._reader_thread = start_daemon_thread(self._load_reader, name="document-models")

    def wait_for_reader(self) -> None:
        """Block until `reader` is set or has failed to load."""
        self._reader_thread.join()

    def wait_for_current_file(self) -> None:
        """Block until the file being parsed is stored. A parse cannot resume, so a short process would repeat it."""
        self._parser_idle.wait()

    def get_question_answerer(self) -> DocumentQa | None:
        """Return None until both the index and the models are loaded."""
        index, reader = self.index, self.reader
        return DocumentQa(index, reader) if index and reader else None

    def find_unread_document(self, text: str) -> tuple[Path, str] | None:
        """Return a skipped document that `text` names, with the skip reason. One word does not name a document."""
        stems, skipped_files = extract_stems(text), self.skipped_files
        for name_stems, path in self._unread_documents:
            if len(name_stems) > 1 and name_stems <= stems and path in skipped_files:
                return path, skipped_files[path]
        return None

    def defer_indexing(self, seconds: float) -> None:
        """Pause indexing for `seconds` to free the CPU for a turn. It pauses after the current passage."""
        self._deferred_until = time.monotonic() + seconds

    def request_rescan(self) -> None:
        """Scan for changes now, and clear `up_to_date` until they are indexed."""
        self.up_to_date.clear()
        self._wake_event.set()

    def close(self) -> None:
        self._is_closed = True
        self._parser.close()
        self._wake_event.set()
        self._thread.join(timeout=2)

    def _load_reader(self) -> None:
        def emit_unless_closed(event: Event) -> None:
            self._raise_if_closed()  # Cancels a download, which the next one resumes.
            self._emit(event)

        try:
            if self.directories:
                self.reader = load_passage_reader(self._encoder, emit_unless_closed)
        except _IndexerClosedError:
            pass
        except HarkenError as error:
            self._emit(Notice(f"Your documents cannot be used for answers. {error}", "error"))

    def _run_indexing(self) -> None:
        try:
            self._delete_unused_indexes()
            if self.directories:
                self._run_with_retries()
        except _IndexerClosedError:
            pass
        except OSError as error:
            self._report_failure(f"The documents could not be indexed: {error}.")
        finally:
            self.index = None
            self.up_to_date.set()

    def _delete_unused_indexes(self) -> None:
        """Delete the text that was indexed with another schema or encoder, or from directories no longer configured."""
        for path in self._index_path.parent.glob(INDEX_FILE_PATTERN) if self._index_path else ():
            if path != self._index_path or not self.directories:
                path.unlink(missing_ok=True)

    def _run_with_retries(self) -> None:
        """Retry after storage errors: disk space may be freed, and a corrupt index is rebuilt when reopened."""
        while not self._is_closed:
            try:
                with contextlib.closing(self._open_index()) as index:
                    self._run_scan_loop(index)
            except HarkenError as error:
                self._report_failure(str(error))
                self._wake_event.wait(_RETRY_INTERVAL_SECONDS)
                self._wake_event.clear()

    def _report_failure(self, reason: str) -> None:
        if reason != self._last_error:
            self._emit(Notice(reason, "error"))
        self.index, self._published_stamps = None, {}
        self.status = self._last_error = reason
        self.up_to_date.set()

    def _open_index(self) -> DocumentIndex:
        index = DocumentIndex(self._index_path, self._encoder)
        # Purge before the first search, so that no answer comes from a directory that is no longer configured.
        for path in index.get_indexed_files():
            if not any(map(path.is_relative_to, self._roots)):
                index.remove_file(path)
        return index

    def _run_scan_loop(self, index: DocumentIndex) -> None:
        self.index = index
        while not self._is_closed:
            self._wake_event.clear()
            start_cpu_time = time.thread_time()
            scan = scan_directories(self._roots, self._wait_while_deferred)
            rescan_interval = max(
                _MIN_RESCAN_INTERVAL_SECONDS, _MIN_RESCAN_TO_SCAN_TIME_RATIO * (time.thread_time() - start_cpu_time)
            )
            self._update_index(index, scan)
            self._report_status(index, scan.skip_reasons)
            if not self._wake_event.is_set():
                self.up_to_date.set()
            self._wake_event.wait(rescan_interval)

    def _update_index(self, index: DocumentIndex, scan: ScanResult) -> None:
        """Store the text of the changed files, smallest first, then embed the remainder of the long ones."""
        indexed_stamps = {path: stamp for path, (stamp, _) in index.get_indexed_files().items()}
        for path in indexed_stamps.keys() - scan.stamps.keys():
            index.remove_file(path)
        changed_paths = [path for path, stamp in scan.stamps.items() if indexed_stamps.get(path) != stamp]
        self._publish_budget_seconds, self._last_budget_time = _PUBLISH_BUDGET_SECONDS, time.monotonic()
        try:
            for indexed_count, path in enumerate(sorted(changed_paths, key=scan.sizes.__getitem__)):
                self.status = f"Reading documents: {indexed_count:,} of {len(changed_paths):,}."
                self._store_file(index, path, scan.stamps[path])
                self._embed_passages(index, index.read_unembedded_passages(_EMBEDDING_BATCH_SIZE, path))
        finally:
            self._parser.stop_worker()
        while passages := index.read_unembedded_passages(_EMBEDDING_BATCH_SIZE):
            self.status = f"Reading {next(iter(passages.values())).path.name}."
            self._embed_passages(index, passages)
        if changed_paths or scan.stamps != self._published_stamps:
            index.publish_snapshot()
            self._published_stamps = scan.stamps

    def _store_file(self, index: DocumentIndex, path: Path, stamp: str) -> None:
        self._wait_while_deferred()
        self._parser_idle.clear()
        try:
            passages = self._parser.extract_passages(path)
        except HarkenError as error:
            self._raise_if_closed()  # `close` aborts parsing, which must not mark the file as skipped.
            index.put_file(path, stamp, [], str(error))
        else:
            index.put_file(path, stamp, passages)
        finally:
            self._parser_idle.set()

    def _embed_passages(self, index: DocumentIndex, passages: Mapping[int, Passage]) -> None:
        """Store the embeddings of `passages`, and publish a partial snapshot if the budget allows."""
        vectors = {}
        for passage_id, passage in passages.items():
            self._wait_while_deferred()
            vectors[passage_id] = index.encode_passage(passage)
        index.put_embeddings(vectors)
        now = time.monotonic()
        self._publish_budget_seconds += _PUBLISH_BUDGET_FRACTION * (now - self._last_budget_time)
        self._last_budget_time = now
        if self._publish_budget_seconds > 0:
            index.publish_snapshot()
            self._publish_budget_seconds -= time.monotonic() - now

    def _report_status(self, index: DocumentIndex, skip_reasons: dict[Path, str]) -> None:
        files = index.get_indexed_files()
        skipped = skip_reasons | {path: reason for path, (_, reason) in files.items() if reason}
        if newly_skipped := [
            f"{path.name} ({reason})" for path, reason in skipped.items() if path not in self.skipped_files
        ]:
            self._emit(Notice(f"Skipped {listing(newly_skipped, most=4)}.", "warning"))
        self.skipped_files = skipped
        self._unread_documents = [
            (extract_stems(path.stem), path) for path in skipped if path.suffix.lower() in _DOCUMENT_SUFFIXES
        ]
        indexed_count = format_count(len(files.keys() - skipped.keys()), "document")
        self.status = f"{indexed_count} indexed{f', {len(skipped):,} skipped' if skipped else ''}."

    def _wait_while_deferred(self) -> None:
        while not self._is_closed and time.monotonic() < self._deferred_until:
            time.sleep(0.05)
        self._raise_if_closed()

    def _raise_if_closed(self) -> None:
        if self._is_closed:
            raise _IndexerClosedError
