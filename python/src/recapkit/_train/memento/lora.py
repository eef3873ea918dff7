from __future__ import annotations

from typing import Any

from peft import LoraConfig, get_peft_model

from recapkit._train.job import Job
from recapkit._train.memento.base import embedding_layers
from recapkit.memento._model_info import NO_DELIMITERS, delimiter_ids


def with_adapters(model: Any, job: Job, tokenizer: Any) -> Any:
    """Adds LoRA to every linear layer. The embeddings of the new block and summary delimiters are trained in full."""
    if not job.lora_rank:
        return model
    delimiters = delimiter_ids(tokenizer, required=False)
    inputs, outputs = embedding_layers(model)
    layers = [inputs] if inputs.weight is outputs.weight else [inputs, outputs]
    delimiter_rows = {name: list(delimiters) for name, module in model.named_modules() if module in layers}
    config = LoraConfig(
        task_type="CAUSAL_LM",
        r=job.lora_rank,
        lora_alpha=2 * job.lora_rank,
        target_modules="all-linear",
        # RL leaves them frozen: its KL reference is this model with adapters off, which would not undo their training.
        trainable_token_indices=None if delimiters == NO_DELIMITERS or job.stage_names == ["rl"] else delimiter_rows,
    )
    adapted = get_peft_model(model, config)
    # TRL reads the output head's bias, which PEFT's wrapper does not expose.
    adapted.get_output_embeddings().bias = outputs.bias
    return adapted
