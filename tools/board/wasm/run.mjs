// node run.mjs FOLDER HEAP_BYTES STATEMENT...
// Runs Python statements on the 32-bit MicroPython with ulab, in a copy of FOLDER. New files are copied back.
import fs from "node:fs";
import { fileURLToPath } from "node:url";
import { loadMicroPython } from "@micropython/micropython-webassembly-pyscript/micropython.mjs";

const [folder, heap, ...statements] = process.argv.slice(2);
const build = new URL("node_modules/@micropython/micropython-webassembly-pyscript/", import.meta.url);
const python = await loadMicroPython({
  url: fileURLToPath(new URL("micropython-ulab.wasm", build)),
  heapsize: Number(heap),
});

function copyIn(from, to) {
  python.FS.mkdir(to);
  for (const name of fs.readdirSync(from)) {
    if (fs.statSync(`${from}/${name}`).isDirectory()) copyIn(`${from}/${name}`, `${to}/${name}`);
    else python.FS.writeFile(`${to}/${name}`, fs.readFileSync(`${from}/${name}`));
  }
}

copyIn(folder, "/flash");
python.FS.chdir("/flash");
python.runPython("import gc, sys; sys.path.append('lib')");
const given = new Set(python.FS.readdir("."));
try {
  // This port collects garbage only once it is back in JavaScript. Until then it makes the heap larger.
  for (const statement of statements) python.runPython(`${statement}\ngc.collect()`);
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}
for (const name of python.FS.readdir(".")) {
  if (!given.has(name)) fs.writeFileSync(`${folder}/${name}`, python.FS.readFile(name));
}
