"""Getting local files to the server: in one request, by a link into its home, or in pieces that resume."""

import base64
import hashlib
import json
import os
import shutil
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_cache_path

from apps.datasets.reading.sources import file_names
from barnraise import limits
from barnraise.cli.client import Client, Json, NotFound
from barnraise.cli.progress import in_bytes, progress_bar
from barnraise.cli.terminal import if_interrupted, say
from barnraise.errors import Refusal

INLINE_BYTES = 256 * limits.KIB


@dataclass(frozen=True)
class Source:
    name: str
    path: Path
    size: int
    changed_ns: int


@dataclass(frozen=True)
class Upload:
    dataset: Json
    in_place: bool = False  # The server reads the user's own files, which must stay as they are meanwhile.


def upload_files(client: Client, paths: Sequence[Path], options: Json) -> Upload:
    """The dataset comes back with all its bytes on the server, but perhaps not yet partitioned."""
    with _sources(paths) as sources:
        files: list[Json] = [{"name": source.name, "size": source.size} for source in sources]
        if sum(source.size for source in sources) <= INLINE_BYTES:
            for file, source in zip(files, sources, strict=True):
                file["content"] = base64.b64encode(_read(source, 0, source.size)).decode()
            return Upload(client.post("datasets/", {**options, "files": files}))

        note = _resume_note(client, sources, options)
        dataset = _interrupted(client, note) or client.post("datasets/", {**options, "files": files})
        # Without the note the upload still works; it only cannot resume.
        with suppress(OSError):
            note.parent.mkdir(parents=True, exist_ok=True)
            note.write_text(str(dataset["id"]))
        with if_interrupted("Interrupted. Run the same command again to resume the upload."):
            upload = _hand_over(client, dataset, sources) or _send_pieces(client, dataset, sources)
        with suppress(OSError):
            note.unlink()
        return upload


def await_partitioning(client: Client, dataset: Json) -> Json:
    pause = 0.01
    with progress_bar() as bar:
        while dataset["state"] == "partitioning":
            bar.show("Partitioning", dataset["read_size"], dataset["upload_size"])
            time.sleep(pause)
            pause = min(pause * 1.3, 0.15)
            dataset = client.get(f"datasets/{dataset['id']}/")
    return dataset


@contextmanager
def _sources(paths: Sequence[Path]) -> Iterator[list[Source]]:
    with ExitStack() as stack:
        sources = []
        for name, path in zip(file_names(paths), paths, strict=True):
            if not path.is_file():
                # A pipe has no size and can be read only once.
                copy = stack.enter_context(tempfile.NamedTemporaryFile())
                with path.open("rb") as pipe:
                    shutil.copyfileobj(pipe, copy)
                copy.flush()
                path = Path(copy.name)
            status = path.stat()
            sources.append(Source(name, path, status.st_size, status.st_mtime_ns))
        yield sources


def _read(source: Source, start: int, size: int) -> bytes:
    size = min(size, source.size - start)
    with source.path.open("rb") as file:
        file.seek(start)
        content = file.read(size)
    if len(content) < size:
        raise Refusal(f"{source.path} shrank while it was being sent. Send it again when it is at rest.")
    return content


def _resume_note(client: Client, sources: Sequence[Source], options: Json) -> Path:
    """Named for everything that must be the same for the pieces already sent to be right."""
    files = [(s.name, str(s.path.resolve()), s.size, s.changed_ns) for s in sources]
    identity = json.dumps([client.server.token, files, options], sort_keys=True)
    return user_cache_path("barnraise") / "uploads" / hashlib.sha256(identity.encode()).hexdigest()


def _interrupted(client: Client, note: Path) -> Json | None:
    try:
        dataset = client.get(f"datasets/{int(note.read_text())}/")
    except (OSError, ValueError, NotFound):
        return None
    if dataset["state"] != "uploading":
        return None
    say(f"Resuming the upload of dataset {dataset['id']}.")
    return dataset


def _hand_over(client: Client, dataset: Json, sources: Sequence[Source]) -> Upload | None:
    """Put the files where a server on this machine asks for them. It is never told a path of ours."""
    home = client.server.home
    if home is None or not all(file["drop"] for file in dataset["files"]):
        return None
    targets = [home / "storage" / file["drop"] for file in dataset["files"]]
    in_place, copied = False, 0
    with suppress(OSError), progress_bar() as bar:
        for source, target in zip(sources, targets, strict=True):
            target.parent.mkdir(parents=True, exist_ok=True)
            target.unlink(missing_ok=True)
            try:
                os.link(source.path.resolve(), target)
                in_place = True
            except OSError:
                # Another file system, or another user's file.
                with source.path.open("rb") as reader, target.open("xb") as writer:
                    while block := reader.read(min(limits.MIB, source.size - writer.tell())):
                        copied += writer.write(block)
                        bar.show("Copying", copied, dataset["upload_size"])
        finished = client.post(f"datasets/{dataset['id']}/finish/", repeatable=True)
        if finished["state"] != "uploading":
            return Upload(finished, in_place)
    for target in targets:
        with suppress(OSError):
            target.unlink()
    return None


def _send_pieces(client: Client, dataset: Json, sources: Sequence[Source]) -> Upload:
    path, size, total = f"datasets/{dataset['id']}", dataset["piece_size"], dataset["upload_size"]
    missing = [
        (source, file["number"], piece)
        for source, file in zip(sources, dataset["files"], strict=True)
        for piece in file["missing"]
    ]
    sent = total - sum(min(size, source.size - piece * size) for source, _, piece in missing)
    with progress_bar() as bar:
        for source, number, piece in missing:
            content = _read(source, piece * size, size)
            address = f"{path}/files/{number}/pieces/{piece}/"
            client.send("PUT", address, content, "application/octet-stream", repeatable=True)
            sent += len(content)
            if bar.visible:
                bar.show("Uploading", sent, total, f"{in_bytes(sent)} of {in_bytes(total)}")
    dataset = client.post(f"{path}/finish/", repeatable=True)
    if dataset["state"] == "uploading":
        raise Refusal("The server lost some pieces. Run the same command again to send them.")
    return Upload(dataset)
