// Figures, names and places, as they appear inside lines and cells.
import type { ComponentChildren } from "preact";
import { Highlighted, highlight } from "../code/highlight";
import { labelOf } from "../data/parts";
import { fileLabel, functionWithId, sourceLine } from "../data/profile";
import type { Figure, Func, Place } from "../data/types";
import { bytes, count, type Format, placeText } from "../format";
import { linkToFunction, type Spot } from "../route";

interface NumProps {
  of: Figure;
  as?: Format;
  before?: string;
  after?: string;
  /** Why it is unknown, where it may be. */
  unknown?: string;
}

export function Num({ of, as = count, before = "", after = "", unknown = "Unknown" }: NumProps) {
  if (of === null)
    return (
      <span class="unknown" title={unknown}>
        –
      </span>
    );
  return (
    <data value={of} title={as === count ? undefined : count(of)} class={of ? undefined : "zero"}>
      {before + as(of) + after}
    </data>
  );
}

const whyNoFrame = (func: Func) => (func.external ? "External" : "The frame was not measured");

export function FrameSize({ func, as = bytes }: { func: Func; as?: Format }) {
  const after = func.dynamic ? "+" : "";
  return <Num of={func.frame_bytes} as={as} after={after} unknown={whyNoFrame(func)} />;
}

export function Depth({ func, as = bytes }: { func: Func; as?: Format }) {
  const unproven = func.worst_bytes === null;
  const marks = !unproven ? {} : func.direct ? { before: "≥ " } : { after: "?" };
  return <Num of={func.known_bytes} as={as} {...marks} unknown={whyNoFrame(func)} />;
}

/** A function that was not recorded has only the calls that recorded code made. */
export function CallCount({ func, as }: { func: Func; as?: Format }) {
  const before = func.recorded ? "" : "≥ ";
  return <Num of={func.calls} as={as} before={before} unknown="Its calls were not counted" />;
}

const LONGEST_PART = 22;

/** Lets a name or a path wrap between its parts, and a long part between its words. */
export function Wrapping({ text }: { text: string }) {
  const parts = text
    .split(/(?<=::|[<(/| ])(?!\))/)
    .flatMap((part) =>
      part.length > LONGEST_PART ? part.split(/(?<=[a-z\d][_.])|(?<=[a-z])(?=[A-Z])/) : part,
    )
    .flatMap((part) => part.match(new RegExp(`.{1,${LONGEST_PART}}`, "gsu")) ?? []);
  return <>{parts.flatMap((part, i) => (i ? [<wbr key={i} />, part] : part))}</>;
}

/** Where rows have one height, the styles give a long name smaller letters. */
export const nameClass = (label: string) => (label.length > 42 ? "name long" : "name");

interface LinkProps {
  func: Func | undefined;
  at?: Spot;
  /** Of code that was inlined into the function. */
  label?: string;
}

export function FunctionLink({ func, at, label }: LinkProps) {
  if (!func) return <span class="name faint">&lt;external&gt;</span>;
  const title = label ? `Inlined into ${func.label}` : func.name;
  return (
    <a class={nameClass(label ?? func.label)} href={linkToFunction(func, at)} title={title}>
      <Wrapping text={label ?? func.label} />
    </a>
  );
}

export function Name({ name }: { name: string }) {
  return (
    <span class="name" title={name}>
      <Wrapping text={labelOf(name)} />
    </span>
  );
}

/** A link, unless inlining left no function of this id. */
export function Named({ id, name, at }: { id: string | null; name: string; at?: Spot }) {
  const func = functionWithId(id);
  return func ? <FunctionLink func={func} at={at} /> : <Name name={name} />;
}

export function FileName({ file }: { file: string }) {
  return (
    <span class="name" title={file}>
      <Wrapping text={fileLabel(file)} />
    </span>
  );
}

export function Where({ place, column }: { place: Place; column?: Figure }) {
  return (
    <span class="where" title={placeText(place, String)}>
      <Wrapping text={placeText(place, fileLabel) + (column ? `:${column}` : "")} />
    </span>
  );
}

/** The children and the place, with its source beside them or, for lack of room, below. */
export function SourceLine({ place, children }: { place: Place; children: ComponentChildren }) {
  return (
    <span class="source-line">
      <span>
        {children} <Where place={place} />
      </span>
      <Snippet place={place} />
    </span>
  );
}

function Snippet({ place }: { place: Place }) {
  const text = sourceLine(place)?.trim();
  if (!text) return null;
  return (
    <code class="snippet" title={text}>
      <Highlighted tokens={highlight([text], place.file)[0] ?? []} />
    </code>
  );
}
