// Formats numbers and times for display.

const decimal = new Intl.NumberFormat("en", { maximumFractionDigits: 3 });
const tenths = new Intl.NumberFormat("en", { maximumFractionDigits: 1 });
const cents = new Intl.NumberFormat("en", { minimumFractionDigits: 2, maximumFractionDigits: 2 });
const relative = new Intl.RelativeTimeFormat("en", { numeric: "auto" });

/** @type {(value: number) => string} */
export const number = (value) => decimal.format(value);

/** @type {(value: number) => string} */
export const rough = (value) => (value < 1 ? decimal : tenths).format(value);

/** @type {(value: number) => string} */
export const money = (value) => cents.format(value);

/** @type {(value: number) => string} */
export const percent = (value) => `${tenths.format(value)}%`;

/** @type {(amount: number, noun: string) => string} */
export const count = (amount, noun) => `${number(amount)} ${noun}${amount === 1 ? "" : "s"}`;

/** @type {(size: number | string) => string} */
export const bytes = (size) => {
  const units = ["B", "KiB", "MiB", "GiB", "TiB", "PiB"];
  const power = Math.min(Math.floor(Math.log2(Math.max(Number(size), 1)) / 10), units.length - 1);
  return `${tenths.format(Number(size) / 1024 ** power)} ${units[power]}`;
};

/** @type {(resource: string) => boolean} */
export const isGpu = (resource) => resource.includes("/") && /gpu|^nvidia\.com\/mig-/.test(resource);

/** @type {(resource: string) => string} */
export const resourceName = (resource) =>
  isGpu(resource) ? "GPUs" : ({ cpu: "CPU", memory: "Memory" }[resource] ?? resource);

/** @type {(resource: string, value: number) => string} */
export const amount = (resource, value) =>
  /^(memory|ephemeral-storage|hugepages-.*)$/.test(resource) ? bytes(value) : number(value);

/** @type {(size: {gpus: number, cpu: number | string, memoryBytes: number | string}) => string} */
export const size = ({ gpus, cpu, memoryBytes }) =>
  [gpus > 0 && count(gpus, "GPU"), `${number(Number(cpu))} CPU`, bytes(memoryBytes)].filter(Boolean).join(" · ");

/** @type {(minutes: number) => [number, "minute" | "hour" | "day"]} */
const inBestUnit = (minutes) => {
  if (minutes < 60) return [Math.floor(minutes), "minute"];
  return minutes < 48 * 60 ? [Math.floor(minutes / 60), "hour"] : [Math.floor(minutes / (24 * 60)), "day"];
};

/** @type {(time: string, now?: number) => string} */
export const ago = (time, now = Date.now()) => {
  const [length, unit] = inBestUnit((now - Date.parse(time)) / 60_000);
  return length < 1 ? "just now" : relative.format(-length, unit);
};

/** @type {(time: string) => string} */
export const since = (time) => count(...inBestUnit((Date.now() - Date.parse(time)) / 60_000));

/** @type {(time: string | number, timeStyle?: "short" | "medium") => string} */
export const clock = (time, timeStyle = "medium") =>
  new Date(time).toLocaleTimeString([], { timeStyle, hourCycle: "h23" });

/** @type {(time: string) => string} */
export const moment = (time) =>
  new Date(time).toLocaleString("en", { dateStyle: "medium", timeStyle: "short", hourCycle: "h23" });

/** Budgets follow the calendar in UTC, so a local date could be a day off. @type {(time: string) => string} */
export const utcDate = (time) => new Date(time).toLocaleDateString("en", { dateStyle: "medium", timeZone: "UTC" });

/** @type {(text: string) => string} */
export const shortened = (text) => {
  const letters = [...text];
  return letters.length > 80 ? `${letters.slice(0, 80).join("")}…` : text;
};

/** Matches one of a terminal's control sequences. A CSI has its parameters and its final letter as groups. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it looks for
export const ESCAPE = /\x1b(?:\[([0-?]*)[ -/]*([@-~])|\][^\x07\x1b]*(?:\x07|\x1b\\)|[ -/]*[0-Z\\^-~])/g;

/** @type {(line: string) => string} */
export const withoutEscapes = (line) => line.replace(ESCAPE, "").replace(/[^\P{Cc}\t\n]/gu, "");
