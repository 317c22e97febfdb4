"""Resumable, checksum-verified downloads from Hugging Face.

huggingface_hub supplies the URLs, the metadata and the HTTP session. Its own downloader discards a partial file on
interruption, so this module does the transfer.
"""

import hashlib
import shutil
import time
from collections.abc import Callable
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path

import httpx2
from huggingface_hub import constants, get_hf_file_metadata, get_session, hf_hub_url
from huggingface_hub.errors import FileMetadataError, HfHubHTTPError, OfflineModeIsEnabled

from assistant_models.catalog import CatalogEntry, format_size
from assistant_models.errors import ModelError, RefusedError, UnreachableError

RETRY_DELAYS_SECONDS = (0.5, 2.0)  # Between consecutive attempts that make no progress.
_REFUSAL_STATUS_CODES = (401, 403, 404, 410, 451)
_PROGRESS_INTERVAL_SECONDS = 0.1
_MAX_TIMEOUT_SECONDS = 86_400  # httpcore2 raises OverflowError for an HF_HUB_*_TIMEOUT above 2**31 ms.


@dataclass(frozen=True)
class _RemoteFile:
    url: str
    size: int
    checksum: str
    local_path: Path


def download_model(
    entry: CatalogEntry, work_directory: Path, on_progress: Callable[[int, int], None], endpoint: str | None
) -> Path:
    """Download or resume the files of `entry` under `work_directory`, and return their directory."""
    try:
        urls = {
            entry.get_local_filename(file): hf_hub_url(entry.source, file, endpoint=endpoint) for file in entry.files
        }
        metadata = {name: _fetch_metadata(url) for name, url in urls.items()}
        # The name depends on the checksums, so a changed remote file is never appended to a stale partial one.
        directory = work_directory / f"download-{hashlib.sha256(repr(metadata).encode()).hexdigest()[:12]}"
        directory.mkdir(exist_ok=True)
        remotes = [_RemoteFile(url, *metadata[name], directory / name) for name, url in urls.items()]
        total_bytes = sum(remote.size for remote in remotes)
        # A conversion needs up to the same space again before the download is deleted.
        _require_disk_space(
            entry, directory, total_bytes * (2 if entry.convert else 1) - _count_downloaded_bytes(remotes)
        )
        for remote in remotes:
            _download_with_retries(remote, lambda: on_progress(_count_downloaded_bytes(remotes), total_bytes))
            if not _verify_checksum(remote):
                remote.local_path.unlink()
                raise ModelError(f"{entry.title} arrived damaged, so it was not installed. Try again.")
    except (HfHubHTTPError, httpx2.HTTPStatusError) as error:
        status = error.response.status_code
        if status in _REFUSAL_STATUS_CODES:
            raise RefusedError(f"The download of {entry.title} was refused (HTTP {status}).") from error
        raise UnreachableError(f"The server could not send {entry.title} (HTTP {status}). Try again later.") from error
    except (httpx2.HTTPError, FileMetadataError, OfflineModeIsEnabled) as error:
        raise UnreachableError(
            f"{entry.title} could not be downloaded ({str(error).rstrip('.') or 'no answer'}). "
            "Check the connection and try again: it will go on from where it stopped."
        ) from error
    on_progress(total_bytes, total_bytes)
    return directory


def _fetch_metadata(url: str) -> tuple[int, str]:
    metadata = get_hf_file_metadata(url, token=False, timeout=min(constants.HF_HUB_ETAG_TIMEOUT, _MAX_TIMEOUT_SECONDS))
    if metadata.size is None or metadata.etag is None:
        raise FileMetadataError("the answer was not the model hub's")
    return metadata.size, metadata.etag


def _count_downloaded_bytes(remotes: list[_RemoteFile]) -> int:
    return sum(remote.local_path.stat().st_size for remote in remotes if remote.local_path.exists())


def _require_disk_space(entry: CatalogEntry, directory: Path, required_bytes: int) -> None:
    free_bytes = shutil.disk_usage(directory).free
    if free_bytes < required_bytes:
        raise ModelError(
            f"{entry.title} needs {format_size(required_bytes)} of disk space, and {format_size(free_bytes)} is free."
        )


def _download_with_retries(remote: _RemoteFile, report_progress: Callable[[], None]) -> None:
    retry_delays = list(RETRY_DELAYS_SECONDS)
    max_offset = _count_downloaded_bytes([remote])
    while (offset := _count_downloaded_bytes([remote])) < remote.size:
        if offset > max_offset:
            max_offset, retry_delays = offset, list(RETRY_DELAYS_SECONDS)
        try:
            _download_from_offset(remote, offset, report_progress)
        except httpx2.TransportError:
            if not retry_delays:
                raise
            time.sleep(retry_delays.pop(0))


def _download_from_offset(remote: _RemoteFile, offset: int, report_progress: Callable[[], None]) -> None:
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={offset}-"} if offset else {})
    timeout = min(max(constants.HF_HUB_DOWNLOAD_TIMEOUT, 30), _MAX_TIMEOUT_SECONDS)
    with get_session().stream("GET", remote.url, headers=headers, timeout=timeout, follow_redirects=True) as response:
        response.raise_for_status()
        with remote.local_path.open("ab" if response.status_code == HTTPStatus.PARTIAL_CONTENT else "wb") as file:
            next_report_time = 0.0
            for chunk in response.iter_bytes():
                file.write(chunk)
                if file.tell() > remote.size:
                    return  # Larger than its metadata states, so checksum verification will fail.
                if time.monotonic() >= next_report_time:
                    next_report_time = time.monotonic() + _PROGRESS_INTERVAL_SECONDS
                    report_progress()
            if file.tell() < remote.size:
                raise httpx2.ReadError("the file ended early")


def _verify_checksum(remote: _RemoteFile) -> bool:
    """Verify the hub's checksum: SHA-256 for an LFS file, and the git blob ID for any other."""
    digest = hashlib.sha256() if len(remote.checksum) == 64 else hashlib.sha1(b"blob %d\0" % remote.size)
    with remote.local_path.open("rb") as file:
        return hashlib.file_digest(file, lambda: digest).hexdigest() == remote.checksum
