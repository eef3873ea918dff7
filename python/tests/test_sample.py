"""The sample of a training's rollouts stays small, spread and whole."""

import json
from random import Random

import pytest

from recapkit import RecapkitError
from recapkit._sample import RolloutSample


def train(path, first, last, steps, run):
    sample = RolloutSample(path)
    for step in range(first, last + 1):
        if sample.start_step(step, steps):
            sample.save(step, steps, [({"response": run, "ground_truth": {"answer": "B"}}, {"reward": 1})] * 2)
    return [json.loads(line) for line in path.read_bytes().splitlines()]


@pytest.mark.parametrize("steps", [1, 2, 50, 51, 221, 10_000])
def test_it_spreads_from_the_first_step_to_the_last(tmp_path, steps):
    kept = [row["step"] for row in train(tmp_path / "out/rollouts.jsonl", 1, steps, steps, "only")][::2]
    assert (kept[0], kept[-1], len(set(kept))) == (1, steps, min(steps, 50))
    assert all(later - earlier <= steps / 49 + 1 for earlier, later in zip(kept, kept[1:]))


@pytest.mark.parametrize("seed", range(3))
def test_a_resume_drops_the_steps_that_it_repeats_and_keeps_the_bound(tmp_path, seed):
    random, saved, steps = Random(seed), 0, 100
    for run in range(5):
        # A run may be made longer as it resumes.
        steps += random.choice([0, 0, 300])
        killed_at = random.randint(saved + 1, steps)
        rows = train(tmp_path / "rollouts.jsonl", saved + 1, killed_at, steps, str(run))
        assert all((row["step"] > saved) == (row["response"] == str(run)) for row in rows)
        places = [(row["step"], row["rollout"]) for row in rows]
        assert places == [(step, number) for step in sorted(dict(places)) for number in (1, 2)]
        assert len(rows) <= 2 * 50
        saved = random.randint(saved, killed_at - 1)


def test_it_keeps_any_text(tmp_path):
    [row, _] = train(tmp_path / "rollouts.jsonl", 1, 2, 2, "他\u2028说\n\ud83d")[:2]
    assert row["response"] == "他\u2028说\n?"


@pytest.mark.parametrize("text", ["notes", '{"step": 1}', '{"format": "recapkit-rollouts", "format_version": 2}', "[]"])
def test_it_replaces_no_file_of_another_kind(tmp_path, text):
    (tmp_path / "mine").write_text(text)
    with pytest.raises(RecapkitError, match="would be replaced"):
        RolloutSample(tmp_path / "mine")
