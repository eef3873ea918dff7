import pytest
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers
from transformers import PreTrainedTokenizerFast, Qwen3Config

from recapkit._errors import RecapkitError
from recapkit._vllm.child import Session
from recapkit._vllm.description import describe_model

TEXT = " a naïve  b\n\t你好 🙂<|end|>"


def byte_level():
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(initial_alphabet=pre_tokenizers.ByteLevel.alphabet(), show_progress=False)
    tokenizer.train_from_iterator(["a naïve b"], trainer)
    return tokenizer


def sentence_piece():
    pieces = [*(f"<0x{byte:02X}>" for byte in range(256)), "▁", "a", "▁a", "ï"]
    model = models.BPE({piece: at for at, piece in enumerate(pieces)}, [("▁", "a")], byte_fallback=True)
    tokenizer = Tokenizer(model)
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace(prepend_scheme="first", split=False)
    return tokenizer


@pytest.mark.parametrize("make", [byte_level, sentence_piece])
def test_the_pieces_of_a_texts_tokens_spell_it(make, tmp_path):
    PreTrainedTokenizerFast(tokenizer_object=make(), eos_token="<|end|>").save_pretrained(tmp_path)
    Qwen3Config(vocab_size=320, eos_token_id=[7, 8]).save_pretrained(tmp_path)
    tokenizer, description = describe_model(str(tmp_path))
    pieces = description["pieces"]
    assert "".join(pieces[token] for token in tokenizer.encode(TEXT)).encode("latin-1").decode() == TEXT
    assert (len(pieces), pieces[-1]) == (320, "")
    assert description["end_tokens"] == [7, 8, tokenizer.eos_token_id]
    assert description["control_tokens"] == {"<|end|>": tokenizer.eos_token_id}

    # A control token that a user typed stays text, and gains no space.
    session = Session()
    session.tokenizer = tokenizer
    typed = session.tokenize("<|end|>", parse_controls=False, continues=True)
    assert [pieces[token] for token in typed] == list("<|end|>")


def test_a_folder_without_a_tokenizer_is_refused(tmp_path):
    Qwen3Config().save_pretrained(tmp_path)
    with pytest.raises(RecapkitError, match="has no tokenizer"):
        describe_model(str(tmp_path))
