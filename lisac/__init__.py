"""Compile, verify and run LISA agent programs."""

from lisac.api import Compilation, load, loads
from lisac.diagnostics import Diagnostic, LisaError
from lisac.runtime.deployment.broker import Broker
from lisac.runtime.skills import Skills
from lisac.solve.results import CheckReport, Result, Value

__all__ = [
    "Broker",
    "CheckReport",
    "Compilation",
    "Diagnostic",
    "LisaError",
    "Result",
    "Skills",
    "Value",
    "load",
    "loads",
]
