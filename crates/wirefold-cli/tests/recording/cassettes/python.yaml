interactions:
- request:
    body: "{\"q\":\"plain \xE9\"}"
    headers:
      Authorization:
      - Bearer sk-live-0123456789
      Connection:
      - close
      Content-Length:
      - '16'
      Content-Type:
      - application/json
      User-Agent:
      - Python-urllib/3.11
    method: POST
    uri: https://api.openai.com/v1/chat/completions
  response:
    body:
      string: "data: {\"model\":\"m1\",\"choices\":[{\"index\":0,\"delta\":{\"content\":\"H\xE9llo\"}}]}\n\ndata:
        {\"choices\":[{\"index\":0,\"delta\":{},\"finish_reason\":\"stop\"}]}\n\ndata:
        [DONE]\n\n"
    headers:
      content-length:
      - '156'
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
- request:
    body: '{"q":"gzip"}'
    headers:
      Authorization:
      - Bearer sk-live-0123456789
      Connection:
      - close
      Content-Length:
      - '12'
      Content-Type:
      - application/json
      User-Agent:
      - Python-urllib/3.11
    method: POST
    uri: https://api.openai.com/v1/chat/completions
  response:
    body:
      string: !!binary |
        H4sIAAAAAAACA0tJLEm0UqhWys1PSc1RslLKNVTSUUrOyM9MTi1WsoquVsrMS0mtULIy0FECKihJ
        VLKqVkrOzytJzSsBqvY4vDInJ1+ptja2losrBWoUft21OkppmXmZxRnxRamJxfl5QFOKS/ILlJCM
        iHbx93ON5eICAJe3ZCCcAAAA
    headers:
      content-encoding:
      - gzip
      content-length:
      - '132'
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
version: 1
