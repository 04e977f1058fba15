"""A scripted model on loopback that speaks the four APIs that the supported agents use."""

import http.server
import json
import threading


def chat(call, number):
    """OpenAI chat completions: Pi and OpenCode."""
    delta = {"content": "done"}
    if call:
        function = {"name": call[0], "arguments": json.dumps(call[1])}
        delta = {"tool_calls": [{"index": 0, "id": f"call_{number}", "type": "function", "function": function}]}
    for part, finish in (({"role": "assistant", **delta}, None), ({}, "tool_calls" if call else "stop")):
        yield {"id": "mock", "model": "mock", "choices": [{"index": 0, "delta": part, "finish_reason": finish}]}


def messages(call, number):
    """Anthropic messages: Claude Code."""
    usage = {"input_tokens": 1, "output_tokens": 1}
    yield {"type": "message_start", "message": {"id": f"msg_{number}", "type": "message", "role": "assistant",
                                                "model": "mock", "content": [], "usage": usage}}
    block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "done"}
    if call:
        block = {"type": "tool_use", "id": f"call_{number}", "name": call[0], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call[1])}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    yield {"type": "message_delta", "delta": {"stop_reason": "tool_use" if call else "end_turn"}, "usage": usage}
    yield {"type": "message_stop"}


def responses(call, number):
    """OpenAI responses: Codex. Text in place of arguments makes a free-form call."""
    item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "done"}]}
    if call and isinstance(call[1], str):
        item = {"type": "custom_tool_call", "call_id": f"call_{number}", "name": call[0], "input": call[1]}
    elif call:
        item = {"type": "function_call", "call_id": f"call_{number}", "name": call[0],
                "arguments": json.dumps(call[1])}
    yield {"type": "response.created", "response": {"id": f"r{number}"}}
    yield {"type": "response.output_item.done", "item": item}
    yield {"type": "response.completed", "response": {"id": f"r{number}"}}


def generate(call, number):
    """Gemini."""
    part = {"functionCall": {"id": f"call_{number}", "name": call[0], "args": call[1]}} if call else {"text": "done"}
    yield {"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}


APIS = {"/chat/completions": chat, "/messages": messages, "/responses": responses, ":streamGenerateContent": generate}


def results_in(node):
    """The tool results in a request, in order, whichever API it is in."""
    if isinstance(node, list):
        return [result for item in node for result in results_in(item)]
    if not isinstance(node, dict):
        return []
    if "functionResponse" in node:
        return [json.dumps(node["functionResponse"]["response"])]
    if node.get("role") == "tool" or node.get("type") == "tool_result":
        return [str(node["content"])]
    if str(node.get("type")).endswith("call_output"):
        return [str(node["output"])]
    return results_in([value for key, value in node.items() if key != "tools"])


class Model(http.server.ThreadingHTTPServer):
    """Makes each (tool, arguments) call in turn. `told` is what came back, `requests` all that it was sent."""

    def __init__(self, calls):
        super().__init__(("127.0.0.1", 0), Handler)
        self.calls, self.told, self.requests = calls, [], []
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        api = next((api for end, api in APIS.items() if self.path.split("?")[0].endswith(end)), None)
        if not api:
            return self.send_error(404)
        model, call = self.server, None
        # Agents also ask for titles and summaries, but without tools.
        if request.get("tools"):
            model.requests.append(request)
            model.told = results_in(request)
            call = model.calls[len(model.told)] if len(model.told) < len(model.calls) else None
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        for event in api(call, len(model.told)):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

    def log_message(self, *_):
        pass
