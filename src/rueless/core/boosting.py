"""Loading LightGBM, which takes a second and so waits until trees are needed."""

from functools import lru_cache
from types import ModuleType
from typing import Any

from rueless.core.errors import RuelessError


def load_lightgbm() -> ModuleType:
    try:
        import lightgbm
    except OSError as error:
        raise RuelessError(
            "LightGBM could not load its OpenMP library. Install that with 'brew install libomp' on macOS or "
            f"'apt install libgomp1' on Debian. The forecaster 'quick' and the model 'linear' need none. {error}"
        ) from error
    return lightgbm


@lru_cache(maxsize=16)
def booster(model: str) -> Any:
    """The trees that this text describes."""
    return load_lightgbm().Booster(model_str=model)
