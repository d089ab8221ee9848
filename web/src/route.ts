// All that a screen shows is in its address, after the "#", so it can be shared and gone back to.
// Where it was scrolled to, and what had the focus, is in the history's entry.
import { useLayoutEffect, useState } from "preact/hooks";
import type { Func, Place, Position } from "./data/types";
import { placeText } from "./format";
import { type Bookmark, bookmark } from "./ui/bookmark";

export interface Route {
  page: string;
  query: URLSearchParams;
  /** Counts the moves through the history. */
  visit: number;
  /** Where the reader was on leaving, unless this visit is the entry's first. */
  left: Bookmark | null;
}

type Query = Record<string, string>;

export function linkTo(page: string, query: Query = {}): string {
  const text = new URLSearchParams(Object.entries(query).filter(([, value]) => value)).toString();
  return `#/${page}${text && `?${text}`}`;
}

/** To this screen, with these keys changed. */
export const linkHere = (changes: Query) =>
  linkTo(route.page, { ...Object.fromEntries(route.query), to: "", ...changes });

/** An instruction, or else a source line. */
export type Spot = Position | Place;

export function linkToFunction(func: Func, spot?: Spot): string {
  const at =
    spot &&
    ("block" in spot
      ? `${spot.block}.${spot.instruction}`
      : spot.line
        ? placeText(spot, String)
        : "");
  return linkTo("function", { id: func.id, at: at ?? "" });
}

function parse(link: string) {
  const [, page, query] = /^#\/([^?]*)\??(.*)$/.exec(link) ?? [];
  return { page: page || "overview", query: new URLSearchParams(query) };
}

export let route: Route = { ...parse(location.hash), visit: 0, left: history.state };
let redraw = () => {};

// Browsers refuse to change the history many times a second.
const SAVING_MS = 150;
let saving: number | undefined;

function save() {
  clearTimeout(saving);
  saving = undefined;
  history.replaceState(bookmark(), "", linkTo(route.page, Object.fromEntries(route.query)));
}

function saveSoon() {
  saving ??= setTimeout(save, SAVING_MS);
}

/** Changes keys of the address, without adding an entry to the history. */
export function change(changes: Query) {
  route = { ...route, ...parse(linkHere(changes)) };
  redraw();
  saveSoon();
}

export function go(link: string) {
  save();
  location.hash = link;
}

function arrive() {
  clearTimeout(saving);
  saving = undefined;
  route = { ...parse(location.hash), visit: route.visit + 1, left: history.state };
  redraw();
}

history.scrollRestoration = "manual";
addEventListener("popstate", arrive);
addEventListener("scroll", saveSoon, true);
addEventListener("click", ({ target }) => (target as Element).closest?.("a") && save(), true);

/** For the app's root, which draws all else again when the route changes. */
export function useRouting() {
  const [, setDrawn] = useState(route);
  useLayoutEffect(() => {
    redraw = () => setDrawn(route);
  }, []);
}
