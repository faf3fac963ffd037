// A shell in one of a workload's replicas.

import { explain, send, session, statusOf, withQuery } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { option } from "../../lib/router.js";
import { onCleanup, signal } from "../../lib/signals.js";
import { button, card, menuFilter, quiet } from "../../lib/widgets.js";
import { Screen } from "./screen.js";

/** @import { Child } from "../../lib/dom.js" */
/** @import { Subject } from "./index.js" */

/** Kubernetes' protocol begins each message with the number of its channel. */
const [STDIN, STDOUT, STATUS, RESIZE] = [0, 1, 3, 4];
const ROWS = 24;
const SHELL = ["sh", "-c", "export TERM=vt100; command -v bash >/dev/null && exec bash; exec sh"];
/** @type {Record<string, string>} */
const KEYS = {
  Enter: "\r",
  Backspace: "\x7f",
  Tab: "\t",
  Escape: "\x1b",
  ArrowUp: "\x1bOA",
  ArrowDown: "\x1bOB",
  ArrowRight: "\x1bOC",
  ArrowLeft: "\x1bOD",
  Home: "\x1b[H",
  End: "\x1b[F",
  Delete: "\x1b[3~",
  PageUp: "\x1b[5~",
  PageDown: "\x1b[6~",
};

/**
 * Gives what a key sends, unless the browser should have it: Shift+Tab leaves the terminal, and Ctrl+V pastes.
 * @type {(event: KeyboardEvent) => string | undefined}
 */
const sequenceOf = ({ key, ctrlKey, shiftKey, altKey, metaKey, isComposing }) => {
  if (isComposing || metaKey || altKey || (shiftKey && key === "Tab")) return undefined;
  if (!ctrlKey) return KEYS[key];
  return /^[a-uw-z[\\\]]$/.test(key) ? String.fromCharCode(key.toUpperCase().charCodeAt(0) - 64) : undefined;
};

/** @type {(path: string) => WebSocket} */
const openSocket = (path) => {
  const key = btoa(session.key() ?? "")
    .replaceAll("+", "-")
    .replaceAll("/", "_")
    .replaceAll("=", "");
  const protocols = ["v5.channel.k8s.io", `base64url.bearer.authorization.k8s.io.${key}`];
  return Object.assign(new WebSocket(`${location.origin.replace(/^http/, "ws")}/api/v2/${path}`, protocols), {
    binaryType: "arraybuffer",
  });
};

/**
 * A browser hides why a WebSocket was refused, but a plain request to the same address is told.
 * @type {(path: string) => Promise<string>}
 */
const whyRefused = (path) =>
  send(path).then(
    () => "",
    (error) =>
      statusOf(error) === 400
        ? "The terminal cannot connect. A proxy in front of Berth may block WebSockets."
        : explain(error),
  );

/** @type {(subject: Subject) => Child} */
export const terminalTab = ({ path, replicas, mayChange }) => {
  const replica = option("replica");
  const [socket, setSocket] = signal(/** @type {WebSocket | undefined} */ (undefined));
  const [state, setState] = signal("Not connected.");
  const [before, cursor, after] = [new Text(), h("span", { class: "cursor" }, " "), new Text()];
  /** @type {(channel: number, text: string) => void} */
  const transmit = (channel, text) => {
    if (socket()?.readyState === WebSocket.OPEN)
      socket()?.send(new Uint8Array([channel, ...new TextEncoder().encode(text)]));
  };
  const onkeydown = (/** @type {KeyboardEvent} */ event) => {
    const sequence = socket() && sequenceOf(event);
    if (!sequence) return;
    event.preventDefault();
    transmit(STDIN, sequence);
  };
  const flushInput = (/** @type {InputEvent} */ event) => {
    if (event.isComposing) return;
    transmit(STDIN, input.value.replaceAll("\n", "\r"));
    input.value = "";
  };
  const input = h("textarea", {
    "aria-label": "Terminal input",
    autocapitalize: "off",
    spellcheck: "false",
    onkeydown,
    oninput: flushInput,
    oncompositionend: flushInput,
  });
  const onclick = () => getSelection()?.isCollapsed && input.focus({ preventScroll: true });
  const output = h(
    "pre",
    { role: "log", "aria-label": "Terminal output", tabindex: 0, onclick },
    before,
    cursor,
    after,
  );

  const connect = () => {
    const screen = new Screen(
      Math.max(Math.floor(output.clientWidth / cursor.getBoundingClientRect().width) - 4, 20),
      ROWS,
    );
    const at = withQuery(`${path}/exec`, { command: SHELL, replica: replica(), stdin: true, tty: true });
    const [opened, decoder] = [openSocket(at), new TextDecoder()];
    let [ending, isDrawDue] = ["", false];
    const draw = () => {
      [before.data = "", cursor.textContent = " ", after.data = ""] = screen.text;
      [output.scrollTop, isDrawDue] = [output.scrollHeight, false];
    };
    opened.onopen = () => {
      ending = "The connection has ended.";
      transmit(RESIZE, JSON.stringify({ Width: screen.columns, Height: screen.rows }));
      setState("Connected. Shift+Tab leaves the terminal.");
      input.focus({ preventScroll: true });
    };
    opened.onmessage = ({ data }) => {
      const [channel, content] = [new Uint8Array(data)[0], new Uint8Array(data).subarray(1)];
      if (channel === STATUS && /executable file not found/.test(decoder.decode(content)))
        ending = "The image has no shell.";
      if (channel !== STDOUT) return;
      screen.write(decoder.decode(content, { stream: true }));
      if (!isDrawDue) requestAnimationFrame(draw);
      isDrawDue = true;
    };
    opened.onclose = async () => {
      setSocket(undefined);
      setState(ending || (await whyRefused(at)));
    };
    setSocket(opened);
    setState("Connecting…");
  };
  onCleanup(() => socket()?.close());
  const toggle = button(
    () => (socket() ? "Disconnect" : "Connect"),
    () => (socket() ? socket()?.close() : connect()),
    { kind: "primary", isAvailable: mayChange },
  );
  return card(
    [
      "Terminal",
      menuFilter("Replica", "replica", () => [
        ["", "The first that runs"],
        ...replicas().map(({ name }) => /** @type {[string, string]} */ ([name, name])),
      ]),
      toggle,
    ],
    h("div", { class: "terminal" }, output, input),
    quiet(() => (mayChange() ? state() : "Only those who may change the workload can open a terminal.")),
  );
};
