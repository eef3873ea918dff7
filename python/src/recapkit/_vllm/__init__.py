"""The vLLM plugin: eviction for memento models, and DeBERTa, which is the default entailment classifier."""

from recapkit._vllm.versions import is_tested, refuse_eviction

ARCHITECTURE = "DebertaV2ForSequenceClassification"

_is_registered = False


def register() -> None:
    """vLLM calls this in each of its processes, whatever it serves."""
    global _is_registered
    if _is_registered:
        return
    _is_registered = True
    import vllm

    # The model is named and not imported, since most servers do not need it.
    if ARCHITECTURE not in vllm.ModelRegistry.get_supported_archs():
        vllm.ModelRegistry.register_model(ARCHITECTURE, f"{__name__}.deberta:DebertaClassifier")
    if is_tested(vllm.__version__):
        from recapkit._vllm.seams import install

        install()
    else:
        refuse_eviction(vllm.EngineArgs, vllm.__version__)
