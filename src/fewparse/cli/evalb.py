"""The evalb command, which takes evalb's own flags."""

import getopt
import sys

import typer

import fewparse
from fewparse._support.errors import FewparseError
lazy from fewparse.scoring.evalb import Parameters

# evalb's flags act in the order given, which typer cannot tell, so getopt reads them.
CONTEXT = {"allow_extra_args": True, "ignore_unknown_options": True}
_USAGE = "usage: fewparse evalb [-dDh] [-p PRM] [-c N] [-e N] [--encoding NAME] GOLD TEST"


def evalb(context: typer.Context) -> None:
    """A drop-in for evalb, without its limits on size.

    fewparse evalb [-p PRM] [-c N] [-e N] [-d] [--encoding NAME] GOLD TEST

    -p names a parameter file, -c the length cut-off, and -e how many error sentences are let
    through. Later flags override earlier ones. -d or -D lists the words and brackets compared.

    Example: fewparse evalb -p COLLINS.prm test.gold test.predicted
    """

    def warn(message: str) -> None:
        print(message, file=sys.stderr)

    try:
        flags, files = getopt.gnu_getopt(context.args, "dDp:c:e:", ["encoding="])
    except getopt.GetoptError as error:
        raise FewparseError(f"{error}\n{_USAGE}") from None
    if len(files) != 2:
        raise FewparseError(f"expected a gold file and a test file\n{_USAGE}")
    parameters, encoding = Parameters(), dict(flags).get("--encoding", "utf-8")
    for flag, value in flags:
        if flag == "-p":
            parameters.read(value, warn, encoding)
        elif flag in ("-d", "-D"):
            parameters.debug = 1
        elif flag in ("-c", "-e"):
            if not value.removeprefix("-").isdecimal():
                raise FewparseError(f"{flag} needs a whole number, not {value!r}")
            setattr(parameters, "cutoff" if flag == "-c" else "max_errors", int(value))
    lines = fewparse.evalb(files[0], files[1], parameters, warn=warn, encoding=encoding)
    sys.stdout.writelines(f"{line}\n" for line in lines)
