// The screen of a VT100: enough for a shell, `top`, `less` and `vi`. It ignores colours and other attributes.

import { ESCAPE } from "../../lib/format.js";

const SCROLLBACK_LINES = 1_000;
const MAX_ESCAPE_LENGTH = 1_000;
const TOKEN = new RegExp(`${ESCAPE.source}|[^]`, "guy");

export class Screen {
  x = 0;
  y = 0;
  /** @type {string[]} The lines that have scrolled off the top. */
  history = [];
  #saved = { x: 0, y: 0 };
  /** The start of an escape sequence whose rest has not arrived. */
  #unread = "";

  /**
   * @param {number} columns
   * @param {number} rows
   */
  constructor(columns, rows) {
    this.columns = columns;
    this.rows = rows;
    this.region = { top: 0, bottom: rows - 1 };
    this.lines = this.#blankLines(rows);
  }

  /** @param {string} output */
  write(output) {
    const text = this.#unread + output;
    this.#unread = "";
    for (const { 0: token, 1: parameters = "", 2: command, index } of text.matchAll(TOKEN)) {
      if (token === "\x1b" && text.length - index < MAX_ESCAPE_LENGTH && !text.includes("\n", index)) {
        this.#unread = text.slice(index);
        break;
      }
      if (command) this.#control(command, parameters);
      else this.#put(token);
    }
    this.history.splice(0, Math.max(this.history.length - SCROLLBACK_LINES, 0));
  }

  /** Gives the text before, under and after the cursor. */
  get text() {
    const lines = this.lines.map((line) => line.join("").trimEnd());
    const [line = [], x] = [this.lines[this.y], Math.min(this.x, this.columns - 1)];
    return [
      [...this.history, ...lines.slice(0, this.y), line.slice(0, x).join("")].join("\n"),
      line[x] ?? " ",
      [
        line
          .slice(x + 1)
          .join("")
          .trimEnd(),
        ...lines.slice(this.y + 1),
      ].join("\n"),
    ];
  }

  /** @param {number} count */
  #blankLines(count) {
    return Array.from({ length: count }, () => Array(this.columns).fill(" "));
  }

  /** @type {(x: number, y: number) => void} */
  #move(x, y) {
    this.x = Math.max(Math.min(x, this.columns - 1), 0);
    this.y = Math.max(Math.min(y, this.rows - 1), 0);
  }

  /**
   * Moves the lines from `top` to the end of the scrolling region up, or down if `count` is negative.
   * @type {(top: number, count: number) => string[][]}
   */
  #scroll(top, count) {
    const [end, moved] = [this.region.bottom + 1, Math.max(Math.min(Math.abs(count), this.region.bottom + 1 - top), 0)];
    const gone = this.lines.splice(count > 0 ? top : end - moved, moved);
    this.lines.splice(count > 0 ? end - moved : top, 0, ...this.#blankLines(moved));
    return gone;
  }

  #lineFeed() {
    if (this.y !== this.region.bottom) this.y = Math.min(this.y + 1, this.rows - 1);
    else {
      const [gone = []] = this.#scroll(this.region.top, 1);
      if (this.region.top === 0) this.history.push(gone.join("").trimEnd());
    }
  }

  /** @param {string} token A character, or an escape sequence other than a CSI. */
  #put(token) {
    const { x, y } = this;
    if (token === "\r") this.x = 0;
    else if (token === "\n" || token === "\x1bD") this.#lineFeed();
    else if (token === "\b") this.#move(Math.min(x, this.columns - 1) - 1, y);
    else if (token === "\t") this.#move(x + 8 - (x % 8), y);
    else if (token === "\x1bM" && y === this.region.top) this.#scroll(y, -1);
    else if (token === "\x1bM") this.#move(x, y - 1);
    else if (token === "\x1b7") this.#saved = { x, y };
    else if (token === "\x1b8") this.#move(this.#saved.x, this.#saved.y);
    else if (!/^\p{Cc}/u.test(token)) {
      // The cursor stays past the last column until another character comes, as on a real terminal.
      if (x === this.columns) {
        this.x = 0;
        this.#lineFeed();
      }
      this.lines[this.y]?.splice(this.x++, 1, token);
    }
  }

  /** @type {(command: string, parameters: string) => void} */
  #control(command, parameters) {
    if (/^[<-?]/.test(parameters)) return;
    const [first = 0, second = 0] = parameters
      .split(";")
      .map((each) => Math.min(Number.parseInt(each, 10) || 0, 9_999));
    const { x, y, columns, rows } = this;
    const [count, line] = [first || 1, this.lines[y] ?? []];
    const eraseInLine = () => line.fill(" ", first === 0 ? x : 0, first === 1 ? x + 1 : columns);
    /** @type {Record<string, () => unknown>} */
    const actions = {
      A: () => this.#move(x, y - count),
      B: () => this.#move(x, y + count),
      C: () => this.#move(x + count, y),
      D: () => this.#move(x - count, y),
      G: () => this.#move(count - 1, y),
      d: () => this.#move(x, count - 1),
      H: () => this.#move(second - 1, count - 1),
      f: () => this.#move(second - 1, count - 1),
      K: eraseInLine,
      J: () => {
        eraseInLine();
        for (const other of this.lines.slice(first === 0 ? y + 1 : 0, first === 1 ? y : rows)) other.fill(" ");
      },
      L: () => this.#scroll(y, -count),
      M: () => this.#scroll(y, count),
      X: () => line.fill(" ", x, x + count),
      P: () => line.push(...line.splice(x, count).fill(" ")),
      "@": () => line.splice(x, 0, ...line.splice(Math.max(columns - count, x)).fill(" ")),
      r: () => {
        const bottom = Math.min(second || rows, rows) - 1;
        if (count - 1 < bottom) this.region = { top: count - 1, bottom };
        this.#move(0, 0);
      },
    };
    actions[command]?.();
  }
}
