// The bar, the keys that work everywhere, and the page that the address names.
import type { ComponentType } from "preact";
import { useErrorBoundary, useLayoutEffect, useRef } from "preact/hooks";
import { facts, functionWithId, programName } from "./data/profile";
import { CallsPage } from "./pages/calls";
import { CompilePage } from "./pages/compile";
import { FunctionPage } from "./pages/function";
import { FunctionsPage } from "./pages/functions";
import { MemoryPage } from "./pages/memory";
import { OverviewPage } from "./pages/overview";
import { StackPage } from "./pages/stack";
import { TracesPage } from "./pages/traces";
import { linkTo, type Route, replaceRoute, useRoute } from "./route";
import { Empty } from "./ui/card";

const tabs: { page: string; title: string; View: ComponentType<{ route: Route }> }[] = [
  { page: "overview", title: "Overview", View: OverviewPage },
  { page: "functions", title: "Functions", View: FunctionsPage },
  { page: "stack", title: "Stack", View: StackPage },
  { page: "calls", title: "Calls", View: CallsPage },
  { page: "memory", title: "Memory", View: MemoryPage },
  { page: "traces", title: "Traces", View: TracesPage },
  { page: "compile", title: "Compile time", View: CompilePage },
];

function switchTheme() {
  const { dataset } = document.documentElement;
  const dark = dataset.theme
    ? dataset.theme === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = dark ? "light" : "dark";
}

function Search({ route }: { route: Route }) {
  const input = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => {
    const onKey = (event: KeyboardEvent) => {
      if (event.target === input.current || event.ctrlKey || event.metaKey || event.altKey) return;
      const tab = tabs[Number(event.key) - 1];
      if (tab) location.hash = linkTo(tab.page);
      if (event.key !== "/") return;
      event.preventDefault();
      input.current?.focus();
      input.current?.select();
    };
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, []);

  const listing = route.page === "functions";
  const search = (q: string) => {
    const link = linkTo("functions", { ...(listing ? Object.fromEntries(route.query) : {}), q });
    if (!listing) history.pushState(null, "", link);
    replaceRoute(link);
  };
  const onKeyDown = (event: KeyboardEvent) => {
    const first = document.querySelector<HTMLElement>(".functions tbody a");
    if (event.key === "Enter") first?.click();
    else if (event.key === "ArrowDown") first?.focus();
    else if (event.key === "Escape") input.current?.blur();
    else return;
    event.preventDefault();
  };
  return (
    <label class="search">
      <input
        ref={input}
        type="search"
        placeholder="Find a function"
        aria-label="Find a function"
        spellcheck={false}
        value={(listing && route.query.get("q")) || ""}
        onInput={(event) => search(event.currentTarget.value)}
        onKeyDown={onKeyDown}
      />
      <kbd>/</kbd>
    </label>
  );
}

function Bar({ route }: { route: Route }) {
  return (
    <header class="bar">
      <a class="brand" href={linkTo("overview")}>
        <span class="mark" />
        llscope
      </a>
      <nav aria-label="Views">
        {tabs.map(({ page, title }, i) => (
          <a
            key={page}
            class={page}
            href={linkTo(page)}
            aria-current={page === route.page ? "page" : undefined}
            aria-keyshortcuts={String(i + 1)}
          >
            {title}
          </a>
        ))}
      </nav>
      <Search route={route} />
      <button type="button" class="theme" aria-label="Light or dark" onClick={switchTheme} />
    </header>
  );
}

function Page({ route }: { route: Route }) {
  const [error] = useErrorBoundary((error) => console.error(error));
  if (error) return <Empty>This view cannot be shown: {String(error)}</Empty>;
  const View = route.page === "function" ? FunctionPage : tabs.find(isAt(route))?.View;
  return View ? <View route={route} /> : <Empty>This report has no such view.</Empty>;
}

const isAt = (route: Route) => (tab: { page: string }) => tab.page === route.page;

export function App() {
  const route = useRoute();
  const main = useRef<HTMLElement>(null);
  const id = route.query.get("id");
  const view = `${route.page} ${id}`;
  useLayoutEffect(() => {
    const title = functionWithId(id)?.brief ?? tabs.find(isAt(route))?.title ?? "Not found";
    document.title = `${title} · ${programName} · llscope`;
    if (!route.query.has("at")) scrollTo(0, 0);
    const { activeElement } = document;
    const kept = route.page === "functions" ? "input, main *" : "main *";
    if (!activeElement?.matches(kept)) main.current?.focus({ preventScroll: true });
  }, [view]);
  return (
    <>
      <Bar route={route} />
      <main ref={main} class={route.page} tabIndex={-1}>
        <Page key={view} route={route} />
      </main>
      <footer>
        <span>
          llscope {facts.llscope_version} · LLVM {facts.llvm_version}
        </span>
        <span>
          <kbd>/</kbd> find <kbd>1</kbd>–<kbd>{tabs.length}</kbd> views <kbd>↑</kbd>
          <kbd>↓</kbd> move <kbd>Enter</kbd> open
        </span>
      </footer>
    </>
  );
}
