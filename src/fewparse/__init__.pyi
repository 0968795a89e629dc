# The public names. `__init__.py` reads this list, and so do type checkers.
from ._support.errors import FewparseError as FewparseError
from ._support.errors import InputError as InputError
from ._support.progress import Progress as Progress
from .annotation.estimation import estimate as estimate
from .annotation.serving import annotate as annotate
from .annotation.serving import annotated_trees as annotated_trees
from .annotation.suggestion import suggest as suggest
from .experiments.comparison import compare as compare
from .experiments.results import Results as Results
from .experiments.running import plan as plan
from .experiments.running import run as run
from .formats.reading import read_trees as read_trees
from .formats.splitting import split as split
from .formats.splitting import split_files as split_files
from .formats.writing import format_tree as format_tree
from .formats.writing import write_trees as write_trees
from .integrations.dask import load_on_cluster as load_on_cluster
from .parser.folder import info as info
from .parser.parser import Parser as Parser
from .parser.parser import load as load
from .scoring.baselines import baseline as baseline
from .scoring.drawing import draw as draw
from .scoring.evalb import evalb as evalb
from .scoring.score import Score as Score
from .scoring.score import score as score
from .text.running_text import split_sentences as split_sentences
from .training.api import distill as distill
from .training.api import self_train as self_train
from .training.api import train as train
from .training.demo import demo as demo
from .training.ensembles import ensemble as ensemble
from .trees.substitution import augment as augment
from .trees.transforms import convert as convert
from .trees.tree import Span as Span
from .trees.tree import Tree as Tree

__version__: str
