// node chrome_trace.js FILE   prints each thread's events and tree of slices as Chrome's DevTools reads it
import fs from "node:fs";
import * as Trace from "@paulirish/trace_engine";

const model = Trace.TraceModel.Model.createWithAllHandlers();
await model.parse(JSON.parse(fs.readFileSync(process.argv[2], "utf8")).traceEvents);

const slice = (node) => ({ name: node.entry.name, dur: node.entry.dur, children: node.children.map(slice) });
const threads = Trace.Handlers.Threads.threadsInTrace(model.parsedTrace().data);
const describe = (thread) => ({
  name: thread.name,
  events: thread.entries.map((entry) => entry.name),
  roots: [...thread.tree.roots].map(slice),
});
console.log(JSON.stringify(threads.map(describe)));
