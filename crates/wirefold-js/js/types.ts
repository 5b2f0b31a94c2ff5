// A result has the keys that `wirefold collapse` prints. A key with no value is left out.

/** Part of a body. */
export type Chunk = string | ArrayBufferView | ArrayBuffer;

export type Dialect =
  | "openai-chat"
  | "openai-responses"
  | "anthropic"
  | "gemini"
  | "gemini-interactions"
  | "ollama"
  | "cohere"
  | "bedrock-converse"
  | "bedrock-invoke";

/** How a stream is read. */
export interface Options {
  /** Detected if it is left out. */
  dialect?: Dialect;
  /** Keep ids, usage, tool names and the outcome but no content, so that memory stays flat. */
  metadataOnly?: boolean;
  /** Parse the reasoning and call markup that open models leak into their text. */
  markup?: boolean;
  /** With `markup`, whether the prompt ends in an opening reasoning tag. */
  openReasoning?: boolean;
  /** The request's tools, which give types to the arguments in such markup. */
  tools?: readonly object[];
  /** Parse gpt-oss control tokens. On by default. */
  harmony?: boolean;
  /** The most bytes in one event. 6 MiB by default, or 4 if the stream is rewritten. */
  maxFrame?: number;
  /** The most bytes in the result. 8 MiB by default, or 4 if the stream is rewritten. */
  maxResult?: number;
  /** The HTTP status. From 400 on, any body is an error. */
  status?: number;
}

/** What comes before a body. */
export type Head = Pick<Response, "status" | "headers">;

/** A result, with shortcuts to what is most often wanted. */
export interface Collapsed extends Result {
  /** Whether it is complete, with nothing dropped, broken or left unparsed. */
  whole: boolean;
  /** The text of choice 0. */
  text: string;
  /** The calls of choice 0, in order. */
  toolCalls: ToolCall[];
}

/** All that a response carried. */
export interface Result {
  dialect?: Dialect;
  outcome: "complete" | "truncated" | "error" | "unrecognised";
  id?: string;
  model?: string;
  choices: Choice[];
  usage?: Usage;
  error?: ProviderError;
  extra?: Record<string, unknown>;
  integrity: Integrity;
}

export type Stop = "end" | "length" | "tool_calls" | "filtered" | "other";

export interface Choice {
  index: number;
  blocks: Block[];
  /** The provider's own word. */
  finish_reason?: string;
  /** What that word means. */
  stop?: Stop;
  logprobs?: unknown[];
  extra?: Record<string, unknown>;
}

interface AnyBlock {
  id?: string;
  /** Must be sent back with the block. */
  signature?: string;
  extra?: Record<string, unknown>;
}

/** A call that the client must run. */
export interface ToolCall extends AnyBlock {
  type: "tool_call";
  name: string;
  /** JSON text, or cut or "" in a broken call. Only `metadataOnly` leaves it out. */
  arguments?: string;
}

export type Block = AnyBlock &
  (
    | { type: "text"; text: string; citations?: unknown[] }
    | { type: "reasoning" | "refusal"; text: string }
    | { type: "redacted_reasoning"; data: string }
    | ToolCall
    | { type: "web_search"; query?: string; raw: unknown }
    | { type: "audio"; mime_type?: string; data?: string; transcript?: string }
    | { type: "media"; mime_type?: string; data?: string }
    | { type: "other"; kind: string; raw: unknown }
  );

/** Token counts. The totals mean the same for every provider. */
export interface Usage {
  input_tokens?: number;
  output_tokens?: number;
  cache_read_tokens?: number;
  cache_write_tokens?: number;
  reasoning_tokens?: number;
  total_input_tokens?: number;
  total_output_tokens?: number;
  total_tokens?: number;
  raw: Record<string, unknown>;
}

export interface ProviderError {
  message: string;
  kind?: string;
  class:
    | "rate_limit"
    | "overloaded"
    | "timeout"
    | "server"
    | "quota"
    | "context_length"
    | "too_large"
    | "filtered"
    | "auth"
    | "not_found"
    | "invalid_request"
    | "other";
  retryable: boolean;
  status?: number;
  retry_after_ms?: number;
  raw: unknown;
}

/** Where and why a stream stopped short. */
export interface Truncation {
  kind:
    | "no_ending"
    | "cut"
    | "corrupt"
    | "limit"
    | "restarted"
    | "no_start"
    | "out_of_order"
    | "unrecognised";
  reason: string;
  offset: number;
}

/** What was lost between the provider and the result. */
export interface Integrity {
  dropped_chunks: number;
  first_dropped_sample?: { reason: string; offset: number; sample: string };
  broken_calls?: number;
  unknown_events?: number;
  truncation?: Truncation;
  end_marker_missing?: boolean;
  harmony_unparsed: boolean;
  harmony_note?: string;
  markup?: string;
  markup_unparsed?: boolean;
  markup_note?: string;
}

/** The part of a block that a delta changes. */
export type Field =
  | "text"
  | "reasoning"
  | "refusal"
  | "arguments"
  | "data"
  | "transcript"
  | "query"
  | "raw"
  | "name"
  | "id"
  | "citations"
  | "kind";

/** One change to a response, the same in every dialect. Each choice numbers its blocks from 0. */
export type Delta =
  | {
      type: "start";
      choice: number;
      block: number;
      kind: Block["type"];
      id?: string;
      name?: string;
    }
  | { type: "append" | "replace"; choice: number; block: number; field: Field; text: string }
  | {
      type: "attach";
      choice?: number;
      block?: number;
      signature?: string;
      citation?: unknown;
      logprobs?: unknown;
      key?: string;
      value?: unknown;
    }
  | { type: "end"; choice: number; block: number }
  | { type: "finish"; choice: number; reason: string; stop: Stop }
  | { type: "usage"; usage: Usage }
  | { type: "metadata"; id?: string; model?: string; choice?: number }
  | { type: "error"; error: ProviderError }
  | { type: "dropped"; reason: string; offset: number; sample: string }
  | { type: "truncated"; truncation: Truncation }
  | { type: "end_marker_missing" }
  | { type: "unknown"; name: string; json: unknown };

/** What became of a body: it was read to its end, it gave an error, or its reader left. */
export type End = "ended" | "failed" | "dropped";

/** What a tap saw of one response. Times are in milliseconds. */
export interface Observation {
  result: Collapsed;
  /** Whether the message is whole is for `result` to say. */
  end: End;
  /** There is none if the request failed before its headers. */
  status?: number;
  url: string;
  /** What the request or its body failed with. */
  exception?: unknown;
  timeToFirstToken?: number;
  totalTime: number;
  /** How many bytes passed. */
  length: number;
}
