// node chrome_trace.js FILE   prints each thread's tree of slices as Chrome's DevTools reads it
import fs from "node:fs";
import * as Trace from "@paulirish/trace_engine";

const model = Trace.TraceModel.Model.createWithAllHandlers();
await model.parse(JSON.parse(fs.readFileSync(process.argv[2], "utf8")).traceEvents);

const slice = (node) => ({ name: node.entry.name, dur: node.entry.dur, children: node.children.map(slice) });
const threads = Trace.Handlers.Threads.threadsInTrace(model.parsedTrace().data);
console.log(JSON.stringify(threads.map((thread) => ({ name: thread.name, roots: [...thread.tree.roots].map(slice) }))));
