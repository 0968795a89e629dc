"""Working on a project as the page does, without a browser."""

import tiny

from fewparse import Progress
from fewparse.annotation.desk import Desk
from fewparse.annotation.edits import Edit
from fewparse.annotation.importing import Sources, open_project
from fewparse.annotation.labels import settle

LINES = (tiny.SAMPLE / "text.txt").read_text("utf-8").splitlines()
# Model-labelled, in the manner of the historical corpora.
HISTORICAL = """\
/* A harbour tale. */

( (CODE <P_1>))

( (IP-MAT (NP-SBJ (D-N The-the) (NS-N gulls-gull))
\t  (VBD saw-see)
\t  (NP-OB1 (N-A boat$-boat) (D-A $en-the)
\t\t  (CP-REL (WNP-1 0)
\t\t\t  (C that-that)
\t\t\t  (IP-SUB (NP-SBJ *T*-1)
\t\t\t\t  (VBD sank-sink))))
\t  (PP (P at-at)
\t      (NP (N-D dawn-dawn)))
\t  (. .-.)) (ID TALE,.1))

( (IP-MAT (NP-SBJ *pro*)
\t  (VBD waited-wait)
\t  (. .-.)) (ID TALE,.2))

( (IP-MAT (NP-SBJ *pro*)
\t  (VBD waited-wait)
\t  (. .-.)) (ID TALE,.3))

// The end.
"""


def start(folder, text=LINES[:5], trees=None, completer=None):
    project = open_project(folder, Sources(text, trees), None, Progress())
    with project.transaction(write=True) as store:
        settle(store)
    desk = Desk(project)
    desk.completer = completer or desk.completer
    return desk


def act(desk, view, action, **fields):
    return desk.edit(view["id"], Edit(revision=view["revision"], action=action, **fields))


def brackets(view):
    return [(span["start"], span["end"], span["label"]) for span in view["spans"]]
