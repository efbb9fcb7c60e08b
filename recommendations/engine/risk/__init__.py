"""The chance that a student has no record after the advised term, without having graduated.

Pages import `reasons` and `reliability`, so the model, which needs numpy and pandas, is loaded only on first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from recommendations.engine.risk.reasons import reason_text

if TYPE_CHECKING:
    from recommendations.engine.risk.flags import flag
    from recommendations.engine.risk.prediction import predict
    from recommendations.engine.risk.training import fit

__all__ = ["fit", "flag", "predict", "reason_text"]
_MODULES = {"fit": "training", "flag": "flags", "predict": "prediction"}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(name)
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
