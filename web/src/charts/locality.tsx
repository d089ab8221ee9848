// The miss curve and the reuse histogram.
import { max, range } from "d3-array";
import { scaleBand, scaleLinear, scaleLog } from "d3-scale";
import { area, line } from "d3-shape";
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { facts } from "../data/profile";
import type { Memory } from "../data/types";
import { compact, count, counted, percent, size } from "../format";
import { useSize } from "../ui/hooks";

type Props = { memory: Memory & { touches: number }; height?: number };
const MARGIN = { top: 22, right: 20, bottom: 26, left: 52 };

interface PlotProps {
  label: string;
  height: number;
  y: (share: number) => number;
  ticks: number[];
  /** Where each item is, and what to say of it when it is pointed at. */
  items: { x: number; text: string }[];
  initial: number;
  children: (current: number) => ComponentChildren;
}

/** A chart of shares, with one item read out. The pointer and the arrow keys choose it. */
function Plot({ label, height, y, ticks, items, initial, children }: PlotProps) {
  const [current, setCurrent] = useState(initial);
  const onPointerMove = (event: PointerEvent & { currentTarget: Element }) => {
    const at = event.clientX - event.currentTarget.getBoundingClientRect().left;
    const distances = items.map((item) => Math.abs(item.x - at));
    setCurrent(distances.indexOf(Math.min(...distances)));
  };
  const onKeyDown = ({ key }: KeyboardEvent) => {
    const next = current + Number(key === "ArrowRight") - Number(key === "ArrowLeft");
    if (items[next]) setCurrent(next);
  };

  return (
    <div
      role="slider"
      tabIndex={0}
      aria-label={label}
      aria-valuenow={current}
      aria-valuetext={items[current]?.text}
      onPointerMove={onPointerMove}
      onPointerLeave={() => setCurrent(initial)}
      onKeyDown={onKeyDown}
    >
      <svg width="100%" height={height} aria-hidden="true">
        {ticks.map((tick) => (
          <g key={tick} transform={`translate(0 ${y(tick)})`}>
            <line class="rule" x1={MARGIN.left} x2="100%" />
            <text x={MARGIN.left - 8} dy="0.32em" text-anchor="end">
              {Number((100 * tick).toPrecision(3))}%
            </text>
          </g>
        ))}
        {children(current)}
      </svg>
      <p class="readout">{items[current]?.text}</p>
    </div>
  );
}

const plotRange = (height: number) => [height - MARGIN.bottom, MARGIN.top];

/** Every how many labels one fits. */
const stride = (labels: number, width: number) => Math.ceil((labels * 62) / Math.max(width, 62));

export function MissCurve({ memory, height = 240 }: Props) {
  const { ref, width } = useSize();
  const caches = [facts.cache_bytes, facts.l2_cache_bytes, facts.l3_cache_bytes].flatMap(
    (bytes, level) => (bytes ? [{ bytes, name: `L${level + 1}` }] : []),
  );
  // Past its last point, the curve has only cold misses left.
  const all = [...memory.misses];
  const end = Math.max(memory.cache_bytes, ...caches.map((cache) => cache.bytes * 2));
  for (let last = all.at(-1); last && last.cache_bytes < end; last = all.at(-1))
    all.push({ cache_bytes: last.cache_bytes * 2, count: memory.cold });
  const points = all.map(({ cache_bytes: bytes, count }) => ({
    bytes,
    count,
    rate: count / memory.touches,
  }));
  const x = scaleLog(
    [points[0]?.bytes ?? 1, points.at(-1)?.bytes ?? 2],
    [MARGIN.left, width - MARGIN.right],
  );
  const y = scaleLog([Math.min(0.1, points.at(-1)?.rate || 1), 1], plotRange(height)).nice();
  const ticks = range(Math.round(Math.log10(y.domain()[0] ?? 1)), 1).map((power) => 10 ** power);
  const coordinates = points.map((point): [number, number] => [x(point.bytes), y(point.rate)]);
  const items = points.map((point) => ({
    x: x(point.bytes),
    text: `A cache of ${size(point.bytes)} misses ${percent(point.count, memory.touches)}: ${counted(point.count, "time")}`,
  }));
  const initial = points.findIndex((point) => point.bytes === memory.cache_bytes);
  const every = stride(points.length, width);
  return (
    <div ref={ref} class="plot">
      <Plot label="Cache size" {...{ height, y, ticks, items, initial }}>
        {(current) => (
          <>
            <path class="area" d={area().y0(height - MARGIN.bottom)(coordinates) ?? ""} />
            {caches
              .filter(({ bytes }) => x(bytes) >= MARGIN.left)
              .map(({ bytes, name }) => (
                <g key={name} class="cache" transform={`translate(${x(bytes)} 0)`}>
                  <line y1={MARGIN.top - 4} y2={height - MARGIN.bottom} />
                  <text y={11} text-anchor="middle">
                    {name} {width > 480 && size(bytes)}
                  </text>
                </g>
              ))}
            <path class="curve" d={line()(coordinates) ?? ""} />
            {points.map(({ bytes, rate }, i) => (
              <g key={bytes}>
                <circle
                  cx={x(bytes)}
                  cy={y(rate)}
                  r={i === current ? 5 : 2}
                  class={i === current ? "current" : ""}
                />
                {i % every === 0 && (
                  <text x={x(bytes)} y={height - 6} text-anchor="middle">
                    {size(bytes)}
                  </text>
                )}
              </g>
            ))}
          </>
        )}
      </Plot>
    </div>
  );
}

export function ReuseHistogram({ memory, height = 240 }: Props) {
  const { ref, width } = useSize();
  const cacheLines = memory.cache_bytes / memory.line_bytes;
  const bins = [
    ...memory.reuse.map(({ min, max, count: touches }) => ({
      label: min < 1024 ? compact(min) : size(min).replace(/ (.)iB/, "$1"),
      what: `at a distance of ${min === max ? count(min) : `${count(min)}–${count(max)}`}`,
      misses: min >= cacheLines,
      touches,
    })),
    { label: "cold", what: "of a line for the first time", misses: true, touches: memory.cold },
  ];
  const x = scaleBand(bins.keys(), [MARGIN.left, width]).padding(0.18);
  const fullest = max(bins, (bin) => bin.touches) ?? 0;
  const y = scaleLinear([0, fullest / memory.touches || 1], plotRange(height)).nice(4);
  const ticks = y.ticks(4);
  const items = bins.map((bin, i) => ({
    x: (x(i) ?? 0) + x.bandwidth() / 2,
    text: `${counted(bin.touches, "touch", "touches")} (${percent(bin.touches, memory.touches)}) ${bin.what}`,
  }));
  const initial = bins.findIndex((bin) => bin.touches === fullest);
  const every = stride(bins.length * 0.45, width);
  return (
    <div ref={ref} class="plot">
      <Plot label="Reuse distance" {...{ height, y, ticks, items, initial }}>
        {(current) =>
          bins.map((bin, i) => {
            const tall = bin.touches && Math.max(1, y(0) - y(bin.touches / memory.touches));
            return (
              <g key={bin.label}>
                <rect
                  class={`${bin.misses ? "miss" : "hit"} ${i === current ? "current" : ""}`}
                  {...{
                    x: x(i),
                    y: y(0) - tall,
                    width: Math.max(0, x.bandwidth()),
                    height: tall,
                    rx: 2,
                  }}
                />
                {(bins.length - 1 - i) % every === 0 && (
                  <text x={items[i]?.x} y={height - 6} text-anchor="middle">
                    {bin.label}
                  </text>
                )}
              </g>
            );
          })
        }
      </Plot>
    </div>
  );
}
