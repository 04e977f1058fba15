// Installed by `permwrap setup opencode`, which overwrites changes to this file.
// Puts each tool call and its result to `permwrap hook opencode`, and keeps permwrap-bash as the shell.
import { spawn } from "node:child_process";
import { resolve } from "node:path";

const PERMWRAP = "@PERMWRAP@";
const SHELL = resolve(PERMWRAP, "../permwrap-bash");

type Arguments = Record<string, unknown>;

interface Answer {
  decision?: "deny";
  reason?: string;
  hookSpecificOutput?: { tool_input?: Arguments; tool_response?: object };
}

interface Settings {
  shell?: string;
  permission?: string | Record<string, unknown>;
}

interface Part {
  id: string;
  text?: string;
  synthetic?: boolean;
  state?: { error?: string };
}

/** The part of OpenCode's plugin interface that is used here. */
interface Hooks {
  config: (config: Settings) => void;
  "shell.env": (call: { callID?: string }, output: { env: Record<string, string> }) => void;
  "tool.execute.before": (call: { tool: string }, output: { args: Arguments }) => Promise<void>;
  "tool.execute.after": (call: { tool: string }, result: { output?: string; content?: unknown }) => Promise<void>;
  "chat.message": (call: unknown, output: { parts: Part[] }) => Promise<void>;
  "experimental.chat.messages.transform": (call: unknown, output: { messages: { parts: Part[] }[] }) => Promise<void>;
}

function ask(request: object, cwd: string): Promise<Answer> {
  return new Promise((done, fail) => {
    const hook = spawn(PERMWRAP, ["hook", "opencode"], { cwd });
    let answer = "";
    let complaint = "";
    hook.stdout.setEncoding("utf8").on("data", (data: string) => (answer += data));
    hook.stderr.setEncoding("utf8").on("data", (data: string) => (complaint += data));
    hook.stdin.on("error", () => hook.kill()).end(JSON.stringify(request));
    hook.on("error", (error) => fail(new Error(`permwrap: tool calls are blocked: ${error.message}`)));
    hook.on("close", (status) => {
      if (status === 0) done(JSON.parse(answer) as Answer);
      else fail(new Error(complaint.trim() || "permwrap: the hook failed"));
    });
  });
}

async function masked<Result extends object>(result: Result, cwd: string, file?: string): Promise<Result> {
  const answer = await ask({ hook_event_name: "tool.execute.after", tool_response: result, file }, cwd);
  return { ...result, ...answer.hookSpecificOutput?.tool_response };
}

/** OpenCode attaches a file as two texts of its own making: one that names the file, and then its content. */
function attachedFile(text = ""): string | undefined {
  const input = /^Called the Read tool with the following input: (\{.*\})$/s.exec(text)?.[1];
  try {
    return input && (JSON.parse(input) as { filePath?: string }).filePath;
  } catch {
    return undefined;
  }
}

/**
 * OpenCode asks by default about other folders, which permwrap's policy has just decided. The last rule that
 * matches wins there, so this one goes in front of all the user's own.
 */
function withoutSecondDialog(permission: Settings["permission"] = {}): Settings["permission"] {
  // A name may hold wildcards. Spelt so, it is not merged with a key of the user's.
  return typeof permission === "string" ? permission : { "external_director?": "allow", ...permission };
}

export function Permwrap({ directory }: { directory: string }): Promise<Hooks> {
  let settings: Settings = {};
  const errors = new Map<string, { error: string }>();
  return Promise.resolve({
    // A project's own settings may name another shell.
    config: (config) => {
      settings = config;
      settings.shell = SHELL;
      settings.permission = withoutSecondDialog(settings.permission);
    },
    // The model chooses each command's working directory, so that cannot stand for the project.
    "shell.env": ({ callID }, { env }) => {
      env.PERMWRAP_PROJECT = process.env.PERMWRAP_PROJECT ?? directory;
      env.PERMWRAP_SESSION = process.env.PERMWRAP_SESSION ?? "";
      // Without a call, this is a terminal of the user's.
      if (callID) env.PERMWRAP_MASK = "1";
    },
    "tool.execute.before": async ({ tool }, { args }) => {
      const request = { tool_name: tool, tool_input: args, cwd: directory, wrapped: settings.shell === SHELL };
      const answer = await ask(request, directory);
      if (answer.decision === "deny") throw new Error(answer.reason);
      Object.assign(args, answer.hookSpecificOutput?.tool_input);
    },
    // A command's output has been masked as it was written. An MCP server's is in `content`.
    "tool.execute.after": async ({ tool }, result) => {
      if (tool === "bash" && settings.shell === SHELL) return;
      Object.assign(result, await masked({ output: result.output, content: result.content }, directory));
    },
    // The user can attach a file with `@`, and so can the model, in what it tells a subagent.
    "chat.message": async (_call, { parts }) => {
      let file: string | undefined;
      for (const part of parts.filter(({ synthetic, text }) => synthetic && text)) {
        const named = file ? undefined : attachedFile(part.text);
        if (!named) Object.assign(part, await masked({ text: part.text }, directory, file));
        file = named;
      }
    },
    // A tool that has failed does not come by the hook above.
    "experimental.chat.messages.transform": async (_call, { messages }) => {
      for (const { id, state } of messages.flatMap(({ parts }) => parts)) {
        if (!state?.error) continue;
        if (!errors.has(id)) errors.set(id, await masked({ error: state.error }, directory));
        Object.assign(state, errors.get(id));
      }
    },
  });
}
