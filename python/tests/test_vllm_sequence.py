"""The plugin's logic that needs no vLLM."""

import json
from pathlib import Path
from random import Random
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from tiny_memento import CHATML, byte_tokenizer, dense_visibility

from recapkit._errors import RecapkitError
from recapkit._vllm import cache
from recapkit._vllm.sequence import Sequence
from recapkit._vllm.versions import is_tested, refuse_eviction
from recapkit.memento._eviction import Delimiters, Eviction, hidden_spans
from recapkit.memento._turns import TurnFinder, turn_finder

MARKS = Delimiters(*b"[]()")


def vectors(name):
    text = (Path(__file__).parents[2] / "test/vectors" / name).read_text(encoding="utf8")
    return [json.loads(line) for line in text.splitlines()]


def texts_of(turns, prompt):
    return [prompt[start:end] for start, end in zip(turns[::2], [*turns[1::2], None])]


def simulate(tokens, start, known, settings, hidden, random):
    """Feeds random chunks with random preemptions, and checks what each token can see. Returns the forced positions."""
    sequence = Sequence(MARKS, settings, [start], tokens[:known])
    visible = dense_visibility(len(tokens), hidden)
    cells, computed, peak, forced = np.array([], int), 0, 0, set()
    while computed < len(tokens):
        if random.random() < 0.02:
            sequence.rewind()
            cells, computed = cells[:0], 0
        if moves := sequence.evict(computed):
            assert moves[1].min() >= sequence.shareable(computed)
            cells[moves[1]] = cells[moves[0]]
            cells = cells[: computed - sequence.evicted]
        if computed == known:
            sequence.extend([tokens[known]])
            known += 1
        for _ in range(sequence.chunk(computed, random.randint(1, known - computed))):
            cells = np.append(cells, computed)
            assert cells.tolist() == visible[computed].nonzero().flatten().tolist()
            computed += 1
        peak = max(peak, len(cells))
        if sequence.forced(computed) is not None:
            forced.add(computed - 1)
    assert sequence.peak == peak
    return forced


def test_the_cache_holds_what_the_typescript_rule_leaves():
    for seed, vector in enumerate(vectors("eviction.jsonl")):
        tokens, settings = list((vector["prompt"] + vector["response"]).encode()), Eviction(**vector["settings"])
        start = len(vector["prompt"])
        forced = simulate(tokens, start, start, settings, vector["hidden"], Random(seed))
        assert sorted(forced) == vector["forced_after"], vector


@pytest.mark.parametrize("seed", range(100))
def test_chunks_and_preemptions_never_change_what_a_token_sees(seed):
    random = Random(seed)
    tokens = list("".join(random.choices([*"[]()aaa", "[aa](a)"], k=30)).encode())
    flags = {name: random.random() < 0.5 for name in ("mask_delimiters", "keep_last_block_for_answer")}
    settings, start = Eviction(keep_last_n_blocks=random.randint(-1, 2), **flags), random.randint(1, 5)
    known = random.randint(start, len(tokens))
    simulate(tokens, start, known, settings, hidden_spans(tokens, start, MARKS, settings), random)


def test_turns_are_those_that_typescript_finds():
    for vector in vectors("assistant-turns.jsonl"):
        opener, closer, prompt = (list(map(ord, vector[name])) for name in ("opener", "closer", "prompt"))
        finder = TurnFinder(lambda token: chr(token).strip(), opener, closer, {ord("§")})
        assert texts_of(finder.find(prompt), vector["prompt"]) == vector["turns"], vector


@pytest.mark.parametrize(
    "template",
    [
        CHATML,
        CHATML.replace("'assistant\\n'", "'assistant\\n<think>\\n'"),
        "{% for m in messages %}{{ m.role | title }}: {{ m.content }}\n\n{% endfor %}Assistant:",
        "{% for m in messages %}{{ '[INST] ' + m.content + ' [/INST]' if m.role == 'user' else m.content + eos_token }}"
        "{% endfor %}",
    ],
)
def test_turns_come_from_the_chat_template(template):
    tokenizer = byte_tokenizer(template)
    messages = [{"role": role, "content": text} for role, text in zip(["user", "assistant", "user"], "123")]
    prompt = tokenizer.apply_chat_template(messages, add_generation_prompt=True, return_dict=False)
    turns = texts_of(turn_finder(tokenizer, {tokenizer.eos_token_id}).find(prompt), prompt)
    assert ["".join(filter(str.isdigit, tokenizer.decode(turn))) for turn in turns] == ["2", ""]


@pytest.mark.parametrize("distance", [1, 5, 40])
def test_a_long_move_is_right_in_parts_and_with_either_order_in_memory(monkeypatch, distance):
    monkeypatch.setattr(cache, "MOVE_SIZE", 7)
    by_slot = torch.randn(96, 2, 8)
    layers = [by_slot.view(6, 16, 2, 8).transpose(1, 2).clone(), by_slot.view(6, 16, 2, 8).transpose(1, 2).contiguous()]
    source = np.arange(45, 90)
    cache.move_all(cache.move_rows, layers, source, source - distance)
    for layer in layers:
        assert torch.equal(layer.transpose(1, 2).flatten(0, 1)[source - distance], by_slot[source])


@pytest.mark.parametrize(
    ("saved", "entry", "is_refused"),
    [(None, None, False), (-1, None, False), (0, False, False), (0, None, True), (None, {}, True)],
)
def test_an_untested_version_runs_only_models_that_do_not_evict(saved, entry, is_refused):
    class EngineArgs:
        def create_engine_config(self):
            memento = None if saved is None else {"keep_last_n_blocks": saved}
            return SimpleNamespace(model_config=SimpleNamespace(hf_config=SimpleNamespace(memento=memento)))

    assert is_tested("0.36.1+cu130")
    assert not is_tested("0.3.6")
    refuse_eviction(EngineArgs, "0.37.0")
    args = EngineArgs()
    args.additional_config = {} if entry is None else {"memento": entry}
    if is_refused:
        with pytest.raises(RecapkitError, match=r"never tested on vLLM 0\.37\.0"):
            args.create_engine_config()
    else:
        assert args.create_engine_config().model_config
