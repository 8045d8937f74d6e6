#!/usr/bin/env node
// Loads a module of the bundle, or one of Node's, only when it is first used. See scripts/build.js.
const { existsSync, openSync, readSync } = require('node:fs');
const path = require('node:path');
const { Script } = require('node:vm');

const MAX_INDEX_BYTES = 64 * 1024;
const SLOW_TO_LOAD = ['node:crypto', 'node:fs/promises'];

function read(file, start, end) {
  const data = Buffer.allocUnsafeSlow(end - start);
  return data.subarray(0, readSync(file, data, 0, data.length, start));
}

// Both files are open from the start, so an upgrade takes nothing away from a running command.
const bundle = openSync(path.join(__dirname, '../dist/main.js'));
const head = read(bundle, 0, MAX_INDEX_BYTES);
const body = head.indexOf('\n') + 1;
const index = JSON.parse(head.toString('latin1', '//'.length, body));
// V8 refuses a cache of another Node version, but not one of other source: so the index names the right one.
const cachePath = path.join(__dirname, '../dist', index.cache);
const cache = existsSync(cachePath) ? openSync(cachePath) : undefined;

function load(name) {
  if (!name.startsWith('./')) return require(name);
  const [start, end, ...inCache] = index.chunks[name];
  const source = read(bundle, body + start, body + end).toString('latin1');
  const cachedData = cache === undefined ? undefined : read(cache, ...inCache);
  const chunk = { exports: {} };
  new Script(source, { filename: name, cachedData }).runInThisContext()(chunk, onFirstUse);
  return chunk.exports;
}

const standIns = new Map();

function onFirstUse(name) {
  if (!name.startsWith('./') && !SLOW_TO_LOAD.includes(name)) return require(name);
  let loaded;
  const exports = () => (loaded ??= load(name));
  const traps = {
    get: (_, key) => exports()[key],
    ownKeys: () => Object.keys(exports()),
    getOwnPropertyDescriptor: () => ({ enumerable: true, configurable: true }),
  };
  if (!standIns.has(name)) standIns.set(name, new Proxy({}, traps));
  return standIns.get(name);
}

void onFirstUse(index.main)
  .main(process.argv.slice(2), path.join(__dirname, '../..'))
  .then((code) => (process.exitCode = code));
