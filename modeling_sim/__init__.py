"""SIM, a slot-independent dialogue state tracker. The top-level files are the code that a checkpoint carries."""

from importlib import import_module
from typing import Any

_MODULES = {
    "SimConfig": "configuration_sim",
    "SimModel": "modeling_sim",
    "SimProcessor": "processing_sim",
    "SimPipeline": "pipeline_sim",
    "Ontology": "ontology",
    "load": "training.checkpoints",
    "train": "training.run",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    # Lazy, so that neither `load` nor `sim-dst --help` waits for torch.
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_MODULES[name]}", __name__), name)
