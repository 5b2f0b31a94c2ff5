"""The tests that `any_client.py` runs. Each sets up a client in another way, and hides its errors."""

import asyncio
import json
import os
import subprocess
import urllib.request
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import aiohttp
import boto3
import httpx
import openai
import pytest
import requests

URL = "https://api.example.test/v1/chat/completions"
MESSAGES: Any = [{"role": "user", "content": os.environ["PROMPT"]}]
BODY = {"model": "m", "messages": MESSAGES}
NODE = """
const [url, body, authorization] = process.argv.slice(1);
console.log(await (await fetch(url, { method: "POST", body, headers: { authorization } })).text());
"""


def bearer() -> dict[str, str]:
    return {"authorization": f"Bearer {os.environ['OPENAI_API_KEY']}"}


def bedrock() -> Any:
    return boto3.client(
        "bedrock-runtime", "us-east-1", endpoint_url="https://bedrock.example.test"
    )


def converse(client: Any) -> object:
    messages = [{"role": "user", "content": [{"text": os.environ["PROMPT"]}]}]
    return client.converse(modelId="vendor.model:0", messages=messages)["output"]


async def with_aiohttp(url: str) -> object:
    # Only the plugin can redirect a session that ignores the environment.
    async with (
        aiohttp.ClientSession(trust_env="NO_PLUGIN" in os.environ) as session,
        session.post(url, json=BODY, headers=bearer()) as response,
    ):
        return await response.json()


def with_a_token() -> object:
    login = {"client_secret": os.environ["OPENAI_API_KEY"]}
    token = requests.post("https://login.example.test/token", login).json()[
        "access_token"
    ]
    upload = {"file": ("a.txt", os.environ["PROMPT"]), "session": (None, token)}
    headers = {"authorization": f"Bearer {token}"}
    return requests.post(
        "https://files.example.test/upload", files=upload, headers=headers
    ).text


def with_curl() -> object:
    header = f"authorization: {bearer()['authorization']}"
    return subprocess.check_output(
        ["curl", "-sS", URL, "-H", header, "-d", json.dumps(BODY)]
    )


def with_node() -> object:
    words = [URL, json.dumps(BODY), bearer()["authorization"]]
    return subprocess.check_output(["node", "--input-type=module", "-e", NODE, *words])


early_sdk = openai.OpenAI(base_url="https://own.example.test/v1")
early_async = openai.AsyncOpenAI(base_url="https://own.example.test/v1")
early_httpx, early_session, early_bedrock = (
    httpx.Client(),
    requests.Session(),
    bedrock(),
)
early_opener = urllib.request.build_opener()

CLIENTS: dict[str, Callable[[], object]] = {
    "sdk": lambda: openai.OpenAI(
        base_url="https://own.example.test/v1"
    ).chat.completions.create(model="m", messages=MESSAGES),
    "early_sdk": lambda: early_sdk.chat.completions.create(
        model="m", messages=MESSAGES
    ),
    "early_async": lambda: asyncio.run(
        early_async.chat.completions.create(model="m", messages=MESSAGES)
    ),
    "early_httpx": lambda: early_httpx.post(URL, json=BODY, headers=bearer()).text,
    "early_requests": lambda: early_session.post(URL, json=BODY, headers=bearer()).text,
    "early_urllib": lambda: early_opener.open(
        urllib.request.Request(URL, json.dumps(BODY).encode(), bearer())
    ).read(),
    "early_boto3": lambda: converse(early_bedrock),
    "boto3": lambda: converse(bedrock()),
    "aiohttp": lambda: asyncio.run(with_aiohttp(URL)),
    "aiohttp_plain": lambda: asyncio.run(with_aiohttp(URL.replace("https", "http"))),
    "token": with_a_token,
    "curl": with_curl,
    "node": with_node,
}
pytestmark = [pytest.mark.wirefold, pytest.mark.parametrize("name", CLIENTS)]


def test_client(name: str) -> None:
    with suppress(Exception):
        if "Hi" in str(CLIENTS[name]()):
            Path("answered", name).touch()
