import { greatest, sort, sum } from "d3-array";
import { CallGraph } from "../charts/call_graph";
import { part } from "../data/parts";
import {
  atLeast,
  callsFrom,
  facts,
  functionNumbered,
  functionWithId,
  index,
  ownFunctions,
  parsePlace,
  systemSourceHint,
  totals,
} from "../data/profile";
import type { IndirectSite } from "../data/types";
import { compact, count, counted, percent, share } from "../format";
import { linkHere, linkToFunction, route } from "../route";
import { Card, Grid, Heading, NotCollected, Notes, Option, Stat, Stats } from "../ui/card";
import { type Extent, Ranking } from "../ui/ranking";
import { PossibleTargets } from "../ui/targets";
import { FunctionLink, Num, SourceLine, Where, Wrapping } from "../ui/text";
import { ContextFlames } from "./contexts";

const noIndirectCall = ownFunctions.some((func) => func.prebuilt_in)
  ? "Indirect calls are listed only for code with IR."
  : "The program has no indirect call.";

export function CallsStat({ href }: { href?: string }) {
  const ran = ownFunctions.filter((func) => func.calls).length;
  return (
    <Stat
      label="Calls"
      hue="calls"
      href={href}
      value={<Num of={totals.calls} as={compact} before={atLeast("calls")} />}
    >
      {facts.calls ? (
        `${atLeast("calls")}${count(ran)} of ${counted(ownFunctions.length, "function")} ran`
      ) : (
        <Option part="calls" />
      )}
    </Stat>
  );
}

export function InstructionsStat({ href }: { href?: string }) {
  const hottest = greatest(ownFunctions, (func) => func.instructions ?? 0);
  return (
    <Stat
      label="IR instructions run"
      hue="calls"
      href={href}
      value={<Num of={totals.instructions} as={compact} before={atLeast("blocks")} />}
    >
      {totals.instructions === null && <Option part="blocks" />}
      {!!totals.instructions && (
        <Wrapping
          text={`${percent(hottest?.instructions ?? 0, totals.instructions)} in ${hottest?.label}`}
        />
      )}
    </Stat>
  );
}

function Targets({ site, brief }: { site: IndirectSite; brief?: boolean }) {
  const { observed, count: total } = site;
  if (!total) return <PossibleTargets call={site} limit={brief ? 4 : 12} />;
  const named = observed.slice(0, brief ? 2 : 4);
  return (
    <span class="targets">
      {named.map((target) => (
        <span key={target.function}>
          <FunctionLink func={functionNumbered(target.function)} />
          {observed.length > 1 && <small>{percent(target.count, total)}</small>}{" "}
        </span>
      ))}
      {observed.length > named.length && <small>+{observed.length - named.length} more</small>}
      <span class="shares">
        {observed.slice(0, 24).map((target) => (
          <i
            key={target.function}
            title={`${functionNumbered(target.function)?.label}: ${count(target.count)}`}
            style={{ width: share(target.count, total) }}
          />
        ))}
      </span>
    </span>
  );
}

function Caller({ site, brief }: { site: IndirectSite; brief?: boolean }) {
  const place = parsePlace(site.place);
  const link = (
    <>
      <FunctionLink func={functionNumbered(site.function)} at={site} />
      {site.sites > 1 && <span class="badge">{site.sites} sites</span>}
    </>
  );
  if (!brief) return <SourceLine place={place}>{link}</SourceLine>;
  return (
    <>
      {link} <Where place={place} />
    </>
  );
}

export function IndirectSites(extent: Extent) {
  const sites = part("calls").indirect;
  return (
    <Card
      title={facts.calls ? "Hottest indirect calls" : "Indirect calls"}
      hue="calls"
      span={extent.brief ? 6 : 12}
      more={extent.brief && "calls"}
      about={
        facts.calls ? (
          "Where each call through a pointer really went."
        ) : index.can_run ? (
          <>
            <Option part="calls" /> shows where they really go.
          </>
        ) : (
          "Where each call through a pointer may go."
        )
      }
    >
      <Ranking
        {...extent}
        rows={extent.brief && facts.calls ? sites.filter((site) => site.count) : sites}
        columns={[
          { title: "In", cell: (site) => <Caller site={site} brief={extent.brief} /> },
          {
            title: facts.calls ? "Went to" : "May go to",
            cell: (site) => <Targets site={site} brief={extent.brief} />,
          },
        ]}
        rank={
          facts.calls
            ? { title: "Calls", of: (site) => site.count, as: extent.brief ? compact : count }
            : undefined
        }
        empty={sites.length ? "No indirect call was made." : noIndirectCall}
        command="llscope calls --json"
      />
    </Card>
  );
}

function Explorer() {
  const func =
    functionWithId(route.query.get("around")) ??
    greatest(
      ownFunctions,
      (func) =>
        func.instructions ??
        func.calls ??
        (func.symbol === "main" ? Infinity : callsFrom(func).length),
    );
  if (!func) return null;
  return (
    <Card
      title="Call graph"
      span={12}
      about="Choose a caller or a callee to move to it."
      tools={
        <a class="more" href={linkToFunction(func)}>
          Open {func.label}
        </a>
      }
    >
      <CallGraph
        key={func}
        func={func}
        limit={8}
        linkFor={(next) => linkHere({ around: next.id })}
      />
    </Card>
  );
}

function BusiestCalls() {
  return (
    <Card title="Most frequent calls" about="Summed over each caller's sites.">
      {facts.calls ? (
        <Ranking
          rows={sort(
            index.edges.filter((edge) => edge.count),
            (edge) => -(edge.count ?? 0),
          )}
          columns={[
            {
              title: "Caller",
              cell: (edge) => <FunctionLink func={functionNumbered(edge.caller)} />,
            },
            {
              title: "Callee",
              cell: (edge) => <FunctionLink func={functionNumbered(edge.callee)} />,
            },
          ]}
          rank={{ title: "Calls", of: (edge) => edge.count }}
          empty="No call was made."
          command="llscope calls --json"
        />
      ) : (
        <NotCollected part="calls" />
      )}
    </Card>
  );
}

function HottestLines() {
  const { lines } = part("calls");
  return (
    <Card
      title="Hottest lines"
      about={`IR instructions run, over all of a line's inlined copies.${systemSourceHint}`}
    >
      {lines ? (
        <Ranking
          rows={lines}
          columns={[
            {
              title: "Line",
              cell: (line) => (
                <SourceLine place={line.line ? line : { file: null, line: null }}>
                  <FunctionLink func={functionNumbered(line.function)} at={line} />
                  {!line.line && <span class="where"> without a line</span>}
                </SourceLine>
              ),
            },
          ]}
          rank={{ title: "Instructions", of: (line) => line.instructions }}
          empty="No instruction ran."
          command="llscope calls --json"
        />
      ) : (
        <NotCollected part="blocks" />
      )}
    </Card>
  );
}

export function CallsPage() {
  const external = sum(index.edges, (edge) => (edge.caller === null ? edge.count : 0));
  return (
    <>
      <Heading title="Calls">
        {index.can_run
          ? "Who called whom, where indirect calls went, and what IR ran."
          : "Who may call whom. There are no counts, since llscope cannot run code for this target."}
        {facts.inlined ? (
          <>
            {" "}
            Inlining removed some calls; <code>-O0</code> shows them all.
          </>
        ) : null}
      </Heading>
      <Notes topic="calls" />
      {index.can_run && (
        <Stats>
          <CallsStat />
          <InstructionsStat />
          <Stat
            label="Calls from outside"
            value={<Num of={facts.calls ? external : null} as={compact} />}
          >
            from code without recording
          </Stat>
        </Stats>
      )}
      <Grid>
        {index.can_run && <ContextFlames />}
        <Explorer />
        <IndirectSites />
        {index.can_run && <BusiestCalls />}
        {index.can_run && <HottestLines />}
      </Grid>
    </>
  );
}
