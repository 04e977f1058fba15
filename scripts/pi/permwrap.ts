// Installed by `permwrap setup pi`, which overwrites changes to this file.
// Forwards Pi's events to `permwrap serve` and shows its prompts. Every decision is made there.
import { spawn } from "node:child_process";
import { lstatSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import {
  createBashToolDefinition,
  createLocalBashOperations,
  ExtensionSelectorComponent,
  type BashOperations,
  type ExtensionAPI,
  type ExtensionContext,
  type ToolResultEventResult,
} from "@earendil-works/pi-coding-agent";

const PERMWRAP = "@PERMWRAP@";
const PROTOCOL_VERSION = 1;
const DIALOG_FRAME_ROWS = 8;
const TYPING_PAUSE_MS = 1000;
const LONGEST_DELAY_MS = 15000;
const NO_CHOICE = "(choose with the arrow keys)";
const MORE = "Show the rest";
const TMPDIR_ADVICE = "Keep temporary files in $TMPDIR, which lasts between commands. Naming /tmp may need approval.";

type Variables = Record<string, string>;

interface Reply {
  type: "reply";
  id: number;
  version: number;
  allow: boolean;
  reason?: string;
  warnings?: string[];
  env?: Variables;
  input?: Record<string, unknown>;
  hideTools?: string[];
  hideSkills?: string[];
  systemPrompt?: string;
  result?: ToolResultEventResult;
}

interface Prompt {
  type: "prompt";
  id: number;
  text: string;
  choices: { label: string; answer: string; wantsReason: boolean }[];
}

type Message = Reply | Prompt | { type: "withdraw"; id: number };

function refusal(cause: string): Reply {
  const reason = `permwrap: tool calls are blocked, since ${cause}. Run \`permwrap doctor\`, then /reload.`;
  return { type: "reply", id: 0, version: PROTOCOL_VERSION, allow: false, reason };
}

/** Pi cuts off a dialog that is taller than the screen, and nothing may be approved unseen. */
function paginate(text: string, choiceCount: number): string[] {
  const { columns, rows } = process.stdout;
  const room = Math.max(rows - DIALOG_FRAME_ROWS - choiceCount, 3);
  // A character from U+1100 on may be two cells wide.
  const width = (line: string): number => Math.max(Math.floor((columns - 2) / (/[^ -\u10ff]/.test(line) ? 2 : 1)), 1);
  const lines = text.split("\n").flatMap((line) => line.match(new RegExp(`.{1,${String(width(line))}}`, "gsu")) ?? [""]);
  const starts = Array.from({ length: Math.ceil(lines.length / room) }, (_, page) => page * room);
  return starts.map((start) => lines.slice(Math.min(start, Math.max(lines.length - room, 0)), start + room).join("\n"));
}

/**
 * A list on Pi's screen that no typing can answer. Pi's own starts on the first choice and moves on "j", so a
 * message meant for the editor would pick one. Here only the arrow keys leave a first row that picks nothing.
 */
function choose(ctx: ExtensionContext, title: string, labels: string[], signal: AbortSignal): Promise<string | undefined> {
  return ctx.ui.custom<string | undefined>(
    (_tui, _theme, keys, done) => {
      const cancel = (): void => done(undefined);
      const pick = (label: string): void => (label === NO_CHOICE ? undefined : done(label));
      const start = (): ExtensionSelectorComponent => new ExtensionSelectorComponent(title, [NO_CHOICE, ...labels], pick, cancel);
      let list = start();
      if (signal.aborted) cancel();
      signal.addEventListener("abort", cancel);
      return {
        render: (width) => list.render(width),
        invalidate: () => list.invalidate(),
        dispose: () => signal.removeEventListener("abort", cancel),
        handleInput: (key) => {
          const isMove = key.startsWith("\x1b") && (keys.matches(key, "tui.select.up") || keys.matches(key, "tui.select.down"));
          if (isMove || keys.matches(key, "tui.select.confirm") || keys.matches(key, "tui.select.cancel")) list.handleInput(key);
          else list = start();
        },
      };
    },
    { blocked: { kind: "permission", message: title.split("\n")[0] ?? "" } },
  );
}

/** One `permwrap serve`. Once it is gone, every request is refused. */
class Server {
  private readonly child;
  private readonly waiting = new Map<number, (reply: Reply) => void>();
  private dialog = new AbortController();
  private lastId = 0;
  private lastKeyAt = -Infinity;
  private readonly stopListening;
  private failure?: Reply;

  constructor(private readonly ctx: ExtensionContext) {
    this.stopListening = ctx.ui.onTerminalInput(() => void (this.lastKeyAt = performance.now()));
    // Its own process group keeps the terminal's Ctrl-C from it. It ends when its stdin does.
    this.child = spawn(PERMWRAP, ["serve"], { cwd: ctx.cwd, detached: true });
    let pending = "";
    let complaint = "";
    this.child.stdout.setEncoding("utf8").on("data", (data: string) => {
      const lines = (pending + data).split("\n");
      pending = lines.pop() ?? "";
      for (const line of lines) this.receive(JSON.parse(line) as Message);
    });
    this.child.stderr.setEncoding("utf8").on("data", (data: string) => (complaint = data.trim()));
    this.child.stdin.on("error", () => this.child.kill());
    this.child.on("error", (error) => this.fail(`${PERMWRAP} cannot be started (${error.message})`));
    this.child.on("close", () => this.fail(`\`permwrap serve\` has ended${complaint && ` (${complaint})`}`));
  }

  async request(type: string, fields: object = {}, signal?: AbortSignal): Promise<Reply> {
    if (this.failure) return this.failure;
    const id = ++this.lastId;
    const cancel = (): void => this.send({ type: "cancel", id });
    signal?.addEventListener("abort", cancel);
    const reply = await new Promise<Reply>((done) => {
      this.waiting.set(id, done);
      this.send({ type, id, ...fields });
    });
    signal?.removeEventListener("abort", cancel);
    return reply.version === PROTOCOL_VERSION ? reply : refusal("the extension needs `permwrap setup pi` again");
  }

  stop(): void {
    this.stopListening();
    this.child.stdin.end();
  }

  private send(message: object): void {
    if (this.child.stdin.writable) this.child.stdin.write(`${JSON.stringify(message)}\n`);
  }

  private fail(cause: string): void {
    this.failure ??= refusal(cause);
    this.dialog.abort();
    for (const done of this.waiting.values()) done(this.failure);
    this.waiting.clear();
  }

  private receive(message: Message): void {
    if (message.type === "reply") {
      this.waiting.get(message.id)?.(message);
      this.waiting.delete(message.id);
    } else if (message.type === "withdraw") {
      this.dialog.abort();
    } else {
      void this.show(message)
        .catch(() => "deny")
        .then((answer) => this.send({ type: "answer", id: message.id, answer }));
    }
  }

  /** A dialog takes the editor's place, so it waits for the end of what is being typed there. */
  private async awaitPause(signal: AbortSignal): Promise<void> {
    const latest = performance.now() + LONGEST_DELAY_MS;
    for (let left; (left = Math.min(this.lastKeyAt + TYPING_PAUSE_MS, latest) - performance.now()) > 0; ) {
      await sleep(left, undefined, { signal });
    }
  }

  private async pickOnScreen(prompt: Prompt, signal: AbortSignal): Promise<string | undefined> {
    await this.awaitPause(signal);
    const pages = paginate(prompt.text, prompt.choices.length);
    let picked: string | undefined = MORE;
    for (let page; picked === MORE && (page = pages.shift()) !== undefined; ) {
      picked = await choose(this.ctx, page, pages.length ? [MORE, "Deny"] : prompt.choices.map(({ label }) => label), signal);
    }
    this.lastKeyAt = -Infinity;
    return picked;
  }

  private async show(prompt: Prompt): Promise<string> {
    this.dialog = new AbortController();
    const options = { signal: this.dialog.signal, blockedKind: "permission" as const };
    // Another program draws the dialog in RPC mode, and may start on the first choice.
    const denyFirst = prompt.choices.toSorted((a, b) => Number(b.answer === "deny") - Number(a.answer === "deny"));
    const picked = await (this.ctx.mode === "tui"
      ? this.pickOnScreen(prompt, options.signal)
      : this.ctx.ui.select(prompt.text, denyFirst.map(({ label }) => label), options));
    const choice = prompt.choices.find(({ label }) => label === picked);
    if (!choice?.wantsReason) return choice?.answer ?? "deny";
    return `${choice.answer} ${(await this.ctx.ui.input("Why not? The model reads this.", "", options)) ?? ""}`;
  }
}

/** Runs commands under permwrap-bash, which also keeps the clock, since Pi's would run during a prompt. */
function wrappedShell(prefix: string | undefined, variables: () => Variables): BashOperations {
  const local = createLocalBashOperations({ shellPath: resolve(PERMWRAP, "../permwrap-bash") });
  // `permwrap outside` counts only as the whole text.
  const text = (command: string): string => (prefix && !/^\s*permwrap +outside /.test(command) ? `${prefix}\n${command}` : command);
  return {
    exec: (command, cwd, { timeout, env, ...rest }) =>
      local.exec(text(command), cwd, { ...rest, env: { ...(env ?? process.env), ...variables(), PERMWRAP_TIMEOUT: String(timeout ?? "") } }),
  };
}

function exists(path: string): boolean {
  try {
    return Boolean(lstatSync(path));
  } catch {
    return false;
  }
}

/** For a path that is not there, Pi tries other spellings. The one that it would use is the one to judge. */
function spellingInUse(given: string, cwd: string): string {
  const path = given.startsWith("file://") ? fileURLToPath(given) : given;
  const spellings = [path, path.replace(/[\u00A0\u2000-\u200A\u202F\u205F\u3000]/g, " ")].flatMap((plain) => [
    plain,
    plain.replace(/ (AM|PM)\./gi, "\u202F$1."),
    plain.normalize("NFD"),
    plain.replaceAll("'", "\u2019"),
    plain.normalize("NFD").replaceAll("'", "\u2019"),
  ]);
  return spellings.find((spelling) => exists(resolve(cwd, spelling.replace(/^~(?=\/|$)/, homedir())))) ?? path;
}

export default function permwrap(pi: ExtensionAPI): void {
  let server: Server | undefined;
  let variables: Variables = {};
  let inherited: NodeJS.ProcessEnv | undefined;
  let hidden: string[] = [];
  let bashParameters: unknown;
  const outputs: string[] = [];

  async function forward(ctx: ExtensionContext, type: string, fields: object = {}): Promise<Reply> {
    const reply = (await server?.request(type, fields, ctx.signal)) ?? refusal("its session has not started");
    variables = reply.env ?? variables;
    for (const warning of reply.warnings ?? []) ctx.ui.notify(`permwrap: ${warning}`, "warning");
    if (!reply.allow && type !== "tool_call") ctx.ui.notify(reply.reason ?? "permwrap: refused", "error");
    return reply;
  }

  /** Our own bash tool ignores `shellPath`, which a project could change. */
  function replaceBash(cwd: string): void {
    const active = pi.getActiveTools();
    const operations = wrappedShell(pi.getSettings().shellCommandPrefix, () => variables);
    const bash = createBashToolDefinition(cwd, { operations });
    const parameters = { ...bash.parameters };
    bashParameters = parameters;
    pi.registerTool({ ...bash, parameters, promptGuidelines: [...(bash.promptGuidelines ?? []), TMPDIR_ADVICE] });
    pi.setActiveTools(active);
  }

  pi.on("session_start", async (_event, ctx) => {
    replaceBash(ctx.cwd);
    const subagent = Boolean(process.env.PERMWRAP_SESSION) && ctx.mode !== "tui";
    server = new Server(ctx);
    await forward(ctx, "session_start", { ui: ctx.hasUI, subagent });
    // Subagents find this session in their environment. One that shares our process leaves that alone.
    if (!subagent) {
      inherited = Object.fromEntries(Object.keys(variables).map((name) => [name, process.env[name]]));
      Object.assign(process.env, variables);
    }
  });

  pi.on("resources_discover", async (event, ctx) => {
    if (event.reason === "reload") await forward(ctx, "reload");
  });

  pi.on("session_shutdown", async () => {
    await server?.request("session_shutdown");
    server?.stop();
    server = undefined;
    for (const [name, value] of Object.entries(inherited ?? {})) {
      if (value === undefined) Reflect.deleteProperty(process.env, name);
      else process.env[name] = value;
    }
  });

  pi.on("before_agent_start", async ({ systemPromptOptions: options }, ctx) => {
    const tools = [...new Set([...pi.getActiveTools(), ...hidden])];
    const reply = await forward(ctx, "before_agent_start", {
      tools,
      skills: options.skills.map(({ name, filePath }) => ({ name, file: filePath })),
      // Not the whole prompt: that includes AGENTS.md, where the model could name an agent of its choice.
      instructions: `${options.customPrompt ?? ""}\n${options.appendSystemPrompt}`,
      systemPrompt: options.forceSystemPrompt,
    });
    hidden = reply.hideTools ?? hidden;
    pi.setActiveTools(tools.filter((name) => !hidden.includes(name)));
    options.skills = options.skills.filter(({ name }) => !reply.hideSkills?.includes(name));
    return { systemPrompt: reply.systemPrompt };
  });

  pi.on("input", async ({ text }, ctx) => {
    if (text.trimStart().startsWith("/") && !(await forward(ctx, "input", { text })).allow) return { action: "handled" };
    // Pi has put the content of each `@file` into the text. What the user has typed stays as it is.
    let masked = "";
    for (const part of text.split(/(?=^<file name=".*">$)|(?<=^<\/file>\n)(?![^]*^<\/file>$)/m)) {
      const [, opening, file, content] = /^(<file name="(.*)">\n)([^]*)$/.exec(part) ?? [];
      const reply = opening ? await forward(ctx, "tool_result", { result: { details: content }, file }) : undefined;
      if (reply && !reply.allow) return { action: "handled" };
      masked += opening && reply?.result ? `${opening}${String(reply.result.details)}` : part;
    }
    return masked === text ? { action: "continue" } : { action: "transform", text: masked };
  });

  // The output of `!` goes to the model too, and that of `!!` does not.
  pi.on("user_bash", ({ excludeFromContext }) =>
    excludeFromContext ? undefined : { operations: wrappedShell(undefined, () => ({ ...variables, PERMWRAP_MASK: "1" })) },
  );

  pi.on("tool_call", async (event, ctx) => {
    const tool = event.toolName;
    const input: Record<string, unknown> = event.input;
    if (["read", "edit", "grep", "find", "ls"].includes(tool) && typeof input.path === "string") {
      input.path = spellingInUse(input.path, ctx.cwd);
    }
    const wrapped = pi.getAllTools().some(({ name, parameters }) => name === tool && parameters === bashParameters);
    const reply = await forward(ctx, "tool_call", { tool, input, wrapped, outputs });
    Object.assign(input, reply.input);
    return reply.allow ? undefined : { block: true, reason: reply.reason };
  });

  pi.on("tool_result", async ({ toolName, details, content, structuredContent }, ctx) => {
    // Pi saves long output outside the project, and tells the model to read it there.
    const saved = (details as { fullOutputPath?: string } | undefined)?.fullOutputPath;
    if (toolName === "bash" && saved) outputs.push(resolve(realpathSync(dirname(saved)), basename(saved)));
    const reply = await forward(ctx, "tool_result", { result: { content, structuredContent } });
    return reply.allow ? reply.result : { content: [{ type: "text", text: reply.reason ?? "" }], isError: true };
  });
}
