import { useLayoutEffect, useRef, useState } from "preact/hooks";

/** The size of the element that gets the ref, as it changes. */
export function useSize() {
  const ref = useRef<HTMLDivElement>(null);
  const [size, setSize] = useState({ width: 0, height: 0 });
  useLayoutEffect(() => {
    const element = ref.current;
    if (!element) return;
    const measure = () => setSize({ width: element.clientWidth, height: element.clientHeight });
    const observer = new ResizeObserver(measure);
    observer.observe(element);
    measure();
    return () => observer.disconnect();
  }, []);
  return { ref, ...size };
}

const SPARE_ROWS = 12;

/** The rows of a long list that are in or near the view of its scrolling element. */
export function useVisibleRows(rowCount: number, rowHeight: number) {
  const { ref, height } = useSize();
  const [top, setTop] = useState(0);
  const shown = Math.ceil(height / rowHeight) + 2 * SPARE_ROWS;
  const first = Math.max(0, Math.min(top - SPARE_ROWS, rowCount - shown));
  const end = Math.min(rowCount, first + shown);
  const onScroll = () => setTop(Math.floor((ref.current?.scrollTop ?? 0) / rowHeight));
  /** Brings a row to the upper part of the view, unless it is in view already. */
  const reveal = (row: number) => {
    const element = ref.current;
    if (!element) return;
    const offset = row * rowHeight - element.scrollTop;
    if (offset >= 0 && offset + rowHeight <= element.clientHeight) return;
    element.scrollTop = row * rowHeight - element.clientHeight / 3;
    onScroll();
  };
  const above = { height: `${first * rowHeight}px` };
  const below = { height: `${(rowCount - end) * rowHeight}px` };
  return { ref, height, first, end, above, below, onScroll, reveal };
}
