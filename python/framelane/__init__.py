"""Media and vision pipelines, planned onto the CPU and the GPU.

for frame in framelane.Pipeline("FileReader path=photos ! Resize width=640"):
    picture = numpy.asarray(frame)
"""

from . import _native, modules
from ._array import Array
from ._chain import Chain, Module
from ._errors import Diagnostic, Error, PipelineError, RunError
from ._frame import Frame, Letterbox, Origin
from ._function import step
from ._pipeline import Pipeline, plan
from ._plan import Plan, PlanEdge, PlanStep
from ._report import Report, StepReport

__version__ = _native.version()

__all__ = [
    "Array",
    "Chain",
    "Diagnostic",
    "Error",
    "Frame",
    "Letterbox",
    "Module",
    "Origin",
    "Pipeline",
    "PipelineError",
    "Plan",
    "PlanEdge",
    "PlanStep",
    "Report",
    "RunError",
    "StepReport",
    "modules",
    "plan",
    "step",
]
