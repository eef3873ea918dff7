"""Runs a Transformers encoder on vLLM's batches, in which the sequences stand end to end with no padding."""

from __future__ import annotations

import torch
from torch.nn.utils.rnn import pad_sequence


def encode_packed(encoder: torch.nn.Module, input_ids: torch.Tensor, positions: torch.Tensor) -> torch.Tensor:
    """Each token's last hidden state, in the order of `input_ids`. A sequence starts wherever the position is 0."""
    starts = (positions == 0).nonzero().flatten().tolist()
    sequences = input_ids.tensor_split(starts[1:])
    states: dict[int, torch.Tensor] = {}
    for group in group_by_length([len(sequence) for sequence in sequences]):
        members = [sequences[index] for index in group]
        mask = pad_sequence([torch.ones_like(member) for member in members], batch_first=True)
        hidden = encoder(input_ids=pad_sequence(members, batch_first=True), attention_mask=mask).last_hidden_state
        states.update({index: row[: len(member)] for index, row, member in zip(group, hidden, members)})
    return torch.cat([states[index] for index in range(len(sequences))])


def group_by_length(lengths: list[int]) -> list[list[int]]:
    """Groups the indices so that padding adds at most a third to any sequence."""
    groups: list[list[int]] = []
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        if not groups or 3 * lengths[index] > 4 * lengths[groups[-1][0]]:
            groups.append([])
        groups[-1].append(index)
    return groups
