"""The test that `vcr_import.py` runs: under VCR.py if it is given a cassette, and else as it is."""

import json
import os
import sys
from typing import Any

import openai
import vcr


def test_weather() -> None:
    client = openai.OpenAI()
    stream = client.chat.completions.create(
        model="m",
        messages=[{"role": "user", "content": "Været i Tromsø?"}],
        stream=True,
    )
    text = "".join(chunk.choices[0].delta.content or "" for chunk in stream)
    vector = client.embeddings.create(model="e", input=text).data[0].embedding
    print(json.dumps([text, vector]))


def as_if_live(request: Any) -> Any:
    """Gives the cassette the provider's address in place of the local server's."""
    local = os.environ["OPENAI_BASE_URL"]
    request.uri = request.uri.replace(local, "https://api.openai.com/v1")
    return request


if len(sys.argv) > 1:
    with vcr.use_cassette(sys.argv[1], before_record_request=as_if_live):
        test_weather()
else:
    test_weather()
