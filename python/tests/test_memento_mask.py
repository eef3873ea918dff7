"""The block mask, and decoding with eviction, beside a dense mask in stock attention."""

import json
from pathlib import Path

import pytest
import torch
from tiny_memento import MARKS, SHAPES, dense_logprobs, dense_visibility, random_row, tiny_model, word_tokenizer

from recapkit import RecapkitError
from recapkit._train.memento.collator import Collator
from recapkit.memento import Eviction, generate
from recapkit.memento._attention import memento_attention
from recapkit.memento._block_mask import TILE, BlockMask
from recapkit.memento._eviction import NO_EVICTION, Delimiters, EvictionRule, hidden_spans

VECTORS = [
    json.loads(line) for line in (Path(__file__).parents[2] / "test/vectors/eviction.jsonl").read_text().splitlines()
]
SETTINGS = [Eviction(), Eviction(keep_last_n_blocks=1, mask_delimiters=True, keep_last_block_for_answer=True)]


def spans_of(row, eviction):
    return hidden_spans(row["prompt_ids"] + row["response_ids"], len(row["prompt_ids"]), MARKS, eviction)


def test_attention_sees_what_the_typescript_rule_leaves():
    marks = Delimiters(*b"[]()")
    for vector in VECTORS:
        tokens, start = list((vector["prompt"] + vector["response"]).encode()), len(vector["prompt"])
        settings = Eviction(**vector["settings"])
        # With equal scores and one-hot values, each output is the row of the mask.
        flat, values = torch.zeros(1, 1, len(tokens), len(tokens)), torch.eye(len(tokens))[None, None]
        mask = BlockMask([(len(tokens), hidden_spans(tokens, start, marks, settings))])
        seen = mask.attend(0, flat, flat, values, None, 1.0, 0.0)[0, :, 0] > 0
        assert torch.equal(seen, dense_visibility(len(tokens), vector["hidden"])), vector

        rule, forced = EvictionRule(marks, settings, start), []
        for at in range(start, len(tokens)):
            rule.feed(tokens[at])
            forced += [at] if rule.forced == marks.block_end else []
        assert forced == vector["forced_after"], vector


@pytest.mark.parametrize("eviction", SETTINGS)
@pytest.mark.parametrize("kind", SHAPES)
def test_loss_and_gradients_are_those_of_the_dense_mask(kind, eviction):
    rows = [random_row(1, [30, TILE + 40, 5, 12]), random_row(2, [9], prompt=40), random_row(3, [20, 20, 20])]
    dense, sparse = tiny_model(kind).double(), tiny_model(kind).double()
    expected = -torch.cat([dense_logprobs(dense, row, spans_of(row, eviction)) for row in rows]).mean()
    expected.backward()
    sparse.gradient_checkpointing_enable()
    with memento_attention(sparse):
        loss = sparse(**Collator(MARKS, eviction)(rows)).loss
        loss.backward()

    assert loss.item() == pytest.approx(expected.item(), abs=1e-6)
    for ours, theirs in zip(sparse.parameters(), dense.parameters()):
        torch.testing.assert_close(ours.grad, theirs.grad, atol=1e-6, rtol=1e-4)
    assert abs(-torch.cat([dense_logprobs(dense, row, []) for row in rows]).mean() - expected) > 1e-4


@pytest.mark.parametrize("eviction", SETTINGS)
@pytest.mark.parametrize("kind", SHAPES)
def test_generate_gives_the_probabilities_of_training(kind, eviction):
    model, prompts = tiny_model(kind, initializer_range=0.1), [[5, 6, 7], [1, 5, 2, 3, 6, 4, 8] * 5, [8]]
    responses = generate(
        model, word_tokenizer(), prompts, eviction=eviction, max_tokens=200, temperature=3, top_p=1, seed=1
    )

    assert model.training and model.config._attn_implementation == "sdpa"
    evicted = 0
    for prompt, response in zip(prompts, responses):
        row = {"prompt_ids": prompt, "response_ids": response.token_ids}
        hidden = spans_of(row, eviction)
        torch.testing.assert_close(
            torch.tensor(response.logprobs), dense_logprobs(model, row, hidden), atol=1e-4, rtol=0
        )
        assert response.peak_tokens == dense_visibility(len(prompt) + 200, hidden).sum(1).max()
        evicted += len(hidden)
    assert evicted > 3


def test_a_share_of_rows_keeps_full_attention():
    model = tiny_model()

    def losses(eviction, share):
        collator = Collator(MARKS, eviction, share)
        return [model(**collator([random_row(seed, [9, 9])])).loss.item() for seed in range(40)]

    with memento_attention(model), torch.no_grad():
        mixed, masked, full = losses(Eviction(), 0.25), losses(Eviction(), 0), losses(NO_EVICTION, 0)
    assert all(loss in pair for loss, *pair in zip(mixed, masked, full))
    assert 4 < sum(loss != other for loss, other in zip(mixed, masked)) < 16


def test_a_response_stops_at_its_end_token_whatever_its_batch():
    model, tokenizer = tiny_model(eos_token_id=0), word_tokenizer()
    together, apart = (
        generate(model, tokenizer, [[5], [6, 7], [8, 8, 8], [5]], max_tokens=12, temperature=2, seed=3, batch_size=size)
        for size in (4, 1)
    )
    assert [each.token_ids for each in together] == [each.token_ids for each in apart]
    assert len({len(each.token_ids) for each in together}) > 1
    assert all(each.cut_off == (each.token_ids[-1] != 0) and "<eos>" not in each.text for each in together)


def test_a_block_is_ended_at_its_limit():
    limited = Eviction(max_block_tokens=1)
    [response] = generate(tiny_model(), word_tokenizer(), [[5]], eviction=limited, max_tokens=99, temperature=9, seed=0)
    tokens = response.token_ids
    thirds = [third for first, second, third in zip(tokens, tokens[1:], tokens[2:]) if first == 1 and second > 4]
    assert len(thirds) > 1 and set(thirds) == {MARKS.block_end}


def test_refusals():
    with pytest.raises(RecapkitError, match="Put a single one in a list"):
        generate(tiny_model(), word_tokenizer(), "a b")
    hybrid = tiny_model()
    hybrid.config.layer_types = ["linear_attention", "full_attention"]
    with pytest.raises(RecapkitError, match="cannot have blocks hidden"):
        generate(hybrid, word_tokenizer(), [[5]])
