import type { Place } from "./data/types";

const grouped = new Intl.NumberFormat("en-US");
const abridged = new Intl.NumberFormat("en-US", {
  notation: "compact",
  maximumSignificantDigits: 3,
});

export type Format = (value: number) => string;

export const count: Format = (value) => grouped.format(value);
// "B" would be read as bytes.
export const compact: Format = (value) =>
  value < 10_000 ? count(value) : abridged.format(value).replace("B", "G");
export const bytes: Format = (value) => `${count(value)} B`;

export const size: Format = (value) => {
  const units = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
  const unit = Math.floor(Math.log2(Math.max(value, 1)) / 10);
  const scaled = value / 1024 ** unit;
  return `${scaled.toFixed(Number.isInteger(scaled) ? 0 : 1)} ${units[unit]}`;
};

export const time: Format = (ns) => {
  if (ns >= 1e9) return `${(ns / 1e9).toFixed(2)} s`;
  if (ns >= 1e6) return `${(ns / 1e6).toFixed(1)} ms`;
  return ns >= 1e3 ? `${(ns / 1e3).toFixed(ns < 1e5 ? 1 : 0)} µs` : `${ns} ns`;
};

/** Never rounds some to none, or most to all. */
export function percent(part: number, whole: number): string {
  const share = whole ? (100 * part) / whole : 0;
  if (share > 0 && share < 0.05) return "<0.1%";
  if (share < 100 && share >= 99.95) return ">99.9%";
  return `${share.toFixed(share === 0 || share === 100 ? 0 : 1)}%`;
}

export function counted(value: number, noun: string, plural = `${noun}s`): string {
  return `${count(value)} ${value === 1 ? noun : plural}`;
}

export const baseName = (path: string) => path.slice(path.lastIndexOf("/") + 1);

/** Rust's library lies in a folder that is named after a commit. */
export const withoutHashes = (text: string) => text.replace(/\/rustc\/[0-9a-f]{40}\//g, "");

export function placeText({ file, line }: Place, shorten = baseName): string {
  return file === null ? "" : shorten(file) + (line ? `:${line}` : "");
}

/** A CSS length for a share of the container. */
export const share = (part: number, whole: number) => `${whole ? (100 * part) / whole : 0}%`;
