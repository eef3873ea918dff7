"""`save_text_model.py FOLDER CONFIG_JSON` writes a random Qwen3 with a tokenizer of bytes."""

import json
import sys

from tiny_memento import byte_tokenizer, tiny_model

folder, config = sys.argv[1], json.loads(sys.argv[2])
byte_tokenizer().save_pretrained(folder)
tiny_model(**{"vocabulary": 259, **config}).save_pretrained(folder)
