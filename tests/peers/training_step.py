"""Prints the median milliseconds of a PyTorch training step with the shapes of gazeprint-1 on OSIE.

The argument is `history` or `triplet`. Inputs are random and made beforehand, so only the networks and AdamW are timed.
"""

import statistics
import sys
import timeit
from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional as F

ROWS, COLUMNS, CHANNELS = 24, 32, 768
CELLS = ROWS * COLUMNS
Loss = Callable[[], Tensor]


def mlp(inputs: int, hidden: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.ReLU(), nn.Linear(hidden, outputs))


def history() -> tuple[nn.Module, Loss]:
    """Two pictures, each with ten viewers' 94 fixations and their ten endings."""
    width, hidden, moves, steps, shapes = 96, 128, 94, 104, 26
    net = nn.ModuleDict(
        {
            "features": nn.Sequential(nn.Linear(CHANNELS, width), nn.LayerNorm(width)),
            "position": nn.Linear(6, width),
            "neighbours": nn.Conv2d(width, width, 3, padding=1, groups=width),
            "mix": mlp(width, width, width),
            "norm": nn.LayerNorm(width),
            "content": nn.Linear(width, 32),
            "likeness": nn.Linear(width, 32),
            "gist": nn.Linear(width, hidden),
            "memories": nn.Linear(3 * width, hidden),
            "summary": mlp(32, hidden, hidden),
            "think": mlp(hidden, hidden, hidden),
            "plan": nn.Linear(hidden, 32 + 3 + shapes + 1),
            "land": mlp(hidden + width + 13, hidden, 9 + 24),
        }
    )
    positions, traces, summaries = (
        torch.rand(CELLS, 6),
        torch.rand(steps, CELLS) / CELLS,
        torch.rand(steps, 32),
    )
    landings, curves = torch.rand(moves, 13), torch.rand(24, 64)
    now, before, chosen = (torch.randint(CELLS, (count,)) for count in (steps, steps, moves))
    down, across, visited = (
        torch.rand(moves, ROWS, 25),
        torch.rand(moves, 25, COLUMNS),
        torch.rand(moves, 3, CELLS),
    )
    terms, pictures = torch.randint(shapes, (25,)), torch.randn(2, CELLS, CHANNELS)

    def on_picture(values: Tensor) -> Tensor:
        tokens = net.features(values * F.dropout(torch.ones(CHANNELS), 0.3)) + net.position(positions)
        around = net.neighbours(tokens.T.reshape(1, width, ROWS, COLUMNS)).reshape(width, CELLS).T
        tokens = net.norm(tokens + net.mix(around))
        memories = torch.cat([tokens[now], tokens[before], traces @ tokens], 1)
        state = (
            net.summary(summaries)
            + net.memories(F.dropout(memories, 0.3))
            + net.gist(F.dropout(tokens.mean(0), 0.3))
        )
        state = F.relu(state + net.think(state))
        content, gates, weights, stop = net.plan(state).split([32, 3, shapes, 1], 1)
        sought = (net.likeness(memories.reshape(steps, 3, width)) * gates[..., None]).mean(1)
        pull = (
            torch.cat([content, sought], 1)
            / 32**0.5
            @ torch.cat([net.content(tokens), net.likeness(tokens)], 1).T
        )
        weights = weights[:moves, None]
        cells = (
            pull[:moves]
            + (down * weights[..., terms] @ across).flatten(1)
            + (weights[..., -3:] @ visited)[:, 0]
        )
        spots, dwell = net.land(
            torch.cat([state[:moves], F.dropout(tokens[chosen], 0.3), landings], 1)
        ).split([9, 24], 1)
        choices = (
            F.cross_entropy(logits, chosen % logits.shape[1]) for logits in (cells, spots, dwell @ curves)
        )
        return sum(choices) - F.logsigmoid(stop).mean()

    return net, lambda: sum(on_picture(picture) for picture in pictures)


def triplet() -> tuple[nn.Module, Loss]:
    """SE-Net on 16 triplets, each scanpath with 12 tokens of context and 20 of fixations."""
    batch, width, context, fixations = 48, 64, 12, 20
    net = nn.ModuleDict(
        {
            "features": nn.Sequential(nn.Linear(CHANNELS, width), nn.LayerNorm(width)),
            "attentions": nn.ModuleList(nn.MultiheadAttention(width, 4, batch_first=True) for _ in range(5)),
            "norms": nn.ModuleList(nn.LayerNorm(width) for _ in range(5)),
            "kinds": nn.Embedding(context + fixations + 1, width),
            "classifier": nn.Sequential(nn.Linear(width, width), nn.ReLU(), mlp(width, width, 10)),
        }
    )
    values, codes = (
        torch.randn(batch, context + fixations, CHANNELS),
        torch.rand(batch, context + fixations, width),
    )
    padding, viewers = (torch.arange(context + fixations) > 21).expand(batch, -1), torch.randint(10, (batch,))

    def loss() -> Tensor:
        tokens = net.features(values * F.dropout(torch.ones(batch, 1, CHANNELS), 0.5)) + codes
        kinds, embedding = net.kinds.weight[1:], net.kinds.weight[:1].expand(batch, 1, width)
        for attention, norm in zip(net.attentions[:2], net.norms[:2]):
            marked = tokens + kinds
            tokens = norm(tokens + attention(marked, marked, tokens, padding, need_weights=False)[0])
        keys, tokens = (tokens + kinds)[:, context:], tokens[:, context:]
        for attention, norm in zip(net.attentions[2:], net.norms[2:]):
            embedding = norm(
                embedding + attention(embedding, keys, tokens, padding[:, context:], need_weights=False)[0]
            )
        triplets = embedding.reshape(-1, 3, width).unbind(1)
        return F.cross_entropy(net.classifier(embedding[:, 0]), viewers) + F.triplet_margin_loss(
            *triplets, margin=2
        )

    return net, loss


network, loss = {"history": history, "triplet": triplet}[sys.argv[1]]()
optimizer = torch.optim.AdamW(network.parameters(), 1e-3)


def step() -> None:
    optimizer.zero_grad()
    loss().backward()
    optimizer.step()


print(1000 * statistics.median(timeit.repeat(step, number=1, repeat=220)[20:]))
