// Runs the freestanding digest as WebAssembly. Usage: node wasm.mjs MODULE

import { readFileSync } from "node:fs";

const output = [];
const host = {
  put_byte: (byte) => output.push(byte),
  halt: () => {
    throw new Error(Buffer.from(output).toString());
  },
};
const { instance } = await WebAssembly.instantiate(readFileSync(process.argv[2]), { host });
instance.exports.digest(true);
process.stdout.write(Buffer.from(output));
