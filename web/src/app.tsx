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
import { change, go, linkTo, route, useRouting } from "./route";
import { asItSettles, returnTo } from "./ui/bookmark";
import { Empty } from "./ui/card";
import { switchTheme } from "./ui/theme";

const tabs: { page: string; title: string; View: ComponentType }[] = [
  { page: "overview", title: "Overview", View: OverviewPage },
  { page: "functions", title: "Functions", View: FunctionsPage },
  { page: "stack", title: "Stack", View: StackPage },
  { page: "calls", title: "Calls", View: CallsPage },
  { page: "memory", title: "Memory", View: MemoryPage },
  { page: "traces", title: "Traces", View: TracesPage },
  { page: "compile", title: "Compile time", View: CompilePage },
];

function Search() {
  const input = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => {
    const onKey = (event: KeyboardEvent) => {
      if (event.target === input.current || event.ctrlKey || event.metaKey || event.altKey) return;
      const tab = tabs[Number(event.key) - 1];
      if (tab) go(linkTo(tab.page));
      if (event.key !== "/") return;
      event.preventDefault();
      input.current?.focus();
      input.current?.select();
    };
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, []);

  const listing = route.page === "functions";
  const search = (q: string) => (listing ? change({ q }) : go(linkTo("functions", { q })));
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

function Bar() {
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
      <Search />
      <button type="button" class="theme" aria-label="Light or dark" onClick={switchTheme} />
    </header>
  );
}

const currentTab = () => tabs.find((tab) => tab.page === route.page);

function Page() {
  const [error] = useErrorBoundary((error) => console.error(error));
  if (error) return <Empty>This view cannot be shown: {String(error)}</Empty>;
  const View = route.page === "function" ? FunctionPage : currentTab()?.View;
  return View ? <View /> : <Empty>This report has no such view.</Empty>;
}

/** A link may name the card that it leads to. */
function scrollToStart(isNewView: boolean) {
  const wanted = route.query.has("at") ? "source-and-ir" : route.query.get("to");
  const card = wanted && document.querySelector(`[data-card="${CSS.escape(wanted)}"]`);
  if (card) card.scrollIntoView();
  else if (isNewView) scrollTo(0, 0);
}

export function App() {
  useRouting();
  const main = useRef<HTMLElement>(null);
  const lastView = useRef("");
  const id = route.query.get("id");
  const view = `${route.page} ${id}`;
  useLayoutEffect(() => {
    const title = functionWithId(id)?.label ?? currentTab()?.title ?? "Not found";
    document.title = `${title} · ${programName} · llscope`;
    const kept = route.page === "functions" ? "input, main *" : "main *";
    if (!document.activeElement?.matches(kept)) main.current?.focus({ preventScroll: true });
    const isNewView = lastView.current !== view;
    lastView.current = view;
    const { left } = route;
    return asItSettles(() => (left ? returnTo(left) : scrollToStart(isNewView)));
  }, [route.visit]);
  return (
    <>
      <Bar />
      <main ref={main} class={route.page} tabIndex={-1}>
        <Page key={view} />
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
