// The text of one row of a listing.
import { sum } from "d3-array";
import { functionNumbered } from "../data/profile";
import type { CallSite } from "../data/types";
import { counted, percent } from "../format";
import { linkToFunction } from "../route";
import { PossibleTargets } from "../ui/targets";
import { FunctionLink, Where } from "../ui/text";
import { Highlighted, highlight, type Token } from "./highlight";
import type { Row, Section } from "./listing";

const LISTED_TARGETS = 12;
const highlighted = new WeakMap<Section, Token[][]>();

function tokensOf(section: Section, line: number): Token[] {
  if (!highlighted.has(section)) highlighted.set(section, highlight(section.lines, section.file));
  return highlighted.get(section)?.[line - section.first] ?? [];
}

function Targets({ call }: { call: CallSite }) {
  const { observed } = call;
  const total = sum(observed ?? [], ([, count]) => count);
  const more = (observed?.length ?? 0) - LISTED_TARGETS;
  return (
    <span class="aside">
      {observed?.slice(0, LISTED_TARGETS).map(([callee, count]) => (
        <span key={callee} class="chip" title={counted(count, "call")}>
          <FunctionLink func={functionNumbered(callee)} /> {percent(count, total)}
        </span>
      ))}
      {more > 0 && `and ${more} more; `}
      <PossibleTargets call={call} limit={LISTED_TARGETS} />
    </span>
  );
}

function Instruction({ row }: { row: Row }) {
  const tokens = highlight([row.text], ".ll")[0] ?? [];
  const callee = functionNumbered(row.call?.callee ?? null);
  const at = callee ? tokens.findIndex((token) => token.text.startsWith("@")) : -1;
  if (!callee || at < 0) return <Highlighted tokens={tokens} />;
  return (
    <>
      <Highlighted tokens={tokens.slice(0, at)} />
      <a class="callee" href={linkToFunction(callee)} title={callee.name} tabIndex={-1}>
        {tokens[at]?.text}
      </a>
      <Highlighted tokens={tokens.slice(at + 1)} />
    </>
  );
}

function SectionTitle({ section }: { section: Section }) {
  const names = [...new Set(section.names)].join(", ");
  return (
    <span class="aside">
      <Where place={{ file: section.file, line: null }} />
      {!section.own && (
        <>
          inlined <b>{names}</b>
        </>
      )}
      {section.missing && " (no source)"}
    </span>
  );
}

export function RowText({ row }: { row: Row }) {
  const { kind, call, section, line, decision } = row;
  if (decision)
    return (
      <span class={`aside ${decision.missed ? "missed" : ""}`} title={decision.why ?? undefined}>
        <b>{decision.what}</b>
        {decision.why && `: ${decision.why}`}
      </span>
    );
  if (kind === "instruction") return <Instruction row={row} />;
  if (call) return <Targets call={call} />;
  if (section && line) return <Highlighted tokens={tokensOf(section, line)} />;
  if (section) return <SectionTitle section={section} />;
  return <span class={kind === "label" ? "" : "aside"}>{row.text}</span>;
}
