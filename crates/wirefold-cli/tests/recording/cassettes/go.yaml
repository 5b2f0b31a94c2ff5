---
version: 1
interactions:
- request:
    body: '{"q":"plain é"}'
    form: {}
    headers:
      Accept-Encoding:
      - gzip
      Authorization:
      - Bearer sk-live-0123456789
      Content-Type:
      - application/json
    url: https://api.openai.com/v1/chat/completions
    method: POST
  response:
    body: |+
      data: {"model":"m1","choices":[{"index":0,"delta":{"content":"Héllo"}}]}

      data: {"choices":[{"index":0,"delta":{},"finish_reason":"stop"}]}

      data: [DONE]

    headers:
      Content-Length:
      - "156"
      Content-Type:
      - text/event-stream
    status: 200 OK
    code: 200
    duration: ""
- request:
    body: '{"q":"gzip"}'
    form: {}
    headers:
      Accept-Encoding:
      - gzip
      Authorization:
      - Bearer sk-live-0123456789
      Content-Type:
      - application/json
    url: https://api.openai.com/v1/chat/completions
    method: POST
  response:
    body: !!binary |
      H4sIAAAAAAACA0tJLEm0UqhWys1PSc1RslLKNVTSUUrOyM9MTi1WsoquVsrMS0mtULIy0F
      ECKihJVLKqVkrOzytJzSsBqvY4vDInJ1+ptja2losrBWoUft21OkppmXmZxRnxRamJxfl5
      QFOKS/ILlJCMiHbx93ON5eICAJe3ZCCcAAAA
    headers:
      Content-Encoding:
      - gzip
      Content-Length:
      - "132"
      Content-Type:
      - text/event-stream
    status: 200 OK
    code: 200
    duration: ""
