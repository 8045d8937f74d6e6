#!/usr/bin/env node
// CommonJS, and compiled from the build's cache: together they take a third off a short command's time.
const { existsSync, readFileSync } = require('node:fs');
const path = require('node:path');
const { Script } = require('node:vm');

const filename = path.join(__dirname, '../dist/main.js');
const source = readFileSync(filename, 'latin1');
// V8 refuses a cache of another Node version, but not one of other source: so the first line names the right one.
const cache = path.join(__dirname, '../dist', source.slice('//'.length, source.indexOf('\n')));
const script = new Script(source, { filename, cachedData: existsSync(cache) ? readFileSync(cache) : undefined });

const bundle = { exports: {} };
script.runInThisContext()(bundle, require);
void bundle.exports
  .main(process.argv.slice(2), path.join(__dirname, '../..'))
  .then((code) => (process.exitCode = code));
