import hashlib


def rollout_seed(seed: int, step: int, index: int) -> int:
    """Depends on a rollout's place in its step, so that neither a restart nor the number of processes changes it."""
    return int.from_bytes(hashlib.sha256(f"{seed} {step} {index}".encode()).digest()[:7], "big")
