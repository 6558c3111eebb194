// node devtools_counts.mjs ENGINE TRACE.json: what Chrome DevTools' trace engine makes of a trace.
const [engine, trace] = process.argv.slice(2);
const { analyzeTrace } = await import(`${engine}/analyze-trace.mjs`);
const { data } = (await analyzeTrace(trace)).parsedTrace;
const threads = [...data.Renderer.processes.values()].flatMap((p) => [...p.threads.values()]);
const spans = threads.flatMap((thread) => thread.entries).filter((event) => event.ph === "X");
const total = spans.reduce((sum, span) => sum + span.dur, 0);
const flows = data.Flows.flows.filter((flow) => flow.length === 2).length;
console.log(JSON.stringify([spans.length, total, flows]));
