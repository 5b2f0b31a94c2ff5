// What the functions that take a `Response` share.
/** Goes by shape, since polyfills and frameworks have classes of their own. */
export function isResponse(value) {
    return typeof value === "object" && value !== null && "bodyUsed" in value && "status" in value;
}
/** The headers that describe the body as it is read, after `fetch` has decompressed it. */
export function headerLines({ headers }) {
    const stale = headers.has("content-encoding") ? ["content-encoding", "content-length"] : [];
    let lines = "";
    headers.forEach((value, name) => {
        if (!stale.includes(name))
            lines += `${name}:${value}\n`;
    });
    return lines;
}
/** Calls a user's callback, whose failure must not break the traffic. */
export function notify(callback, value) {
    const call = async () => callback(value);
    call().catch((error) => console.error("wirefold: a callback failed:", error));
}
