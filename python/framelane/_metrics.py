"""Where a pipeline's metrics go."""

import os
from collections.abc import Mapping

from . import _native


class Metrics:
    """Keeps one file and one port, although a pipeline may be planned anew before it starts."""

    def __init__(
        self,
        file: str | os.PathLike[str] | None,
        port: int | None,
        interval: float,
        labels: Mapping[str, object],
    ) -> None:
        if (
            isinstance(port, bool)
            or not isinstance(port, int | None)
            or not 0 <= (port or 0) < 2**16
        ):
            raise ValueError(f"metrics_port is {port!r}; expected 0 to 65535, or None")
        self.port = port
        # Absolute, since the working folder may change before the next plan.
        self._file = os.path.join(os.getcwd(), os.fsdecode(file)) if file else ""
        self._interval = float(interval)
        self._labels = {str(name): str(value) for name, value in labels.items()}
        self._followed: _native.Pipeline | None = None

    def follow(self, pipeline: _native.Pipeline) -> None:
        """Before `pipeline` runs. The end of its run frees the port."""
        if not self._file and self.port is None:
            return
        if self._followed is not None:
            self._followed.end_metrics()
        self._followed = pipeline
        self.port = pipeline.export_metrics(self._file, self._interval, self.port, self._labels)
