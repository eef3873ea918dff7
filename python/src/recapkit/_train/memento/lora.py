from __future__ import annotations

from typing import Any

from peft import LoraConfig, get_peft_model

from recapkit._train.job import Job
from recapkit._train.memento.base import embedding_layers
from recapkit.memento._trained import ABSENT, delimiters_of


def with_adapters(model: Any, job: Job, tokenizer: Any) -> Any:
    """Adapters on every linear layer. The delimiters' embeddings are trained in full, since they start as guesses."""
    if not job.lora_rank:
        return model
    delimiters = delimiters_of(tokenizer, required=False)
    inputs, outputs = embedding_layers(model)
    layers = [inputs] if inputs.weight is outputs.weight else [inputs, outputs]
    rows = {name: list(delimiters) for name, module in model.named_modules() if module in layers}
    config = LoraConfig(
        task_type="CAUSAL_LM",
        r=job.lora_rank,
        lora_alpha=2 * job.lora_rank,
        target_modules="all-linear",
        # In RL the reference is this model with its adapters off, and TRL would read the trained rows even so.
        trainable_token_indices=None if delimiters == ABSENT or job.stage_names == ["rl"] else rows,
    )
    adapted = get_peft_model(model, config)
    # TRL reads the head's bias, which PEFT's wrapper does not pass on.
    adapted.get_output_embeddings().bias = outputs.bias
    return adapted
