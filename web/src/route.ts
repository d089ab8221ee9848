// Every view has an address after the "#", so it can be linked to and gone back to.
import { useEffect, useState } from "preact/hooks";
import type { Func, Position } from "./data/types";

export interface Route {
  page: string;
  query: URLSearchParams;
}

export function linkTo(page: string, query: Record<string, string> = {}): string {
  const text = new URLSearchParams(Object.entries(query).filter(([, value]) => value)).toString();
  return `#/${page}${text && `?${text}`}`;
}

export function linkToFunction(func: Func, at?: Position): string {
  return linkTo("function", { id: func.id, at: at ? `${at.block}.${at.instruction}` : "" });
}

function currentRoute(): Route {
  const [, page, query] = /^#\/([^?]*)\??(.*)$/.exec(location.hash) ?? [];
  return { page: page || "overview", query: new URLSearchParams(query) };
}

/** Changes the address without adding a step to the history. */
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
