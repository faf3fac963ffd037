// Reads what people type into forms. Each function throws an error whose message is shown beside the field.

/** @type {(text: string) => number} */
const decimalOf = (text) => {
  if (!/^(\d+|\d{1,3}(,\d{3})+)?(\.\d+)?$/.test(text) || /^0\d*,/.test(text) || text === "") {
    throw new Error("Enter a number, such as 2 or 0.5.");
  }
  return Number(text.replaceAll(",", ""));
};

/** @type {(text: string) => number} */
export const positive = (text) => {
  if (decimalOf(text) === 0) throw new Error("Enter more than 0.");
  return decimalOf(text);
};

export const decimal = decimalOf;

/** @type {(least: number, most?: number) => (text: string) => number} */
export const whole =
  (least, most = 2 ** 31 - 1) =>
  (text) => {
    const value = /^[\d,]+$/.test(text) ? decimalOf(text) : Number.NaN;
    if (value >= least && value <= most) return value;
    throw new Error(value > most ? `Enter at most ${most}.` : `Enter a whole number of at least ${least}.`);
  };

/** @type {(text: string) => number} */
export const cores = (text) => (/^\d+m$/.test(text) ? positive(text.slice(0, -1)) / 1000 : positive(text));

/**
 * Reads bytes. As in Kubernetes, `1Gi` is 2^30 and `1G` is 10^9. A number alone counts in `bareUnit`.
 * @type {(bareUnit: string) => (text: string) => number}
 */
export const size = (bareUnit) => (text) => {
  const [, digits, prefix = "", binary] =
    /^([\d,.]+) ?([kmgtp])(i?)b?$/i.exec(/\d$/.test(text) ? text + bareUnit : text) ?? [];
  if (digits === undefined) throw new Error("Enter a size, such as 512Mi or 16Gi.");
  return Math.ceil(decimalOf(digits) * (binary ? 1024 : 1000) ** ("kmgtp".indexOf(prefix.toLowerCase()) + 1));
};

/**
 * Writes bytes so that `size` reads the same back.
 * @type {(bytes: number | string) => string}
 */
export const sizeText = (bytes) => {
  const power = [4, 3, 2].find((power) => Number(bytes) >= 1024 ** power && Number(bytes) % 1024 ** power === 0) ?? 1;
  return `${Number(bytes) / 1024 ** power}${"KMGT"[power - 1]}i`;
};

/**
 * Splits a command into words as a shell does, but expands nothing.
 * @type {(text: string) => string[]}
 */
export const command = (text) => {
  const PART = /'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)|([^\s'"\\])/gs;
  const WORD = new RegExp(`(?:\\s|\\\\\\n)*((?:${PART.source})+)`, "gys");
  const words = [...text.matchAll(WORD)];
  if (words.map(([whole]) => whole).join("") !== text) throw new Error("A quote is not closed.");
  if (words.some(([, word]) => /^(&&|\|\|?|;|>>?)$/.test(word ?? ""))) {
    throw new Error("No shell runs this command. For && or |, write sh -c 'the whole command'.");
  }
  return words.map(([, word = ""]) =>
    word.replace(
      PART,
      (_, single, double, escaped, bare) =>
        single ?? double?.replace(/\\(["\\$`])/g, "$1") ?? escaped?.replace("\n", "") ?? bare,
    ),
  );
};

/** @type {(words: string[]) => string} */
export const commandText = (words) =>
  words.map((word) => (/^[\w./:=@%+,-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`)).join(" ");

/**
 * Reads lines of NAME=value, as in a .env file. A value in double quotes may have JSON's escapes.
 * @type {(text: string) => {name: string, value: string}[]}
 */
export const variables = (text) => {
  const seen = new Set();
  return text.split("\n").flatMap((line, index) => {
    if (/^\s*(#|$)/.test(line)) return [];
    const [, name, value = ""] = /^(?:export\s+)?([^\s=]+)\s*=\s*(.*)$/s.exec(line.trim()) ?? [];
    if (name === undefined) throw new Error(`Line ${index + 1} must look like NAME=value.`);
    if (seen.has(name)) throw new Error(`Line ${index + 1} sets ${name} a second time.`);
    seen.add(name);
    try {
      return [{ name, value: /^".*"$/s.test(value) ? JSON.parse(value) : value.replace(/^'(.*)'$/s, "$1") }];
    } catch {
      throw new Error(
        `Line ${index + 1} has a quote or a backslash inside double quotes. Use single quotes around it.`,
      );
    }
  });
};

/** @type {(all: {name?: string | null, value?: string | null}[]) => string} */
export const variablesText = (all) =>
  all
    .map(
      ({ name, value }) => `${name}=${/^[\s"']|\s$|[\r\n]/.test(value ?? "") ? JSON.stringify(value) : (value ?? "")}`,
    )
    .join("\n");

/** @type {(text: string) => string[]} */
export const lines = (text) => text.split(/\s+/).filter(Boolean);

/** @type {(text: string) => string} */
export const url = (text) => {
  if (!/^https?:\/\//i.test(text) || !URL.canParse(text))
    throw new Error("Enter an address that begins with https:// or http://.");
  return text;
};
