"""Slow, obvious versions of the fast models, written from their equations.

Each takes a model for its weights and one sentence, and ignores dropout.
"""

from functools import cache
from itertools import combinations

import numpy as np
import torch
from torch.nn import functional

from fewparse.text.vocabulary import BOUNDARY


def with_boundaries(model, words):
    return [BOUNDARY, *model.vocabulary.encode(words), BOUNDARY]


def next_word_loss(model, states, ids):
    logits = torch.stack(states) @ model.embedding.T + model.output_bias
    return functional.cross_entropy(logits, torch.tensor(ids[1:]), reduction="sum")


def on_lstm_layer(layer, inputs):
    size, chunks = layer.width, layer.chunks
    h, c, states, distances = torch.zeros(size), torch.zeros(size), [], []
    for x in inputs:
        recurrent = (1 - layer.weight_dropout) * (layer.recurrent.weight @ h) + layer.recurrent.bias
        a, b, i, f, o, u = (layer.inputs(x) + recurrent).split(
            [chunks, chunks, size, size, size, size]
        )
        forget = a.softmax(0).cumsum(0).repeat_interleave(10)
        write = 1 - b.softmax(0).cumsum(0).repeat_interleave(10)
        both = forget * write
        c = (f.sigmoid() * both + forget - both) * c + (
            i.sigmoid() * both + write - both
        ) * u.tanh()
        h = o.sigmoid() * c.tanh()
        states.append(h)
        distances.append(1 - forget.mean())
    return states, distances


def on_lstm(model, words):
    ids = with_boundaries(model, words)
    states = model.embedding[ids[:-1]]
    for layer in model.layers:
        states, _ = on_lstm_layer(layer, states)
    return next_word_loss(model, states, ids)


def prpn(model, words):
    ids, settings = with_boundaries(model, words), model.settings
    states, size = list(model.embedding[ids[:-1]]), settings.hidden_width
    history, d, forecast = [torch.zeros_like(states[0])] * 5 + states, [], []
    for t in range(len(states)):
        features = model.convolution_norm(model.convolution(torch.cat(history[t : t + 6]))[None])[
            0
        ].relu()
        d.append(model.distance_heads[0](features[: size // 2]).sigmoid()[0])
        forecast.append(model.distance_heads[1](features[size // 2 :]).sigmoid()[0])

    def weights(query, keys, t, own, first):
        # Slots further back than the initial state lie behind an infinite distance.
        gate, gates = 1, []
        for m in range(len(keys)):
            x = (own - d[t - m]) / settings.temperature
            factor = (10 * x + 5).sigmoid() if settings.soft_gates else (1 + x).clamp(0, 1)
            gate = gate * (factor if m >= first else torch.ones(()))
            gates.append(gate)
        scores = keys @ query / size**0.5
        terms = torch.stack(gates) * (scores - scores.max()).exp()
        return terms / (terms.sum() + 1e-8)

    def recent(memory):
        return torch.stack(memory[::-1][: settings.slots])

    for reader in model.readers:
        hs, cs = [torch.zeros(size)], [torch.zeros(size)]
        for t, x in enumerate(states):
            w = weights(reader.query(torch.cat([x, hs[-1]])), recent(hs), t, d[t], first=1)
            mixed = reader.input_norm(reader.inputs(x)) + reader.recurrent_norm(
                reader.recurrent(w @ recent(hs))
            )
            i, f, o, u = mixed.chunk(4)
            cs.append(f.sigmoid() * (w @ recent(cs)) + i.sigmoid() * u.tanh())
            hs.append(o.sigmoid() * reader.cell_norm(cs[-1]).tanh())
        states = hs[1:]
    outputs = []
    for t, h in enumerate(states):
        earlier = recent(hs[: t + 1])
        summary = weights(model.query(h), earlier, t, forecast[t], first=0) @ earlier
        outputs.append(model.output_norm(model.output(torch.cat([h, summary]))[None])[0].tanh())
    return next_word_loss(model, outputs, ids)


def diora_charts(model, ids):
    """Functions from a span to its inside (state, score, split scores), and to its outside."""
    size, length = model.settings.width, len(ids)

    def unit(state):
        return torch.cat([part / part.norm().clamp(min=1e-8) for part in state.split(size)])

    def compose(network, p, q):
        pair = torch.cat([p[:size], q[:size]])
        if model.settings.composition != "tree-lstm":
            return network.second(network.first(pair).relu()).relu()
        u, i, o, f1, f2 = network.gates(pair).chunk(5)
        bonus = float(network is model.inside)
        c = (
            (f1 + bonus).sigmoid() * p[size:]
            + (f2 + bonus).sigmoid() * q[size:]
            + i.sigmoid() * u.tanh()
        )
        return torch.cat([o.sigmoid() * c.tanh(), c])

    def merge(network, pairs):
        e = torch.stack([p[0][:size] @ network.score @ q[0][:size] + p[1] + q[1] for p, q in pairs])
        states = torch.stack([compose(network, p[0], q[0]) for p, q in pairs])
        return unit(e.softmax(0) @ states), e.softmax(0) @ e, e

    @cache
    def inside(i, j):
        if j - i == 1:
            return unit(model.inside.leaves(model.leaf_projection(model.vectors[ids[i]]))), 0
        return merge(model.inside, [(inside(i, k), inside(k, j)) for k in range(i + 1, j)])

    @cache
    def outside(i, j):
        if j - i == length:
            return unit(model.root.flatten()), 0
        pairs = [(inside(k, i), outside(k, j)) for k in range(i)]
        pairs += [(inside(j, k), outside(i, k)) for k in range(j + 1, length + 1)]
        return merge(model.own_outside or model.inside, pairs)

    return inside, outside


def diora(model, words):
    ids, settings = model.vocabulary.encode(words), model.settings
    _, outside = diora_charts(model, ids)
    weights = torch.tensor(model.vocabulary.counts) ** 0.75
    negatives = weights.multinomial(
        settings.negatives, generator=torch.Generator().manual_seed(0)
    ).tolist()
    total = 0
    for t, word in enumerate(ids):
        r = (
            model.target_projection(model.vectors[[word, *negatives]])
            @ outside(t, t + 1)[0][: settings.width]
        )
        margin = (1 - r[0] + r[1:]).relu().sum() / len(r)
        total = total + (margin if settings.loss == "margin" else r.logsumexp(0) - r[0])
    return total


def pcfg_rules(model, words):
    """Log-probabilities of the root `[N]`, rules `[N, M, M]` and words `[n, P]`, and the KL term."""
    ids, count = model.vocabulary.encode(words), model.settings.nonterminals
    if model.kind == "simple-pcfg":
        parents, tags = model.symbols[:count], model.symbols[count:]
        left, right = (
            (model.parent(parents) @ g(model.symbols).T).log_softmax(1)
            for g in (model.left, model.right)
        )
        emissions = model.words(tags + model.word_network(tags)).log_softmax(1)
        return (
            (parents @ model.start[0]).log_softmax(0),
            left[:, :, None] + right[:, None],
            emissions.T[ids],
            0,
        )
    z, divergence = torch.zeros(0), 0
    if model.kind == "compound-pcfg":
        z, log_variance = model.posterior(
            model.encoder(model.embedding.weight[ids])[0].amax(0)
        ).chunk(2)
        posterior = torch.distributions.Normal(z, (log_variance / 2).exp())
        divergence = torch.distributions.kl_divergence(
            posterior, torch.distributions.Normal(0, 1)
        ).sum()

    def log_softmax(network, symbols):
        return network(torch.cat([symbols, z.expand(len(symbols), -1)], 1)).log_softmax(1)

    size = count + model.settings.preterminals
    rules = log_softmax(model.rule_network, model.nonterminals).view(count, size, size)
    emissions = log_softmax(model.word_network, model.preterminals)
    return log_softmax(model.root_network, model.start)[0], rules, emissions.T[ids], divergence


def pcfg_inside(root, rules, words, splits=lambda i, j: range(i + 1, j), total=torch.logsumexp):
    """The log-probability of the trees that `splits` allows: their sum, or with `amax` the best."""

    def symbols(i, j):
        return slice(len(root), None) if j - i == 1 else slice(len(root))

    @cache
    def inside(i, j):
        if j - i == 1:
            return words[i]
        terms = [
            total(
                rules[:, symbols(i, k), symbols(k, j)] + inside(i, k)[:, None] + inside(k, j),
                (1, 2),
            )
            for k in splits(i, j)
        ]
        return total(torch.stack(terms), 0)

    return total(root + inside(0, len(words)), 0)


def pcfg(model, words):
    """With z at its posterior mean."""
    *grammar, divergence = pcfg_rules(model, words)
    return divergence - pcfg_inside(*grammar)


def paper_span_scores(model, words):
    encoder, scorer = model.encoder, model.scorer
    ids, half = with_boundaries(encoder, words), encoder.width // 2
    y = encoder.norm(
        torch.cat([encoder.projection(encoder.vectors[ids]), encoder.positions[: len(ids)]], 1)
    )
    for layer in encoder.layers:
        qc, kc, vc = layer.projections.content(y[:, :half]).view(-1, 3, 8, 32).unbind(1)
        qp, kp, vp = layer.projections.position(y[:, half:]).view(-1, 3, 8, 32).unbind(1)
        heads = [
            ((qc[:, h] @ kc[:, h].T + qp[:, h] @ kp[:, h].T) / encoder.width**0.5).softmax(1)
            for h in range(8)
        ]
        content, position = (
            torch.cat([a @ v[:, h] for h, a in enumerate(heads)], 1) for v in (vc, vp)
        )
        y = layer.norms[0](
            y + torch.cat([layer.outputs.content(content), layer.outputs.position(position)], 1)
        )
        content = layer.narrow.content(layer.widen.content(y[:, :half]).relu())
        position = layer.narrow.position(layer.widen.position(y[:, half:]).relu())
        y = layer.norms[1](y + torch.cat([content, position], 1))
    f = torch.stack([torch.cat([y[k, 0::2], y[k + 1, 1::2]]) for k in range(len(words) + 1)])
    return scorer.phrase(scorer.norm(scorer.project(f[None] - f[:, None])).relu())[..., 0].triu(1)


LOSSES = {
    "on-lstm": on_lstm,
    "prpn": prpn,
    "diora": diora,
    "neural-pcfg": pcfg,
    "compound-pcfg": pcfg,
    "simple-pcfg": pcfg,
}


def cross(a, b):
    return a[0] < b[0] < a[1] < b[1] or b[0] < a[0] < b[1] < a[1]


@cache
def all_trees(length):
    """Every set of spans of which no two cross, as a boolean chart each."""
    trees = [[]]
    for span in combinations(range(length + 1), 2):
        trees += [[*tree, span] for tree in trees if not any(cross(span, other) for other in tree)]
    table = np.zeros((len(trees), length + 1, length + 1), bool)
    for index, tree in enumerate(trees):
        for span in tree:
            table[index][span] = True
    return table


def assert_same_value_and_gradients(fast, slow, inputs):
    torch.testing.assert_close(fast, slow, atol=1e-4, rtol=1e-4)
    gradients = [
        torch.autograd.grad(value.sum(), inputs, retain_graph=True) for value in (fast, slow)
    ]
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-4)
