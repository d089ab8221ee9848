// Every view has an address after the "#", so it can be linked to and gone back to.
import { useEffect, useState } from "preact/hooks";
import type { Func, Place, Position } from "./data/types";
import { placeText } from "./format";

export interface Route {
  page: string;
  query: URLSearchParams;
}

export function linkTo(page: string, query: Record<string, string> = {}): string {
  const text = new URLSearchParams(Object.entries(query).filter(([, value]) => value)).toString();
  return `#/${page}${text && `?${text}`}`;
}

/** An instruction, or else a source line. */
export type Spot = Position | Place;

export function linkToFunction(func: Func, spot?: Spot): string {
  const at =
    spot && ("block" in spot ? `${spot.block}.${spot.instruction}` : placeText(spot, String));
  return linkTo("function", { id: func.id, at: at ?? "" });
}

function currentRoute(): Route {
  const [, page, query] = /^#\/([^?]*)\??(.*)$/.exec(location.hash) ?? [];
  return { page: page || "overview", query: new URLSearchParams(query) };
}

/** Changes the address without adding an entry to the history. */
export function replaceRoute(link: string) {
  history.replaceState(null, "", link);
  dispatchEvent(new Event("hashchange"));
}

export function useRoute(): Route {
  const [route, setRoute] = useState(currentRoute);
  useEffect(() => {
    const update = () => setRoute(currentRoute());
    addEventListener("hashchange", update);
    update();
    return () => removeEventListener("hashchange", update);
  }, []);
  return route;
}
