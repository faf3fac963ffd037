// Formats numbers and times for display.

const decimal = new Intl.NumberFormat("en", { maximumFractionDigits: 3 });
const relative = new Intl.RelativeTimeFormat("en", { numeric: "auto" });

/** @type {(value: number) => string} */
export const number = (value) => decimal.format(value);

/** @type {(count: number) => string} */
export const bytes = (count) => {
  const units = ["B", "KiB", "MiB", "GiB", "TiB", "PiB"];
  const power = Math.min(Math.floor(Math.log2(Math.max(count, 1)) / 10), units.length - 1);
  return `${number(Math.round((count / 1024 ** power) * 10) / 10)} ${units[power]}`;
};

/** @type {(time: string) => string} */
export const ago = (time) => {
  const minutes = Math.floor((Date.now() - Date.parse(time)) / 60_000);
  if (minutes < 1) return "just now";
  if (minutes < 60) return relative.format(-minutes, "minute");
  if (minutes < 48 * 60) return relative.format(-Math.floor(minutes / 60), "hour");
  return relative.format(-Math.floor(minutes / (24 * 60)), "day");
};

/** @type {(time: string, timeStyle?: "short" | "medium") => string} */
export const clock = (time, timeStyle = "medium") =>
  new Date(time).toLocaleTimeString([], { timeStyle, hourCycle: "h23" });

/** @type {(text: string) => string} */
export const shortened = (text) => {
  const letters = [...text];
  return letters.length > 80 ? `${letters.slice(0, 80).join("")}…` : text;
};
