"""The output folder while a run is under way: who may write to it, and the state from which it resumes."""

import io
import os
import shutil
from pathlib import Path
from typing import Any
from uuid import uuid4

import torch
from filelock import FileLock, Timeout

from ..checkpoint import code_files, refuse_to_replace_others
from ..checkpoint_reading import GRAPH_FILES
from ..tagger import TAGGER_FILES

_WRITTEN: tuple[str, ...] = (
    "config.json",
    "processor_config.json",
    "ontology.json",
    "vocabulary.json",
    "README.md",
    *TAGGER_FILES,
)
_WRITTEN += ("model.safetensors", "vectors.safetensors", "training.json", "curves.png", *GRAPH_FILES)


class RunFolder:
    """Until the checkpoint is whole, everything lives in `.training`, which is then removed."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._work = path / ".training"
        self._state = self._work / "state.pt"
        self._started = self._work / "started"
        self._lock = FileLock(self._work / "lock")

    @property
    def finished(self) -> bool:
        whole = (self.path / "config.json").exists() and (self.path / "ontology.json").exists()
        return whole and not self._started.exists()

    def check(self, resume: bool, overwrite: bool) -> None:
        if self.path.exists() and not self.path.is_dir():
            raise ValueError(f"{self.path} is a file; --output-dir needs a folder")
        if overwrite or (resume and (self._started.exists() or self.finished)):
            refuse_to_replace_others(self.path, [*_WRITTEN, *code_files()])
            return
        if self._state.exists():
            raise ValueError(f"{self.path} holds an unfinished run: pass --resume to continue it, or --overwrite")
        if self.path.exists() and {path.name for path in self.path.iterdir()} - {self._work.name, "logs"}:
            held = "a finished checkpoint" if self.finished else "other files"
            raise ValueError(f"{self.path} holds {held}: choose another --output-dir, or pass --overwrite")

    def claim(self, resume: bool, overwrite: bool) -> None:
        self._work.mkdir(parents=True, exist_ok=True)
        try:
            self._lock.acquire(timeout=0)
        except Timeout:
            raise ValueError(
                f"another process is training into {self.path}. Independent copies would overwrite each other; "
                "for several processes use `accelerate launch`"
            ) from None
        self.check(resume, overwrite)  # again: another run may have finished meanwhile
        if not resume:
            self._state.unlink(missing_ok=True)
        self._started.touch()

    def load(self, fingerprint: dict[str, Any]) -> dict[str, Any] | None:
        if not self._state.exists():
            return None
        try:
            state = torch.load(self._state, map_location="cpu", weights_only=True)
        except Exception:  # which of many errors depends on where the file was cut
            raise ValueError(f"{self._state} is damaged: start again with --overwrite in place of --resume") from None
        if differing := [name for name, value in fingerprint.items() if state["fingerprint"].get(name) != value]:
            raise ValueError(f"cannot resume {self.path}: the run there differs in {', '.join(differing)}")
        return state

    def save(self, state: dict[str, Any], fingerprint: dict[str, Any]) -> None:
        partial, content = self._state.with_suffix(".partial"), io.BytesIO()
        torch.save({**state, "fingerprint": fingerprint}, content)  # not to the file: torch hides why a write failed
        try:
            with partial.open("wb") as file:
                file.write(content.getbuffer())
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            partial.unlink(missing_ok=True)
            raise OSError(f"cannot write {self._state}: {error.strerror}. Mend that, then pass --resume") from None
        partial.replace(self._state)

    def release(self) -> None:
        self._lock.release()

    def finish(self) -> None:
        self.release()
        self._work.rename(self.path / f".saving-{uuid4()}")  # at one stroke, the run is finished
        for leftover in self.path.glob(".saving-*"):
            shutil.rmtree(leftover)
