"""Holds two turns with each of the four official clients, and prints the answers as JSON.

The first turn is streamed and the second is not. `wirefold serve` sets the URLs and the keys.
"""

import json
from typing import Any

import anthropic
import openai
from google import genai

MODEL = "any-model"
QUESTIONS = ["What is the capital of France?", "What is the capital of Italy?"]


def user(content: Any) -> Any:
    return {"role": "user", "content": content}


def messages() -> list[str]:
    api, history = anthropic.Anthropic().messages, [user(QUESTIONS[0])]
    with api.stream(model=MODEL, max_tokens=40, messages=history) as stream:
        first, text = stream.get_final_message(), stream.get_final_text()
    history += [{"role": "assistant", "content": first.content}, user(QUESTIONS[1])]
    second: Any = api.create(model=MODEL, max_tokens=40, messages=history)
    return [text, second.content[0].text]


def chat() -> list[str]:
    api, history = openai.OpenAI().chat.completions, [user(QUESTIONS[0])]
    chunks = api.create(model=MODEL, messages=history, stream=True)
    text = "".join(it.delta.content or "" for chunk in chunks for it in chunk.choices)
    history += [{"role": "assistant", "content": text}, user(QUESTIONS[1])]
    second = api.create(model=MODEL, messages=history)
    return [text, second.choices[0].message.content or ""]


def responses() -> list[str]:
    api, history = openai.OpenAI().responses, [user(QUESTIONS[0])]
    with api.stream(model=MODEL, input=history) as stream:
        # The model may reach its token limit, and the answer is then `incomplete`.
        last: Any = list(stream)[-1]
    first = last.response
    history += [*first.output, user(QUESTIONS[1])]
    return [first.output_text, api.create(model=MODEL, input=history).output_text]


def gemini() -> list[str]:
    with genai.Client() as client:
        session = client.chats.create(model=MODEL)
        text = "".join(
            it.text or "" for it in session.send_message_stream(QUESTIONS[0])
        )
        return [text, session.send_message(QUESTIONS[1]).text or ""]


def call() -> list[Any]:
    """The route for `forced` leaves the model no choice but to call the tool."""
    api, history = (
        anthropic.Anthropic().messages,
        [user("What is the weather in Paris?")],
    )
    schema = {"type": "object", "properties": {"city": {"type": "string"}}}
    asked: Any = {
        "max_tokens": 60,
        "tools": [{"name": "weather", "input_schema": schema}],
    }
    with api.stream(model="forced", messages=history, **asked) as stream:
        first: Any = stream.get_final_message()
    use = first.content[-1]
    result = {"type": "tool_result", "tool_use_id": use.id, "content": "It is sunny."}
    history += [{"role": "assistant", "content": first.content}, user([result])]
    second = api.create(model=MODEL, messages=history, **asked)
    return [first.stop_reason, use.name, use.input, bool(second.content)]


print(
    json.dumps({it.__name__: it() for it in (messages, chat, responses, gemini, call)})
)
