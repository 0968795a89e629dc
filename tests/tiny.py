"""What tests of training share: the sample, tiny random encoders, and tiny settings."""

import itertools
import random
import shutil
from pathlib import Path

import pytest
import torch
import transformers
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors, trainers

import fewparse

SAMPLE = Path(fewparse.__file__).with_name("sample")
TREES, TEXT, TEST = (SAMPLE / name for name in ("train.trees", "text.txt", "test.trees"))
SPECIAL = ["<s>", "<pad>", "</s>", "<unk>"]
SIZES = {
    "hidden_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "intermediate_size": 64,
}
FAST = {"steps": 3, "rounds": 1, "round_steps": 3, "round_sentences": 20}

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")


def make_tokenizer(kind):
    options = {"vocab_size": 600, "special_tokens": SPECIAL, "show_progress": False}
    if kind == "bytes":
        tokenizer = Tokenizer(models.BPE())
        tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
        trainer = trainers.BpeTrainer(
            initial_alphabet=pre_tokenizers.ByteLevel.alphabet(), **options
        )
    else:
        tokenizer = Tokenizer(models.BPE(unk_token="<unk>"))
        tokenizer.normalizer = normalizers.BertNormalizer()
        tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
        trainer = trainers.BpeTrainer(**options)
    tokenizer.train([str(SAMPLE / "text.txt")], trainer)
    tokenizer.post_processor = processors.TemplateProcessing(
        "<s> $A </s>", None, [("<s>", 0), ("</s>", 2)]
    )
    return tokenizer


def make_encoder(folder, architecture="roberta", tokenizer="bytes"):
    backend = make_tokenizer(tokenizer)
    fast = transformers.PreTrainedTokenizerFast(
        tokenizer_object=backend, unk_token="<unk>", pad_token="<pad>"
    )
    fast.save_pretrained(folder)
    config = transformers.AutoConfig.for_model(
        architecture,
        vocab_size=backend.get_vocab_size(),
        max_position_embeddings=66,
        pad_token_id=1,
        **SIZES,
    )
    torch.manual_seed(0)
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    return folder


REVISION = "0" * 40
RECIPE = f"""
encoder = {{ repository = "stand/in", revision = "{REVISION}", layers = 2 }}
settings = {{ steps = 120, batch_size = 120, adapter_rank = 4 }}
[treebanks.harbour]
layers = true
"""


def cache_encoder(encoder, cache, monkeypatch):
    shutil.copytree(encoder, cache / "models--stand--in" / "snapshots" / REVISION)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(cache))


def make_starts(root):
    (root / "harbour").mkdir()
    shutil.copy(TREES, root / "harbour")
    (root / "recipe.toml").write_text(RECIPE)
    fewparse.rebuild(root / "recipe.toml", root, root / "en", precision="float32", device="cpu")
    shutil.copytree(root / "en", root / "multilingual")


PCFG = {"nonterminals": 4, "preterminals": 6, "symbol_width": 16}
INDUCED = {
    "prpn": {"embedding_width": 12, "hidden_width": 16, "slots": 3},
    "on-lstm": {"embedding_width": 20, "hidden_width": 30},
    "diora": {"width": 12, "vector_width": 10, "negatives": 5, "language_model_epochs": 1},
    "neural-pcfg": PCFG,
    "compound-pcfg": PCFG | {"latent_width": 3, "encoder_width": 8},
    "simple-pcfg": PCFG,
}
SCRATCH = FAST | {
    "teachers": 2,
    "width": 16,
    "language_model_width": 16,
    "language_model_epochs": 1,
}
GRAMMARS = SCRATCH | {"grammars": 2, "grammar_updates": 3}
PAPER = {
    "width": 16,
    "layers": 1,
    "vector_width": 8,
    "language_model_epochs": 1,
    "steps": 4,
    "rounds": 1,
}


def same_weights(first, second):
    ours, theirs = first.model.state_dict(), second.model.state_dict()
    return all(torch.equal(ours[name], theirs[name]) for name in ours)


class Interrupter(fewparse.Progress):
    def __init__(self, after):
        self.left, self.notes = after, []

    def advance(self, steps=1):
        self.left -= steps
        if self.left < 0:
            raise KeyboardInterrupt

    def note(self, message):
        self.notes.append(message)


NOUNS, VERBS = ["ferry", "baker", "gull", "net", "rope", "boat"], ["saw", "found", "mended", "left"]
# Model-labelled patterns, in a scheme with bare empty elements, lemmas and IDs.
PATTERNS = [
    "(IP-MAT (NP-SBJ (D the-the) (N {a}-{a})) (VBD {v}-{v}) (NP-OB1 (D a-a) (N {b}-{b})) (. .-.))",
    "(IP-MAT (CONJ and-and) (NP-SBJ *con*) (VBD {v}-{v}) (NP-OB1 (D a-a) (N {a}-{a})) (. .-.))",
    "(IP-MAT (NP-SBJ (D the-the) (N {a}-{a}) (CP-REL (WNP-1 0) (C that-that) (IP-SUB (NP-SBJ *T*-1) "
    "(VBD {v}-{v}) (NP-OB1 (D a-a) (N {b}-{b}))))) (VBD sank-sink) (. .-.))",
    "(IP-MAT (NP-SBJ (PRO we-we)) (VBD knew-know) (CP-THT (C 0) (IP-SUB (NP-SBJ (D the-the) "
    "(N {a}-{a})) (VBD sank-sink))) (. .-.))",
]


def historical(count, seed):
    rng = random.Random(seed)
    trees = (
        pattern.format(a=rng.choice(NOUNS), b=rng.choice(NOUNS), v=rng.choice(VERBS))
        for pattern in itertools.islice(itertools.cycle(PATTERNS), count)
    )
    return "".join(f"( {tree} (ID QUAY,{seed}.{n}))\n" for n, tree in enumerate(trees))
