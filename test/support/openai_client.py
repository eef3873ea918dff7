"""Calls each route with OpenAI's own client, and prints what it read."""

import json
import sys

from openai import BadRequestError, OpenAI

client = OpenAI(base_url=sys.argv[1], api_key=sys.argv[2])
request = {"model": "any", "messages": [{"role": "user", "content": "Hi"}], "seed": 1, "n": 2}


def read(completion) -> list:
    message = completion.choices[0].message
    return [message.content, message.reasoning_content, completion.usage.kv_cache["peak_tokens"]]


seen = {
    "models": [model.id for model in client.models.list()],
    "whole": read(client.chat.completions.create(**request, extra_body={"top_k": 20})),
    "text": client.completions.create(model="any", prompt="?", max_tokens=2).choices[0].text,
}
with client.chat.completions.stream(**request, stream_options={"include_usage": True}) as stream:
    seen["streamed"] = read(stream.get_final_completion())
try:
    client.completions.create(model="any", prompt="a" * 5000)
except BadRequestError as error:
    seen["refusal"] = error.code
print(json.dumps(seen))
