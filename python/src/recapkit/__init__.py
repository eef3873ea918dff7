"""recapkit's scene-graph reward, for RL trainers. The adapters are in `recapkit.rewards`."""

from recapkit._client import RewardClient
from recapkit._errors import RecapkitError
from recapkit._rows import pack

__all__ = ["RecapkitError", "RewardClient", "pack"]
