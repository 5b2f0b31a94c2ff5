"""Asks the gateway at the given URL with the official Anthropic SDK, and prints what it saw."""

import json
import sys
import time

import anthropic

from clients import MODEL

client = anthropic.Anthropic(base_url=sys.argv[1], api_key="not-a-key", max_retries=0)
start = time.monotonic()
with client.messages.stream(
    model=MODEL,
    max_tokens=40,
    messages=[{"role": "user", "content": "What is the capital of France?"}],
) as stream:
    times = [time.monotonic() - start for _ in stream.text_stream]
    message = stream.get_final_message()
text = "".join(block.text for block in message.content if block.type == "text")
print(json.dumps({"text": text, "times": times, "tokens": message.usage.output_tokens}))
