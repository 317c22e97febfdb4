"""The local model store.

KIND/NAME/   an installed model, created atomically by a rename
KIND/auto    the name that "auto" resolved to; KIND/auto-CODE for a language other than English
.work/       locks and partial downloads
"""

import contextlib
import shutil
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from assistant_models import local_models, manifest
from assistant_models.catalog import MODEL_KIND_LABELS, MODEL_KINDS, CatalogEntry, ModelKind, format_size, load_catalog
from assistant_models.errors import ModelError, RefusedError, UnreachableError

if TYPE_CHECKING:
    from assistant_models.hardware import HardwareProfile

AUTO = "auto"
type ProgressCallback = Callable[[str, int, int], None]  # (model name, downloaded bytes, total bytes)
type NoticeCallback = Callable[[str], None]


class ModelStore:
    """A `choice` is "auto", a catalogue name or a path. Only `fetch_model` uses the network."""

    def __init__(
        self,
        root: Path,
        entries: Sequence[CatalogEntry] | None = None,
        endpoint: str | None = None,
        hardware: HardwareProfile | None = None,
        language: str = "en",
    ) -> None:
        self.root = root
        self._language = language
        self._entries = entries or load_catalog()
        self._endpoint = endpoint
        self._hardware = hardware

    def with_language(self, language: str) -> ModelStore:
        """Return a view of this store in which "auto" selects a Whisper and a voice for `language`."""
        return ModelStore(self.root, self._entries, self._endpoint, self._hardware, language)

    def list_entries(self, kind: ModelKind | None = None) -> list[CatalogEntry]:
        return [entry for entry in self._entries if kind in (None, entry.kind)]

    def get_entry(self, name: str, kind: ModelKind | None = None) -> CatalogEntry:
        for entry in self.list_entries(kind):
            if entry.matches_name(name):
                return entry
        names = ", ".join(entry.name for entry in self.list_entries(kind))
        raise ModelError(
            f'There is no {MODEL_KIND_LABELS[kind] if kind else "model"} called "{name}". The names are {names}.'
        )

    def get_recommended_entry(self, kind: ModelKind) -> CatalogEntry:
        """Return the best entry of `kind` that this hardware runs at conversational latency."""
        if not (entries := self._list_candidates(kind)):
            raise ModelError(f"The catalogue has no {MODEL_KIND_LABELS[kind]} for this language.")
        for entry in entries:
            if self._is_suitable(entry):
                return entry
        raise ModelError(f"No {MODEL_KIND_LABELS[kind]} in the catalogue suits this computer.")

    def resolve_choice(self, kind: ModelKind, choice: str) -> CatalogEntry | Path:
        """Return the catalogue entry for `choice`, installed or not, or the path of a user-supplied model."""
        if choice == AUTO:
            return self._load_auto_choice(kind) or self.get_recommended_entry(kind)
        if local_models.is_path(choice) and not any(entry.matches_name(choice) for entry in self.list_entries(kind)):
            return local_models.resolve_custom_model(kind, choice)
        return self.get_entry(choice, kind)

    def assign_voice(self, choice: str, language: str) -> tuple[str, str]:
        """Return the choices of the English voice and of the voice for `language`. `choice` is one of them."""
        if language == "en" or choice == AUTO:
            return choice, AUTO
        try:
            voice = self.resolve_choice("voice", choice)
        except ModelError:  # Loading it reports the error.
            return choice, AUTO
        voice_language = voice.language if isinstance(voice, CatalogEntry) else local_models.read_voice_language(voice)
        return (choice, AUTO) if voice_language == "en" else (AUTO, choice)

    def find_model(self, kind: ModelKind, choice: str) -> Path | None:
        """Return the path for the engine to open, or None if `fetch_model` must install the model first."""
        model = self.resolve_choice(kind, choice)
        if isinstance(model, Path):
            return model
        path = self.get_installed_path(model)
        if path and choice == AUTO:
            self._save_auto_choice(model)
        return path

    def get_missing_entry(self, kind: ModelKind, choice: str) -> CatalogEntry | None:
        """Return the entry that `fetch_model` would download, if any."""
        model = self.resolve_choice(kind, choice)
        return model if isinstance(model, CatalogEntry) and model.files and not self.get_installed_path(model) else None

    def get_installed_path(self, entry: CatalogEntry) -> Path | None:
        directory = self._get_model_directory(entry)
        return directory / entry.main if manifest.verify_manifest(directory) else None

    def invalidate_if_corrupt(self, entry: CatalogEntry) -> bool:
        """Hash an installed model and return whether it is corrupt, in which case it now counts as missing."""
        directory = self._get_model_directory(entry)
        return directory.exists() and not manifest.verify_manifest(directory, hash_all_files=True)

    def fetch_model(
        self,
        kind: ModelKind,
        choice: str,
        on_progress: ProgressCallback = lambda *_: None,
        on_notice: NoticeCallback = lambda _: None,
    ) -> Path:
        """Return the model's path, installing it if needed. Raise from `on_progress` to cancel; a retry resumes."""
        if path := self.find_model(kind, choice):
            return path
        entry = self.resolve_choice(kind, choice)
        assert isinstance(entry, CatalogEntry)
        try:
            path = self._install_entry(entry, on_progress, on_notice)
        except (RefusedError, UnreachableError) as error:
            if choice != AUTO:
                raise
            return self._install_fallback(entry, error, on_progress, on_notice)
        is_candidate = kind in MODEL_KINDS and entry in self._list_candidates(kind)
        if choice == AUTO or (is_candidate and entry == self.get_recommended_entry(kind)):
            self._save_auto_choice(entry)
        return path

    def remove(self, name: str) -> bool:
        """Delete a model or its partial download, and return whether either existed."""
        entry = self.get_entry(name)

        def raise_busy_error() -> None:
            raise ModelError(f"{entry.title} is being downloaded, so it cannot be removed now.")

        with self._lock_work_directory(entry, on_lock_timeout=raise_busy_error) as work_directory:
            had_files = self._get_model_directory(entry).exists() or any(work_directory.iterdir())
            if self._load_auto_choice(entry.kind) == entry:
                self._get_auto_path(entry.kind).unlink()
            _delete_directory(self._get_model_directory(entry))
            _delete_directory(work_directory)
        return had_files

    def _list_candidates(self, kind: ModelKind) -> list[CatalogEntry]:
        return [entry for entry in self.list_entries(kind) if entry.language in ("", self._language)]

    def _is_suitable(self, entry: CatalogEntry) -> bool:
        """Return whether the hardware meets an item of `entry.suits`. A fallback without `suits` always does."""
        from assistant_models.hardware import detect_hardware

        if not entry.suits:
            return entry.fallback
        return any(
            (self._hardware or detect_hardware()).meets_requirements(requirements) for requirements in entry.suits
        )

    def _install_fallback(
        self, requested_entry: CatalogEntry, error: ModelError, on_progress: ProgressCallback, on_notice: NoticeCallback
    ) -> Path:
        """Use a lower-ranked model. After a refusal, download and persist it; if offline, use an installed one."""
        was_refused = isinstance(error, RefusedError)
        entries = self._list_candidates(requested_entry.kind)
        lower_ranked = entries[entries.index(requested_entry) + 1 :]
        usable_entries = (
            entry
            for entry in lower_ranked
            if (was_refused and entry.fallback and self._is_suitable(entry)) or self.get_installed_path(entry)
        )
        substitute = next(usable_entries, None)
        if substitute is None:
            raise error
        is_larger_download = substitute.size > requested_entry.size and not self.get_installed_path(substitute)
        size_note = f", a download of {format_size(substitute.size)}" if is_larger_download else ""
        on_notice(f"{error} Harken will use {substitute.title} instead{size_note}. {substitute.caveat}".strip())
        try:
            path = self._install_entry(substitute, on_progress, on_notice)
        except (RefusedError, UnreachableError) as substitute_error:
            return self._install_fallback(substitute, substitute_error, on_progress, on_notice)
        if was_refused:
            self._save_auto_choice(substitute)
        return path

    def _install_entry(self, entry: CatalogEntry, on_progress: ProgressCallback, on_notice: NoticeCallback) -> Path:
        from assistant_models.converters.runner import convert_model

        def report_lock_owner_progress() -> None:
            with contextlib.suppress(FileNotFoundError):
                downloaded_bytes = sum(
                    part.stat().st_size for part in (self.root / ".work" / entry.name).glob("download-*/*")
                )
                on_progress(entry.name, min(downloaded_bytes, entry.size), entry.size)

        model_directory = self._get_model_directory(entry)
        with self._lock_work_directory(entry, on_lock_timeout=report_lock_owner_progress) as work_directory:
            if not self.get_installed_path(entry):  # Another process may have installed it while holding the lock.
                if model_directory.exists():
                    on_notice(f"{entry.title} is damaged, so Harken is fetching it again.")
                staged_directory = (
                    self._download_entry(entry, work_directory, on_progress) if entry.files else Path(entry.source)
                )
                if entry.convert:
                    convert_model(entry, staged_directory, _recreate_directory(work_directory / "converted"))
                    staged_directory = work_directory / "converted"
                manifest.write_manifest(staged_directory)
                _delete_directory(model_directory)
                model_directory.parent.mkdir(exist_ok=True)
                staged_directory.rename(model_directory)
            _delete_directory(work_directory)
        return model_directory / entry.main

    def _download_entry(self, entry: CatalogEntry, work_directory: Path, on_progress: ProgressCallback) -> Path:
        from assistant_models.download import download_model

        return download_model(
            entry,
            work_directory,
            lambda downloaded_bytes, total_bytes: on_progress(entry.name, downloaded_bytes, total_bytes),
            self._endpoint,
        )

    @contextlib.contextmanager
    def _lock_work_directory(self, entry: CatalogEntry, on_lock_timeout: Callable[[], None]) -> Iterator[Path]:
        """Yield the work directory of `entry`, locked against other threads and processes."""
        from filelock import FileLock, Timeout

        work_directory = self.root / ".work" / entry.name
        lock = FileLock(work_directory.with_name(f"{entry.name}.lock"), timeout=0.25)
        try:
            work_directory.parent.mkdir(parents=True, exist_ok=True)
            while not lock.is_locked:
                try:
                    lock.acquire()
                except Timeout:
                    on_lock_timeout()
            work_directory.mkdir(exist_ok=True)
            yield work_directory
        except OSError as error:
            raise ModelError(f"Cannot write {entry.title} in {self.root}: {error.strerror or error}.") from error
        finally:
            lock.release()

    def _get_model_directory(self, entry: CatalogEntry) -> Path:
        return self.root / entry.kind / entry.name

    def _get_auto_path(self, kind: ModelKind) -> Path:
        is_per_language = self._language != "en" and any(entry.language for entry in self.list_entries(kind))
        return self.root / kind / (f"{AUTO}-{self._language}" if is_per_language else AUTO)

    def _load_auto_choice(self, kind: ModelKind) -> CatalogEntry | None:
        try:
            return self.get_entry(self._get_auto_path(kind).read_text(encoding="utf-8"), kind)
        except OSError, ValueError, ModelError:
            return None

    def _save_auto_choice(self, entry: CatalogEntry) -> None:
        if self._load_auto_choice(entry.kind) != entry:
            with contextlib.suppress(OSError):  # A read-only store remains usable.
                self._get_auto_path(entry.kind).write_text(entry.name, encoding="utf-8")


def _delete_directory(directory: Path) -> None:
    with contextlib.suppress(FileNotFoundError):
        shutil.rmtree(directory)


def _recreate_directory(directory: Path) -> Path:
    _delete_directory(directory)
    directory.mkdir()
    return directory
