---
http_interactions:
- request:
    method: post
    uri: https://api.openai.com/v1/chat/completions
    body:
      encoding: UTF-8
      string: '{"q":"plain é"}'
    headers:
      Content-Type:
      - application/json
      Accept-Encoding:
      - gzip
      Authorization:
      - Bearer sk-live-0123456789
      Accept:
      - "*/*"
      User-Agent:
      - Ruby
      Host:
      - 127.0.0.1:18731
  response:
    status:
      code: 200
      message: OK
    headers:
      Content-Type:
      - text/event-stream
      Content-Length:
      - '156'
    body:
      encoding: ASCII-8BIT
      string: !binary |-
        ZGF0YTogeyJtb2RlbCI6Im0xIiwiY2hvaWNlcyI6W3siaW5kZXgiOjAsImRlbHRhIjp7ImNvbnRlbnQiOiJIw6lsbG8ifX1dfQoKZGF0YTogeyJjaG9pY2VzIjpbeyJpbmRleCI6MCwiZGVsdGEiOnt9LCJmaW5pc2hfcmVhc29uIjoic3RvcCJ9XX0KCmRhdGE6IFtET05FXQoK
    http_version:
  recorded_at: Fri, 25 Dec 2026 10:43:39 GMT
- request:
    method: post
    uri: https://api.openai.com/v1/chat/completions
    body:
      encoding: UTF-8
      string: '{"q":"gzip"}'
    headers:
      Content-Type:
      - application/json
      Accept-Encoding:
      - gzip
      Authorization:
      - Bearer sk-live-0123456789
      Accept:
      - "*/*"
      User-Agent:
      - Ruby
      Host:
      - 127.0.0.1:18731
  response:
    status:
      code: 200
      message: OK
    headers:
      Content-Type:
      - text/event-stream
      Content-Encoding:
      - gzip
      Content-Length:
      - '132'
    body:
      encoding: ASCII-8BIT
      string: !binary |-
        H4sIAAAAAAACA0tJLEm0UqhWys1PSc1RslLKNVTSUUrOyM9MTi1WsoquVsrMS0mtULIy0FECKihJVLKqVkrOzytJzSsBqvY4vDInJ1+ptja2losrBWoUft21OkppmXmZxRnxRamJxfl5QFOKS/ILlJCMiHbx93ON5eICAJe3ZCCcAAAA
    http_version:
  recorded_at: Fri, 25 Dec 2026 10:43:39 GMT
recorded_with: VCR 5.0.0
