"""A vLLM plugin. vLLM has no DeBERTa, which is the architecture of the default entailment classifier."""

ARCHITECTURE = "DebertaV2ForSequenceClassification"


def register() -> None:
    """vLLM calls this in each of its processes, whatever it serves, so the model is named and not imported."""
    from vllm import ModelRegistry

    if ARCHITECTURE not in ModelRegistry.get_supported_archs():
        ModelRegistry.register_model(ARCHITECTURE, f"{__name__}.deberta:DebertaClassifier")
