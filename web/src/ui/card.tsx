// What pages are made of.
import { type ComponentChildren, createContext } from "preact";
import { useContext } from "preact/hooks";
import { part } from "../data/parts";
import { facts, index } from "../data/profile";
import type { Topic } from "../data/types";
import { placeText } from "../format";
import { change, linkTo, route } from "../route";

/** Each question has a colour, which the styles give to the class of this name. */
export type Hue = "stack" | "calls" | "memory" | "traces" | "compile";

interface Parent {
  children?: ComponentChildren;
}

interface CardProps extends Parent {
  title: string;
  hue?: Hue;
  about?: ComponentChildren;
  /** Of the grid's twelve columns. */
  span?: 4 | 5 | 6 | 7 | 8 | 12;
  /** The screen that has the card in full. */
  more?: string | false;
  tools?: ComponentChildren;
}

const CardName = createContext("");

/** Whether the card's list shows all its rows, and what switches that. */
export function useOpenList(): [boolean, () => void] {
  const name = useContext(CardName);
  const names = route.query.get("open")?.split(" ") ?? [];
  const open = names.includes(name);
  const next = open ? names.filter((other) => other !== name) : [...names, name];
  return [open, () => change({ open: next.join(" ") })];
}

export function Card({ title, hue, about, span = 6, more, tools, children }: CardProps) {
  const name = title.toLowerCase().split(/\W+/, 3).join("-");
  return (
    <section class={`card span-${span} ${hue ?? ""}`} aria-label={title} data-card={name}>
      <header>
        <h2>{title}</h2>
        {tools}
        {more && (
          <a class="more" href={linkTo(more, { to: name })} aria-label={`More: ${title}`}>
            More
          </a>
        )}
        {about && <p>{about}</p>}
      </header>
      <CardName.Provider value={name}>{children}</CardName.Provider>
    </section>
  );
}

export function Heading({ title, children }: Parent & { title: string }) {
  return (
    <header class="heading">
      <h1>{title}</h1>
      <p>{children}</p>
    </header>
  );
}

interface StatProps extends Parent {
  label: string;
  hue?: Hue;
  value: ComponentChildren;
  href?: string;
}

export function Stat({ label, hue, value, href, children }: StatProps) {
  const Element = href ? "a" : "div";
  return (
    <Element class={`stat ${hue ?? ""}`} href={href} data-stat={label}>
      <span class="label">{label}</span>
      <strong>{value}</strong>
      <span class="detail">{children}</span>
    </Element>
  );
}

export const Stats = ({ children }: Parent) => <div class="stats">{children}</div>;
export const Grid = ({ children }: Parent) => <div class="grid">{children}</div>;
export const Empty = ({ children }: Parent) => <p class="empty">{children}</p>;

const collected = {
  calls: "Call counts",
  blocks: "Block counts",
  memory: "Memory accesses",
  contexts: "Calling contexts",
  samples: "Samples",
};

export function Option({ part }: { part: keyof typeof collected }) {
  if (!index.can_run) return <>llscope cannot run this target</>;
  const built = facts.build && part !== "samples";
  const command = built ? "llscope cc " : facts.ran ? "" : "llscope run ";
  return <code>{`${command}--collect=${part}`}</code>;
}

export function NotCollected({ part }: { part: keyof typeof collected }) {
  if (!index.can_run)
    return (
      <Empty>{collected[part]} need a run, and llscope cannot run code for this target.</Empty>
    );
  return (
    <Empty>
      {collected[part]} were not collected. <Option part={part} /> collects them.
    </Empty>
  );
}

const otherCrashes = index.crashes.filter((crash) => crash.thread !== part("crash").thread);
const allNotes: typeof index.notes = [
  ...index.notes,
  ...otherCrashes.map((crash) => ({
    topic: "backtrace" as const,
    text: `Process ${crash.process}${crash.command ? ` (${crash.command})` : ""} crashed with ${crash.signal} in ${crash.function ?? "?"} ${placeText(crash)}`,
  })),
];
if (index.instrumented)
  allNotes.push({ topic: "all", text: "Frames and pass times are of code with recording in it." });

/** What the profile says was dropped or could not be measured; without a topic, all of it. */
export function Notes({ topic }: { topic?: Topic }) {
  const notes = allNotes.filter((note) => !topic || [topic, "all"].includes(note.topic));
  if (!notes.length) return null;
  return (
    <ul class="notes" aria-label="Notes">
      {notes.map((note) => (
        <li key={note}>{note.text}</li>
      ))}
    </ul>
  );
}
