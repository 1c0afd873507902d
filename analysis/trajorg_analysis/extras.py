"""What the light install leaves out."""

from importlib.util import find_spec

from trajorg_analysis.errors import InputError


def require_mlflow() -> None:
    """Say what to install, before an import of MLflow or of what comes with it fails."""
    if find_spec("mlflow") is None:
        raise InputError(
            "Reading from a tracking URI needs MLflow, which this install does not have. "
            'In the folder of trajorg, run: pip install "./analysis[mlflow]"'
        )
