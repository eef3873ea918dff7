from __future__ import annotations

from dataclasses import replace
from typing import Any

from transformers import AutoModelForCausalLM, AutoTokenizer
from trl import SFTTrainer

from recapkit._errors import RecapkitError
from recapkit._train.memento.base import prepare_model, prepare_tokenizer
from recapkit._train.memento.chat import continuation, control_token_finder, prompt_for, turn_ending
from recapkit._train.memento.collator import Collator
from recapkit._train.models import load_pretrained
from recapkit.memento._attention import memento_attention
from recapkit.memento._eviction import NO_EVICTION, Eviction
from recapkit.memento._model_info import delimiter_ids, saved_eviction

SKIP_PREPARATION = {"skip_prepare_dataset": True}


class MementoTrainer(SFTTrainer):
    """A stage of `recapkit memento train`, on the rows of `memento export`. `model` is a name or a folder.

    A memento is the summary after a block of reasoning. Stage 1 adds the tokens that delimit both, with full attention.
    Stage 2 also hides each block after its memento, as `eviction` says. "control" is a baseline that does neither.
    Every weight is trained, the loss is on the response alone, and no row is truncated.
    """

    def __init__(
        self,
        model: str,
        args: Any,
        *,
        stage: int | str,
        train_dataset: Any,
        eval_dataset: Any = None,
        eviction: Eviction | None = None,
        callbacks: list[Any] | None = None,
    ) -> None:
        if stage not in (1, 2, "control"):
            raise RecapkitError('stage must be 1, 2 or "control".')
        tokenizer = load_pretrained(AutoTokenizer, model)
        added = prepare_tokenizer(tokenizer, with_delimiters=stage != "control")
        # Loaded in fp32, since bf16 would round small updates away.
        loaded = load_pretrained(AutoModelForCausalLM, model, **{"dtype": "float32", **(args.model_init_kwargs or {})})
        eviction = NO_EVICTION if stage == "control" else eviction or saved_eviction(loaded.config)
        prepare_model(loaded, tokenizer, added, eviction, args.seed)
        super().__init__(
            loaded,
            replace(
                args,
                model_init_kwargs=None,
                max_length=None,
                remove_unused_columns=False,
                dataset_kwargs=SKIP_PREPARATION,
            ),
            Collator(delimiter_ids(tokenizer, required=False), eviction if stage == 2 else NO_EVICTION),
            train_dataset=_encoded(train_dataset, tokenizer),
            eval_dataset=eval_dataset and _encoded(eval_dataset, tokenizer),
            processing_class=tokenizer,
            callbacks=callbacks,
        )

    def train(self, *arguments: Any, **settings: Any) -> Any:
        with memento_attention(self.model):
            return super().train(*arguments, **settings)


def _encoded(rows: Any, tokenizer: Any) -> Any:
    ending, find_control_token = turn_ending(tokenizer), control_token_finder(tokenizer)

    def encode(row: dict[str, Any], index: int) -> dict[str, list[int]]:
        problem, response = (turn["content"] for turn in row["messages"])
        if found := find_control_token(problem + response):
            raise RecapkitError(f"Row {index + 1} holds {found}, which the model would take for its own. Remove it.")
        prompt = prompt_for(problem, tokenizer)
        ids = tokenizer([prompt, continuation(prompt, response)], add_special_tokens=False, verbose=False)["input_ids"]
        return {"prompt_ids": ids[0], "response_ids": ids[1] + ending}

    return rows.map(encode, with_indices=True, remove_columns=rows.column_names)
