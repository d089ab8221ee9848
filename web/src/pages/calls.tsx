import { greatest, sort, sum } from "d3-array";
import { CallGraph } from "../charts/call_graph";
import { part } from "../data/parts";
import {
  atLeast,
  facts,
  functionNumbered,
  functionWithId,
  index,
  ownFunctions,
  totals,
} from "../data/profile";
import type { IndirectSite } from "../data/types";
import { compact, count, counted, percent, share } from "../format";
import { linkTo, linkToFunction, type Route } from "../route";
import { Card, Grid, Heading, NotCollected, Notes, Option, Stat, Stats } from "../ui/card";
import { type Extent, Ranking } from "../ui/ranking";
import { FunctionLink, Named, Num, Snippet, Where } from "../ui/text";
import { ContextFlames } from "./contexts";

const noIndirectCall = ownFunctions.some((func) => func.prebuilt_in)
  ? "Indirect calls are listed only for code with IR."
  : "The program has no indirect call.";

const NAMED_TARGETS = 2;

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
      {!!totals.instructions &&
        `${percent(hottest?.instructions ?? 0, totals.instructions)} in ${hottest?.brief}`}
    </Stat>
  );
}

function Targets({ site }: { site: IndirectSite }) {
  const { observed, possible_ids: possible, open } = site;
  if (!site.count)
    return (
      <span class="faint">
        {possible ? counted(possible.length, "possible target") : "unknown"}
        {possible && open && ", and unseen code's"}
      </span>
    );
  const total = site.count;
  return (
    <span class="targets">
      <span class="names">
        {observed.slice(0, NAMED_TARGETS).map((target) => (
          <span key={target.id}>
            <Named id={target.id} name={target.name} />
            {observed.length > 1 && <small>{percent(target.count, total)}</small>}
          </span>
        ))}
        {observed.length > NAMED_TARGETS && <small>+{observed.length - NAMED_TARGETS}</small>}
      </span>
      <span class="shares">
        {observed.slice(0, 24).map((target) => (
          <i
            key={target.id}
            title={`${target.name}: ${count(target.count)}`}
            style={{ width: share(target.count, total) }}
          />
        ))}
      </span>
    </span>
  );
}

export function IndirectSites(extent: Extent) {
  const sites = part("calls").indirect_sites;
  return (
    <Card
      title={facts.calls ? "Hottest indirect calls" : "Indirect calls"}
      hue="calls"
      span={extent.brief ? 6 : 12}
      more={extent.brief ? linkTo("calls") : undefined}
      about={
        facts.calls ? (
          "Where each call through a pointer really went."
        ) : (
          <>
            <Option part="calls" /> shows where they really go.
          </>
        )
      }
    >
      <Ranking
        {...extent}
        rows={extent.brief && facts.calls ? sites.filter((site) => site.count) : sites}
        columns={[
          {
            title: "In",
            cell: (site) => (
              <>
                <Named id={site.caller_id} name={site.caller} at={site} /> <Where place={site} />
              </>
            ),
          },
          ...(extent.brief
            ? []
            : [{ title: "Source", cell: (site: IndirectSite) => <Snippet place={site} /> }]),
          {
            title: facts.calls ? "Went to" : "May go to",
            portion: extent.brief ? 45 : 30,
            cell: (site) => <Targets site={site} />,
          },
        ]}
        rank={{ title: "Calls", of: (site) => site.count, as: extent.brief ? compact : count }}
        empty={sites.length ? "No indirect call was made." : noIndirectCall}
        command="llscope calls --json"
      />
    </Card>
  );
}

function Explorer({ route }: { route: Route }) {
  const func =
    functionWithId(route.query.get("around")) ??
    greatest(
      ownFunctions,
      (func) => func.instructions ?? func.calls ?? Number(func.symbol === "main"),
    );
  if (!func) return null;
  return (
    <Card
      title="Call graph"
      span={12}
      about="Choose a caller or a callee to move to it."
      tools={
        <a class="more" href={linkToFunction(func)}>
          Open {func.brief}
        </a>
      }
    >
      <CallGraph
        key={func}
        func={func}
        limit={8}
        linkFor={(next) => linkTo("calls", { around: next.id })}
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
    <Card title="Hottest lines" about="IR instructions run, over all of a line's inlined copies.">
      {lines ? (
        <Ranking
          rows={lines}
          columns={[
            {
              title: "Line",
              cell: (line) => (
                <>
                  <Where place={line} /> <Snippet place={line} />
                  {!line.line && <span class="where">no line, in {line.function}</span>}
                </>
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

export function CallsPage({ route }: { route: Route }) {
  const external = sum(index.edges, (edge) => (edge.caller === null ? edge.count : 0));
  return (
    <>
      <Heading title="Calls">
        Who called whom, where indirect calls went, and what IR ran.
        {facts.inlined ? (
          <>
            {" "}
            Inlining removed some calls; <code>-O0</code> shows them all.
          </>
        ) : null}
      </Heading>
      <Notes topic="calls" />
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
      <Grid>
        <ContextFlames route={route} />
        <Explorer route={route} />
        <IndirectSites />
        <BusiestCalls />
        <HottestLines />
      </Grid>
    </>
  );
}
