"""Makes the models that vLLM's replies are recorded with. `python vllm_models.py thinking|video DIR`."""

import shutil
import sys
from pathlib import Path

import torch
import transformers
from huggingface_hub import snapshot_download
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer

sys.path.insert(0, str(Path(__file__).parents[2] / "python/tests"))
from tiny_video_model import tiny_model, tiny_processor


def save_thinking_model(folder):
    """SmolLM2 with think tokens for a reasoning parser. It writes </think> where it would have written " cost"."""
    source = snapshot_download("HuggingFaceTB/SmolLM2-135M-Instruct", allow_patterns=["*.json", "*.safetensors"])
    shutil.copytree(source, folder, ignore=shutil.ignore_patterns("vocab.json", "onnx"))
    for name in ("tokenizer.json", "tokenizer_config.json"):
        text = (folder / name).read_text()
        (folder / name).write_text(text.replace("<repo_name>", "<think>").replace("<reponame>", "</think>"))
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    weights = load_file(f"{source}/model.safetensors")
    table = weights["model.embed_tokens.weight"]
    word = tokenizer.encode(" cost").ids[0]
    table[tokenizer.token_to_id("</think>")] = table[word] * 1.1
    save_file(weights, folder / "model.safetensors", {"format": "pt"})


def save_video_model(folder):
    """A random Qwen3-VL that spends as many tokens on a frame as the real one, with heads that fit the CPU kernels."""
    processor = tiny_processor()
    processor.video_processor.size = {"shortest_edge": 4096, "longest_edge": 25_165_824}
    processor.image_processor.size = {"shortest_edge": 65_536, "longest_edge": 1_048_576}
    processor.chat_template = processor.chat_template.replace("part.type + '_pad", "part.type.split('_')[0] + '_pad")
    processor.save_pretrained(folder)
    config = tiny_model(processor).config
    config.text_config.update({"head_dim": 32, "max_position_embeddings": 32_768})
    config.text_config.rope_parameters["mrope_section"] = [8, 4, 4]
    config.vision_config.update({"hidden_size": 64})
    torch.manual_seed(0)
    transformers.AutoModelForImageTextToText.from_config(config).save_pretrained(folder)


if __name__ == "__main__":
    {"thinking": save_thinking_model, "video": save_video_model}[sys.argv[1]](Path(sys.argv[2]))
