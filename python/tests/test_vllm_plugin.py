import random
import sys
from types import SimpleNamespace

import pytest
import torch
from transformers import DebertaV2Config, DebertaV2Model

from recapkit import _vllm
from recapkit._vllm.packed import encode_packed

OURS = "recapkit._vllm.deberta:DebertaClassifier"


@pytest.mark.parametrize(("before", "after"), [({}, OURS), ({_vllm.ARCHITECTURE: "vLLM's own"}, "vLLM's own")])
def test_it_registers_deberta_only_where_vllm_lacks_it(monkeypatch, before, after):
    models = dict(before)
    registry = SimpleNamespace(get_supported_archs=models.keys, register_model=models.__setitem__)
    engine_args = SimpleNamespace(create_engine_config=None)
    vllm = SimpleNamespace(ModelRegistry=registry, EngineArgs=engine_args, __version__="0.13.0")
    monkeypatch.setitem(sys.modules, "vllm", vllm)
    monkeypatch.setattr(_vllm, "_is_registered", False)
    _vllm.register()
    assert models == {_vllm.ARCHITECTURE: after}


@pytest.mark.parametrize("seed", range(3))
@torch.no_grad()
def test_a_packed_sequence_gets_the_states_that_it_would_get_alone(seed):
    torch.manual_seed(seed)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2, "num_hidden_layers": 2}
    relative = {"relative_attention": True, "pos_att_type": ["c2p", "p2c"], "position_biased_input": False}
    encoder = DebertaV2Model(DebertaV2Config(vocab_size=50, initializer_range=0.5, **sizes, **relative)).eval()
    lengths = random.Random(seed).choices(range(1, 30), k=1 + 6 * seed)
    sequences = [torch.randint(1, 50, (length,)) for length in lengths]
    positions = torch.cat([torch.arange(length) for length in lengths])
    alone = torch.cat([encoder(sequence[None]).last_hidden_state[0] for sequence in sequences])
    torch.testing.assert_close(encode_packed(encoder, torch.cat(sequences), positions), alone, atol=1e-4, rtol=0)
