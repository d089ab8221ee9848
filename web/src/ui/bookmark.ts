// The reader's place on a screen. A part of it that scrolls, or whose focus is worth keeping, has
// a name in the attribute data-place. A link is known by its address.

export interface Bookmark {
  scrolls: Record<string, [left: number, top: number]>;
  focus: string | null;
}

const nameOf = (element: Element) =>
  element.getAttribute("data-place") ?? element.getAttribute("href");

const scrollers = () => [document.documentElement, ...document.querySelectorAll("div[data-place]")];

export function bookmark(): Bookmark {
  const { activeElement } = document;
  return {
    scrolls: Object.fromEntries(
      scrollers().map((element) => [
        nameOf(element) ?? "",
        [element.scrollLeft, element.scrollTop],
      ]),
    ),
    focus: activeElement?.matches("main *") ? nameOf(activeElement) : null,
  };
}

export function returnTo({ scrolls, focus }: Bookmark) {
  for (const element of scrollers())
    element.scrollTo(...(scrolls[nameOf(element) ?? ""] ?? [0, 0]));
  [...document.querySelectorAll<HTMLElement>("main :is(a, [data-place])")]
    .find((element) => focus !== null && nameOf(element) === focus)
    ?.focus({ preventScroll: true });
}

/** Charts and long lists take their sizes a frame after they appear. Returns what cancels it. */
export function asItSettles(act: () => void): () => void {
  let frame = 0;
  const repeat = (times: number) => {
    act();
    if (times) frame = requestAnimationFrame(() => repeat(times - 1));
  };
  repeat(2);
  return () => cancelAnimationFrame(frame);
}
