"""The parts of Drama's GRPO that need no model."""

import math
from itertools import product
from random import Random

import pytest
import torch

from recapkit import RecapkitError
from recapkit._train.drama.caption_tokens import caption_tokens
from recapkit._train.drama.objective import advantages, token_losses
from recapkit._train.drama.reward_log import MAX_BAD_STEPS, RewardLog


def test_advantages_are_standardised_within_each_group():
    assert advantages([1, 2, 3, 10, 10, 10], 3) == pytest.approx([-1, 0, 1, 0, 0, 0], abs=1e-5)


def test_a_null_leaves_its_group():
    assert advantages([0.9, None, 0.7, 0.8], 4) == pytest.approx([1, 0, -1, 0], abs=1e-4)
    assert advantages([None, 0.7, None, None], 2) == [0, 0, 0, 0]


@pytest.mark.parametrize(("advantage", "ratio"), list(product([-2, 0, 2], [0.1, 0.9, 1.25, 1.3, 2.9, 5, math.exp(90)])))
def test_the_loss_is_clipped_as_published(advantage, ratio):
    expected = max(-advantage * ratio, -advantage * min(max(ratio, 0.8), 1.28))
    expected = min(expected, -3 * advantage) if advantage < 0 else expected
    log_ratio = torch.tensor(math.log(ratio), requires_grad=True)
    loss = token_losses(log_ratio, advantage, (0.8, 1.28))
    loss.backward()
    assert loss.item() == pytest.approx(expected)
    assert log_ratio.grad.item() == pytest.approx(expected if expected == -advantage * ratio else 0)


def caption_of(pieces):
    def decode(ids):
        return b"".join(pieces[at] for at in ids).decode(errors="replace")

    return [pieces[at] for at in caption_tokens(range(len(pieces)), decode)]


@pytest.mark.parametrize("caption", ["\nMara waits.\n", "她打了他。", "🙂", "é<b>"])
def test_caption_tokens_are_those_that_hold_any_of_its_bytes(caption):
    before, inside, after = "嗯<caption>".encode(), caption.encode(), "</caption>好<think>x</think>".encode()
    whole, random = before + inside + after, Random(0)
    for _ in range(300):
        cuts = [0, *sorted(random.sample(range(1, len(whole)), random.randrange(len(whole)))), len(whole)]
        spans = list(zip(cuts, cuts[1:]))
        expected = [whole[a:b] for a, b in spans if b > len(before) and a < len(before + inside)]
        assert caption_of([whole[a:b] for a, b in spans]) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("<caption>|Mara| waits.", ""),
        ("<caption>|Mara|<think>|So.|</caption>", ""),
        ("</caption>|Mara|<caption>", ""),
        ("<caption>|\n|</caption>", ""),
        ("<CAPTION>|Mara|</Caption>", "Mara"),
        ("<caption>|</caption>|<caption>|Mara|</caption>|<caption>|Theo|</caption>", "Mara"),
    ],
)
def test_only_the_closed_caption_that_is_scored_has_tokens(text, expected):
    assert b"".join(caption_of(text.encode().split(b"|"))).decode() == expected


def result(caption):
    failures = [{"part": "caption", "cause": "bad_key", "message": "Wrong key."}] * (caption is None)
    counts = {"reply_tokens": 9, "caption_tokens": 4, "cut_off": False}
    return {"outcome": 1, "accuracy": 1, "format": 1, "caption": caption, "failures": failures, **counts}


def test_nulls_are_counted_but_never_averaged():
    log = RewardLog(0.75)
    figures = log.add([result(0.8), result(None), result(0.6)])
    assert (figures["caption"], figures["caption_nulls"], figures["outcome_nulls"]) == (pytest.approx(0.7), 1, 0)
    assert math.isnan(log.add([result(None)])["caption"])


def test_an_outage_stops_the_run_if_the_reward_is_used():
    unused, used = RewardLog(0), RewardLog(0.75)
    outage = [result(None), result(None), result(0)]
    for step in [*[outage] * (MAX_BAD_STEPS - 1), [result(1)], *[outage] * (MAX_BAD_STEPS - 1)]:
        unused.add(step)
        used.add(step)
    unused.add(outage)
    with pytest.raises(RecapkitError, match=r"no caption reward \(bad_key\): Wrong key"):
        used.add(outage)


def test_a_run_too_short_for_the_patience_does_not_end_with_no_reward():
    log = RewardLog(0.75, steps=2)
    log.add([result(None)])
    with pytest.raises(RecapkitError, match="no caption reward"):
        log.add([result(None)])
