"""A random Qwen-VL of a few hundred thousand weights, with the real processors. `python tiny_video_model.py DIR`."""

import io
import sys

import numpy as np
import torch
import transformers
from PIL import Image
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

MARKERS = ["<|pad|>", "<|im_start|>", "<|im_end|>"]
MEDIA = {name: f"<|{name}|>" for name in ("vision_start", "vision_end", "image_pad", "video_pad")}
# Special, so that decoding with the usual settings would lose them.
THINKING = ["<think>", "</think>"]

# As Qwen3's does, it drops whatever an assistant wrote before the end of its thinking.
TEMPLATE = """{% for turn in messages %}
{{- '<|im_start|>' + turn.role + '\\n' }}
{%- for part in turn.content %}
{{- '<|vision_start|><|' + part.type + '_pad|><|vision_end|>' if part.type != 'text'
    else part.text.split('</think>')[-1] if turn.role == 'assistant' else part.text }}
{%- endfor %}
{{- '<|im_end|>\\n' }}
{%- endfor %}
{{- '<|im_start|>assistant\\n' + OPENING if add_generation_prompt }}
"""

WORDS = (
    "<caption>\nMara slaps Theo. Theo fires Mara.\n</caption>\nIt follows.\n<answer>\nB\n</answer> "
    "system user assistant"
)


def tiny_tokenizer(texts=(WORDS,)):
    """Bytes, merged until each word of `texts` is one token."""
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    special = [*MARKERS, *MEDIA.values(), *THINKING]
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    tokenizer.train_from_iterator(
        texts, trainers.BpeTrainer(special_tokens=special, initial_alphabet=alphabet, show_progress=False)
    )
    return transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, eos_token="<|im_end|>", pad_token="<|pad|>")


def tiny_processor(family="qwen3", *, texts=(WORDS,), opening=""):
    """It shrinks a clip to a few tokens for each pair of frames."""
    parts = {"tokenizer": tiny_tokenizer(texts), "chat_template": TEMPLATE.replace("OPENING", repr(opening))}
    if family == "qwen3":
        video = transformers.Qwen3VLVideoProcessor(
            size={"shortest_edge": 32 * 32, "longest_edge": 4 * 64 * 96}, cap_pixels_per_frame=False
        )
        image = transformers.Qwen2VLImageProcessor(patch_size=16)
        return transformers.Qwen3VLProcessor(image_processor=image, video_processor=video, **parts)
    video = transformers.Qwen2VLVideoProcessor(size={"shortest_edge": 28 * 28, "longest_edge": 56 * 84})
    image = transformers.Qwen2VLImageProcessor()
    return transformers.Qwen2_5_VLProcessor(image_processor=image, video_processor=video, **parts)


def tiny_model(processor, seed=0, head_size=16):
    tokenizer = processor.tokenizer
    ends = {"eos_token_id": tokenizer.eos_token_id, "pad_token_id": tokenizer.pad_token_id, "bos_token_id": None}
    width, sections = 4 * head_size, [head_size // 4, head_size // 8, head_size // 8]
    text = {
        **{"vocab_size": len(tokenizer), "hidden_size": width, "intermediate_size": 128, "num_hidden_layers": 2},
        **{"num_attention_heads": 4, "num_key_value_heads": 2, "head_dim": head_size, **ends},
        "rope_parameters": {"rope_type": "default", "rope_theta": 10000.0, "mrope_section": sections},
    }
    vision = {"depth": 1, "hidden_size": 32, "intermediate_size": 32, "num_heads": 2, "out_hidden_size": width}
    ids = {f"{name.removesuffix('_pad')}_token_id": tokenizer.convert_tokens_to_ids(MEDIA[name]) for name in MEDIA}
    if isinstance(processor, transformers.Qwen3VLProcessor):
        # As in Qwen's own files. Transformers always interleaves, and vLLM only if it is told to.
        text["rope_parameters"]["mrope_interleaved"] = True
        vision.update(deepstack_visual_indexes=[0], num_position_embeddings=64)
        config = transformers.Qwen3VLConfig(text_config=text, vision_config=vision, **ids)
    else:
        vision.update(fullatt_block_indexes=[0])
        config = transformers.Qwen2_5_VLConfig(text_config=text, vision_config=vision, **ids)
    torch.manual_seed(seed)
    model = transformers.AutoModelForImageTextToText.from_config(config)
    # As in Qwen's own files. A rollout that obeyed them would not be drawn from the policy.
    model.generation_config.update(do_sample=True, top_k=1, temperature=0.7, repetition_penalty=1.05)
    return model


def save_tiny_model(folder, family="qwen3", head_size=16, **settings):
    processor = tiny_processor(family, **settings)
    processor.save_pretrained(folder)
    tiny_model(processor, head_size=head_size).save_pretrained(folder)


def noise_clip(folder, seed, numbers=(0, 20, 40, 59), size=(112, 84)):
    """Stores frames as the command does, and gives the `clip` of a row."""
    pixels = np.random.default_rng(seed).integers(0, 256, (len(numbers), 3, 4, 3), dtype=np.uint8)
    jpegs = io.BytesIO()
    for frame in pixels:
        Image.fromarray(frame).resize(size).save(jpegs, "JPEG")
    (folder / f"{seed}.mjpeg").write_bytes(jpegs.getvalue())
    timing = {"numbers": list(numbers), "total": numbers[-1] + 1, "rate": 10.0}
    return {"file": f"{seed}.mjpeg", **timing, "width": size[0], "height": size[1]}


if __name__ == "__main__":
    save_tiny_model(*sys.argv[1:])
