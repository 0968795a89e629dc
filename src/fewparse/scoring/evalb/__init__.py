"""A drop-in for evalb (Sekine and Collins): its parameter files, its rules and its report."""

from fewparse.scoring.evalb.parameters import Parameters
from fewparse.scoring.evalb.report import evalb

__all__ = ["Parameters", "evalb"]
