// The parts of the console that need no browser.

import assert from "node:assert/strict";
import { test } from "node:test";
import { withoutEscapes } from "../../api/console/lib/format.js";
import * as parse from "../../api/console/lib/parse.js";
import { detached, effect, memo, signal } from "../../api/console/lib/signals.js";
import { plain } from "../../api/console/lib/words.js";
import { Screen } from "../../api/console/pages/workload/screen.js";

test("sizes and numbers are read as people type them", () => {
  const sizes = { "16Gi": 2 ** 34, "16 GiB": 2 ** 34, "1.5gi": 3 * 2 ** 29, "1G": 1e9, 512: 2 ** 29, "1,024": 2 ** 30 };
  for (const [text, bytes] of Object.entries(sizes)) assert.equal(parse.size("Mi")(text), bytes, text);
  for (const bytes of [2 ** 34, 1536 * 2 ** 20, 1e9]) assert.equal(parse.size("Mi")(parse.sizeText(bytes)), bytes);
  for (const text of ["0,5", "0,500", "1e3", "-1", ".", "1.2.3"])
    assert.throws(() => parse.decimal(text), /number/, text);
});

test("a command and variables come back from the form as they were", () => {
  for (const words of [
    ["sh", "-c", "echo 'a  b' \"$X\" && exit\n"],
    ["", "&&", "back\\slash"],
  ]) {
    assert.deepEqual(parse.command(parse.commandText(words)), words);
  }
  assert.deepEqual(parse.command('python a.py \\\n  --name="a b" c\\ d'), ["python", "a.py", "--name=a b", "c d"]);
  assert.throws(() => parse.command("a && b"), /No shell/);
  const variables = ["", " padded ", '"quoted"', "'single'", "two\nlines", "a=b #c"].map((value, index) => ({
    name: `V${index}`,
    value,
  }));
  assert.deepEqual(parse.variables(parse.variablesText(variables)), variables);
  assert.throws(() => parse.variables("A=1\nB=2\nA=3"), /Line 3 sets A/);
  assert.deepEqual(parse.variables("\ufeffA=1\r\n\r\n"), [{ name: "A", value: "1" }]);
});

test("messages use the console's units, and leave names alone", () => {
  assert.equal(plain("llama-350m needs 150m cpu and 64Mi memory."), "llama-350m needs 0.15 cpu and 64 MiB memory.");
  assert.equal(plain("It took 5m to start my-entrypoint."), "It took 5m to start my-entrypoint.");
  assert.equal(withoutEscapes("\x1b[1;31mred\x1b[0m \x1b]0;title\x07text\x07"), "red text");
});

test("the screen follows a terminal's controls, wherever the output is cut", () => {
  const cases = [
    ["abc\rX", "Xbc"],
    ["abcdefg", "abcde\nfg"],
    ["abcde\r\nf", "abcde\nf"],
    ["abc\b\b\x1b[K", "a"],
    ["abc\x1b[1G\x1b[P", "bc"],
    ["a\r\nb\x1b[H\x1b[J\x1b[1;31mc", "c"],
    ["a\r\nb\r\nc\r\nd", "a\nb\nc\nd"],
    ["a\r\nb\r\nc\x1b[2;3r\x1b[3;1H\nd", "a\nc\nd"],
    ["a\x1b[H\x1bMb\x1b[?25l\x1b[9999;9999H", "b\na"],
  ];
  for (const [output, expected] of cases) {
    for (const pieces of [[output], [...output]]) {
      const screen = new Screen(5, 3);
      for (const piece of pieces) screen.write(piece);
      assert.equal(screen.text.join("").replace(/ +$/gm, "").trimEnd(), expected, JSON.stringify(output));
    }
  }
});

test("an effect that is removed by a change does not see that change", () => {
  const [value, setValue] = signal({ name: "a" });
  const seen = [];
  const [, dispose] = detached(() => {
    const isThere = memo(() => Boolean(value()));
    effect(() => isThere() && effect(() => seen.push(value().name)));
  });
  for (const next of [{ name: "b" }, undefined, { name: "c" }]) setValue(next);
  dispose();
  setValue({ name: "d" });
  assert.deepEqual(seen, ["a", "b", "c"]);
});
