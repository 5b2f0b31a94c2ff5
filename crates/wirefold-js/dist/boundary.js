// What crosses to and from the module as JSON.
/** Makes something in the module, whose only failure is a wrong option. */
export function construct(options, make) {
    if (options === undefined)
        return make();
    if (typeof options !== "object" || options === null || Array.isArray(options)) {
        throw new TypeError("the options must be an object");
    }
    try {
        return make(JSON.stringify(options));
    }
    catch (error) {
        throw new TypeError(`wrong option: ${error.message}`);
    }
}
export function withShortcuts(result) {
    let text = "";
    const toolCalls = [];
    for (const block of result.choices.find((choice) => choice.index === 0)?.blocks ?? []) {
        if (block.type === "text")
            text += block.text;
        else if (block.type === "tool_call")
            toolCalls.push(block);
    }
    const collapsed = result;
    collapsed.text = text;
    collapsed.toolCalls = toolCalls;
    return collapsed;
}
export function finished() {
    throw new TypeError("the body has ended already");
}
